//! Finds the matches of one queue: plain code over plain data, with the time passed in.
//!
//! A pass gives tickets a `price`, the cost they can expect from waiting on, and then looks for
//! the matches that undercut those prices by most. A `crowd` is divided by a `sweep` along its
//! ratings. Otherwise a `scout` drafts groupings around single tickets, and an `auction` picks
//! among them. The `referee` applies the hard rules to both.

mod appraiser;
mod arrivals;
mod auction;
mod crowd;
mod directory;
mod draft;
mod fill;
mod lane;
mod outcome;
mod outlook;
mod panel;
mod pass;
mod pool;
mod price;
mod referee;
mod route;
mod scout;
mod selector;
mod sweep;
mod teams;
mod terms;
mod tuning;
mod windows;

use std::{sync::Arc, time::Duration};

pub use self::outcome::{Grouping, Limit, Outlook, Pass, Placed};
use self::{
    arrivals::Arrivals,
    lane::Entrant,
    outlook::Waits,
    pool::{Pool, Slot, Ticket},
    route::{LaneId, Regions},
    terms::Terms,
};
use super::{InvalidParty, InvalidQueue, Party, Queue};
use crate::Timestamp;

/// The least time between two passes that is worth while.
const PASS_INTERVAL: Duration = Duration::from_millis(100);
/// A pass reads every ticket, so in a long queue the time between passes grows by this for each.
const INTERVAL_A_TICKET: Duration = Duration::from_micros(5);
/// Two passes still fit in a ticket's last call.
const MAX_PASS_INTERVAL: Duration = Duration::from_millis(500);

/// The waiting tickets of one queue, and the search for their matches.
///
/// The same calls give the same matches. It ends no ticket: one past the queue's time-out is no
/// longer matched, and stays until it is removed.
#[derive(Debug)]
pub struct Search {
    queue: Queue,
    terms: Terms,
    pool: Pool,
    regions: Regions,
    arrivals: Arrivals,
    waits: Waits,
    /// Whether the last pass matched nobody because its scorer failed.
    held: bool,
    last_pass: Timestamp,
    /// When the first ticket is due for a look.
    next_look: Option<Timestamp>,
}

impl Search {
    /// An empty search.
    pub fn new(queue: Queue) -> Result<Self, InvalidQueue> {
        queue.validate()?;
        Ok(Self {
            terms: Terms::from(&queue),
            queue,
            pool: Pool::default(),
            regions: Regions::default(),
            arrivals: Arrivals::default(),
            waits: Waits::default(),
            held: false,
            last_pass: Timestamp::default(),
            next_look: None,
        })
    }

    /// The settings in force.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Changes the settings. Tickets keep their waits, except those that the new settings could
    /// never match, which are removed and returned. All are due for a look, and what a scorer
    /// made of them is forgotten.
    pub fn set_queue(&mut self, queue: Queue) -> Result<Vec<(u64, InvalidParty)>, InvalidQueue> {
        queue.validate()?;
        (self.terms, self.queue) = (Terms::from(&queue), queue);
        Ok(self.refill())
    }

    /// Adds a ticket that has waited `since` then, in place of any other with that key.
    ///
    /// It refuses what [`Party::validate`] does, and a player who waits with another ticket.
    pub fn insert(
        &mut self,
        key: u64,
        party: Arc<Party>,
        since: Timestamp,
    ) -> Result<(), InvalidParty> {
        if self.regions.is_cluttered(self.pool.len()) {
            self.renumber_regions();
        }
        let ticket = self.prepare(key, party, since)?;
        if !self.remove(key) {
            self.arrivals.record(&ticket, &self.terms);
        }
        self.admit(ticket);
        Ok(())
    }

    /// Removes a ticket, and tells whether it was waiting.
    pub fn remove(&mut self, key: u64) -> bool {
        self.pool
            .slot_of(key)
            .map(|slot| self.pool.remove(slot))
            .is_some()
    }

    /// The number of waiting tickets.
    pub fn len(&self) -> usize {
        self.pool.len()
    }

    /// Whether no ticket is waiting.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// When a pass is next worth running, which may be in the past. There is no such time while
    /// too few players wait.
    pub fn next_pass(&self) -> Option<Timestamp> {
        let next_look = self
            .next_look
            .filter(|_| self.pool.players() >= self.terms.players)?;
        let interval = INTERVAL_A_TICKET * self.len() as u32;
        Some(next_look.max(self.last_pass + interval.clamp(PASS_INTERVAL, MAX_PASS_INTERVAL)))
    }

    /// Forgets the regions that no waiting ticket can use, and the history that names them.
    fn renumber_regions(&mut self) {
        (self.regions, self.arrivals, self.waits) = Default::default();
        let dropped = self.refill();
        debug_assert!(dropped.is_empty());
        self.regions.settle();
    }

    /// Inserts every ticket again, and returns those that are refused.
    fn refill(&mut self) -> Vec<(u64, InvalidParty)> {
        let mut tickets: Vec<_> = std::mem::take(&mut self.pool).into_tickets().collect();
        tickets.sort_by_key(|ticket| ticket.since);
        let refill = |old: Ticket| {
            let ticket = self.prepare(old.key, old.party, old.since);
            Some((old.key, ticket.map(|ticket| self.admit(ticket)).err()?))
        };
        tickets.into_iter().filter_map(refill).collect()
    }

    fn prepare(
        &mut self,
        key: u64,
        party: Arc<Party>,
        since: Timestamp,
    ) -> Result<Ticket, InvalidParty> {
        party.validate(&self.queue)?;
        for player in &party.players {
            if self
                .pool
                .ticket_of(&player.id)
                .is_some_and(|ticket| ticket.key != key)
            {
                return Err(InvalidParty::AlreadyWaiting(player.id.clone()));
            }
        }
        let routes = self.regions.routes(&party, &self.queue, &self.terms);
        if routes.is_empty() {
            return Err(InvalidParty::NoUsableRegion);
        }
        Ok(Ticket::new(key, party, since, routes))
    }

    fn admit(&mut self, ticket: Ticket) {
        self.next_look = Some(
            self.next_look
                .map_or(ticket.since, |next| next.min(ticket.since)),
        );
        self.pool.insert(ticket);
    }

    fn view(&self, now: Timestamp) -> View<'_> {
        View {
            pool: &self.pool,
            regions: &self.regions,
            terms: &self.terms,
            now,
        }
    }
}

/// What the parts of a pass read.
#[derive(Clone, Copy)]
struct View<'a> {
    pool: &'a Pool,
    regions: &'a Regions,
    terms: &'a Terms,
    now: Timestamp,
}

impl<'a> View<'a> {
    /// The ticket in each lane that it can play in now, the cheapest first.
    fn entrants(self, slot: Slot) -> impl Iterator<Item = (LaneId, Entrant)> + use<'a> {
        let ticket = &self.pool[slot];
        let waited = ticket.waited(self.now);
        let routes = ticket.routes.iter();
        routes.filter_map(move |&route| {
            Some((
                route.lane,
                Entrant::new(slot, ticket, route, waited, self.terms)?,
            ))
        })
    }

    /// The tickets that have not timed out, with their waits.
    fn waiting(self) -> impl Iterator<Item = (Slot, &'a Ticket, f32)> {
        let tickets = self
            .pool
            .iter()
            .map(move |(slot, ticket)| (slot, ticket, ticket.waited(self.now)));
        tickets.filter(move |&(_, _, waited)| waited <= self.terms.timeout)
    }
}
