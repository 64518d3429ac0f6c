//! Counts trading's events, for the metrics and for the next sample of the diagnostics.

use std::time::Duration;

use bevy_ecs::prelude::*;
use metrics::{counter, histogram};

use crate::trade::{Cause, ChannelId, TradeEvent, TradeRecorded, TradeRefused, Trading};

/// What has happened since the last sample.
#[derive(Resource, Default)]
pub(super) struct RecentCounts {
    pub player_trades: u32,
    pub pool_trades: u32,
    pub total_wait: Duration,
    pub traded_offers: u32,
    pub refusals: u32,
    /// Counted since the node started. A sample does not reset it.
    pub rule_failures: u32,
}

#[cfg(feature = "wasm")]
pub(super) fn count_rule_failure(
    _: On<crate::rules::RuleFailed>,
    mut recent: ResMut<RecentCounts>,
) {
    recent.rule_failures += 1;
}

/// Only the node that committed an event counts it as a metric, so a cluster's counters add up.
pub(super) fn count_trade_events(
    mut recorded: MessageReader<TradeRecorded>,
    mut refused: MessageReader<TradeRefused>,
    mut recent: ResMut<RecentCounts>,
    trading: Trading,
) {
    // A channel that the config lacks gets the empty label, so that players cannot create series.
    let label = |id: &ChannelId| match trading.channel(Some(id)) {
        Some(_) => id.as_str().to_owned(),
        None => String::new(),
    };
    for &TradeRecorded {
        ref event,
        committed_here,
        ..
    } in recorded.read()
    {
        let outcome = match event {
            TradeEvent::Queued(offer) if committed_here => {
                counter!("wonder_trade_offers_total", "channel" => label(&offer.channel))
                    .increment(1);
                continue;
            }
            TradeEvent::Ready(outcome) => outcome,
            _ => continue,
        };
        let labels = |key, value: &'static str| {
            [
                ("channel", label(&outcome.channel)),
                (key, value.to_owned()),
            ]
        };
        let code = outcome.cause.code();
        if !outcome.cause.is_trade() {
            if committed_here {
                counter!("wonder_trade_returns_total", &labels("cause", code)).increment(1);
            }
            continue;
        }

        let wait = outcome.decided_at - outcome.queued_at;
        recent.total_wait = recent.total_wait.saturating_add(wait);
        recent.traded_offers += 1;
        let (counts_as_trade, trades) = match &outcome.cause {
            // Each of the two players has an event, and only one of them counts as the trade.
            Cause::PlayerTrade { partner } => {
                (outcome.player < *partner, &mut recent.player_trades)
            }
            _ => (true, &mut recent.pool_trades),
        };
        *trades += u32::from(counts_as_trade);
        if committed_here {
            let labels = labels("kind", code);
            histogram!("wonder_trade_wait_seconds", &labels).record(wait);
            counter!("wonder_trade_matches_total", &labels).increment(counts_as_trade.into());
        }
    }
    for refused in refused.read() {
        recent.refusals += 1;
        counter!("wonder_trade_refusals_total", "reason" => refused.reason.code()).increment(1);
    }
}
