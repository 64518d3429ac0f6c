//! What every step of a pass reads.

use super::{
    open_seats::OpenMatches,
    participant::Participant,
    profile::Profiler,
    rating_order::Position,
    route::{RegionNumber, Regions},
    settings::Settings,
    slot_lookup::Slot,
    wait_cost::ceiling,
    waiting::WaitingTickets,
};
use crate::{Timestamp, matchmaking::Queue};

/// The queue as it stands at one moment.
#[derive(Clone, Copy)]
pub(super) struct PassContext<'a> {
    pub waiting: &'a WaitingTickets,
    pub regions: &'a Regions,
    pub open_matches: &'a OpenMatches,
    pub profiler: &'a Profiler,
    pub queue: &'a Queue,
    pub settings: &'a Settings,
    pub now: Timestamp,
    /// It is set if every ticket is taken to time out unless it is matched now. It then holds what
    /// is added to the wait cost in each slot, to steer the search, and may be empty.
    pub last_chance: Option<&'a [f32]>,
}

impl<'a> PassContext<'a> {
    /// The ticket in each region that it can play in now, the cheapest region first.
    pub fn participants(
        self,
        slot: Slot,
    ) -> impl Iterator<Item = (RegionNumber, Participant)> + use<'a> {
        let ticket = &self.waiting[slot];
        let waited = ticket.waited(self.now);
        ticket.routes.iter().filter_map(move |&route| {
            let participant = Participant::new(slot, ticket, route, waited, self.settings)?;
            Some((route.region, self.valued(participant)))
        })
    }

    /// The ticket in one region, if it can play there now and has not timed out.
    #[inline(always)]
    pub fn participant(&self, slot: Slot, region: RegionNumber) -> Option<Participant> {
        let ticket = &self.waiting[slot];
        let waited = ticket.waited(self.now);
        let route = ticket.routes.iter().find(|route| route.region == region)?;
        Participant::new(slot, ticket, *route, waited, self.settings)
            .filter(|_| waited <= self.settings.timeout)
            .map(|participant| self.valued(participant))
    }

    #[inline(always)]
    fn valued(&self, participant: Participant) -> Participant {
        self.last_chance.map_or(participant, |priorities| {
            let priority = priorities.get(participant.slot as usize).unwrap_or(&0.0);
            participant.with_wait_cost(ceiling(participant.waited, self.settings) + priority)
        })
    }

    /// The same queue, if every ticket times out unless it is matched now.
    pub fn at_last_chance(self) -> Self {
        let last_chance = self.last_chance.or(Some(&[]));
        Self {
            last_chance,
            ..self
        }
    }

    /// Where the ticket stands in the order of ratings.
    pub fn position(self, slot: Slot) -> Position<'a> {
        let rating = self.waiting[slot].rating;
        self.waiting.by_rating(slot).position(rating, slot)
    }

    /// No ticket has waited longer than this many seconds.
    pub fn longest_wait(self) -> f32 {
        let since = self.waiting.extremes().earliest_since;
        (self.now - since).as_millis() as f32 / 1000.0
    }
}
