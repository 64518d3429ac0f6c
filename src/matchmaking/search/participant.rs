//! A ticket as a possible part of a match in one region.

use super::{
    rating_order::sort_key,
    route::{Route, RttRange},
    settings::Settings,
    slot_lookup::Slot,
    ticket::WaitingTicket,
};

/// What the inner loops need to know of a ticket, for one region and one moment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Participant {
    pub slot: Slot,
    pub rating: f32,
    pub waited: f32,
    pub latency_cost: f32,
    pub wait_cost: f32,
    /// The most that each of its players can save by a match here and now. It starts as the wait
    /// cost less the latency cost.
    pub saving: f32,
    pub rtts: RttRange,
    pub size: u8,
    pub demanding: bool,
    pub always_refused: bool,
}

impl Participant {
    /// The ticket on one of its routes, if its own wait allows that round trip.
    pub fn new(
        slot: Slot,
        ticket: &WaitingTicket,
        route: Route,
        waited: f32,
        settings: &Settings,
    ) -> Option<Self> {
        let is_allowed = route.rtts.highest() <= settings.max_rtt.after(waited);
        is_allowed.then(|| Self::on_route(slot, ticket, route, waited))
    }

    /// The ticket on one of its routes, whatever `max_rtt` says.
    pub fn on_route(slot: Slot, ticket: &WaitingTicket, route: Route, waited: f32) -> Self {
        Self {
            slot,
            rating: ticket.rating,
            waited,
            latency_cost: route.latency_cost,
            wait_cost: ticket.wait_cost,
            saving: ticket.wait_cost - route.latency_cost,
            rtts: route.rtts,
            size: ticket.size,
            demanding: ticket.traits.demanding,
            always_refused: ticket.is_always_refused(),
        }
    }

    pub fn with_wait_cost(self, wait_cost: f32) -> Self {
        let saving = wait_cost - self.latency_cost;
        Self {
            wait_cost,
            saving,
            ..self
        }
    }

    pub fn players(&self) -> usize {
        self.size.into()
    }

    /// The saving of all its players together.
    pub fn total_saving(&self) -> f32 {
        self.saving * f32::from(self.size)
    }

    /// A number that sorts participants as the rating order does.
    pub fn order(&self) -> u64 {
        sort_key(self.rating, self.slot)
    }
}

/// The players of all the tickets.
pub(super) fn players_in(group: &[Participant]) -> usize {
    group.iter().map(Participant::players).sum()
}
