//! What a search keeps between passes, and how tickets enter and leave it.

use std::sync::Arc;

use super::{
    arrivals::Arrivals, context::PassContext, route::Regions, schedule::Schedule,
    settings::Settings, ticket::WaitingTicket, wait_history::WaitHistory, waiting::WaitingTickets,
};
use crate::{
    Timestamp,
    matchmaking::{InvalidParty, InvalidQueue, Party, Queue},
};

/// The waiting tickets of one queue, and the search for their matches.
///
/// The same calls give the same matches. It ends no ticket: one past the queue's time-out is no
/// longer matched, and stays until it is removed.
#[derive(Debug)]
pub struct Search {
    pub(super) queue: Queue,
    pub(super) settings: Settings,
    pub(super) waiting: WaitingTickets,
    pub(super) regions: Regions,
    pub(super) arrivals: Arrivals,
    pub(super) wait_history: WaitHistory,
    /// Whether the last pass matched nobody because its scorer failed.
    pub(super) held: bool,
    pub(super) last_pass: Timestamp,
    pub(super) schedule: Schedule,
}

impl Search {
    /// An empty search.
    pub fn new(queue: Queue) -> Result<Self, InvalidQueue> {
        queue.validate()?;
        Ok(Self {
            settings: Settings::from(&queue),
            queue,
            waiting: WaitingTickets::default(),
            regions: Regions::default(),
            arrivals: Arrivals::default(),
            wait_history: WaitHistory::default(),
            held: false,
            last_pass: Timestamp::default(),
            schedule: Schedule::default(),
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
        (self.settings, self.queue) = (Settings::from(&queue), queue);
        Ok(self.reinsert_all())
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
        if self.regions.needs_renumbering(self.waiting.len()) {
            self.renumber_regions();
        }
        let ticket = self.prepare(key, party, since)?;
        if !self.remove(key) {
            self.arrivals.record(&ticket, &self.settings);
        }
        self.admit(ticket);
        Ok(())
    }

    /// Removes a ticket, and tells whether it was waiting.
    pub fn remove(&mut self, key: u64) -> bool {
        self.waiting
            .slot_of(key)
            .map(|slot| self.waiting.remove(slot))
            .is_some()
    }

    /// Removes a ticket whose wait ends at `now`, and tells whether it was waiting.
    pub fn remove_at(&mut self, key: u64, _now: Timestamp) -> bool {
        self.remove(key)
    }

    /// Offers a match's free seats. The search does not fill them yet.
    pub fn open_match(&mut self, _key: u64, _open: super::OpenMatch) -> bool {
        false
    }

    /// Withdraws a match's free seats.
    pub fn close_match(&mut self, _key: u64) -> bool {
        false
    }

    /// Notes the teams of a match that has started. The search does not price rematches yet.
    pub fn record_match<'a>(
        &mut self,
        _teams: impl IntoIterator<Item: IntoIterator<Item = &'a crate::PlayerId>>,
    ) {
    }

    /// The number of waiting tickets.
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Whether no ticket is waiting.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// When a pass is next worth running, which may be in the past. There is no such time while
    /// too few players wait.
    pub fn next_pass(&self) -> Option<Timestamp> {
        if self.waiting.players() < self.settings.players {
            return None;
        }
        let first_look = self.waiting.first_look()?;
        let soonest = self.last_pass + self.schedule.pass_interval();
        let has_early_looks = self.schedule.early_looks(self.len()) > 0;
        Some(if has_early_looks {
            soonest
        } else {
            first_look.max(soonest)
        })
    }

    /// Forgets the regions that no waiting ticket can use, and the history that names them.
    fn renumber_regions(&mut self) {
        (self.regions, self.arrivals, self.wait_history) = Default::default();
        let dropped = self.reinsert_all();
        debug_assert!(dropped.is_empty());
        self.regions.accept_names();
    }

    /// Inserts every ticket again, and returns those that are refused.
    fn reinsert_all(&mut self) -> Vec<(u64, InvalidParty)> {
        let mut tickets: Vec<_> = std::mem::take(&mut self.waiting).into_tickets().collect();
        self.schedule = Schedule::default();
        tickets.sort_by_key(|ticket| ticket.since);
        let reinsert_all = |old: WaitingTicket| {
            let ticket = self.prepare(old.key, old.party, old.since);
            Some((old.key, ticket.map(|ticket| self.admit(ticket)).err()?))
        };
        tickets.into_iter().filter_map(reinsert_all).collect()
    }

    fn prepare(
        &mut self,
        key: u64,
        party: Arc<Party>,
        since: Timestamp,
    ) -> Result<WaitingTicket, InvalidParty> {
        party.validate(&self.queue)?;
        for player in &party.players {
            if self
                .waiting
                .ticket_of(&player.id)
                .is_some_and(|ticket| ticket.key != key)
            {
                return Err(InvalidParty::AlreadyWaiting(player.id.clone()));
            }
        }
        let routes = self.regions.routes(&party, &self.queue, &self.settings);
        if routes.is_empty() {
            return Err(InvalidParty::NoUsableRegion);
        }
        Ok(WaitingTicket::new(key, party, since, routes))
    }

    fn admit(&mut self, ticket: WaitingTicket) {
        self.schedule.record_insert();
        self.waiting.insert(ticket, &self.settings);
    }

    pub(super) fn context(&self, now: Timestamp) -> PassContext<'_> {
        PassContext {
            waiting: &self.waiting,
            regions: &self.regions,
            settings: &self.settings,
            now,
        }
    }
}
