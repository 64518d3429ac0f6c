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

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Statistics {
    pub every_seconds: f64,
    pub chat: Option<Template>,
    pub discord: Option<Template>,
}

/// What has happened in one period. A quiet period has no end, and is never announced.
#[derive(Default)]
pub(super) struct Tally {
    period: Duration,
    pub ends: Option<Timestamp>,
    offers: u64,
    player_trades: u64,
    pool_trades: u64,
}

impl Tally {
    pub fn count(&mut self, event: &TradeEvent, now: Timestamp, statistics: &Statistics) {
        match event {
            TradeEvent::Queued(_) => self.offers += 1,
            TradeEvent::Ready(outcome) => match &outcome.cause {
                // Each side has an event.
                Cause::PlayerTrade { partner } if outcome.player < *partner => {
                    self.player_trades += 1;
                }
                Cause::PoolTrade { .. } => self.pool_trades += 1,
                _ => return,
            },
            _ => return,
        }
        // Periods are cut from the wall clock, so that every node has the same ones.
        let millis = ((statistics.every_seconds * 1000.0) as u64).max(1);
        let start = Timestamp::from_millis(now.as_millis() / millis * millis);
        self.period = Duration::from_millis(millis);
        self.ends = Some(start + self.period);
    }

    /// Takes the counts if their period is over.
    pub fn close(&mut self, now: Timestamp) -> Option<Self> {
        (self.ends? <= now).then(|| mem::take(self))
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
