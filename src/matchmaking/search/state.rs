//! What a search keeps between passes, and how tickets enter and leave it.

use std::sync::Arc;

use super::{
    arrivals::Arrivals,
    context::PassContext,
    open_seats::OpenMatches,
    profile::Profiler,
    reservations::Reservations,
    route::Regions,
    schedule::Schedule,
    settings::Settings,
    slot_lookup::Slot,
    ticket::WaitingTicket,
    wait_cost::FINAL_SECONDS,
    wait_history::{WaitEnding, WaitHistory},
    waiting::WaitingTickets,
};
use crate::{
    PlayerId, Timestamp,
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
    pub(super) profiler: Profiler,
    pub(super) open_matches: OpenMatches,
    pub(super) reservations: Reservations,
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
            profiler: Profiler::default(),
            open_matches: OpenMatches::default(),
            reservations: Reservations::default(),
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
        self.profiler.forget_settings();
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
        let replaced = self
            .waiting
            .slot_of(key)
            .map(|slot| self.waiting.remove(slot));
        let slot = self.admit(ticket);
        if replaced.is_none() {
            let marks = self.waiting.profile(slot).marks;
            self.arrivals
                .record(&self.waiting[slot], marks, &self.settings);
        }
        Ok(())
    }

    /// Removes a ticket at the time of the last pass, and tells whether it was waiting.
    pub fn remove(&mut self, key: u64) -> bool {
        self.remove_at(key, self.last_pass)
    }

    /// Removes a ticket whose wait ends at `now`, and tells whether it was waiting. If that is its
    /// time-out, the estimates of similar tickets learn of it.
    pub fn remove_at(&mut self, key: u64, now: Timestamp) -> bool {
        let Some(slot) = self.waiting.slot_of(key) else {
            return false;
        };
        let (ticket, profile) = (&self.waiting[slot], self.waiting.profile(slot));
        if ticket.waited(now) >= self.settings.timeout - FINAL_SECONDS {
            let time_out = ticket.since + self.queue.timeout();
            self.wait_history
                .record(ticket, profile, WaitEnding::TimedOut, time_out);
        }
        self.reservations.record_removal(slot);
        self.waiting.remove(slot);
        true
    }

    /// Notes the players of each team of a match that has started, for `weights.rematch`.
    pub fn record_match<'a>(
        &mut self,
        teams: impl IntoIterator<Item: IntoIterator<Item = &'a PlayerId>>,
    ) {
        if self.settings.rematch_weight == 0.0 {
            return;
        }
        let teams = (0..=u8::MAX).zip(teams);
        let players: Vec<_> = teams
            .flat_map(|(team, ids)| ids.into_iter().map(move |id| (id, team)))
            .collect();
        let recent = &mut self.profiler.recent_matches;
        recent.record(&players, self.queue.rematch_memory);
        for (player, _) in players {
            if let Some(slot) = self.waiting.slot_of_player(player) {
                let appearances = recent.of(&self.waiting[slot].party);
                if let Some(profile) = self.waiting.profile_mut(slot) {
                    profile.appearances = Some(appearances);
                }
            }
        }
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
    /// too few players wait for a match or a backfill.
    pub fn next_pass(&self) -> Option<Timestamp> {
        let fewest = if self.open_matches.is_empty() {
            self.settings.shape.min_players
        } else {
            1
        };
        if self.waiting.players() < fewest {
            return None;
        }
        let first_look = self.waiting.first_look()?;
        let soonest = self.last_pass + self.schedule.pass_interval();
        let has_early_looks = self.schedule.early_looks(self.len()) > 0;
        Some(if has_early_looks || self.open_matches.has_new() {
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

    /// Inserts every ticket and open match again, and returns the tickets that are refused.
    fn reinsert_all(&mut self) -> Vec<(u64, InvalidParty)> {
        let mut tickets: Vec<_> = std::mem::take(&mut self.waiting).into_tickets().collect();
        self.schedule = Schedule::default();
        tickets.sort_by_key(|ticket| ticket.since);
        let reinsert = |old: WaitingTicket| {
            let ticket = self.prepare(old.key, old.party, old.since);
            Some((old.key, ticket.map(|ticket| self.admit(ticket)).err()?))
        };
        let refused = tickets.into_iter().filter_map(reinsert).collect();
        for open in std::mem::take(&mut self.open_matches).into_matches() {
            self.open_match(open.key, open.game);
        }
        refused
    }

    fn prepare(
        &mut self,
        key: u64,
        party: Arc<Party>,
        since: Timestamp,
    ) -> Result<WaitingTicket, InvalidParty> {
        party.validate(&self.queue)?;
        for player in &party.players {
            let slot = self.waiting.slot_of_player(&player.id);
            if slot.is_some_and(|slot| self.waiting[slot].key != key) {
                return Err(InvalidParty::AlreadyWaiting(player.id.clone()));
            }
        }
        let routes = self.regions.routes(&party, &self.queue, &self.settings);
        if routes.is_empty() {
            return Err(InvalidParty::NoUsableRegion);
        }
        Ok(WaitingTicket::new(key, party, since, routes, &self.queue))
    }

    fn admit(&mut self, ticket: WaitingTicket) -> Slot {
        self.schedule.record_insert();
        self.reservations.record_insert();
        let profile = self
            .profiler
            .profile(&ticket.party, None, &self.queue, &self.settings);
        self.waiting.insert(ticket, profile, &self.settings)
    }

    pub(super) fn context(&self, now: Timestamp) -> PassContext<'_> {
        PassContext {
            waiting: &self.waiting,
            regions: &self.regions,
            open_matches: &self.open_matches,
            profiler: &self.profiler,
            queue: &self.queue,
            settings: &self.settings,
            now,
            last_chance: None,
        }
    }
}
