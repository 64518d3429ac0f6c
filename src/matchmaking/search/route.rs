//! The regions that a ticket can play in, and what each costs it.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::settings::Settings;
use crate::{
    RegionId,
    matchmaking::{Party, Queue},
};

/// A region's number within one search.
pub(super) type RegionNumber = u16;

/// A set of regions in 32 bits. Regions whose numbers differ by a multiple of 32 share a bit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct RegionSet(u32);

impl RegionSet {
    /// True for each region in the set, and for any region that shares its bit.
    pub fn may_contain(self, region: RegionNumber) -> bool {
        self.0 & Self::bit(region) != 0
    }

    pub fn may_overlap(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn bit(region: RegionNumber) -> u32 {
        1 << (u32::from(region) % u32::BITS)
    }
}

impl FromIterator<RegionNumber> for RegionSet {
    fn from_iter<I: IntoIterator<Item = RegionNumber>>(regions: I) -> Self {
        let bits = regions.into_iter().map(Self::bit);
        Self(bits.fold(0, |set, bit| set | bit))
    }
}

/// A ticket's routes, cheapest first. The first leads to its home region.
pub(super) type Routes = SmallVec<[Route; 1]>;

/// A ticket's connection to one region.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(2))]
pub(super) struct Route {
    pub region: RegionNumber,
    pub rtts: RttRange,
    /// What latency, jitter and loss cost the ticket's mean player there.
    pub latency_cost: f32,
}

/// The lowest and highest round trip of some players, in tenths of a millisecond.
#[derive(Clone, Copy, Debug)]
pub(super) struct RttRange {
    low: u16,
    high: u16,
}

impl RttRange {
    /// The range of no players, or of players who gave no round trips. It is within any limit.
    pub const EMPTY: Self = Self {
        low: u16::MAX,
        high: 0,
    };

    pub fn at(millis: f32) -> Self {
        let tenths = (millis * 10.0 + 0.5) as u16;
        Self {
            low: tenths,
            high: tenths,
        }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    pub fn highest(self) -> f32 {
        f32::from(self.high) * 0.1
    }

    pub fn disparity(self) -> f32 {
        f32::from(self.high.saturating_sub(self.low)) * 0.1
    }
}

/// Numbers the regions that tickets can use.
#[derive(Debug, Default)]
pub(super) struct Regions {
    numbers: HashMap<RegionId, RegionNumber>,
    /// For each number, the region's name and where the first player to name it listed it.
    names: Vec<(RegionId, u8)>,
    /// How many new names have come since [`Self::accept_names`], with or without a number left for
    /// them.
    new_names: usize,
}

impl Regions {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether players have named so many new regions that it pays to number them afresh.
    pub fn needs_renumbering(&self, tickets: usize) -> bool {
        self.new_names > 1024 + tickets
    }

    /// Stops counting the regions so far as new.
    pub fn accept_names(&mut self) {
        self.new_names = 0;
    }

    pub fn name(&self, number: RegionNumber) -> &RegionId {
        &self.names[usize::from(number)].0
    }

    /// Where players are likely to list the region among their round trips.
    pub fn usual_position(&self, number: RegionNumber) -> u8 {
        self.names[usize::from(number)].1
    }

    /// The routes that `party` can use before it times out.
    pub fn routes(&mut self, party: &Party, queue: &Queue, settings: &Settings) -> Routes {
        let allowed = |region: &RegionId| {
            queue.allows_region(region) && !queue.drained_regions.contains(region)
        };
        let best_millis = party.players.iter().map(|player| {
            let round_trips = player.rtts.iter().filter(|pair| allowed(pair.0));
            round_trips
                .map(|pair| pair.1.millis)
                .reduce(f32::min)
                .unwrap_or(0.0)
        });
        let best_millis: f32 = best_millis.sum();
        let only_region = queue.regions.first().filter(|_| queue.regions.len() == 1);
        let listed = party.players[0].rtts.iter().map(|pair| pair.0).enumerate();
        let listed = listed.filter(|pair| only_region.is_none() && allowed(pair.1));

        let route = |(position, region): (usize, &RegionId)| {
            let (mut rtts, mut millis, mut unsteadiness) = (RttRange::EMPTY, 0.0, 0.0);
            for player in &party.players {
                let Some(round_trip) = player.rtts.get_near(region, position) else {
                    only_region?;
                    continue;
                };
                rtts = rtts.join(RttRange::at(round_trip.millis));
                millis += round_trip.millis;
                unsteadiness += settings.jitter_weight * round_trip.jitter
                    + settings.loss_weight * 100.0 * round_trip.loss;
            }
            let usable = rtts.highest() <= settings.max_rtt.after(settings.timeout)
                && rtts.disparity() <= settings.rtt_disparity.after(settings.timeout);
            let number = usable.then(|| self.number(region, position))??;
            let total = settings.latency_weight * (millis - best_millis) + unsteadiness;
            Some(Route {
                region: number,
                rtts,
                latency_cost: total / party.players.len() as f32,
            })
        };
        let regions = listed.chain(
            only_region
                .filter(|it| allowed(it))
                .map(|region| (0, region)),
        );
        let mut routes: SmallVec<[Route; 32]> = regions.filter_map(route).collect();
        routes.sort_by(|a, b| {
            f32::total_cmp(&{ a.latency_cost }, &{ b.latency_cost })
                .then(a.rtts.high.cmp(&b.rtts.high))
        });
        Routes::from_slice(&routes)
    }

    /// The region's number, unless it is new and the numbers have run out.
    pub fn number(&mut self, region: &RegionId, position: usize) -> Option<RegionNumber> {
        if let Some(&number) = self.numbers.get(region) {
            return Some(number);
        }
        self.new_names += 1;
        let number = RegionNumber::try_from(self.names.len()).ok()?;
        self.names.push((region.clone(), position as u8));
        self.numbers.insert(region.clone(), number);
        Some(number)
    }
}
