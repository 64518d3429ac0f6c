//! Prices a ticket: what each of its players can be expected to cost by waiting on.
//!
//! A match is worth making once it costs less than the prices of its players. A match with a new
//! arrival would save the prices of both, less its cost. The right price is the one at which those
//! savings, second by second, just pay for the waiting. The arrivals are priced by the same rule.

use super::{
    PASS_INTERVAL,
    arrivals::{Arrival, Arrivals, ROUTES},
    lane::Entrant,
    pool::{Ticket, Traits},
    route::{Route, RttRange},
    terms::Terms,
    tune,
};
use crate::Timestamp;

/// For this long before its time-out, a ticket takes any match that beats timing out.
pub(super) const LAST_CALL_SECONDS: f32 = 1.0;
/// The arrivals that are ruled out together, when their ratings are too far away.
const BLOCK: usize = 32;

/// Prices tickets at one moment.
pub(super) struct Appraiser<'a> {
    sample: &'a [Arrival],
    /// The highest price in each block of the sample.
    dearest: Vec<f32>,
    share: f32,
    terms: &'a Terms,
    /// By lane, for the ticket being priced.
    accesses: Vec<Access>,
    offers: Vec<Offer>,
}

/// A waiting ticket or a remembered one.
struct Subject<'a> {
    key: u64,
    rating: f32,
    size: u8,
    traits: Traits,
    routes: &'a [Route],
    waited: f32,
}

/// How the subject can play in one lane.
#[derive(Clone, Copy)]
struct Access {
    cost: f32,
    opens: f32,
    rtts: RttRange,
}

impl Access {
    const NONE: Self = Self {
        cost: f32::INFINITY,
        opens: 0.0,
        rtts: RttRange::EMPTY,
    };
}

/// A match with an arrival, which saves something if the subject's price is above `cost`.
#[derive(Clone, Copy)]
struct Offer {
    cost: f32,
    players: f32,
}

/// Brings the sample up to date, and moves its prices one step toward those that agree.
pub(super) fn reprice(arrivals: &mut Arrivals, now: Timestamp, lanes: usize, terms: &Terms) {
    if !arrivals.renew(now) {
        return;
    }
    let mut appraiser = Appraiser::new(arrivals, lanes, terms);
    let step = |arrival: &Arrival| {
        let &Arrival {
            key,
            rating,
            size,
            traits,
            ref routes,
            opens: waited,
            ..
        } = arrival;
        let target = appraiser.solve(&Subject {
            key,
            rating,
            size,
            traits,
            routes,
            waited,
        });
        // A full step would overshoot, as all the others move too.
        let price = arrival
            .price
            .map_or(target, |old| old + own_share(size, terms) * (target - old));
        price.clamp(0.0, terms.unmatched * tune(11))
    };
    let prices: Vec<_> = arrivals.sample.iter().map(step).collect();
    for (arrival, price) in arrivals.sample.iter_mut().zip(prices) {
        arrival.price = Some(price);
    }
}

impl<'a> Appraiser<'a> {
    pub fn new(arrivals: &'a Arrivals, lanes: usize, terms: &'a Terms) -> Self {
        let dearest = |block: &[Arrival]| {
            block
                .iter()
                .filter_map(|arrival| arrival.price)
                .fold(0.0, f32::max)
        };
        Self {
            sample: &arrivals.sample,
            dearest: arrivals.sample.chunks(BLOCK).map(dearest).collect(),
            share: arrivals.share(),
            terms,
            accesses: vec![Access::NONE; lanes],
            offers: Vec::new(),
        }
    }

    pub fn price(&mut self, ticket: &Ticket, waited: f32) -> f32 {
        let &Ticket {
            key,
            rating,
            size,
            traits,
            ref routes,
            ..
        } = ticket;
        self.solve(&Subject {
            key,
            rating,
            size,
            traits,
            routes,
            waited,
        })
    }

    fn solve(&mut self, subject: &Subject) -> f32 {
        let terms = self.terms;
        for route in subject.routes {
            let opens = terms
                .max_rtt
                .reaches(route.rtts.highest())
                .max(subject.waited);
            let cost = tune(10) * route.toll + tune(3) * terms.wait * (opens - subject.waited);
            self.accesses[usize::from(route.lane)] = Access {
                cost,
                opens,
                rtts: route.rtts,
            };
        }
        let own = own_share(subject.size, terms);
        let (slope, theirs) = (tune(1) * terms.spread / own, (1.0 - own) / own);
        let middle = self
            .sample
            .partition_point(|arrival| arrival.rating < subject.rating)
            / BLOCK;
        let mut price = terms.unmatched;
        self.offers.clear();
        // Near blocks come first, as their offers lower the price enough to rule out far ones.
        for distance in 0..=self.dearest.len() {
            let below = middle.checked_sub(distance + 1);
            for index in below.into_iter().chain([middle + distance]) {
                let Some(block) = self.sample.chunks(BLOCK).nth(index) else {
                    continue;
                };
                let gap = (block[0].rating - subject.rating)
                    .max(subject.rating - block[block.len() - 1].rating);
                if slope * gap - theirs * self.dearest[index] < price {
                    self.collect_offers(subject, block, price, slope, theirs);
                }
            }
            if (distance + 1).is_power_of_two() {
                price = self.lower(price, own, subject.waited);
            }
        }
        for route in subject.routes {
            self.accesses[usize::from(route.lane)] = Access::NONE;
        }
        (0..3).fold(price, |price, _| self.lower(price, own, subject.waited))
    }

    /// Notes the offers below `price`. A point of rating costs `slope`, and the arrival's price
    /// and toll count `theirs` times.
    fn collect_offers(
        &mut self,
        subject: &Subject,
        block: &[Arrival],
        price: f32,
        slope: f32,
        theirs: f32,
    ) {
        let terms = self.terms;
        let (kb, kc) = (tune(9) * theirs, tune(12) * terms.wait);
        for arrival in block {
            let gap = (arrival.rating - subject.rating).abs();
            let base = slope * gap - theirs * arrival.price.unwrap_or_default();
            let tolls: [f32; ROUTES] = arrival
                .routes
                .map(|route| self.accesses[usize::from(route.lane)].cost + kb * route.toll);
            let least = tolls
                .into_iter()
                .fold(f32::INFINITY, |a, b| if b < a { b } else { a });
            if base + least >= price
                || arrival.key == subject.key
                || arrival.traits.excludes(subject.traits)
            {
                continue;
            }
            let in_window = terms.skill_window.reaches(gap);
            let mut cost = f32::INFINITY;
            for (route, toll) in arrival.routes.iter().zip(tolls) {
                let access = self.accesses[usize::from(route.lane)];
                let opens = terms
                    .rtt_disparity
                    .reaches(access.rtts.join(route.rtts).disparity())
                    .max(in_window);
                if opens <= terms.timeout {
                    cost = cost.min(base + toll + kc * (opens - access.opens).max(0.0));
                }
            }
            cost += (1.0 + theirs) * arrival.traits.mismatch(subject.traits, terms);
            self.offers.push(Offer {
                cost,
                players: arrival.size.into(),
            });
        }
    }

    /// One step of Newton's method, down toward the price at which savings pay for the waiting.
    fn lower(&mut self, price: f32, own_share: f32, waited: f32) -> f32 {
        self.offers.retain(|offer| offer.cost < price);
        let add = |(players, costs), offer: &Offer| {
            (players + offer.players, costs + offer.players * offer.cost)
        };
        let (players, costs) = self.offers.iter().fold((0.0, 0.0), add);
        let rate = self.share * own_share;
        let slope = rate * players - urgency(waited, self.terms);
        if slope <= 0.0 {
            return price;
        }
        price.min((patience(self.terms) + rate * costs) / slope)
    }
}

/// Prices a crowd in order of rating from its own density, at a fraction of an appraisal's work.
pub(super) fn price_crowd(crowd: &mut [Entrant], terms: &Terms) {
    const NEIGHBOURS: usize = 16;
    let seconds = crowd
        .iter()
        .map(|entrant| entrant.waited)
        .fold(PASS_INTERVAL.as_secs_f32(), f32::max);
    for place in 0..crowd.len() {
        let (first, last) = (
            place.saturating_sub(NEIGHBOURS),
            (place + NEIGHBOURS).min(crowd.len() - 1),
        );
        let span = crowd[last].rating - crowd[first].rating;
        // With arrivals spread evenly, savings come at `price² / sparseness` a second.
        let sparseness =
            tune(1) * terms.spread * span * seconds.max(1.0) / (last - first).max(1) as f32;
        let entrant = &mut crowd[place];
        let estimate =
            (patience(terms) * sparseness).sqrt() + urgency(entrant.waited, terms) * sparseness;
        entrant.price = settle(estimate + entrant.toll, entrant.size, entrant.waited, terms);
    }
}

/// How much a ticket's own price counts toward a match's savings, next to its partners' prices.
fn own_share(size: u8, terms: &Terms) -> f32 {
    let _ = terms;
    (tune(0) * f32::from(size).powf(tune(13))).min(1.0)
}

/// The savings a second that make waiting worth while.
fn patience(terms: &Terms) -> f32 {
    tune(2) * terms.wait * (terms.players - 1) as f32
}

/// The share of its price that a ticket must save each second besides, as its time runs out.
fn urgency(waited: f32, terms: &Terms) -> f32 {
    tune(5) * (terms.players - 1) as f32 / (terms.timeout - waited).max(LAST_CALL_SECONDS)
}

/// Turns an estimate into a price.
pub(super) fn settle(estimate: f32, size: u8, waited: f32, terms: &Terms) -> f32 {
    // A long wait is evidence that the estimate is too hopeful.
    let doubted = tune(6) * estimate.max(0.0) * (1.0 + tune(14) * (f32::from(size) - 1.0))
        + tune(7) * terms.wait * waited;
    // A time-out costs `unmatched` in place of the wait, not on top of it.
    let giving_up = terms.unmatched - (tune(15) * terms.wait * waited).min(terms.unmatched / 2.0);
    let last_call = waited >= terms.timeout - LAST_CALL_SECONDS;
    let price = if last_call {
        giving_up
    } else {
        doubted.min(giving_up)
    };
    price.max(terms.wait * PASS_INTERVAL.as_secs_f32())
}
