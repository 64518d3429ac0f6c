//! The tickets that can play in one region now, in order of rating.

use std::cell::Cell;

use super::{
    pool::{Slot, Ticket},
    route::{Route, RttRange},
    terms::Terms,
};

/// A ticket as it stands in one lane.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entrant {
    pub slot: Slot,
    pub rating: f32,
    pub waited: f32,
    pub toll: f32,
    pub price: f32,
    /// The most that each of its players saves by a match here and now: at first, price less toll.
    pub worth: f32,
    pub rtts: RttRange,
    pub size: u8,
    pub demanding: bool,
    pub shunned: bool,
}

impl Entrant {
    /// The ticket on one of its routes, if its own wait allows that round trip.
    pub fn new(
        slot: Slot,
        ticket: &Ticket,
        route: Route,
        waited: f32,
        terms: &Terms,
    ) -> Option<Self> {
        (route.rtts.highest() <= terms.max_rtt.after(waited)).then_some(Self {
            slot,
            rating: ticket.rating,
            waited,
            toll: route.toll,
            price: ticket.price,
            worth: ticket.price - route.toll,
            rtts: route.rtts,
            size: ticket.size,
            demanding: ticket.demanding,
            shunned: ticket.shunned,
        })
    }

    pub fn players(&self) -> usize {
        self.size.into()
    }

    /// The worth of all its players.
    pub fn total_worth(&self) -> f32 {
        self.worth * f32::from(self.size)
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
pub(super) struct Lane {
    entrants: Vec<Entrant>,
    /// From each place, how many places downward and upward are known to be taken.
    taken_runs: Vec<[Cell<u32>; 2]>,
    pub highest_worth: f32,
    pub longest_wait: f32,
    pub largest_party: usize,
}

impl Lane {
    pub fn new(mut entrants: Vec<Entrant>) -> Self {
        entrants.sort_unstable_by_key(Entrant::order);
        Self {
            largest_party: entrants.iter().map(Entrant::players).max().unwrap_or(0),
            taken_runs: vec![Default::default(); entrants.len()],
            highest_worth: entrants
                .iter()
                .map(|entrant| entrant.worth)
                .fold(f32::MIN, f32::max),
            longest_wait: entrants
                .iter()
                .map(|entrant| entrant.waited)
                .fold(0.0, f32::max),
            entrants,
        }
    }

    /// The other entrants whose slots are not `taken`, nearest in rating first.
    pub fn around<'a>(
        &'a self,
        anchor: &Entrant,
        taken: &'a [bool],
    ) -> impl Iterator<Item = &'a Entrant> + use<'a> {
        let place = self
            .entrants
            .partition_point(|entrant| entrant.order() < anchor.order());
        let rating = anchor.rating;
        let mut next = [0, 1].map(|side| self.next_free(place, side, taken));
        let mut side = 0;
        std::iter::from_fn(move || {
            let [below, above] = next.map(|place| {
                self.entrants
                    .get(place)
                    .map_or(f32::INFINITY, |entrant| (entrant.rating - rating).abs())
            });
            side = if below == above {
                1 - side
            } else {
                usize::from(above < below)
            };
            let entrant = self.entrants.get(next[side])?;
            next[side] = self.next_free(next[side], side, taken);
            Some(entrant)
        })
    }

    /// The next free place below (`side` 0) or above, or one outside the lane.
    fn next_free(&self, from: usize, side: usize, taken: &[bool]) -> usize {
        let step =
            |places: u32| from.wrapping_add_signed((2 * side as isize - 1) * places as isize);
        let mut distance = 1;
        while self
            .entrants
            .get(step(distance))
            .is_some_and(|entrant| taken[entrant.slot as usize])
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
