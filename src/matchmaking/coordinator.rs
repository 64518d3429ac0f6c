//! The decisions of one queue, made by the node that holds its lease.
//!
//! This is plain logic with no I/O: requests, findings and the time go in, and events come out.
//! Its state runs ahead of the store, and is thrown away if a commit fails.

mod admission;
mod lobby;
#[cfg(feature = "handoff")]
mod placement;
mod presence;
mod reports;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use foldhash::HashMap;
use uuid::Uuid;

use self::{lobby::Lobby, presence::Host};
use super::{
    CallOff, Ending, Queue, Ticket, TicketId, TicketStatus,
    passes::{Finding, Order},
    stream::{Cooldown, Depth, Event, Intake, Request, State},
};
use crate::{NodeId, PlayerId, Timestamp};

/// What a coordinator is told from outside.
#[derive(Clone)]
pub(super) struct Context {
    pub queue: Arc<Queue>,
    /// The queue has left the settings, and is being emptied.
    pub removed: bool,
    pub node: NodeId,
    pub now: Timestamp,
    /// How long a node that has not spoken yet is waited for.
    pub patience: Duration,
    /// How long a match may look for a game server, if it needs one.
    pub allocation: Option<Duration>,
}

pub(super) struct Coordinator {
    /// Decisions for the next commit.
    pub events: Vec<Event>,
    /// Changes for the search.
    pub orders: Vec<Order>,
    /// The fewest leases held by a standby that has just spoken.
    pub idlest: Option<usize>,
    context: Context,
    tickets: HashMap<TicketId, Entry>,
    players: usize,
    /// The tickets in the search. Each entry into it gets a new key, so a finding about a ticket
    /// that has changed since names a key that is gone.
    searching: HashMap<u64, TicketId>,
    last_key: u64,
    deadlines: BTreeSet<(Timestamp, TicketId)>,
    lobbies: BTreeMap<Uuid, Lobby>,
    hosts: BTreeMap<NodeId, Host>,
    /// Cooldowns that the current intake may have been read too early to show.
    cooldowns: HashMap<PlayerId, Timestamp>,
}

struct Entry {
    ticket: Ticket,
    key: Option<u64>,
    /// Whether its hold on its players is committed. Until then another queue may get them.
    committed: bool,
}

impl Coordinator {
    pub fn new(context: Context, state: State) -> Self {
        let lobbies = state.matches.into_iter().map(Lobby::inherit);
        let mut coordinator = Self {
            events: Vec::new(),
            orders: Vec::new(),
            idlest: None,
            context,
            tickets: HashMap::default(),
            players: 0,
            searching: HashMap::default(),
            last_key: 0,
            deadlines: BTreeSet::new(),
            lobbies: lobbies.map(|lobby| (lobby.record.game.id, lobby)).collect(),
            hosts: BTreeMap::new(),
            cooldowns: HashMap::default(),
        };
        coordinator.tickets.reserve(state.tickets.len());
        for ticket in &state.tickets {
            coordinator.put(ticket);
            coordinator.commit(ticket);
        }
        coordinator
    }

    /// Call this at the start of each tick. The node stays as it is.
    pub fn set_context(&mut self, context: Context) {
        let node = self.context.node;
        let old = std::mem::replace(&mut self.context, Context { node, ..context });
        let new = &self.context;
        if (old.removed, old.queue.timeout()) != (new.removed, new.queue.timeout()) {
            let tickets = self.tickets.values().map(|entry| &entry.ticket);
            self.deadlines = tickets.map(|ticket| new.deadline(ticket)).collect();
        }
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn depth(&self) -> Depth {
        Depth {
            tickets: self.tickets.len(),
            players: self.players,
        }
    }

    /// The earliest deadline of a ticket, and that of each other node.
    pub fn alarms(&self) -> impl Iterator<Item = Timestamp> {
        let ticket = self.deadlines.first().map(|first| first.0);
        self.hosts.values().map(|host| host.until).chain(ticket)
    }

    pub fn handle(&mut self, request: Request, intake: &mut Intake) {
        match request {
            Request::Submit(application) => self.admit(application, intake),
            Request::Cancel { ticket, offered } => self.cancel(&ticket, offered),
            Request::Answer {
                match_id,
                player,
                accept,
            } => self.answer(match_id, &player, accept),
            Request::Arrive {
                ticket,
                player,
                node,
                has_entity,
            } => self.arrive(&ticket, &player, node, has_entity),
            Request::Leave {
                ticket,
                player,
                node,
            } => self.leave(&ticket, &player, node),
            Request::Alive {
                node,
                patience,
                leases,
            } => self.hear(node, patience, leases),
            Request::Outlook(ticket) => {
                let key = self.tickets.get(&ticket).and_then(|entry| entry.key);
                self.orders.extend(key.map(Order::Outlook));
            }
            Request::Report {
                by,
                match_id,
                report,
            } => self.report(by, match_id, report, intake),
        }
    }

    /// Takes note that an event is durable.
    pub fn committed(&mut self, event: &Event) {
        match event {
            Event::Opened { ticket, .. } => self.commit(ticket),
            Event::Cooldown(Cooldown { player, until })
                if self.cooldowns.get(player) == Some(until) =>
            {
                self.cooldowns.remove(player);
            }
            _ => {}
        }
    }

    pub fn settle(&mut self, finding: Finding, fresh_id: impl FnOnce() -> Uuid) {
        match finding {
            Finding::Match(proposal) => self.propose(proposal, fresh_id),
            Finding::Unfit(key, why) => {
                if let Some(ticket) = self.searched(key) {
                    self.end(ticket.clone(), Ending::QueueChanged(why));
                }
            }
            Finding::Outlook(key, outlook) => {
                let event = self.searching.get(&key).map(|ticket| Event::Outlook {
                    ticket: ticket.clone(),
                    estimate: outlook.estimate,
                    limit: outlook.limit,
                });
                self.events.extend(event);
            }
        }
    }

    /// Acts on the earliest deadline that had passed at `heard`, and tells whether there was one.
    /// All that was said before that time must have been handled.
    pub fn expire_next(&mut self, heard: Timestamp) -> bool {
        let Some((_, id)) = self.deadlines.first().filter(|first| first.0 <= heard) else {
            return false;
        };
        let ticket = self.tickets[id].ticket.clone();
        match *ticket.status() {
            TicketStatus::ReadyCheck { match_id, .. } => self.close_ready_check(match_id),
            TicketStatus::Allocating { match_id, .. } => {
                self.call_off(match_id, CallOff::NoServer, |_| None);
            }
            _ if self.context.removed => self.end(ticket, Ending::QueueRemoved),
            TicketStatus::Paused { until } if until <= heard => {
                self.end(ticket, Ending::Disconnected)
            }
            _ => self.end(ticket, Ending::TimedOut),
        }
        true
    }

    fn end(&mut self, ticket: Ticket, why: Ending) {
        self.change(ticket.with_status(TicketStatus::Ended(why)));
    }

    fn change(&mut self, ticket: Ticket) {
        self.put(&ticket);
        self.events.push(Event::Changed(ticket));
    }

    fn penalise(&mut self, player: &PlayerId) {
        let until = self.context.after(self.context.queue.cooldown_seconds);
        if until > self.context.now {
            let player = player.clone();
            self.cooldowns.insert(player.clone(), until);
            self.events
                .push(Event::Cooldown(Cooldown { player, until }));
        }
    }

    fn live(&self, id: &TicketId) -> Option<&Ticket> {
        self.tickets.get(id).map(|entry| &entry.ticket)
    }

    fn searched(&self, key: u64) -> Option<&Ticket> {
        self.live(self.searching.get(&key)?)
    }

    /// Brings every index into line with a ticket's new revision.
    fn put(&mut self, ticket: &Ticket) {
        let (mut key, mut committed) = (None, false);
        if let Some(old) = self.tickets.remove(ticket.id()) {
            self.deadlines.remove(&self.context.deadline(&old.ticket));
            self.players -= ticket.players().len();
            (key, committed) = (old.key, old.committed);
        }
        if let Some(key) = key.take_if(|_| !matches!(ticket.status(), TicketStatus::Waiting)) {
            self.searching.remove(&key);
            self.orders.push(Order::Remove(key));
        }
        if ticket.status().is_live() {
            self.deadlines.insert(self.context.deadline(ticket));
            self.players += ticket.players().len();
            let entry = Entry {
                ticket: ticket.clone(),
                key,
                committed,
            };
            self.tickets.insert(ticket.id().clone(), entry);
            self.expect_hosts(ticket);
            if committed {
                self.enlist(ticket.id());
            }
        }
    }

    fn commit(&mut self, ticket: &Ticket) {
        if let Some(entry) = self.tickets.get_mut(ticket.id()) {
            entry.committed = true;
            self.enlist(ticket.id());
        }
    }

    /// Puts a ticket into the search, if it belongs there and is not there yet.
    fn enlist(&mut self, id: &TicketId) {
        let Some(entry) = self.tickets.get_mut(id) else {
            return;
        };
        let data = &entry.ticket.0;
        if entry.key.is_some() || !entry.committed || !matches!(data.status, TicketStatus::Waiting)
        {
            return;
        }
        for node in data.standings.iter().filter_map(|standing| standing.host) {
            if let Some(held) = self
                .hosts
                .get_mut(&node)
                .and_then(|host| host.held.as_mut())
            {
                held.push(id.clone());
                return;
            }
        }
        self.last_key += 1;
        entry.key = Some(self.last_key);
        self.searching.insert(self.last_key, id.clone());
        let insert = Order::Insert(self.last_key, data.party.clone(), data.since);
        self.orders.push(insert);
    }
}

impl Context {
    /// The time after one of the queue's settings, which are checked to be in range.
    fn after(&self, seconds: f64) -> Timestamp {
        self.now + Duration::from_secs_f64(seconds)
    }

    /// When a live ticket next needs attention.
    fn deadline(&self, ticket: &Ticket) -> (Timestamp, TicketId) {
        let timeout = ticket.since() + self.queue.timeout();
        let at = match *ticket.status() {
            _ if self.removed => Timestamp::default(),
            TicketStatus::ReadyCheck { until, .. } | TicketStatus::Allocating { until, .. } => {
                until
            }
            TicketStatus::Paused { until } => until.min(timeout),
            _ => timeout,
        };
        (at, ticket.id().clone())
    }
}
