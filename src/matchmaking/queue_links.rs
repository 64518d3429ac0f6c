//! The tick's end of every queue: its settings on this node, and which leases this node wants.

use std::{sync::Arc, time::Duration};

use bevy_ecs::prelude::*;
use tracing::error;

use super::{
    Queue, QueueId, Queues, Scorers,
    admin::Restrictions,
    coordinator::{Conditions, QueueSettings},
    metrics,
    protocol::Request,
    rounds::{Matchmaking, QueueReport, RoundInput, RoundLimits},
    stored::{self, CHECKPOINT_LEASE},
};
use crate::{
    NodeId, Role, Timestamp,
    clock::Alarm,
    config::{Config, Problem},
    stream::{Driver, LeaseIndex, Tick},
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
    /// Whether an operator has paused it.
    pub paused: bool,
}

/// Matchmaking's driver, with a link for each queue that this node's settings or the database
/// have named.
#[derive(Resource)]
pub(super) struct QueueLinks {
    pub driver: Driver<Matchmaking>,
    pub limits: RoundLimits,
    #[cfg(feature = "handoff")]
    pub allocator: Option<super::handoff::AllocatorSettings>,
    /// The last settings that were valid.
    queues: Arc<Queues>,
    /// None is ever taken out, so that a round's reports can be in their order.
    links: Vec<QueueLink>,
    checkpoint_lease: LeaseIndex,
    /// How many of the driver's leases have been looked at for a queue.
    leases_seen: usize,
    /// When this node last left a lease free for a standby.
    last_offer: Option<Timestamp>,
    alarm: Option<Timestamp>,
    restrictions: Arc<Restrictions>,
}

pub(super) struct QueueLink {
    pub queue: Arc<Queue>,
    pub lease: LeaseIndex,
    /// Set while the queue is not in this node's settings, though other nodes may have it. It is
    /// the time of its removal, or the last at which another node was seen to coordinate it.
    removed_since: Option<Timestamp>,
    report: QueueReport,
    /// The coordinator that this node last sent a heartbeat to, and when.
    last_heartbeat: Option<(NodeId, Timestamp)>,
    /// When its lease was last left free for a standby to take.
    offered_at: Option<Timestamp>,
    status_entity: Option<Entity>,
}

/// Whether less than `length` has passed since `start`. Once the clock is set back, it has.
fn is_within(start: Option<Timestamp>, length: Duration, now: Timestamp) -> bool {
    start.is_some_and(|start| (start..start + length).contains(&now))
}

impl Default for QueueLinks {
    fn default() -> Self {
        let mut driver = Driver::new(Matchmaking::default());
        Self {
            checkpoint_lease: driver.open_lease(CHECKPOINT_LEASE),
            driver,
            limits: RoundLimits::default(),
            #[cfg(feature = "handoff")]
            allocator: None,
            queues: Arc::new(Queues { queues: Vec::new() }),
            links: Vec::new(),
            leases_seen: 0,
            last_offer: None,
            alarm: None,
            restrictions: Arc::default(),
        }
    }
}

impl QueueLinks {
    /// The link of a queue that is in this node's settings.
    pub fn open(&self, id: &QueueId) -> Option<&QueueLink> {
        self.find(id).filter(|link| link.removed_since.is_none())
    }

    /// The settings that this node has, or last had, for a queue.
    pub fn queue(&self, id: &QueueId) -> Option<&Queue> {
        self.find(id).map(|link| &*link.queue)
    }

    /// Whether any queue is in this node's settings.
    pub fn has_queues(&self) -> bool {
        self.links.iter().any(|it| it.removed_since.is_none())
    }

    pub fn send(&mut self, queue: &QueueId, request: Request) {
        if let Some(link) = self.find(queue) {
            self.driver.send(link.lease, request);
        }
    }

    /// Sends a request about a ticket whose queue this node does not know, as just after a
    /// restart. The other queues ignore it.
    pub fn broadcast(&mut self, request: &Request) {
        for link in &self.links {
            let has_tickets = link.removed_since.is_none() || link.report.depth.tickets > 0;
            if has_tickets && !self.driver.is_full(link.lease) {
                self.driver.send(link.lease, request.clone());
            }
        }
    }

    fn find(&self, id: &QueueId) -> Option<&QueueLink> {
        self.links.iter().find(|link| link.queue.id == *id)
    }

    fn add(&mut self, queue: Arc<Queue>, removed_since: Option<Timestamp>) {
        self.links.push(QueueLink {
            lease: self.driver.open_lease(&stored::queue_lease(&queue.id)),
            queue,
            removed_since,
            report: QueueReport::default(),
            last_heartbeat: None,
            offered_at: None,
            status_entity: None,
        });
    }

    fn follow_settings(&mut self, queues: &Queues, now: Timestamp) {
        self.queues = Arc::new(queues.clone());
        for link in &mut self.links {
            let current = queues.queues.iter().find(|it| it.id == link.queue.id);
            link.removed_since = link
                .removed_since
                .or(Some(now))
                .filter(|_| current.is_none());
            link.queue = current.unwrap_or(&link.queue).clone();
        }
        for queue in &queues.queues {
            if self.find(&queue.id).is_none() {
                self.add(queue.clone(), None);
            }
        }
    }

    /// Links the queues that only the database knows. Tickets left in a queue that no longer
    /// exists would hold their players for ever.
    fn add_unknown_queues(&mut self, now: Timestamp) {
        let new = self.driver.leases().skip(self.leases_seen);
        let new = Vec::from_iter(new.filter_map(|lease| stored::queue_of_lease(&lease.name)));
        self.leases_seen = self.driver.leases().len();
        for id in new {
            if self.find(&id).is_none() {
                self.add(Queue::new(id, 2, 1).into(), Some(now));
            }
        }
    }

    /// Tells the driver which leases to take, and tells the other coordinators that this node lives.
    fn choose_leases(&mut self, tick: &Tick, has_settings: bool) {
        let (now, term, role) = (tick.clock.now(), tick.lease_term(), tick.node.role());
        let coordinates = role != Role::Worker && has_settings;
        let is_own = |it: &&QueueLink| it.removed_since.is_none() && self.driver.holds(it.lease);
        let own_leases = self.links.iter().filter(is_own).count();
        self.driver.want(self.checkpoint_lease, coordinates);
        for link in &mut self.links {
            // The lease is only left free, so this node goes on matching until another takes it.
            // Within one term every standby has told of its new load, so the next offer waits.
            let fewest = link.report.fewest_standby_leases.take();
            if fewest.is_some_and(|theirs| theirs + 2 <= own_leases)
                && !is_within(self.last_offer, term, now)
            {
                (link.offered_at, self.last_offer) = (Some(now), Some(now));
            }
            let wanted = link.is_lease_wanted(&self.driver, now, term);
            self.driver.want(link.lease, coordinates && wanted);

            let holder = self.driver.lease(link.lease).running_holder();
            if let (Some(node), Some(holder)) = (tick.node.id(), holder) {
                let last = link.last_heartbeat.filter(|it| it.0 == holder);
                if holder != node && !is_within(last.map(|it| it.1), term / 3, now) {
                    link.last_heartbeat = Some((holder, now));
                    let stands_by = role == Role::Orchestrator && link.removed_since.is_none();
                    let heartbeat = Request::Heartbeat {
                        node,
                        timeout: term,
                        leases: stands_by.then_some(own_leases),
                    };
                    self.driver.send(link.lease, heartbeat);
                }
            }
        }
    }

    fn round_input(&self, tick: &Tick, scorers: &Scorers) -> RoundInput {
        let settings = |link: &QueueLink| QueueSettings {
            queue: link.queue.clone(),
            removed: link.removed_since.is_some(),
            scorer: scorers.get(&link.queue.id).cloned(),
        };
        RoundInput {
            queues: Vec::from_iter(self.links.iter().map(|it| (it.lease, settings(it)))),
            checkpoint_lease: self.checkpoint_lease,
            conditions: Conditions {
                node: tick.node.id().unwrap_or_default(),
                now: tick.clock.now(),
                queues: self.queues.clone(),
                node_timeout: tick.lease_term(),
                lockstep: tick.store.is_lockstep(),
                #[cfg(feature = "handoff")]
                allocator: self.allocator.clone(),
            },
            limits: self.limits,
            #[cfg(feature = "serve")]
            activity: None,
        }
    }
}

impl QueueLink {
    /// A removed queue is coordinated only to empty it, and only once no other node has done so
    /// for a whole term.
    fn is_lease_wanted(
        &mut self,
        driver: &Driver<Matchmaking>,
        now: Timestamp,
        term: Duration,
    ) -> bool {
        if self.removed_since.is_none() {
            return !is_within(self.offered_at, term / 5, now);
        }
        let (lease, holds) = (driver.lease(self.lease), driver.holds(self.lease));
        if !holds && lease.running_holder().is_some() {
            self.removed_since = Some(now);
        }
        let has_work = self.report.depth.tickets > 0
            || self.report.has_releases
            || lease.request_rows > 0
            || driver.unsent(self.lease) > 0;
        has_work && (holds || !is_within(self.removed_since, term, now))
    }
}

/// Takes in the round that has ended, and brings the links into step with the settings.
pub(super) fn receive(mut links: ResMut<QueueLinks>, queues: Option<Res<Queues>>, tick: Tick) {
    let now = tick.clock.now();
    if let Some(output) = links.driver.receive(&tick, 0) {
        links.alarm = output.alarm;
        if let Some(new) = output.restrictions.filter(|it| *it != links.restrictions) {
            metrics::drains(&links.restrictions, &new);
            links.restrictions = new;
        }
        for (link, report) in links.links.iter_mut().zip(output.queues) {
            link.report = report;
        }
    }
    // The game can insert what it has deserialised itself, so the settings are checked here.
    if let Some(queues) = queues.filter(|queues| queues.is_changed()) {
        match queues.validate() {
            Ok(()) => links.follow_settings(&queues, now),
            Err(Problem { message, .. }) => error!("{message}; the queues stay as they were"),
        }
    }
    links.add_unknown_queues(now);
}

/// Shows each queue's depth and coordinator.
pub(super) fn publish_status(
    mut commands: Commands,
    links: ResMut<QueueLinks>,
    mut statuses: Query<&mut QueueStatus>,
) {
    let QueueLinks {
        links,
        driver,
        restrictions,
        ..
    } = links.into_inner();
    for link in links {
        let (id, depth) = (&link.queue.id, link.report.depth);
        let (lease, holds) = (driver.lease(link.lease), driver.holds(link.lease));
        let coordinates = holds && link.removed_since.is_none();
        let paused = restrictions.is_paused(id);
        metrics::levels(id, depth, (coordinates, paused), driver.unsent(link.lease));
        if link.removed_since.is_some() {
            if let Some(entity) = link.status_entity.take() {
                commands.entity(entity).try_despawn();
            }
            continue;
        }
        let status = QueueStatus {
            queue: id.clone(),
            coordinator: lease.running_holder().or(holds.then_some(lease.holder)),
            tickets: depth.tickets,
            players: depth.players,
            paused,
        };
        match link.status_entity.and_then(|it| statuses.get_mut(it).ok()) {
            Some(mut shown) => drop(shown.set_if_neq(status)),
            None => link.status_entity = Some(commands.spawn(status).id()),
        }
    }
}

/// Starts the next round, if one is due.
pub(super) fn start_round(
    mut links: ResMut<QueueLinks>,
    mut alarm: ResMut<Alarm>,
    (queues, scorers): (Option<Res<Queues>>, Res<Scorers>),
    #[cfg(feature = "serve")] activity: Option<Res<super::activity::RecentActivity>>,
    tick: Tick,
) {
    links.choose_leases(&tick, queues.is_some());
    alarm.unfinished |= links.driver.has_work();
    links.alarm.into_iter().for_each(|at| alarm.set(at));
    if links.driver.is_round_due(&tick.store, false) {
        let input = links.round_input(&tick, &scorers);
        #[cfg(feature = "serve")]
        let input = RoundInput {
            activity: activity.as_deref().cloned(),
            ..input
        };
        links.driver.start_round(&tick, input);
    }
}

/// Stores what is left to send, says that this node's players are gone, and frees its leases.
pub(super) fn close(mut links: ResMut<QueueLinks>, scorers: Res<Scorers>, tick: Tick) {
    links.driver.wait_for_round(&tick.store);
    if let Some(node) = tick.node.id() {
        links.broadcast(&Request::Heartbeat {
            node,
            timeout: Duration::ZERO,
            leases: None,
        });
    }
    let input = links.round_input(&tick, &scorers);
    links.driver.close(&tick, input);
}
