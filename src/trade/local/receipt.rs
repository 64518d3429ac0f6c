//! How the game confirms that it has saved a player.

use std::{fmt, mem};

use bevy_ecs::prelude::*;

use super::{save_progress::SharedProgress, trader::Trader};
use crate::trade::Tickets;

/// Proof that one snapshot of a player's [`Tickets`] was saved.
///
/// Take it together with the snapshot of their Pokemon, and [`confirm`](Self::confirm) it once both
/// are durable. Dropping it says that the save failed, and the plugin asks for another.
#[must_use = "a dropped receipt counts as a failed save"]
pub struct Receipt {
    progress: SharedProgress,
    tickets: Tickets,
    confirmed: bool,
}

impl Receipt {
    /// A receipt for a save that the game makes of its own accord, as when a player leaves.
    ///
    /// Without one, an offer that only this save holds is submitted at the player's next login.
    /// There is none for an entity that lacks a `Player` or `Tickets`.
    pub fn new(player: EntityRef) -> Option<Self> {
        let (trader, tickets) = (player.get::<Trader>()?, player.get::<Tickets>()?);
        trader.progress.lock().receipts_out += 1;
        Some(Self {
            progress: trader.progress.clone(),
            tickets: tickets.clone(),
            confirmed: false,
        })
    }

    /// The tickets to save.
    pub fn tickets(&self) -> &Tickets {
        &self.tickets
    }

    /// Says that the save is durable: on disk or committed, not just queued. Any thread can.
    pub fn confirm(mut self) {
        self.confirmed = true;
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        let saved = self.confirmed.then(|| mem::take(&mut self.tickets));
        let returned = self.progress.lock().returned.upgrade();
        if let Some(returned) = returned {
            returned.lock().push((self.progress.clone(), saved));
        }
    }
}

impl fmt::Debug for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receipt")
            .field("tickets", &self.tickets)
            .finish_non_exhaustive()
    }
}
