//! What a coordinator keeps from one round to the next. It is thrown away with the lease, and the
//! next coordinator works it out again from the replica. Only the search's memory of recent waits
//! and opponents then starts empty.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
    sync::Arc,
    time::Duration,
};

use foldhash::HashSet;
use uuid::Uuid;

use super::{
    open_match_index::OpenMatchIndex,
    passes::{PassInput, Passes, SearchChange},
    ticket_index::{Entry, TicketIndex},
};
use crate::{
    NodeId, Timestamp,
    matchmaking::{
        Outlook, Queue, Queues, Ticket, TicketId, TicketStatus, admin::Restrictions,
        event::CLOCK_TOLERANCE, replica::Replica, scorers::InstalledScorer,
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

impl QueueSettings {
    /// The module that the queue names, and the label of its scorer.
    pub fn rule(&self) -> (Option<&str>, Option<&str>) {
        let label = self.scorer.as_ref().map(|scorer| &*scorer.label);
        (self.queue.rules.module.as_deref(), label)
    }

    /// Whether the queue names a rule module that has not loaded yet.
    pub fn awaits_module(&self) -> bool {
        self.queue.rules.module.is_some() && self.scorer.is_none()
    }
}

/// What is the same for all of a node's queues in one round.
#[derive(Clone)]
pub struct Conditions {
    pub node: NodeId,
    pub now: Timestamp,
    /// The queues in this node's settings.
    pub queues: Arc<Queues>,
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
    pub conditions: Conditions,
    /// The fewest leases held by a standby whose heartbeat has just come.
    pub fewest_standby_leases: Option<usize>,
    /// The answers to this node's own requests for an outlook.
    pub own_outlooks: Vec<(TicketId, Outlook)>,
    /// Tickets that are still to be given a deadline and a place in the search. After a takeover
    /// that takes several rounds.
    pub(super) unindexed: VecDeque<TicketId>,
    /// Whether the open matches are still to be offered to the search, once those are done.
    pub(super) has_unoffered_matches: bool,
    pub(super) tickets: TicketIndex,
    pub(super) open_matches: OpenMatchIndex,
    /// What the search has yet to be told.
    pub(super) search_changes: Vec<SearchChange>,
    pub(super) passes: Passes,
    /// The queue's settings with its drained regions, as they were last given to the search.
    pub(super) searched_queue: Arc<Queue>,
    /// The waiting tickets whose regions are all drained.
    pub(super) without_region: BTreeSet<TicketId>,
    /// The restrictions that were last seen, and whether a turn has yet to act on them.
    restrictions: Arc<Restrictions>,
    pub(super) has_new_restrictions: bool,
    /// Whether the rule has changed since the last turn, after which the lease's notice names it.
    pub(super) has_new_rule: bool,
    /// So many requests came in the last round that more are likely on their way.
    pub(super) in_rush: bool,
    /// The pending matches of an earlier coordinator, in which silence may not be the fault of the
    /// players or of the game server.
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
            searched_queue: settings.queue.clone(),
            without_region: BTreeSet::new(),
            restrictions: replica.restrictions.clone(),
            has_new_restrictions: true,
            has_new_rule: false,
            settings,
            conditions,
            fewest_standby_leases: None,
            own_outlooks: Vec::new(),
            has_unoffered_matches: true,
            tickets: TicketIndex::default(),
            open_matches: OpenMatchIndex::default(),
            search_changes: Vec::new(),
            passes: Passes::default(),
            in_rush: false,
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
            self.tickets.clear_deadlines();
            self.has_unoffered_matches = true;
            self.unindexed = tickets_of(&settings.queue, replica);
        }
        self.has_new_rule |= settings.rule() != self.settings.rule();
        (self.settings, self.conditions) = (settings, conditions);
        (self.open_matches).withdraw_closed(self.conditions.now, &mut self.search_changes);
        let searched_queue = replica.restrictions.apply_to(&self.settings.queue);
        if !self.without_region.is_empty() && searched_queue != self.searched_queue {
            self.unindexed.extend(mem::take(&mut self.without_region));
        }
        self.searched_queue = searched_queue;

        self.passes.poll();
        if self.passes.is_ready() {
            let is_paused = replica.restrictions.is_paused(&self.settings.queue.id);
            let input = PassInput {
                queue: self.searched_queue.clone(),
                may_match: !is_paused && !self.settings.awaits_module(),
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
            || self.has_unoffered_matches
            || self.has_new_restrictions
            || self.has_new_rule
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
        let ticket = self.tickets.first_deadline().map(|first| first.0);
        self.nodes.values().map(|node| node.until).chain(ticket)
    }

    /// The time after one of the queue's settings, which are checked to be in range.
    pub(super) fn after(&self, seconds: f64) -> Timestamp {
        self.conditions.now + Duration::from_secs_f64(seconds)
    }

    /// Learns of a pause or a drain, which any queue's coordinator may have decided.
    pub fn follow_restrictions(&mut self, replica: &Replica) {
        if !Arc::ptr_eq(&self.restrictions, &replica.restrictions) {
            (self.restrictions, self.has_new_restrictions) = (replica.restrictions.clone(), true);
        }
    }

    /// Learns that a ticket may have been changed by another queue's coordinator.
    pub fn reindex(&mut self, id: &TicketId, replica: &Replica) {
        let offered = self.tickets.get(id).and_then(|it| it.status().match_id());
        match replica.live_ticket(id) {
            Some(ticket) => self.index(ticket),
            None => {
                self.without_region.remove(id);
                self.tickets.remove(id, &mut self.search_changes);
            }
        }
        // If it was a newcomer, its backfill may have been called off.
        if let Some(match_id) = offered {
            self.index_match(match_id, replica);
        }
    }

    /// Brings the deadlines and the search into line with a ticket's newest revision.
    pub(super) fn index(&mut self, ticket: &Ticket) {
        self.without_region.remove(ticket.id());
        if !ticket.status().is_live() || !ticket.is_in(&self.settings.queue.id) {
            return self.tickets.remove(ticket.id(), &mut self.search_changes);
        }
        self.expect_nodes(ticket);
        let entry = Entry {
            ticket: ticket.clone(),
            deadline: self.deadline(ticket),
            is_searched: *ticket.status() == TicketStatus::Waiting && !self.hold_back(ticket),
        };
        (self.tickets).set(entry, &self.settings.queue.id, &mut self.search_changes);
    }

    /// Offers a match's empty seats to the search, or withdraws them, as the match now stands.
    pub(super) fn index_match(&mut self, id: Uuid, replica: &Replica) {
        let queue = replica.queue(&self.settings.queue.id);
        let is_free = || !self.settings.removed && !queue.pending_matches.contains_key(&id);
        match queue.open_matches.get(&id) {
            Some(record) if record.game.is_open(self.conditions.now) && is_free() => {
                self.open_matches.offer(record, &mut self.search_changes);
            }
            _ => self.open_matches.withdraw(id, &mut self.search_changes),
        }
    }

    /// When a live ticket next needs this queue's attention. While it has a match from another
    /// queue, it needs none.
    fn deadline(&self, ticket: &Ticket) -> Option<Timestamp> {
        let (queue, status) = (&self.settings.queue, ticket.status());
        let timeout = ticket.since() + queue.timeout();
        Some(match *status {
            _ if status.match_id().is_some() && *ticket.first_queue() != queue.id => return None,
            _ if self.settings.removed => Timestamp::default(),
            TicketStatus::ReadyCheck { until, .. } | TicketStatus::Allocating { until, .. } => {
                until
            }
            TicketStatus::Paused { until } => until.min(timeout),
            _ => timeout,
        })
    }

    /// Has a ticket wait for the first heartbeat of one of its nodes, and tells whether it must.
    fn hold_back(&mut self, ticket: &Ticket) -> bool {
        ticket.nodes().any(|node| {
            let other = self.nodes.get_mut(&node);
            let held_back = other.and_then(|it| it.held_back.as_mut());
            held_back.map(|ids| ids.push(ticket.id().clone())).is_some()
        })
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
    let own = replica.live_tickets().filter(|it| it.is_in(&queue.id));
    own.map(|ticket| ticket.id().clone()).collect()
}
