//! The queues that this node knows, kept in step with the settings.

use std::time::Duration;

use bevy_ecs::prelude::*;
use tracing::error;

use super::{
    Queue, QueueId, Queues,
    lead::Lead,
    line::{Line, Removal, Tick},
    meters,
    stream::{Request, abandoned_queues},
};
use crate::{
    NodeId, StoreError, StoreStatus, Timestamp,
    config::{Config, Problem},
    store::{Pending, Store, Transaction},
};

/// The time between searches for abandoned queues.
const SURVEY_INTERVAL: Duration = Duration::from_secs(60);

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

/// A line for each queue that this node has known. None is ever taken out, so positions are stable.
#[derive(Resource, Default)]
pub(super) struct Lines {
    pub all: Vec<Line>,
    /// The line that is served first in this tick, so that a busy one cannot starve the others.
    first: usize,
    /// The search for queues that this node's settings lack, and that have work left.
    survey: Option<Pending<Result<Vec<QueueId>, StoreError>>>,
    next_survey: Timestamp,
    next_offer: Timestamp,
}

impl Lines {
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
        let (later, sooner) = self.all.split_at_mut(self.first);
        let lines = sooner.iter_mut().chain(later);
        lines.filter_map(|line| line.lead.as_mut())
    }

    /// Each line's position, in this tick's order.
    pub fn turns(&self) -> impl Iterator<Item = usize> + use<> {
        (self.first..self.all.len()).chain(0..self.first)
    }

    /// Starts a tick, in which the next line that is not idle goes first.
    pub fn pass_turn(&mut self) {
        let mut others = self.turns().skip(1);
        let next = others.find(|&index| self.all[index].round_size > 0);
        self.first = next.unwrap_or(self.first);
    }

    /// Starts each line's next round, and offers a queue to a standby that has two fewer.
    ///
    /// The lease is merely not held, and this node goes on matching until another takes it.
    pub fn exchange(&mut self, store: &Store, tick: &Tick) {
        let leases = self.leads().count();
        for line in &mut self.all {
            let idlest = line
                .lead
                .as_mut()
                .and_then(|it| it.coordinator.idlest.take());
            if idlest.is_some_and(|theirs| theirs + 2 <= leases) && tick.now >= self.next_offer {
                line.offered_until = tick.now + tick.patience / 5;
                // By then every standby has told of its new load.
                self.next_offer = tick.now + tick.patience;
            }
            line.exchange(store, tick, leases);
        }
    }

    fn adopt(&mut self, queues: &Queues, now: Timestamp) {
        for line in &mut self.all {
            line.removal = match queues.get(&line.queue.id) {
                Some(_) => None,
                None => line.removal.or(Removal::new(now)),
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
            self.next_survey = tick.now + SURVEY_INTERVAL;
            for id in abandoned {
                match self.get_mut(&id).map(|line| &mut line.removal) {
                    Some(Some(removal)) => removal.emptied = false,
                    Some(None) => {}
                    None => {
                        let queue = Queue::new(id, 2, 1).into();
                        self.all.push(Line::new(queue, Removal::new(tick.now)));
                    }
                }
            }
        }
        if tick.now >= self.next_survey && self.survey.is_none() {
            let queues = queues.clone();
            let read = move |tx: &mut Transaction| abandoned_queues(tx, &queues);
            self.survey = Some(store.run(|session| session.read(read)));
        }
    }
}

/// Brings the lines into step with the settings.
pub(super) fn follow_settings(
    queues: Option<Res<Queues>>,
    mut lines: ResMut<Lines>,
    store: Res<Store>,
    status: Res<StoreStatus>,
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
    if tick.term.is_some() && *status == StoreStatus::Ready {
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
            coordinator: line
                .link
                .leader()
                .or(line.lead.as_ref().map(|it| it.coordinator.context().node)),
            tickets: depth.tickets,
            players: depth.players,
        };
        match line.status.and_then(|entity| statuses.get_mut(entity).ok()) {
            Some(mut shown) => drop(shown.set_if_neq(status)),
            None => line.status = Some(commands.spawn(status).id()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn busy_lines_take_turns_to_go_first() {
        let mut lines = Lines::default();
        for (name, round_size) in [("a", 900), ("idle", 0), ("c", 1)] {
            let mut line = Line::new(Queue::new(name.parse().unwrap(), 2, 1).into(), None);
            line.round_size = round_size;
            lines.all.push(line);
        }
        let orders = [(); 3].map(|()| {
            lines.pass_turn();
            Vec::from_iter(lines.turns())
        });
        assert_eq!(orders, [[2, 0, 1], [0, 1, 2], [2, 0, 1]]);
    }
}
