//! Remembers recent tickets, which stand in for those still to come.

use std::collections::VecDeque;

use super::{
    route::Route,
    settings::{PASS_INTERVAL, Settings},
    ticket::{Traits, WaitingTicket},
    tuning::PARTNER_DELAY,
};
use crate::Timestamp;

const REMEMBERED: usize = 2048;
/// The arrivals that the rate is taken from: few, so that it soon follows a rush or a lull.
const RATE_SAMPLE: usize = 192;
/// A silence in which this many should have come is a lull, not chance.
const LULL: f32 = 8.0;
/// Tickets come from the store in batches, so a silence this short means nothing.
const GRACE_SECONDS: f32 = 0.5;
/// The routes that are kept of each arrival.
const ROUTES: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Arrivals {
    times: VecDeque<Timestamp>,
    /// Those that are not in the sample yet.
    fresh: VecDeque<Arrival>,
    /// In order of rating.
    pub sample: Vec<Arrival>,
    count: u64,
    /// Tickets a second.
    pub rate: f32,
    renewed: Timestamp,
    renewals: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Arrival {
    serial: u64,
    pub key: u64,
    pub rating: f32,
    pub size: u8,
    pub traits: Traits,
    /// Its cheapest routes. Their tolls include the wait for `max_rtt` to allow them.
    pub routes: [Route; ROUTES],
    /// The wait at which it can play at home.
    pub opens: f32,
    /// What a lack of close partners costs it then, at one ticket a second. Zero until known.
    pub scarcity: f32,
}

impl Arrivals {
    pub fn record(&mut self, ticket: &WaitingTicket, settings: &Settings) {
        let opens = |route: Route| settings.max_rtt.wait_to_allow(route.rtts.highest());
        let at_home = opens(ticket.routes[0]);
        let routes = std::array::from_fn(|index| {
            let route = ticket.routes[index.min(ticket.routes.len() - 1)];
            let delay = (opens(route) - at_home).max(0.0);
            Route {
                latency_cost: route.latency_cost + PARTNER_DELAY * settings.wait_weight * delay,
                ..route
            }
        });
        self.count += 1;
        let arrival = Arrival {
            serial: self.count,
            key: ticket.key,
            rating: ticket.rating,
            size: ticket.size,
            traits: ticket.traits,
            routes,
            opens: at_home,
            scarcity: 0.0,
        };
        push_bounded(&mut self.fresh, arrival, REMEMBERED);
        let at = self
            .times
            .back()
            .map_or(ticket.since, |&last| last.max(ticket.since));
        push_bounded(&mut self.times, at, REMEMBERED);
    }

    /// Follows the rate, and takes the latest arrivals into the sample once they are many. Tells
    /// whether it did.
    pub fn renew(&mut self, now: Timestamp) -> bool {
        self.rate = self.rate_at(now);
        let rested = self.sample.len() < REMEMBERED || (now - self.renewed).as_secs() > 0;
        if !rested || self.fresh.len() <= self.sample.len() / 8 {
            return false;
        }
        self.sample
            .retain(|arrival| self.count - arrival.serial < REMEMBERED as u64);
        self.sample.extend(self.fresh.drain(..));
        self.sample.sort_by(|a, b| a.rating.total_cmp(&b.rating));
        self.renewed = now;
        self.renewals += 1;
        true
    }

    /// Whether the arrival's scarcity is still to be worked out, or it is its turn again.
    pub fn is_stale(&self, arrival: &Arrival) -> bool {
        arrival.scarcity == 0.0 || (arrival.serial + self.renewals).is_multiple_of(4)
    }

    fn rate_at(&self, now: Timestamp) -> f32 {
        let age = |&at: &Timestamp| (now - at).as_secs_f32();
        let in_last_second = self.times.len() - self.times.partition_point(|at| age(at) > 1.0);
        let count = in_last_second.max(RATE_SAMPLE).min(self.times.len());
        let span = self.times.get(self.times.len() - count).map_or(0.0, age);
        let shortest = if count == REMEMBERED {
            PASS_INTERVAL.as_secs_f32()
        } else {
            1.0
        };

        let silence = self.times.back().map_or(0.0, age);
        (count as f32 / span.max(shortest)).min(LULL / (silence - GRACE_SECONDS).max(0.0))
    }
}

/// Adds `item`, and forgets the oldest beyond `limit`.
pub(super) fn push_bounded<T>(items: &mut VecDeque<T>, item: T, limit: usize) {
    if items.len() == limit {
        items.pop_front();
    }
    items.push_back(item);
}
