//! What this node has still to do for its players.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use foldhash::HashSet;

use super::save_progress::Returned;
use crate::{
    clock::{Countdown, Timestamp},
    trade::{ClaimTicketId, TradeRequest},
};

/// How soon a failed save or a blocked delivery is tried again.
pub(super) const RETRY: Duration = Duration::from_secs(1);

/// Lists the players who need something, so that a tick costs nothing for the rest.
#[derive(Resource, Default)]
pub(crate) struct Worklist {
    pub(super) visits: u64,
    /// Players whose records must be asked for.
    pub(super) arrived: BTreeSet<Entity>,
    /// Whether the listed offers must be read again.
    pub(super) listed_offers_due: bool,
    /// Players whose tickets have changed, and for whom the game may have to be asked for a save.
    pub(super) unsaved: PlayerQueue,
    /// Players who wait for the game to confirm a save, or for the time to ask it again.
    pub(super) saving: PlayerQueue,
    /// Players with results to deliver now.
    pub(super) due: PlayerQueue,
    /// Players with results that could not be delivered, to be tried again at `next_retry`.
    pub(super) blocked: BTreeSet<Entity>,
    pub(super) next_retry: Timestamp,
    /// Requests that came too early, each with its wait.
    pub(super) held: Vec<(TradeRequest, Countdown)>,
    pub(super) returned: Returned,
    /// In a game without saves: tickets that were redeemed here, until their claims are committed.
    pub(super) redeemed: HashSet<ClaimTicketId>,
    /// Components that the developer has been told a player lacked.
    pub(super) lacked: HashSet<&'static str>,
}

impl Worklist {
    /// How many players wait for this node to ask for their save, or to deliver to them.
    pub fn players_due(&self) -> usize {
        self.unsaved.len() + self.due.len()
    }
}

/// Players in the order in which they were added, so that none is starved when time is short.
#[derive(Default)]
pub(super) struct PlayerQueue {
    order: VecDeque<Entity>,
    members: EntityHashSet,
}

impl PlayerQueue {
    pub fn len(&self) -> usize {
        self.order.len()
    }

    /// Adds a player at the back, unless they are waiting already.
    pub fn insert(&mut self, player: Entity) {
        if self.members.insert(player) {
            self.order.push_back(player);
        }
    }

    pub fn retain(&mut self, mut stays: impl FnMut(Entity) -> bool) {
        let Self { order, members } = self;
        order.retain(|&player| stays(player) || !members.remove(&player));
    }

    pub fn first(&self) -> Option<Entity> {
        self.order.front().copied()
    }

    pub fn pop(&mut self) -> Option<Entity> {
        let player = self.order.pop_front()?;
        self.members.remove(&player);
        Some(player)
    }
}
