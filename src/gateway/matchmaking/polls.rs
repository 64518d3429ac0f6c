//! Remembers when each live ticket was last asked for on this node.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use bevy_ecs::prelude::*;
use foldhash::HashMap;

use crate::matchmaking::TicketId;

/// The live tickets that were asked for here within `ticket_idle_seconds`.
#[derive(Resource, Default)]
pub(super) struct Polls {
    last: HashMap<TicketId, Instant>,
    /// Every poll, oldest first. One that is not its ticket's last is skipped in its turn.
    order: VecDeque<(Instant, TicketId)>,
}

impl Polls {
    pub fn note(&mut self, id: &TicketId) {
        let now = Instant::now();
        self.last.insert(id.clone(), now);
        self.order.push_back((now, id.clone()));
    }

    pub fn forget(&mut self, id: &TicketId) {
        self.last.remove(id);
    }

    pub fn contains(&self, id: &TicketId) -> bool {
        self.last.contains_key(id)
    }

    /// Takes out a ticket that has not been asked for in this long, if there is one.
    pub fn pop_idle(&mut self, idle: Duration, now: Instant) -> Option<TicketId> {
        loop {
            let (at, id) = self.order.pop_front_if(|poll| poll.0 + idle <= now)?;
            if self.last.get(&id) == Some(&at) {
                self.last.remove(&id);
                return Some(id);
            }
        }
    }
}
