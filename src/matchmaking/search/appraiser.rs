//! Estimates a ticket's price from the recent arrivals.
//!
//! An arrival that would make a match below some cost saves the ticket the difference. The cost to
//! settle for is the one at which those savings, second by second, just pay for the waiting.

use super::{
    arrivals::{Arrival, Arrivals},
    pool::{Ticket, Traits},
    price::{patience, urgency},
    route::{Route, RttRange},
    terms::Terms,
    tuning::*,
};
use crate::Timestamp;

/// The arrivals that are ruled out together, when their ratings are too far away.
const BLOCK: usize = 32;

/// Prices tickets at one moment.
pub(super) struct Appraiser<'a> {
    sample: &'a [Arrival],

    /// The tickets a second that each arrival stands for.
    share: f32,
    /// Scarcity falls with the square root of the rate.
    scale: f32,
    terms: &'a Terms,
    /// By lane, for the ticket being priced.
    accesses: Vec<Access>,
    offers: Vec<Offer>,
}

/// A waiting ticket or a remembered one.
struct Subject<'a> {
    key: u64,
    rating: f32,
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

/// A match with an arrival, which saves something if the subject's level is above `cost`.
#[derive(Clone, Copy)]
struct Offer {
    cost: f32,
    players: f32,
    /// The part of the cost that is the subject's own way to the region.
    access: f32,
    /// The arrival's [`Level::scarcity`].
    scarcity: f32,
}

/// The cost at which a ticket would settle if its partners were just like it.
struct Level {
    cost: f32,
    /// The part that comes from a lack of close partners, which the whole match pays.
    scarcity: f32,
    /// The mean scarcity of its likely partners.
    partners_scarcity: f32,
}

/// Brings the sample up to date.
pub(super) fn reprice(arrivals: &mut Arrivals, now: Timestamp, lanes: usize, terms: &Terms) {
    if !arrivals.renew(now) {
        return;
    }
    let mut appraiser = Appraiser::new(arrivals, lanes, terms);
    let scarcity = |arrival: &Arrival| {
        let &Arrival {
            key,
            rating,
            traits,
            ref routes,
            opens: waited,
            ..
        } = arrival;
        if !arrivals.is_stale(arrival) {
            return arrival.scarcity;
        }
        appraiser
            .level(&Subject {
                key,
                rating,
                traits,
                routes,
                waited,
            })
            .scarcity
            / appraiser.scale
    };
    let scarcities: Vec<_> = arrivals.sample.iter().map(scarcity).collect();
    for (arrival, scarcity) in arrivals.sample.iter_mut().zip(scarcities) {
        arrival.scarcity = scarcity;
    }
}

impl<'a> Appraiser<'a> {
    pub fn new(arrivals: &'a Arrivals, lanes: usize, terms: &'a Terms) -> Self {
        Self {
            sample: &arrivals.sample,
            share: arrivals.rate / arrivals.sample.len().max(1) as f32,
            scale: arrivals.rate.max(1e-6).sqrt().recip(),
            terms,
            accesses: vec![Access::NONE; lanes],
            offers: Vec::new(),
        }
    }

    pub fn estimate(&mut self, ticket: &Ticket, waited: f32) -> f32 {
        let &Ticket {
            key,
            rating,
            traits,
            ref routes,
            ..
        } = ticket;
        let level = self.level(&Subject {
            key,
            rating,
            traits,
            routes,
            waited,
        });
        // A ticket that is harder to place than its partners has to make up their loss too.
        // One that is easier is cheaper, within bounds, as what is known of them may be out of date.
        let excess = (level.scarcity - level.partners_scarcity).max(-level.scarcity);
        let size = f32::from(ticket.size);
        let partners = (self.terms.players as f32 - size) / size;
        let scarce = if traits.same_input_only || traits.same_platform_only {
            SCARCE_AND_DEMANDING
        } else {
            SCARCE
        };
        level.cost
            + excess
                * if excess > 0.0 {
                    partners * scarce
                } else {
                    PLENTIFUL
                }
    }

    fn level(&mut self, subject: &Subject) -> Level {
        let terms = self.terms;
        for route in subject.routes {
            let opens = terms
                .max_rtt
                .reaches(route.rtts.highest())
                .max(subject.waited);
            let cost = OWN_TOLL * route.toll + OWN_DELAY * terms.wait * (opens - subject.waited);
            self.accesses[usize::from(route.lane)] = Access {
                cost,
                opens,
                rtts: route.rtts,
            };
        }
        let slope = DISTANCE * terms.spread;
        let middle = self
            .sample
            .partition_point(|arrival| arrival.rating < subject.rating);
        let (mut below, mut above) = (
            self.sample[..middle].rchunks(BLOCK),
            self.sample[middle..].chunks(BLOCK),
        );
        let mut cost = terms.unmatched;
        self.offers.clear();
        // Near blocks come first, as their offers lower the cost enough to rule out far ones.
        for round in 1_usize.. {
            let near = |arrival: &Arrival| slope * (arrival.rating - subject.rating).abs() < cost;
            let blocks = [
                below.next().filter(|block| near(&block[block.len() - 1])),
                above.next().filter(|block| near(&block[0])),
            ];
            if blocks.iter().all(Option::is_none) {
                break;
            }
            for block in blocks.into_iter().flatten() {
                self.collect_offers(subject, block, cost, slope);
            }
            if round.is_power_of_two() {
                cost = self.lower(cost, subject.waited);
            }
        }
        for route in subject.routes {
            self.accesses[usize::from(route.lane)] = Access::NONE;
        }
        let cost = (0..3).fold(cost, |cost, _| self.lower(cost, subject.waited));
        let (mut savings, mut access, mut scarcity) = (f32::MIN_POSITIVE, 0.0, 0.0);
        for offer in &self.offers {
            let saving = offer.players * (cost - offer.cost).max(0.0);
            savings += saving;
            access += saving * offer.access;
            scarcity += saving * offer.scarcity;
        }
        Level {
            cost,
            scarcity: cost - access / savings,
            partners_scarcity: scarcity / savings,
        }
    }

    /// Notes the offers below `limit`, where a point of rating costs `slope`.
    fn collect_offers(&mut self, subject: &Subject, block: &[Arrival], limit: f32, slope: f32) {
        let terms = self.terms;

        for arrival in block {
            let gap = (arrival.rating - subject.rating).abs();
            let costs = arrival.routes.map(|route| {
                slope * gap
                    + self.accesses[usize::from(route.lane)].cost
                    + PARTNER_TOLL * route.toll
            });
            let least = costs
                .into_iter()
                .fold(f32::INFINITY, |a, b| if b < a { b } else { a });
            if least >= limit
                || arrival.key == subject.key
                || arrival.traits.excludes(subject.traits)
            {
                continue;
            }
            let in_window = terms.skill_window.reaches(gap);
            let mut best = Offer {
                cost: limit,
                players: arrival.size.into(),
                access: 0.0,
                scarcity: (self.scale * arrival.scarcity).min(terms.unmatched),
            };
            for (route, cost) in arrival.routes.iter().zip(costs) {
                if cost >= best.cost {
                    continue;
                }
                let access = self.accesses[usize::from(route.lane)];
                let opens = terms
                    .rtt_disparity
                    .reaches(access.rtts.join(route.rtts).disparity())
                    .max(in_window);
                let delay = WIDENING_DELAY * terms.wait * (opens - access.opens).max(0.0);
                if opens <= terms.timeout && cost + delay < best.cost {
                    (best.cost, best.access) = (cost + delay, access.cost);
                }
            }
            best.cost += arrival.traits.mismatch(subject.traits, terms);
            self.offers.push(best);
        }
    }

    /// One step of Newton's method, down toward the cost at which savings pay for the waiting.
    fn lower(&mut self, cost: f32, waited: f32) -> f32 {
        self.offers.retain(|offer| offer.cost < cost);
        let add = |(players, costs), offer: &Offer| {
            (players + offer.players, costs + offer.players * offer.cost)
        };
        let (players, costs) = self.offers.iter().fold((0.0, 0.0), add);
        let slope = self.share * players - urgency(waited, self.terms);
        if slope <= 0.0 {
            return cost;
        }
        cost.min((patience(self.terms) + self.share * costs) / slope)
    }
}
