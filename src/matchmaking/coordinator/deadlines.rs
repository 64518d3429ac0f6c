//! Gives each live ticket its deadline, and acts on those that have passed.

use super::decisions::Coordinator;
use crate::{
    Timestamp,
    matchmaking::{
        CallOff, Ending, Ticket, TicketStatus,
        event::{CLOCK_TOLERANCE, Event},
    },
};

impl Coordinator<'_, '_> {
    /// Indexes up to `limit` of the tickets that were live at the takeover.
    pub(super) fn index_tickets(&mut self, limit: usize) {
        for _ in 0..limit {
            let Some(id) = self.state.unindexed.pop_front() else {
                return;
            };
            if let Some(ticket) = self.live(&id).cloned() {
                match self.with_waits_in_bounds(&ticket) {
                    Some(revised) => self.decide(Event::Changed(revised)),
                    None => self.state.index(None, &ticket),
                }
            }
        }
    }

    /// Acts on up to `limit` of the deadlines that had passed at `heard`.
    pub(super) fn expire_tickets(&mut self, heard: Timestamp, limit: usize) {
        for _ in 0..limit {
            let due = self.state.deadlines.first().filter(|it| it.0 <= heard);
            let Some(ticket) = due.and_then(|it| self.live(&it.1)).cloned() else {
                return;
            };
            match *ticket.status() {
                TicketStatus::ReadyCheck { match_id, .. } => self.close_ready_check(match_id),
                TicketStatus::Allocating { match_id, .. } => {
                    self.call_off(match_id, CallOff::NoServer, |_| None);
                }
                _ if self.state.settings.removed => self.end(ticket, Ending::QueueRemoved),
                TicketStatus::Paused { until } if until <= heard => {
                    self.end(ticket, Ending::Disconnected);
                }
                _ => self.end(ticket, Ending::TimedOut),
            }
        }
    }

    /// The next revision of a ticket whose times were set by a clock that was ahead. Otherwise its
    /// waits would last for as long as that clock was wrong.
    fn with_waits_in_bounds(&self, ticket: &Ticket) -> Option<Ticket> {
        let (now, queue) = (self.now(), self.queue());
        let mut status = ticket.status().clone();
        let wait = match &mut status {
            TicketStatus::Paused { until } => Some((until, self.state.after(queue.grace_seconds))),
            TicketStatus::ReadyCheck { until, .. } => {
                (queue.ready_check_seconds).map(|seconds| (until, self.state.after(seconds)))
            }
            TicketStatus::Allocating { until, .. } => {
                (self.state.conditions.allocation_limit()).map(|limit| (until, now + limit))
            }
            _ => None,
        };
        let mut since = ticket.since();
        for (time, latest) in wait.into_iter().chain([(&mut since, now)]) {
            if *time > latest + CLOCK_TOLERANCE {
                *time = latest;
            }
        }
        let changed = (since, &status) != (ticket.since(), ticket.status());
        changed
            .then(|| (ticket.clone()).revised(|data| (data.since, data.status) = (since, status)))
    }
}
