//! Remembers recent tickets, which stand in for those still to come.

use std::collections::VecDeque;

use super::{
    PASS_INTERVAL,
    pool::{Ticket, Traits},
    route::Route,
    terms::Terms,
    tune,
};
use crate::Timestamp;

const REMEMBERED: usize = 2048;
/// The arrivals that the rate is taken from: few, so that it soon follows a rush or a lull.
const RATE_SAMPLE: usize = 128;
/// The routes that are kept of each arrival.
pub(super) const ROUTES: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Arrivals {
    times: VecDeque<Timestamp>,
    /// Those that are not in the sample yet.
    fresh: VecDeque<Arrival>,
    /// In order of rating.
    pub sample: Vec<Arrival>,
    count: u64,
    /// When the sample was last renewed, and the rate then.
    renewed: (Timestamp, f32),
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
    /// Its price at that wait.
    pub price: Option<f32>,
}

impl Arrivals {
    pub fn record(&mut self, ticket: &Ticket, terms: &Terms) {
        let opens = |route: Route| terms.max_rtt.reaches(route.rtts.highest());
        let at_home = opens(ticket.routes[0]);
        let routes = std::array::from_fn(|index| {
            let route = ticket.routes[index.min(ticket.routes.len() - 1)];
            let delay = (opens(route) - at_home).max(0.0);
            Route {
                toll: route.toll + tune(4) * terms.wait * delay,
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
            price: None,
        };
        push_bounded(&mut self.fresh, arrival, REMEMBERED);
        let at = self
            .times
            .back()
            .map_or(ticket.since, |&last| last.max(ticket.since));
        push_bounded(&mut self.times, at, REMEMBERED);
    }

    /// Takes the latest arrivals into the sample, if they are many or the rate has changed, and
    /// tells whether it did.
    pub fn renew(&mut self, now: Timestamp) -> bool {
        let (rate, (then, old_rate)) = (self.rate(now), self.renewed);
        let drifted = rate.max(old_rate) > 1.5 * rate.min(old_rate);
        let rested = self.sample.len() < REMEMBERED || (now - then).as_secs() > 0;
        if !(drifted || rested && self.fresh.len() > self.sample.len() / 6) {
            return false;
        }
        self.sample
            .retain(|arrival| self.count - arrival.serial < REMEMBERED as u64);
        self.sample.extend(self.fresh.drain(..));
        self.sample.sort_by(|a, b| a.rating.total_cmp(&b.rating));
        self.renewed = (now, rate);
        true
    }

    /// The tickets a second that each arrival of the sample stands for.
    pub fn share(&self) -> f32 {
        self.renewed.1 / self.sample.len().max(1) as f32
    }

    /// Tickets a second.
    fn rate(&self, now: Timestamp) -> f32 {
        let age = |&at: &Timestamp| (now - at).as_secs_f32();
        let in_last_second = self.times.len() - self.times.partition_point(|at| age(at) > 1.0);
        let count = in_last_second.max(RATE_SAMPLE).min(self.times.len());
        let span = self.times.get(self.times.len() - count).map_or(0.0, age);
        let shortest = if count == REMEMBERED {
            PASS_INTERVAL.as_secs_f32()
        } else {
            1.0
        };
        count as f32 / span.max(shortest)
    }
}

/// Adds `item`, and forgets the oldest beyond `limit`.
pub(super) fn push_bounded<T>(items: &mut VecDeque<T>, item: T, limit: usize) {
    if items.len() == limit {
        items.pop_front();
    }
    items.push_back(item);
}
