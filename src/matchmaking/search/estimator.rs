//! Estimates a ticket's wait cost from the recent arrivals.
//!
//! Suppose that a ticket accepts any match below some cost. Each arrival that would make a cheaper
//! match then saves it the difference. The estimate is the break-even cost, at which the savings
//! that arrive in a second just pay for that second of waiting.

use std::ops::Range;

use super::{
    arrivals::{Arrival, Arrivals, ROUTES},
    profile::Marks,
    route::{RegionNumber, RegionSet, Route, RttRange},
    settings::Settings,
    ticket::{Traits, WaitingTicket},
    tuning::*,
    wait_cost::{cost_of_distance, required_savings, urgency},
};
use crate::Timestamp;

/// This many arrivals are ruled out together when their ratings are too far away.
const BLOCK: usize = u32::BITS as usize;

/// Estimates wait costs from the sample as it stands at one moment.
pub(super) struct WaitCostEstimator<'a> {
    sample: &'a [Arrival],
    regions: &'a [RegionSet],
    /// The tickets a second that each arrival stands for.
    share: f32,
    /// Converts an arrival's scarcity to the present rate. Scarcity falls with the rate's square
    /// root.
    scale: f32,
    settings: &'a Settings,
    /// How the subject can play in each region, by the region's number.
    accesses: Vec<RegionAccess>,
    future_matches: Vec<FutureMatch>,
}

/// The ticket that an estimate is for: a waiting one, or an arrival in the sample.
struct Subject<'a> {
    key: u64,
    rating: f32,
    traits: Traits,
    marks: Marks,
    routes: &'a [Route],
    waited: f32,
}

/// What it costs the subject to play in one region, and from which wait it can.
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

/// A match with an arrival. It saves something if the subject's break-even cost is above `cost`.
#[derive(Clone, Copy)]
struct FutureMatch {
    cost: f32,
    players: f32,
    /// The part of the cost that comes from the subject's own [`RegionAccess`].
    access: f32,
    /// The same as [`Arrival::scarcity`].
    scarcity: Option<f32>,
}

/// The highest cost that a ticket should accept, if its partners were as hard to match as itself.
struct BreakEven {
    cost: f32,
    /// The part of `cost` that comes from a lack of close partners. Every player of the match pays
    /// it.
    scarcity: f32,
    /// The mean scarcity of the ticket's likely partners.
    partners_scarcity: f32,
}

/// Brings the sample up to date, and works out the scarcity of up to `most` of its arrivals.
pub(super) fn refresh_sample(
    arrivals: &mut Arrivals,
    now: Timestamp,
    most: usize,
    regions: usize,
    settings: &Settings,
) {
    arrivals.renew(now);
    let stale = arrivals.take_stale(most);
    let mut estimator = WaitCostEstimator::new(arrivals, regions, settings);
    let scarcity = |&index: &usize| {
        let arrival = &arrivals.sample[index];
        let subject = Subject {
            key: arrival.key,
            rating: arrival.rating,
            traits: arrival.traits,
            marks: arrival.marks,
            routes: &arrival.routes,
            waited: arrival.opens,
        };
        estimator.break_even(&subject).scarcity / estimator.scale
    };
    let scarcities: Vec<_> = stale.iter().map(scarcity).collect();
    for (index, scarcity) in stale.into_iter().zip(scarcities) {
        arrivals.sample[index].scarcity = Some(scarcity);
    }
}

impl<'a> WaitCostEstimator<'a> {
    pub fn new(arrivals: &'a Arrivals, regions: usize, settings: &'a Settings) -> Self {
        Self {
            sample: &arrivals.sample,
            regions: &arrivals.regions,
            share: arrivals.rate / arrivals.sample.len().max(1) as f32,
            scale: arrivals.rate.max(1e-6).sqrt().recip(),
            settings,
            accesses: vec![RegionAccess::NONE; regions],
            future_matches: Vec::new(),
        }
    }

    pub fn estimate(&mut self, ticket: &WaitingTicket, marks: Marks, waited: f32) -> f32 {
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
            marks,
            routes,
            waited,
        });
        // A ticket that is harder to match than its partners has to make up for their loss too. One
        // that is easier gets a bounded discount, since their scarcity may be out of date.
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
        let slope = cost_of_distance(settings);
        // An arrival that is outside the widest skill window can never make a match.
        let window = settings.skill_window.after(settings.timeout);
        let [lowest, middle, highest] = [
            self.sample
                .partition_point(|it| subject.rating - it.rating > window),
            self.sample.partition_point(|it| it.rating < subject.rating),
            self.sample
                .partition_point(|it| it.rating - subject.rating <= window),
        ];
        let mut below = (lowest + 1..=middle)
            .rev()
            .step_by(BLOCK)
            .map(|end| end.saturating_sub(BLOCK).max(lowest)..end);
        let mut above = (middle..highest)
            .step_by(BLOCK)
            .map(|start| start..highest.min(start + BLOCK));
        let mut cost = settings.unmatched_cost;
        self.future_matches.clear();
        // Near blocks come first, since their matches lower the cost enough to rule out far blocks.
        for round in 1_usize.. {
            let least_cost =
                |index: usize| slope * (self.sample[index].rating - subject.rating).abs();
            let blocks = [
                below.next().map(|block| (least_cost(block.end - 1), block)),
                above.next().map(|block| (least_cost(block.start), block)),
            ];
            let mut near = blocks
                .into_iter()
                .flatten()
                .filter(|block| block.0 < cost)
                .peekable();
            if near.peek().is_none() {
                break;
            }
            for (least_cost, block) in near {
                let regions = subject.routes.iter().map(|route| route.region);
                let is_cheap = |&region: &RegionNumber| {
                    least_cost + self.accesses[usize::from(region)].cost < cost
                };
                let cheap = regions.filter(is_cheap).collect();
                self.collect_future_matches(subject, (block, cheap), cost, slope);
            }
            if round.is_power_of_two() {
                cost = self.lower(cost, subject.waited);
            }
        }
        for route in subject.routes {
            self.accesses[usize::from(route.region)] = RegionAccess::NONE;
        }
        let cost = (0..3).fold(cost, |cost, _| self.lower(cost, subject.waited));
        let (mut savings, mut access) = (f32::MIN_POSITIVE, 0.0);
        let (mut known_savings, mut partners_scarcity) = (f32::MIN_POSITIVE, 0.0);
        for future in &self.future_matches {
            let saving = future.players * (cost - future.cost).max(0.0);
            savings += saving;
            access += saving * future.access;
            if let Some(scarcity) = future.scarcity {
                known_savings += saving;
                partners_scarcity += saving * (self.scale * scarcity).min(settings.unmatched_cost);
            }
        }
        let scarcity = cost - access / savings;
        // Partners whose scarcity is not known yet are taken to be like the subject.
        let are_all_unknown = savings > f32::MIN_POSITIVE && known_savings == f32::MIN_POSITIVE;
        BreakEven {
            cost,
            scarcity,
            partners_scarcity: match are_all_unknown {
                true => scarcity,
                false => partners_scarcity / known_savings,
            },
        }
    }

    /// Notes the matches with arrivals of `block` that cost less than `limit`, which only those in
    /// `regions` can. A point of distance
    /// in rating costs `slope`.
    fn collect_future_matches(
        &mut self,
        subject: &Subject,
        (block, regions): (Range<usize>, RegionSet),
        limit: f32,
        slope: f32,
    ) {
        let settings = self.settings;
        // Marking them first spares a hard-to-predict branch for each arrival.
        let marks = self.regions[block.clone()].iter().enumerate();
        let mut marks = marks.fold(0_u32, |marks, (bit, it)| {
            marks | u32::from(it.may_overlap(regions)) << bit
        });
        while marks != 0 {
            let arrival = &self.sample[block.start + marks.trailing_zeros() as usize];
            marks &= marks - 1;
            let gap = (arrival.rating - subject.rating).abs();
            let (mut costs, mut least) = ([0.0; ROUTES], f32::INFINITY);
            for (cost, route) in costs.iter_mut().zip(&arrival.routes) {
                *cost = slope * gap
                    + self.accesses[usize::from(route.region)].cost
                    + PARTNER_LATENCY * route.latency_cost;
                least = if *cost < least { *cost } else { least };
            }
            if least >= limit
                || arrival.key == subject.key
                || arrival.traits.excludes(subject.traits)
                || arrival.marks.excludes(subject.marks)
            {
                continue;
            }
            let in_window = settings.skill_window.wait_to_allow(gap);
            let mut best = FutureMatch {
                cost: limit,
                players: arrival.size.into(),
                access: 0.0,
                scarcity: arrival.scarcity,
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

    /// Takes one step of Newton's method from `cost` down toward the break-even cost.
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
