//! What every step of a pass reads.

use super::{
    participant::Participant,
    rating_order::Position,
    route::{RegionNumber, Regions},
    settings::Settings,
    slot_lookup::Slot,
    waiting::WaitingTickets,
};
use crate::Timestamp;

/// The queue as it stands at one moment.
#[derive(Clone, Copy)]
pub(super) struct PassContext<'a> {
    pub waiting: &'a WaitingTickets,
    pub regions: &'a Regions,
    pub settings: &'a Settings,
    pub now: Timestamp,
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
            Some((route.region, participant))
        })
    }

    /// The ticket in one region, if it can play there now and has not timed out.
    #[inline]
    pub fn participant(self, slot: Slot, region: RegionNumber) -> Option<Participant> {
        let ticket = &self.waiting[slot];
        let waited = ticket.waited(self.now);
        let route = ticket.routes.iter().find(|route| route.region == region)?;
        Participant::new(slot, ticket, *route, waited, self.settings)
            .filter(|_| waited <= self.settings.timeout)
    }

    /// Where the ticket stands in the order of ratings.
    pub fn position(self, slot: Slot) -> Position<'a> {
        let rating = self.waiting[slot].rating;
        self.waiting.by_rating().position(rating, slot)
    }

    /// No ticket has waited longer than this many seconds.
    pub fn longest_wait(self) -> f32 {
        let since = self.waiting.extremes().earliest_since;
        (self.now - since).as_millis() as f32 / 1000.0
    }
}
