//! Saves that went backwards, and what accepting one costs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    event::{Outcome, TradeEvent},
    records::{HISTORY, LIVE, Live, REVISIONS, ROLLBACKS},
    ticket::{ClaimTicketId, Tickets},
};
use crate::{
    player::PlayerId,
    pokemon::PokemonId,
    store::{StoreError, Transaction},
};

/// Identifies a player's save as far as trading is concerned.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SaveMark {
    /// Whose save it is.
    pub player: PlayerId,
    /// The revision of its tickets.
    pub revision: u64,
    /// The tickets in it.
    pub tickets: Vec<ClaimTicketId>,
}

impl SaveMark {
    pub(crate) fn new(player: PlayerId, tickets: &Tickets) -> Self {
        Self {
            player,
            revision: tickets.revision(),
            tickets: tickets.iter().map(|ticket| ticket.id).collect(),
        }
    }
}

/// Copies and losses that happened outside the guarantee, and that an admin has put on record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WriteOff {
    /// Whose save it concerns.
    pub player: PlayerId,
    /// The revision of the accepted save. There is none when the player was removed.
    pub accepted: Option<u64>,
    /// Tickets that no save can redeem any more, and that end here.
    pub voided: Vec<ClaimTicketId>,
    /// Pokemon that now exist twice.
    pub copied: Vec<PokemonId>,
    /// Pokemon that no longer exist.
    pub lost: Vec<PokemonId>,
    /// The highest revision that a save of the player's had proved.
    pub(crate) highest: u64,
}

/// All that is on record about one player.
pub(crate) struct Dossier {
    pub player: PlayerId,
    live: BTreeMap<ClaimTicketId, Live>,
    history: Vec<Outcome>,
    highest: u64,
    rollback: Option<SaveMark>,
}

impl Dossier {
    pub fn read(tx: &mut Transaction, player: &PlayerId) -> Result<Self, StoreError> {
        let live = tx.owned_by(&LIVE, [player])?.into_iter();
        let history = tx.owned_by(&HISTORY, [player])?.into_iter();
        Ok(Self {
            player: player.clone(),
            live: live.map(|row| (row.value.ticket(), row.value)).collect(),
            history: history.map(|row| row.value).collect(),
            highest: tx
                .get(&REVISIONS, [player])?
                .pop()
                .map_or(0, |row| row.version),
            rollback: tx.get(&ROLLBACKS, [player])?.pop().map(|row| row.value),
        })
    }

    /// Of each player who was last seen with a rolled-back save, or of `only` that one.
    pub fn read_rolled_back(
        tx: &mut Transaction,
        only: Option<&PlayerId>,
    ) -> Result<Vec<Self>, StoreError> {
        let saves = tx.all(&ROLLBACKS)?.into_iter();
        let saves = saves.filter(|save| only.is_none_or(|player| *player == save.player));
        saves.map(|save| Self::read(tx, &save.player)).collect()
    }

    /// Catches up with an event that was decided after the dossier was read.
    pub fn apply(&mut self, event: &TradeEvent) {
        if event.player() != Some(&self.player) {
            return;
        }
        self.highest = self.highest.max(event.proved_revision());
        match event {
            TradeEvent::Queued(offer) => {
                self.live.insert(offer.ticket, Live::Queued(offer.clone()));
            }
            TradeEvent::Ready(outcome) => {
                self.live
                    .insert(outcome.ticket, Live::Ready(outcome.clone()));
                self.history.push(Outcome::clone(outcome));
            }
            TradeEvent::Claimed { ticket, .. } => drop(self.live.remove(ticket)),
            TradeEvent::RolledBack(save) => self.rollback = Some(save.clone()),
            TradeEvent::SaveRestored(_) => self.rollback = None,
            TradeEvent::WrittenOff(write_off) => {
                self.live
                    .retain(|ticket, _| !write_off.voided.contains(ticket));
                self.rollback = None;
            }
            _ => {}
        }
    }

    /// The player's save is gone, and with it the claim to every live ticket.
    pub fn removal(&self) -> WriteOff {
        WriteOff {
            player: self.player.clone(),
            accepted: None,
            voided: self.live.keys().copied().collect(),
            copied: Vec::new(),
            lost: self
                .live
                .values()
                .map(|live| live.value().id.clone())
                .collect(),
            highest: self.highest,
        }
    }

    /// Undoes, on paper, all that the player did after their rolled-back save, if they have one.
    ///
    /// A later deposit's offer is back in the save, and its result is nowhere. A ticket in the save
    /// that was redeemed since is worth nothing. Where one deposit's result was the next one's
    /// offer, the two cancel out.
    pub fn rollback(&self) -> Option<WriteOff> {
        let save = self.rollback.as_ref()?;
        let later = |revision: u64| revision > save.revision;
        let mut balance = BTreeMap::<&PokemonId, i32>::new();
        for outcome in &self.history {
            let ended = !self.live.contains_key(&outcome.ticket);
            if later(outcome.revision) {
                *balance.entry(&outcome.sent.id).or_default() += 1;
            }
            if later(outcome.revision) || (ended && save.tickets.contains(&outcome.ticket)) {
                *balance.entry(&outcome.received.id).or_default() -= 1;
            }
        }
        let signed = |sign| {
            let ids = balance.iter().filter(|(_, count)| count.signum() == sign);
            ids.map(|(id, _)| (*id).clone()).collect()
        };
        let voided = self.live.values().filter(|live| later(live.revision()));
        Some(WriteOff {
            player: self.player.clone(),
            accepted: Some(save.revision),
            voided: voided.map(Live::ticket).collect(),
            copied: signed(1),
            lost: signed(-1),
            highest: self.highest,
        })
    }
}
