//! Holds each result back until its owner has saved it, since the game may change it on delivery.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use foldhash::HashMap;

use crate::{
    clock::{Countdown, Timestamp},
    trade::{ClaimTicketId, Outcome},
};

/// After this long the owner is taken to be offline or without room, and the result is announced as
/// it was traded.
const MAX_DELAY: Duration = Duration::from_secs(5);

/// A result, and whether this node is the one that committed it.
type Delayed = (Arc<Outcome>, bool);

#[derive(Default)]
pub(super) struct DelayedResults {
    by_ticket: HashMap<ClaimTicketId, Delayed>,
    /// Oldest first. It can still name results that were taken.
    delays: VecDeque<(Countdown, ClaimTicketId)>,
}

impl DelayedResults {
    pub fn insert(&mut self, outcome: &Arc<Outcome>, committed_here: bool, now: Timestamp) {
        self.by_ticket
            .insert(outcome.ticket, (outcome.clone(), committed_here));
        self.delays
            .push_back((Countdown::new(now, MAX_DELAY), outcome.ticket));
    }

    pub fn take(&mut self, ticket: ClaimTicketId) -> Option<Delayed> {
        self.by_ticket.remove(&ticket)
    }

    /// The oldest result, if it has been held back for long enough.
    pub fn take_overdue(&mut self, now: Timestamp) -> Option<Delayed> {
        loop {
            let &(delay, ticket) = self.delays.front()?;
            // A delay that needs correcting began before the clock was set back, and ends here.
            let is_running = delay.corrected(now) == delay && !delay.is_over(now);
            if is_running && self.by_ticket.contains_key(&ticket) {
                return None;
            }
            self.delays.pop_front();
            if let Some(overdue) = self.take(ticket) {
                return Some(overdue);
            }
        }
    }

    /// Every result, oldest first.
    pub fn take_all(&mut self) -> impl Iterator<Item = Delayed> {
        let tickets = self.delays.drain(..).map(|(_, ticket)| ticket);
        tickets.filter_map(|ticket| self.by_ticket.remove(&ticket))
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.delays.front().map(|(delay, _)| delay.ends_at())
    }
}
