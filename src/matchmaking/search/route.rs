//! The regions that a ticket can play in, and what each costs it.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::terms::Terms;
use crate::{
    RegionId,
    matchmaking::{Party, Queue},
};

/// A region's number within one search.
pub(super) type LaneId = u16;

/// A ticket's routes, cheapest first. The first leads to its home region.
pub(super) type Routes = SmallVec<[Route; 1]>;

/// A ticket's way to one region.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(2))]
pub(super) struct Route {
    pub lane: LaneId,
    pub rtts: RttRange,
    /// What latency, jitter and loss cost the ticket's mean player there.
    pub toll: f32,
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
    lanes: HashMap<RegionId, LaneId>,
    /// Each lane's region, and where the first player to name it listed it.
    names: Vec<(RegionId, u8)>,
    /// The new names since [`Self::settle`], whether or not a number was left for them.
    novelties: usize,
}

impl Regions {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether players have named so many new regions that it pays to number them afresh.
    pub fn is_cluttered(&self, tickets: usize) -> bool {
        self.novelties > 1024 + tickets
    }

    /// Takes the regions so far as the usual ones.
    pub fn settle(&mut self) {
        self.novelties = 0;
    }

    pub fn name(&self, lane: LaneId) -> &RegionId {
        &self.names[usize::from(lane)].0
    }

    /// Where players are likely to list the region among their round trips.
    pub fn usual_position(&self, lane: LaneId) -> u8 {
        self.names[usize::from(lane)].1
    }

    /// The routes that `party` can use before it times out.
    pub fn routes(&mut self, party: &Party, queue: &Queue, terms: &Terms) -> Routes {
        let allowed =
            |region: &RegionId| queue.regions.is_empty() || queue.regions.contains(region);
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
                unsteadiness +=
                    terms.jitter * round_trip.jitter + terms.loss * 100.0 * round_trip.loss;
            }
            let usable = rtts.highest() <= terms.max_rtt.after(terms.timeout)
                && rtts.disparity() <= terms.rtt_disparity.after(terms.timeout);
            let lane = usable.then(|| self.lane(region, position))??;
            let total = terms.latency * (millis - best_millis) + unsteadiness;
            Some(Route {
                lane,
                rtts,
                toll: total / party.players.len() as f32,
            })
        };
        let regions = listed.chain(only_region.map(|region| (0, region)));
        let mut routes: SmallVec<[Route; 32]> = regions.filter_map(route).collect();
        routes.sort_by(|a, b| {
            f32::total_cmp(&{ a.toll }, &{ b.toll }).then(a.rtts.high.cmp(&b.rtts.high))
        });
        Routes::from_slice(&routes)
    }

    /// The region's number, unless it is new and the numbers have run out.
    fn lane(&mut self, region: &RegionId, position: usize) -> Option<LaneId> {
        if let Some(&lane) = self.lanes.get(region) {
            return Some(lane);
        }
        self.novelties += 1;
        let lane = LaneId::try_from(self.names.len()).ok()?;
        self.names.push((region.clone(), position as u8));
        self.lanes.insert(region.clone(), lane);
        Some(lane)
    }
}
