//! Estimates a ticket's price from the recent arrivals.
//!
//! An arrival that would make a match below some cost saves the ticket the difference. The cost to
//! settle for is the one at which those savings, second by second, just pay for the waiting.

use super::{
    arrivals::{Arrival, Arrivals},
    route::{Route, RttRange},
    settings::Settings,
    ticket::{Traits, WaitingTicket},
    tuning::*,
    wait_cost::{required_savings, urgency},
};
use crate::Timestamp;

/// The arrivals that are ruled out together, when their ratings are too far away.
const BLOCK: usize = 32;

/// Prices tickets at one moment.
pub(super) struct WaitCostEstimator<'a> {
    sample: &'a [Arrival],

    /// The tickets a second that each arrival stands for.
    share: f32,
    /// Scarcity falls with the square root of the rate.
    scale: f32,
    settings: &'a Settings,
    /// By lane, for the ticket being priced.
    accesses: Vec<RegionAccess>,
    future_matches: Vec<FutureMatch>,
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
struct RegionAccess {
    cost: f32,
    opens: f32,
    rtts: RttRange,
}

impl RegionAccess {
    const NONE: Self = Self {
        cost: f32::INFINITY,
        opens: 0.0,
        rtts: RttRange::EMPTY,
    };
}

/// A match with an arrival, which saves something if the subject's level is above `cost`.
#[derive(Clone, Copy)]
struct FutureMatch {
    cost: f32,
    players: f32,
    /// The part of the cost that is the subject's own way to the region.
    access: f32,
    /// The arrival's [`BreakEven::scarcity`].
    scarcity: f32,
}

/// The cost at which a ticket would settle if its partners were just like it.
struct BreakEven {
    cost: f32,
    /// The part that comes from a lack of close partners, which the whole match pays.
    scarcity: f32,
    /// The mean scarcity of its likely partners.
    partners_scarcity: f32,
}

/// Brings the sample up to date.
pub(super) fn refresh_sample(
    arrivals: &mut Arrivals,
    now: Timestamp,
    regions: usize,
    settings: &Settings,
) {
    if !arrivals.renew(now) {
        return;
    }
    let mut estimator = WaitCostEstimator::new(arrivals, regions, settings);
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
        estimator
            .break_even(&Subject {
                key,
                rating,
                traits,
                routes,
                waited,
            })
            .scarcity
            / estimator.scale
    };
    let scarcities: Vec<_> = arrivals.sample.iter().map(scarcity).collect();
    for (arrival, scarcity) in arrivals.sample.iter_mut().zip(scarcities) {
        arrival.scarcity = scarcity;
    }
}

impl<'a> WaitCostEstimator<'a> {
    pub fn new(arrivals: &'a Arrivals, regions: usize, settings: &'a Settings) -> Self {
        Self {
            sample: &arrivals.sample,
            share: arrivals.rate / arrivals.sample.len().max(1) as f32,
            scale: arrivals.rate.max(1e-6).sqrt().recip(),
            settings,
            accesses: vec![RegionAccess::NONE; regions],
            future_matches: Vec::new(),
        }
    }

    pub fn estimate(&mut self, ticket: &WaitingTicket, waited: f32) -> f32 {
        let &WaitingTicket {
            key,
            rating,
            traits,
            ref routes,
            ..
        } = ticket;
        let break_even = self.break_even(&Subject {
            key,
            rating,
            traits,
            routes,
            waited,
        });
        // A ticket that is harder to place than its partners has to make up their loss too.
        // One that is easier is cheaper, within bounds, as what is known of them may be out of date.
        let excess = (break_even.scarcity - break_even.partners_scarcity).max(-break_even.scarcity);
        let size = f32::from(ticket.size);
        let partners = (self.settings.players as f32 - size) / size;
        let scarce = if traits.same_input_only || traits.same_platform_only {
            EXCESS_SCARCITY_WITH_DEMANDS
        } else {
            EXCESS_SCARCITY
        };
        break_even.cost
            + excess
                * if excess > 0.0 {
                    partners * scarce
                } else {
                    LOW_SCARCITY_DISCOUNT
                }
    }

    fn break_even(&mut self, subject: &Subject) -> BreakEven {
        let settings = self.settings;
        for route in subject.routes {
            let opens = settings
                .max_rtt
                .wait_to_allow(route.rtts.highest())
                .max(subject.waited);
            let cost = OWN_LATENCY * route.latency_cost
                + OWN_DELAY * settings.wait_weight * (opens - subject.waited);
            self.accesses[usize::from(route.region)] = RegionAccess {
                cost,
                opens,
                rtts: route.rtts,
            };
        }
        let slope = DISTANCE * settings.spread_weight;
        let middle = self
            .sample
            .partition_point(|arrival| arrival.rating < subject.rating);
        let (mut below, mut above) = (
            self.sample[..middle].rchunks(BLOCK),
            self.sample[middle..].chunks(BLOCK),
        );
        let mut cost = settings.unmatched_cost;
        self.future_matches.clear();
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
                self.collect_future_matches(subject, block, cost, slope);
            }
            if round.is_power_of_two() {
                cost = self.lower(cost, subject.waited);
            }
        }
        for route in subject.routes {
            self.accesses[usize::from(route.region)] = RegionAccess::NONE;
        }
        let cost = (0..3).fold(cost, |cost, _| self.lower(cost, subject.waited));
        let (mut savings, mut access, mut scarcity) = (f32::MIN_POSITIVE, 0.0, 0.0);
        for future in &self.future_matches {
            let saving = future.players * (cost - future.cost).max(0.0);
            savings += saving;
            access += saving * future.access;
            scarcity += saving * future.scarcity;
        }
        BreakEven {
            cost,
            scarcity: cost - access / savings,
            partners_scarcity: scarcity / savings,
        }
    }

    /// Notes the offers below `limit`, where a point of rating costs `slope`.
    fn collect_future_matches(
        &mut self,
        subject: &Subject,
        block: &[Arrival],
        limit: f32,
        slope: f32,
    ) {
        let settings = self.settings;

        for arrival in block {
            let gap = (arrival.rating - subject.rating).abs();
            let costs = arrival.routes.map(|route| {
                slope * gap
                    + self.accesses[usize::from(route.region)].cost
                    + PARTNER_LATENCY * route.latency_cost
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
            let in_window = settings.skill_window.wait_to_allow(gap);
            let mut best = FutureMatch {
                cost: limit,
                players: arrival.size.into(),
                access: 0.0,
                scarcity: (self.scale * arrival.scarcity).min(settings.unmatched_cost),
            };
            for (route, cost) in arrival.routes.iter().zip(costs) {
                if cost >= best.cost {
                    continue;
                }
                let access = self.accesses[usize::from(route.region)];
                let opens = settings
                    .rtt_disparity
                    .wait_to_allow(access.rtts.join(route.rtts).disparity())
                    .max(in_window);
                let delay = WIDENING_DELAY * settings.wait_weight * (opens - access.opens).max(0.0);
                if opens <= settings.timeout && cost + delay < best.cost {
                    (best.cost, best.access) = (cost + delay, access.cost);
                }
            }
            best.cost += arrival.traits.mismatch(subject.traits, settings);
            self.future_matches.push(best);
        }
    }

    /// One step of Newton's method, down toward the cost at which savings pay for the waiting.
    fn lower(&mut self, cost: f32, waited: f32) -> f32 {
        self.future_matches.retain(|future| future.cost < cost);
        let add = |(players, costs), future: &FutureMatch| {
            (
                players + future.players,
                costs + future.players * future.cost,
            )
        };
        let (players, costs) = self.future_matches.iter().fold((0.0, 0.0), add);
        let slope = self.share * players - urgency(waited, self.settings);
        if slope <= 0.0 {
            return cost;
        }
        cost.min((required_savings(self.settings) + self.share * costs) / slope)
    }
}
