//! Remembers recent tickets, which stand in for those still to come.

use std::collections::VecDeque;

use super::{
    profile::Marks,
    route::{RegionSet, Route},
    settings::{PASS_INTERVAL, Settings},
    ticket::{Traits, WaitingTicket},
    tuning::PARTNER_DELAY,
};
use crate::Timestamp;

const REMEMBERED: usize = 2048;
/// How many arrivals the rate is taken from. They are few, so that the rate soon follows a rush or
/// a lull.
const RATE_SAMPLE: usize = 192;
/// A silence in which this many tickets should have arrived is taken for a lull, and not for
/// chance.
const LULL: f32 = 8.0;
/// Tickets come from the store in batches, so a silence this short means nothing.
const GRACE_SECONDS: f32 = 0.5;
/// How many routes are kept of each arrival.
pub(super) const ROUTES: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Arrivals {
    times: VecDeque<Timestamp>,
    /// The arrivals that are not in the sample yet.
    fresh: VecDeque<Arrival>,
    /// The arrivals that estimates are made from, in order of rating.
    pub sample: Vec<Arrival>,
    /// The regions of the routes of each arrival in `sample`. They rule most out, and are quicker to read.
    pub regions: Vec<RegionSet>,
    /// The indexes in `sample` of the arrivals whose scarcity is to be worked out, the most urgent
    /// last.
    stale: Vec<usize>,
    count: u64,
    /// The tickets that arrive in a second.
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
    pub marks: Marks,
    /// The ticket's cheapest routes. Their latency costs include the wait until `max_rtt` allows
    /// them.
    pub routes: [Route; ROUTES],
    /// The wait at which the ticket can play in its home region.
    pub opens: f32,
    /// What a lack of close partners costs the ticket at that wait, scaled to a rate of one arrival
    /// a second. It is worked out some passes after the ticket joins the sample.
    pub scarcity: Option<f32>,
}

impl Arrivals {
    pub fn record(&mut self, ticket: &WaitingTicket, marks: Marks, settings: &Settings) {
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
            marks,
            routes,
            opens: at_home,
            scarcity: None,
        };
        push_bounded(&mut self.fresh, arrival, REMEMBERED);
        let at = self
            .times
            .back()
            .map_or(ticket.since, |&last| last.max(ticket.since));
        push_bounded(&mut self.times, at, REMEMBERED);
    }

    /// Updates the rate, and moves the latest arrivals into the sample once there are enough of
    /// them.
    pub fn renew(&mut self, now: Timestamp) {
        self.rate = self.rate_at(now);
        let may_renew = self.sample.len() < REMEMBERED || (now - self.renewed).as_secs() > 0;
        if !may_renew || self.fresh.len() <= self.sample.len() / 8 {
            return;
        }
        self.sample
            .retain(|arrival| self.count - arrival.serial < REMEMBERED as u64);
        self.sample.extend(self.fresh.drain(..));
        self.sample.sort_by(|a, b| a.rating.total_cmp(&b.rating));
        let regions = |arrival: &Arrival| arrival.routes.iter().map(|route| route.region).collect();
        self.regions = self.sample.iter().map(regions).collect();
        self.renewed = now;
        self.renewals += 1;
        // Each renewal works out a quarter of the known scarcities again.
        let is_stale = |&index: &usize| {
            let arrival = &self.sample[index];
            arrival.scarcity.is_none() || (arrival.serial + self.renewals).is_multiple_of(4)
        };
        self.stale = (0..self.sample.len()).filter(is_stale).collect();
        self.stale
            .sort_by_cached_key(|&index| self.sample[index].serial);
    }

    /// The indexes in the sample of up to `most` arrivals whose scarcity is to be worked out.
    pub fn take_stale(&mut self, most: usize) -> Vec<usize> {
        self.stale.split_off(self.stale.len().saturating_sub(most))
    }

    /// Whether nothing suggests that more tickets will come: they have ceased for long, or all that
    /// came lately came in one burst.
    pub fn have_stopped(&self, now: Timestamp, settings: &Settings) -> bool {
        let Some(&last) = self.times.back() else {
            return true;
        };
        let before_last = |at: &Timestamp| (last - *at).as_secs_f32();
        let before_burst = self
            .times
            .partition_point(|at| before_last(at) > 1.0)
            .checked_sub(1);
        let was_burst = match before_burst {
            Some(index) => before_last(&self.times[index]) > settings.timeout,
            // In a rush, all the arrivals that are remembered come within one second.
            None => self.times.len() < REMEMBERED || now > last,
        };
        let count = RATE_SAMPLE.min(self.times.len());
        let usual_gap = before_last(&self.times[self.times.len() - count]) / count as f32;
        let silence = (now - last).as_secs_f32() - GRACE_SECONDS;
        was_burst || silence > (LULL * usual_gap).min(settings.timeout / 4.0)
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
