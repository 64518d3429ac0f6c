//! What every step of a pass reads.

use super::{
    participant::Participant,
    route::{RegionNumber, Regions},
    settings::Settings,
    slot_lookup::Slot,
    ticket::WaitingTicket,
    waiting::WaitingTickets,
};
use crate::Timestamp;

/// What the parts of a pass read.
#[derive(Clone, Copy)]
pub(super) struct PassContext<'a> {
    pub waiting: &'a WaitingTickets,
    pub regions: &'a Regions,
    pub settings: &'a Settings,
    pub now: Timestamp,
}

impl<'a> PassContext<'a> {
    /// The ticket in each lane that it can play in now, the cheapest first.
    pub fn participants(
        self,
        slot: Slot,
    ) -> impl Iterator<Item = (RegionNumber, Participant)> + use<'a> {
        let ticket = &self.waiting[slot];
        let waited = ticket.waited(self.now);
        let routes = ticket.routes.iter();
        routes.filter_map(move |&route| {
            Some((
                route.region,
                Participant::new(slot, ticket, route, waited, self.settings)?,
            ))
        })
    }

    /// The tickets that have not timed out, with their waits.
    pub fn unexpired(self) -> impl Iterator<Item = (Slot, &'a WaitingTicket, f32)> {
        let tickets = self
            .waiting
            .iter()
            .map(move |(slot, ticket)| (slot, ticket, ticket.waited(self.now)));
        tickets.filter(move |&(_, _, waited)| waited <= self.settings.timeout)
    }
}
