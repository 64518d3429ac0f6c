//! What a coordinator keeps from one round to the next. All of it can be worked out again from the
//! replica, so it is thrown away with the lease.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
    sync::Arc,
    time::Duration,
};

use foldhash::{HashMap, HashSet};
use uuid::Uuid;

use super::passes::{PassInput, Passes, SearchChange};
use crate::{
    NodeId, Timestamp,
    matchmaking::{
        Outlook, Queue, Ticket, TicketId, TicketStatus, event::CLOCK_TOLERANCE, replica::Replica,
        scorers::InstalledScorer,
    },
};

/// What this node's settings say of one queue.
#[derive(Clone)]
pub struct QueueSettings {
    pub queue: Arc<Queue>,
    /// The queue has left the settings, and is being emptied.
    pub removed: bool,
    pub scorer: Option<Arc<InstalledScorer>>,
}

/// What is the same for all of a node's queues in one round.
#[derive(Clone)]
pub struct Conditions {
    pub node: NodeId,
    pub now: Timestamp,
    /// How long a node that has not sent a heartbeat yet is waited for.
    pub node_timeout: Duration,
    pub lockstep: bool,
    #[cfg(feature = "handoff")]
    pub allocator: Option<crate::matchmaking::handoff::AllocatorSettings>,
}

impl Conditions {
    /// How long a match may look for a game server, if it needs one.
    pub fn allocation_limit(&self) -> Option<Duration> {
        #[cfg(feature = "handoff")]
        return self.allocator.as_ref().map(|it| it.retries.limit);
        #[cfg(not(feature = "handoff"))]
        None
    }
}

pub struct CoordinatorState {
    pub settings: QueueSettings,
    pub(super) conditions: Conditions,
    /// The fewest leases held by a standby whose heartbeat has just come.
    pub fewest_standby_leases: Option<usize>,
    /// The answers to this node's own requests for an outlook.
    pub own_outlooks: Vec<(TicketId, Outlook)>,
    /// Tickets that are still to be given a deadline and a place in the search. After a takeover
    /// that takes several rounds.
    pub(super) unindexed: VecDeque<TicketId>,
    /// The key of each ticket in the search, and the reverse. A ticket gets a new key each time
    /// that it enters, so a finding about a ticket that has changed since names a key that is gone.
    pub(super) search_keys: HashMap<TicketId, u64>,
    pub(super) searched: HashMap<u64, TicketId>,
    pub(super) last_search_key: u64,
    /// What the search has yet to be told.
    pub(super) search_changes: Vec<SearchChange>,
    pub(super) passes: Passes,
    /// So many requests came in the last round that more are likely on their way.
    pub(super) in_rush: bool,
    pub(super) deadlines: BTreeSet<(Timestamp, TicketId)>,
    /// The ready checks of an earlier coordinator, in which silence may not be the players' fault.
    pub(super) inherited_matches: HashSet<Uuid>,
    /// The other nodes that have players.
    pub(super) nodes: BTreeMap<NodeId, OtherNode>,
    /// Tickets that are still to be told that a node of theirs is gone.
    pub(super) stranded: VecDeque<(NodeId, TicketId)>,
    #[cfg(feature = "handoff")]
    pub(super) allocations: super::allocations::Allocations,
}

pub(super) struct OtherNode {
    /// When it is taken for dead.
    pub until: Timestamp,
    /// Until its first heartbeat it may be dead already, so these tickets wait outside the search.
    pub held_back: Option<Vec<TicketId>>,
}

impl CoordinatorState {
    /// The state of a coordinator that has just taken the lease.
    pub fn new(settings: QueueSettings, conditions: Conditions, replica: &Replica) -> Self {
        let pending = &replica.queue(&settings.queue.id).pending_matches;
        Self {
            unindexed: tickets_of(&settings.queue, replica),
            inherited_matches: pending.keys().copied().collect(),
            settings,
            conditions,
            fewest_standby_leases: None,
            own_outlooks: Vec::new(),
            search_keys: HashMap::default(),
            searched: HashMap::default(),
            last_search_key: 0,
            search_changes: Vec::new(),
            passes: Passes::default(),
            in_rush: false,
            deadlines: BTreeSet::new(),
            nodes: BTreeMap::new(),
            stranded: VecDeque::new(),
            #[cfg(feature = "handoff")]
            allocations: Default::default(),
        }
    }

    /// Begins a round, outside its transaction. Everything in the replica is committed at this
    /// point, so this is where the search and the allocator are set to work on it.
    pub fn prepare(&mut self, settings: QueueSettings, conditions: Conditions, replica: &Replica) {
        if conditions.now + CLOCK_TOLERANCE < self.conditions.now {
            // The clock was set back. Starting afresh brings every wait back to its own length.
            *self = Self::new(settings, conditions, replica);
            return;
        }
        let deadline_rule = |it: &QueueSettings| (it.removed, it.queue.timeout());
        if deadline_rule(&settings) != deadline_rule(&self.settings) {
            self.deadlines.clear();
            self.unindexed = tickets_of(&settings.queue, replica);
        }
        (self.settings, self.conditions) = (settings, conditions);

        self.passes.poll();
        if self.passes.is_ready() {
            let input = PassInput {
                queue: self.settings.queue.clone(),
                changes: mem::take(&mut self.search_changes),
                now: self.conditions.now,
                scorer: self.settings.scorer.clone(),
                allocates: self.conditions.allocation_limit().is_some(),
            };
            let in_rush = self.in_rush || !self.unindexed.is_empty();
            self.passes.start(input, in_rush, self.conditions.lockstep);
            self.passes.poll();
        }
        self.in_rush = false;
        #[cfg(feature = "handoff")]
        if let Some(allocator) = &self.conditions.allocator {
            let Conditions { now, lockstep, .. } = self.conditions;
            let queue = replica.queue(&self.settings.queue.id);
            self.allocations.start(queue, allocator, now, lockstep);
        }
    }

    /// Whether there is anything to decide, other than requests.
    pub fn has_decisions(&self) -> bool {
        #[cfg(feature = "handoff")]
        if self.allocations.has_outcomes() {
            return true;
        }
        !self.unindexed.is_empty()
            || !self.stranded.is_empty()
            || !self.passes.findings.is_empty()
            || self.expiries().any(|at| at <= self.conditions.now)
    }

    /// The times at which there will be something to do.
    pub fn alarms(&self) -> impl Iterator<Item = Timestamp> {
        let alarms = self.expiries().chain(self.passes.next_pass);
        #[cfg(feature = "handoff")]
        let alarms = alarms.chain(self.allocations.alarms());
        alarms
    }

    /// The earliest deadline of a ticket, and that of each other node.
    fn expiries(&self) -> impl Iterator<Item = Timestamp> {
        let ticket = self.deadlines.first().map(|first| first.0);
        self.nodes.values().map(|node| node.until).chain(ticket)
    }

    /// The time after one of the queue's settings, which are checked to be in range.
    pub(super) fn after(&self, seconds: f64) -> Timestamp {
        self.conditions.now + Duration::from_secs_f64(seconds)
    }

    /// When a live ticket next needs attention.
    pub(super) fn deadline(&self, ticket: &Ticket) -> (Timestamp, TicketId) {
        let timeout = ticket.since() + self.settings.queue.timeout();
        let at = match *ticket.status() {
            _ if self.settings.removed => Timestamp::default(),
            TicketStatus::ReadyCheck { until, .. } | TicketStatus::Allocating { until, .. } => {
                until
            }
            TicketStatus::Paused { until } => until.min(timeout),
            _ => timeout,
        };
        (at, ticket.id().clone())
    }

    /// Brings the deadlines and the search into line with a ticket's new revision.
    pub(super) fn index(&mut self, old: Option<&Ticket>, new: &Ticket) {
        if let Some(old) = old {
            self.deadlines.remove(&self.deadline(old));
        }
        if *new.status() != TicketStatus::Waiting
            && let Some(key) = self.search_keys.remove(new.id())
            && self.searched.remove(&key).is_some()
        {
            self.search_changes.push(SearchChange::Remove(key));
        }
        if new.status().is_live() {
            self.deadlines.insert(self.deadline(new));
            self.expect_nodes(new);
            self.add_to_search(new);
        }
    }

    /// Puts a ticket into the search, if it belongs there and is not there yet.
    pub(super) fn add_to_search(&mut self, ticket: &Ticket) {
        let id = ticket.id();
        if *ticket.status() != TicketStatus::Waiting || self.search_keys.contains_key(id) {
            return;
        }
        for node in ticket.nodes() {
            let other = self.nodes.get_mut(&node);
            if let Some(held_back) = other.and_then(|it| it.held_back.as_mut()) {
                return held_back.push(id.clone());
            }
        }
        self.last_search_key += 1;
        let key = self.last_search_key;
        self.search_keys.insert(id.clone(), key);
        self.searched.insert(key, id.clone());
        let insert = SearchChange::Insert(key, ticket.0.party.clone(), ticket.since());
        self.search_changes.push(insert);
    }

    /// Gives each node of the ticket that has not sent a heartbeat yet its time to do so.
    fn expect_nodes(&mut self, ticket: &Ticket) {
        for node in ticket.nodes().filter(|&it| it != self.conditions.node) {
            self.nodes.entry(node).or_insert_with(|| OtherNode {
                until: self.conditions.now + self.conditions.node_timeout,
                held_back: Some(Vec::new()),
            });
        }
    }
}

fn tickets_of(queue: &Queue, replica: &Replica) -> VecDeque<TicketId> {
    let own = replica.live_tickets().filter(|it| *it.queue() == queue.id);
    own.map(|ticket| ticket.id().clone()).collect()
}
