//! Finds the live tickets that have waited longest, on whichever node they were submitted.

use bevy_ecs::prelude::*;

use super::{QueueId, Ticket};

/// The answer to a request for them.
#[derive(Event, Clone)]
pub(crate) struct LongestWaits {
    /// The queue that was asked about, or `None` for all.
    pub queue: Option<QueueId>,
    /// Oldest first.
    pub tickets: Vec<Ticket>,
}

impl LongestWaits {
    const MAX_TICKETS: usize = 10;

    pub(super) fn among<'a>(
        live: impl Iterator<Item = &'a Ticket>,
        queue: Option<QueueId>,
    ) -> Self {
        let mut oldest = Vec::<&Ticket>::new();
        for ticket in live.filter(|it| queue.as_ref().is_none_or(|queue| it.is_in(queue))) {
            let place =
                oldest.partition_point(|it| (it.since(), it.id()) < (ticket.since(), ticket.id()));
            oldest.insert(place, ticket);
            oldest.truncate(Self::MAX_TICKETS);
        }
        let tickets = oldest.into_iter().cloned().collect();
        Self { queue, tickets }
    }
}
