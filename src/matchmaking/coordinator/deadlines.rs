//! Gives each live ticket its deadline, and acts on those that have passed.

use super::decisions::Coordinator;
use crate::{
    Timestamp,
    matchmaking::{
        Ending, Ticket, TicketStatus,
        event::{CLOCK_TOLERANCE, Event},
    },
};

impl Coordinator<'_, '_> {
    /// Indexes up to `limit` of the tickets that were live at the takeover.
    pub(super) fn index_tickets(&mut self, limit: usize) {
        for _ in 0..limit {
            let Some(id) = self.state.unindexed.pop_front() else {
                return self.offer_open_matches();
            };
            if let Some(ticket) = self.live(&id).cloned() {
                match self.with_waits_in_bounds(&ticket) {
                    Some(revised) => self.decide(Event::Changed(revised)),
                    None => self.state.index(&ticket),
                }
            }
        }
    }

    /// Acts on up to `limit` of the deadlines that had passed at `heard`.
    pub(super) fn expire_tickets(&mut self, heard: Timestamp, limit: usize) {
        for _ in 0..limit {
            let due = self.state.tickets.first_deadline();
            let Some(ticket) = due.filter(|it| it.0 <= heard).map(|it| it.1.clone()) else {
                return;
            };
            match *ticket.status() {
                TicketStatus::ReadyCheck { match_id, .. } => self.close_ready_check(match_id),
                TicketStatus::Allocating { match_id, .. } => {
                    self.give_up_on_server(match_id);
                }
                _ if self.state.settings.removed => self.leave_queue(ticket, Ending::QueueRemoved),
                TicketStatus::Paused { until } if until <= heard => {
                    self.end(ticket, Ending::Disconnected);
                }
                _ => self.leave_queue(ticket, Ending::TimedOut),
            }
        }
    }

    /// The next revision of a ticket whose times were set by a clock that was ahead. Otherwise its
    /// waits would last for as long as that clock was wrong.
    fn with_waits_in_bounds(&self, ticket: &Ticket) -> Option<Ticket> {
        let (now, queue) = (self.now(), self.queue_named(ticket.first_queue()));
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
