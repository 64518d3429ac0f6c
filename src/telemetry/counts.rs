//! Counts what happens, as it happens.

use std::time::Duration;

use bevy_ecs::prelude::*;
use metrics::{counter, histogram};

use crate::{
    store::Link,
    trade::{Cause, ChannelId, Trade, TradeEvent, TradeRecorded, TradeRefused, Trading},
};

/// What has happened since the last sample.
#[derive(Resource, Default)]
pub(super) struct Recent {
    pub player_trades: u32,
    pub pool_trades: u32,
    pub waited: Duration,
    pub waits: u32,
    pub refusals: u32,
    /// This one runs on from sample to sample.
    pub rule_failures: u32,
}

#[cfg(feature = "wasm")]
pub(super) fn count_rule_failure(_: On<crate::rules::RuleFailed>, mut recent: ResMut<Recent>) {
    recent.rule_failures += 1;
}

/// Only the node that committed an event counts it as a metric, so a cluster's counters add up.
pub(super) fn count(
    mut recorded: MessageReader<TradeRecorded>,
    mut refused: MessageReader<TradeRefused>,
    mut recent: ResMut<Recent>,
    link: Res<Link<Trade>>,
    trading: Trading,
) {
    // No player may mint a label.
    let label = |id: &ChannelId| match trading.channel(Some(id)) {
        Some(_) => id.as_str().to_owned(),
        None => String::new(),
    };
    for TradeRecorded { number, event, .. } in recorded.read() {
        let here = link.committed(*number);
        let outcome = match event {
            TradeEvent::Queued(offer) if here => {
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
            if here {
                counter!("wonder_trade_returns_total", &labels("cause", code)).increment(1);
            }
            continue;
        }

        let wait = outcome.decided_at - outcome.queued_at;
        recent.waited = recent.waited.saturating_add(wait);
        recent.waits += 1;
        let (matches, tally) = match &outcome.cause {
            // Each side has an event, and the two are one match.
            Cause::PlayerTrade { partner } => {
                (outcome.player < *partner, &mut recent.player_trades)
            }
            _ => (true, &mut recent.pool_trades),
        };
        *tally += u32::from(matches);
        if here {
            let labels = labels("kind", code);
            histogram!("wonder_trade_wait_seconds", &labels).record(wait);
            counter!("wonder_trade_matches_total", &labels).increment(matches.into());
        }
    }
    for refused in refused.read() {
        recent.refusals += 1;
        counter!("wonder_trade_refusals_total", "reason" => refused.reason.code()).increment(1);
    }
}
