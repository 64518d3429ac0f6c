//! Keeps matches out of the regions that an operator has drained.
//!
//! The search is told of a drain, and chooses among a ticket's other regions as it always does. No
//! match is moved from outside it, so none can land where one of its players has no round trip.

use std::{mem, sync::Arc};

use super::decisions::Coordinator;
use crate::{
    RegionId,
    matchmaking::{CallOff, Ending, Queue},
};

impl Coordinator<'_, '_> {
    pub(super) fn is_drained(&self, region: &RegionId) -> bool {
        self.records.replica.restrictions.is_drained(region)
    }

    /// After a change to the restrictions, calls off what has not begun in a drained region. The
    /// tickets keep their waits.
    pub(super) fn leave_drained_regions(&mut self) {
        if !mem::take(&mut self.state.has_new_restrictions) {
            return;
        }
        let queue = self.queue().id.clone();
        let pending = self.records.replica.queue(&queue).pending_matches.values();
        let drained = pending.filter(|record| self.is_drained(&record.game.region));
        for id in Vec::from_iter(drained.map(|record| record.game.id)) {
            self.call_off(&queue, id, CallOff::Interrupted, |_| None);
        }
    }

    /// Takes a ticket for which the search found no region under `searched`, which has some drained.
    /// It waits outside the search until those settings change.
    pub(super) fn wait_for_region(&mut self, key: u64, searched: &Arc<Queue>) {
        let Some(ticket) = self.state.tickets.take_from_search(key) else {
            return;
        };
        let queue = self.queue();
        match ticket.0.party_in(&queue.id).validate(queue) {
            _ if *searched != self.state.searched_queue => self.state.index(&ticket),
            Ok(()) => drop(self.state.without_region.insert(ticket.id().clone())),
            Err(why) => self.leave_queue(ticket, Ending::QueueChanged(why)),
        }
    }
}
