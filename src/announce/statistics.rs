//! Counts trades period by period.

use std::{mem, time::Duration};

use serde::Deserialize;

use super::template::Template;
use crate::{
    clock::Timestamp,
    trade::{Cause, TradeEvent, Wait},
};

pub(super) const PLACEHOLDERS: [&str; 6] = [
    "offers",
    "trades",
    "player_trades",
    "pool_trades",
    "waiting",
    "period",
];

/// The `statistics` section of `announcements.ron`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Statistics {
    pub every_seconds: f64,
    pub chat: Option<Template>,
    pub discord: Option<Template>,
}

/// What has happened in one period.
#[derive(Default)]
pub(super) struct PeriodCounts {
    period: Duration,
    /// `None` until something is counted, so a period without events is never announced.
    pub period_end: Option<Timestamp>,
    offers: u64,
    player_trades: u64,
    pool_trades: u64,
}

impl PeriodCounts {
    pub fn count(&mut self, event: &TradeEvent, now: Timestamp, statistics: &Statistics) {
        match event {
            TradeEvent::Queued(_) => self.offers += 1,
            TradeEvent::Ready(outcome) => match &outcome.cause {
                // Each of the two players has an event, and only one of them is counted.
                Cause::PlayerTrade { partner } if outcome.player < *partner => {
                    self.player_trades += 1;
                }
                Cause::PoolTrade { .. } => self.pool_trades += 1,
                _ => return,
            },
            _ => return,
        }
        // A period starts at a multiple of its length on the wall clock, so all nodes agree on it.
        let millis = ((statistics.every_seconds * 1000.0) as u64).max(1);
        let start = Timestamp::from_millis(now.as_millis() / millis * millis);
        self.period = Duration::from_millis(millis);
        self.period_end = Some(start + self.period);
    }

    /// Takes the counts if their period is over, or the clock was set back out of it.
    pub fn take_if_ended(&mut self, now: Timestamp) -> Option<Self> {
        let left = self.period_end? - now;
        (left.is_zero() || left > self.period).then(|| mem::take(self))
    }

    pub fn value(&self, placeholder: &str, waiting: usize) -> String {
        match placeholder {
            "offers" => self.offers.to_string(),
            "trades" => (self.player_trades + self.pool_trades).to_string(),
            "player_trades" => self.player_trades.to_string(),
            "pool_trades" => self.pool_trades.to_string(),
            "waiting" => waiting.to_string(),
            _ => Wait(self.period).to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_ends_when_the_clock_leaves_it_either_way() {
        for (now, over) in [(4_999, true), (5_000, false), (5_999, false), (6_000, true)] {
            let mut counts = PeriodCounts {
                period: Duration::from_secs(1),
                period_end: Some(Timestamp::from_millis(6_000)),
                ..PeriodCounts::default()
            };
            assert_eq!(
                counts.take_if_ended(Timestamp::from_millis(now)).is_some(),
                over
            );
        }
    }
}
