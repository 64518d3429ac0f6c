//! This node's end of one queue: its link to the store, and its lease.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use bevy_ecs::prelude::*;

use super::{
    Queue,
    coordinator::Context,
    lead::Lead,
    stream::{Answer, Event, QueueStream, Request},
};
use crate::{
    NodeId, Role, Timestamp,
    store::{self, Link, Logged, Store},
};

/// What is the same for every queue in one tick.
#[derive(Resource, Clone, Copy, Default)]
pub(super) struct Tick {
    pub now: Timestamp,
    /// Known once the database has been reached.
    pub node: Option<NodeId>,
    pub role: Role,
    pub term: Option<Duration>,
    pub patience: Duration,
    pub allocation: Option<Duration>,
}

pub(super) struct Line {
    pub queue: Arc<Queue>,
    pub removal: Option<Removal>,
    pub link: Link<QueueStream>,
    pub lead: Option<Lead>,
    /// The last round's news. It is delivered while the next round runs, whose own news waits.
    pub events: VecDeque<Logged<Event>>,
    pub answers: VecDeque<Answer>,
    /// How many requests and events that round brought.
    pub round_size: usize,
    /// Whom this node last told that it is alive, and when.
    last_word: Option<(NodeId, Timestamp)>,
    /// Until then its lease is left free for a standby to take.
    pub offered_until: Timestamp,
    pub status: Option<Entity>,
}

/// A queue that has left this node's settings. Other nodes may still have it.
#[derive(Clone, Copy)]
pub(super) struct Removal {
    /// When it was removed, or its coordinator last changed or was another node.
    since: Timestamp,
    /// Whether this node has emptied it.
    pub emptied: bool,
}

impl Removal {
    pub fn new(since: Timestamp) -> Option<Self> {
        let emptied = false;
        Some(Self { since, emptied })
    }
}

impl Line {
    pub fn new(queue: Arc<Queue>, removal: Option<Removal>) -> Self {
        Self {
            link: Link::new(QueueStream::name(&queue.id)),
            queue,
            removal,
            lead: None,
            events: VecDeque::new(),
            answers: VecDeque::new(),
            round_size: 0,
            last_word: None,
            offered_until: Timestamp::default(),
            status: None,
        }
    }

    /// Takes in the round that has ended, if one has. It tells whether events were missed.
    pub fn receive(&mut self, tick: &Tick) -> bool {
        let context = Context {
            queue: self.queue.clone(),
            removed: self.removal.is_some(),
            node: tick.node.unwrap_or_default(),
            now: tick.now,
            patience: tick.patience,
            allocation: tick.allocation,
        };
        if let Some(lead) = &mut self.lead {
            lead.coordinator.set_context(context.clone());
        }
        let delivered = self.events.is_empty() && self.answers.is_empty();
        let Some(update) = delivered.then(|| self.link.receive()).flatten() else {
            return false;
        };
        match update.lead {
            store::Lead::Unchanged => {}
            store::Lead::Gained(state) => {
                // The first round can end before `Node` shows the number that it brought.
                let node = self.link.leader().unwrap_or(context.node);
                self.lead = Some(Lead::new(Context { node, ..context }, state));
                self.removal = self.removal.and(Removal::new(tick.now));
            }
            store::Lead::Lost => self.lead = None,
        }
        self.round_size = update.intake.requests.len() + update.events.len();
        if let Some(lead) = &mut self.lead {
            lead.take_in(update.intake, update.more_requests, update.events.len());
        }
        self.events.extend(update.events);
        self.answers.extend(update.answers);
        update.missed
    }

    /// Stages what was decided, and starts the next round once the last one's requests are handled.
    pub fn exchange(&mut self, store: &Store, tick: &Tick, leases: usize) {
        self.stage(tick);
        if self.has_requests() {
            return;
        }
        self.speak(tick, leases);
        let term = tick.term.filter(|_| self.wants_lease(tick));
        self.link.exchange(store, tick.node, term);
    }

    /// Whether the coordinator has requests to handle, which hold up the next round.
    pub fn has_requests(&self) -> bool {
        self.lead.as_ref().is_some_and(Lead::has_requests)
    }

    /// A removed queue is led only to empty it, and only if nobody else has led it for a while.
    fn wants_lease(&mut self, tick: &Tick) -> bool {
        let Some(removal) = &mut self.removal else {
            return tick.now >= self.offered_until;
        };
        // The wait also lets the submits that were under way be refused.
        let waited = tick.now - removal.since >= tick.patience;
        let has_tickets = self.link.notice().tickets > 0;
        if self.lead.is_none() {
            if self.link.leader().is_some() {
                removal.since = tick.now;
                return false;
            }
            return waited && (has_tickets || !removal.emptied);
        }
        // Its last events may call for a server's release, which is the lead's work.
        if waited && !has_tickets && self.link.backlog() == 0 && self.events.is_empty() {
            (removal.emptied, self.lead) = (true, None);
            self.link.resign();
        }
        self.lead.is_some()
    }

    /// Commits what is left, frees the lease, and says that this node's players are gone.
    pub fn close(&mut self, store: &Store, tick: &Tick) {
        self.stage(tick);
        if let Some(node) = tick.node {
            let (patience, leases) = (Duration::ZERO, None);
            self.link.send(Request::Alive {
                node,
                patience,
                leases,
            });
        }
        self.lead = None;
        self.link.close(store);
    }

    fn stage(&mut self, tick: &Tick) {
        if let Some(lead) = &mut self.lead {
            for event in lead.coordinator.events.drain(..) {
                self.link.stage(tick.now, event);
            }
            self.link.publish(lead.coordinator.depth());
        }
    }

    /// Tells a coordinator on another node, three times within its patience, that this one lives.
    fn speak(&mut self, tick: &Tick, leases: usize) {
        let (Some(node), Some(leader)) = (tick.node, self.link.leader()) else {
            return;
        };
        let (now, patience) = (tick.now, tick.patience);
        let recent = |(told, at): (NodeId, Timestamp)| {
            told == leader && (at..at + patience / 3).contains(&now)
        };
        if leader != node && !self.last_word.is_some_and(recent) {
            self.last_word = Some((leader, now));
            let stands_by = tick.role == Role::Orchestrator && self.removal.is_none();
            let leases = stands_by.then_some(leases);
            self.link.send(Request::Alive {
                node,
                patience,
                leases,
            });
        }
    }
}
