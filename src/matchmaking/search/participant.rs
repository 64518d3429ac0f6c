//! The tickets that can play in one region now, in order of rating.

use std::cell::Cell;

use super::{
    route::{Route, RttRange},
    settings::Settings,
    slot_lookup::Slot,
    ticket::WaitingTicket,
};

/// A ticket as it stands in one lane.
#[derive(Clone, Copy, Debug)]
pub(super) struct Participant {
    pub slot: Slot,
    pub rating: f32,
    pub waited: f32,
    pub latency_cost: f32,
    pub wait_cost: f32,
    /// The most that each of its players saves by a match here and now: at first, price less toll.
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
        (route.rtts.highest() <= settings.max_rtt.after(waited)).then_some(Self {
            slot,
            rating: ticket.rating,
            waited,
            latency_cost: route.latency_cost,
            wait_cost: ticket.wait_cost,
            saving: ticket.wait_cost - route.latency_cost,
            rtts: route.rtts,
            size: ticket.size,
            demanding: ticket.demanding,
            always_refused: ticket.always_refused,
        })
    }

    pub fn players(&self) -> usize {
        self.size.into()
    }

    /// The worth of all its players.
    pub fn total_saving(&self) -> f32 {
        self.saving * f32::from(self.size)
    }

    /// Sorts by rating, then slot.
    pub fn order(&self) -> u64 {
        u64::from(ordered_bits(self.rating)) << 32 | u64::from(self.slot)
    }
}

/// Sorts as [`f32::total_cmp`] does.
pub(super) fn ordered_bits(number: f32) -> u32 {
    let bits = number.to_bits();
    bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31)
}

#[derive(Debug, Default)]
pub(super) struct RegionOrder {
    participants: Vec<Participant>,
    /// From each place, how many places downward and upward are known to be taken.
    taken_runs: Vec<[Cell<u32>; 2]>,
    pub highest_saving: f32,
    pub longest_wait: f32,
    pub largest_party: usize,
}

impl RegionOrder {
    pub fn new(mut participants: Vec<Participant>) -> Self {
        participants.sort_unstable_by_key(Participant::order);
        Self {
            largest_party: participants
                .iter()
                .map(Participant::players)
                .max()
                .unwrap_or(0),
            taken_runs: vec![Default::default(); participants.len()],
            highest_saving: participants
                .iter()
                .map(|participant| participant.saving)
                .fold(f32::MIN, f32::max),
            longest_wait: participants
                .iter()
                .map(|participant| participant.waited)
                .fold(0.0, f32::max),
            participants,
        }
    }

    /// The other entrants whose slots are not `taken`, nearest in rating first.
    pub fn around<'a>(
        &'a self,
        anchor: &Participant,
        taken: &'a [bool],
    ) -> impl Iterator<Item = &'a Participant> + use<'a> {
        let place = self
            .participants
            .partition_point(|participant| participant.order() < anchor.order());
        let rating = anchor.rating;
        let mut next = [0, 1].map(|side| self.next_free(place, side, taken));
        let mut side = 0;
        std::iter::from_fn(move || {
            let [below, above] = next.map(|place| {
                self.participants
                    .get(place)
                    .map_or(f32::INFINITY, |participant| {
                        (participant.rating - rating).abs()
                    })
            });
            side = if below == above {
                1 - side
            } else {
                usize::from(above < below)
            };
            let participant = self.participants.get(next[side])?;
            next[side] = self.next_free(next[side], side, taken);
            Some(participant)
        })
    }

    /// The next free place below (`side` 0) or above, or one outside the lane.
    fn next_free(&self, from: usize, side: usize, taken: &[bool]) -> usize {
        let step =
            |places: u32| from.wrapping_add_signed((2 * side as isize - 1) * places as isize);
        let mut distance = 1;
        while self
            .participants
            .get(step(distance))
            .is_some_and(|participant| taken[participant.slot as usize])
        {
            distance += 1 + self.taken_runs[step(distance)][side].get();
        }
        // Every taken place on the way learns of the whole run, so no run is walked twice.
        let mut passed = 1;
        while passed < distance {
            passed += 1 + self.taken_runs[step(passed)][side].replace(distance - passed - 1);
        }
        step(distance)
    }
}
