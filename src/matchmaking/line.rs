//! This node's end of each queue: its link to the store, and its lease.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use bevy_ecs::prelude::*;
use tracing::error;

use super::{
    Queue, QueueId, Queues,
    coordinator::Context,
    lead::Lead,
    meters,
    stream::{Answer, Event, QueueStream, Request, abandoned_queues},
};
use crate::{
    NodeId, StoreError, Timestamp,
    config::{Config, Problem},
    store::{self, Link, Logged, Pending, Store},
};

/// How a queue stands in the cluster. Every node has an entity with this for each queue.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueStatus {
    /// The queue.
    pub queue: QueueId,
    /// The node that matches it. While there is none, requests wait in the database.
    pub coordinator: Option<NodeId>,
    /// Its live tickets.
    pub tickets: usize,
    /// The players in them.
    pub players: usize,
}

/// What is the same for every queue in one tick.
#[derive(Resource, Clone, Copy, Default)]
pub(super) struct Tick {
    pub now: Timestamp,
    /// Known once the database has been reached.
    pub node: Option<NodeId>,
    pub term: Option<Duration>,
    pub patience: Duration,
    pub allocation: Option<Duration>,
}

/// A line for each queue that this node has known. None is ever taken out, so positions are stable.
#[derive(Resource, Default)]
pub(super) struct Lines {
    pub all: Vec<Line>,
    /// The search for queues that were removed while no node was running.
    survey: Option<Pending<Result<Vec<QueueId>, StoreError>>>,
    surveyed: bool,
}

pub(super) struct Line {
    pub queue: Arc<Queue>,
    removal: Option<Removal>,
    pub link: Link<QueueStream>,
    pub lead: Option<Lead>,
    /// The last round's news. The next round waits until it is all delivered.
    pub events: VecDeque<Logged<Event>>,
    pub answers: VecDeque<Answer>,
    /// Whom this node last told that it is alive, and when.
    last_word: Option<(NodeId, Timestamp)>,
    status: Option<Entity>,
}

#[derive(Clone, Copy)]
enum Removal {
    /// Another node may still have the queue, so it is emptied only if nobody leads it for a while.
    LastLed(Timestamp),
    Emptied,
}

impl Lines {
    pub fn get(&self, id: &QueueId) -> Option<&Line> {
        self.all.iter().find(|line| line.queue.id == *id)
    }

    pub fn get_mut(&mut self, id: &QueueId) -> Option<&mut Line> {
        self.all.iter_mut().find(|line| line.queue.id == *id)
    }

    /// The line of a queue that is in the settings.
    pub fn open(&mut self, id: &QueueId) -> Option<&mut Line> {
        self.get_mut(id).filter(|line| line.removal.is_none())
    }

    pub fn send(&mut self, id: &QueueId, request: Request) {
        if let Some(line) = self.get_mut(id) {
            line.link.send(request);
        }
    }

    pub fn leads(&mut self) -> impl Iterator<Item = &mut Lead> {
        self.all.iter_mut().filter_map(|line| line.lead.as_mut())
    }

    fn adopt(&mut self, queues: &Queues, now: Timestamp) {
        for line in &mut self.all {
            line.removal = match queues.get(&line.queue.id) {
                Some(_) => None,
                None => line.removal.or(Some(Removal::LastLed(now))),
            };
        }
        for queue in &queues.queues {
            match self.get_mut(&queue.id) {
                Some(line) => line.queue = queue.clone(),
                None => self.all.push(Line::new(queue.clone(), None)),
            }
        }
    }

    /// Tickets left in a queue that no longer exists would hold their players for ever.
    fn survey(&mut self, queues: &Queues, store: &Store, tick: &Tick) {
        if let Some(Ok(abandoned)) = Pending::poll(&mut self.survey) {
            self.surveyed = true;
            for id in abandoned {
                if self.get(&id).is_none() {
                    let removal = Some(Removal::LastLed(tick.now));
                    self.all
                        .push(Line::new(Queue::new(id, 2, 1).into(), removal));
                }
            }
        }
        if !self.surveyed && self.survey.is_none() {
            let queues = queues.clone();
            let read = move |tx: &mut store::Transaction| abandoned_queues(tx, &queues);
            self.survey = Some(store.run(|session| session.read(read)));
        }
    }
}

/// Brings the lines into step with the settings.
pub(super) fn follow_settings(
    queues: Option<Res<Queues>>,
    mut lines: ResMut<Lines>,
    store: Res<Store>,
    status: Res<crate::StoreStatus>,
    tick: Res<Tick>,
) {
    let Some(queues) = queues else { return };
    if queues.is_changed() {
        // The game can insert what it has deserialised itself.
        match queues.validate() {
            Ok(()) => lines.adopt(&queues, tick.now),
            Err(Problem { message, .. }) => error!("{message}; the queues stay as they were"),
        }
    }
    if tick.term.is_some() && *status == crate::StoreStatus::Ready {
        lines.survey(&queues, &store, &tick);
    }
}

/// Shows each queue's depth and coordinator.
pub(super) fn publish_status(
    mut commands: Commands,
    mut lines: ResMut<Lines>,
    mut statuses: Query<&mut QueueStatus>,
) {
    for line in &mut lines.all {
        let (id, depth) = (&line.queue.id, *line.link.notice());
        meters::levels(id, depth, line.link.is_leading(), line.link.backlog());
        if line.removal.is_some() {
            if let Some(entity) = line.status.take() {
                commands.entity(entity).try_despawn();
            }
            continue;
        }
        let status = QueueStatus {
            queue: id.clone(),
            coordinator: line.link.leader(),
            tickets: depth.tickets,
            players: depth.players,
        };
        match line.status.and_then(|entity| statuses.get_mut(entity).ok()) {
            Some(mut shown) => drop(shown.set_if_neq(status)),
            None => line.status = Some(commands.spawn(status).id()),
        }
    }
}

impl Line {
    fn new(queue: Arc<Queue>, removal: Option<Removal>) -> Self {
        Self {
            link: Link::new(QueueStream::name(&queue.id)),
            queue,
            removal,
            lead: None,
            events: VecDeque::new(),
            answers: VecDeque::new(),
            last_word: None,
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
        let Some(update) = self.link.receive() else {
            return false;
        };
        match update.lead {
            store::Lead::Unchanged => {}
            store::Lead::Gained(state) => {
                // The first round can end before `Node` shows the number that it brought.
                let node = self.link.leader().unwrap_or(context.node);
                self.lead = Some(Lead::new(Context { node, ..context }, state));
            }
            store::Lead::Lost => self.lead = None,
        }
        if let Some(lead) = &mut self.lead {
            lead.take_in(update.intake, update.events.len());
        }
        self.events.extend(update.events);
        self.answers.extend(update.answers);
        update.missed
    }

    /// Stages what was decided, and starts the next round once the last one is dealt with.
    pub fn exchange(&mut self, store: &Store, tick: &Tick) {
        self.stage(tick);
        let intake = self.lead.as_ref().is_some_and(Lead::has_requests);
        if intake || !self.events.is_empty() || !self.answers.is_empty() {
            return;
        }
        self.speak(tick);
        let mut term = tick.term;
        match (self.removal, &self.lead) {
            (None, _) => {}
            (Some(_), Some(lead)) if lead.is_finished() => {
                (self.removal, self.lead) = (Some(Removal::Emptied), None);
                return self.link.close(store);
            }
            (Some(_), Some(_)) => {}
            (Some(Removal::LastLed(_)), None) if self.link.leader().is_some() => {
                (self.removal, term) = (Some(Removal::LastLed(tick.now)), None);
            }
            (Some(Removal::LastLed(at)), None) if tick.now - at >= tick.patience => {}
            (Some(_), None) => term = None,
        }
        self.link.exchange(store, tick.node, term);
    }

    /// Commits what is left, frees the lease, and says that this node's players are gone.
    pub fn close(&mut self, store: &Store, tick: &Tick) {
        self.stage(tick);
        if let Some(node) = tick.node {
            let patience = Duration::ZERO;
            self.link.send(Request::Alive { node, patience });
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
    fn speak(&mut self, tick: &Tick) {
        let (Some(node), Some(leader)) = (tick.node, self.link.leader()) else {
            return;
        };
        let (now, patience) = (tick.now, tick.patience);
        let recent = |(told, at): (NodeId, Timestamp)| {
            told == leader && (at..at + patience / 3).contains(&now)
        };
        if leader != node && !self.last_word.is_some_and(recent) {
            self.last_word = Some((leader, now));
            self.link.send(Request::Alive { node, patience });
        }
    }
}
