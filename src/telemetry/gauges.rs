//! Sets the gauges and measures the diagnostics, once a second.

use std::{collections::BTreeMap, mem, time::Duration};

use bevy_diagnostic::Diagnostics;
use bevy_ecs::prelude::*;
use metrics::gauge;

use super::{counters::RecentCounts, paths};
use crate::{
    clock::{Clock, Timestamp},
    store::{Store, StoreStatus},
    trade::{TradeLink, Trading},
};

const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct LastSample {
    at: Option<Timestamp>,
    writes: u64,
    write_time: Duration,
    depths: LabelledGauge,
    pool_sizes: LabelledGauge,
}

pub(super) fn store_up(status: Res<StoreStatus>) {
    gauge!("wonder_store_up").set(u8::from(*status == StoreStatus::Ready));
}

pub(super) fn sample(
    clock: Res<Clock>,
    (store, link): (Res<Store>, Res<TradeLink>),
    trading: Trading,
    #[cfg(feature = "matchmaking")] queues: Query<&crate::matchmaking::QueueStatus>,
    mut recent: ResMut<RecentCounts>,
    mut diagnostics: Diagnostics,
    mut last: Local<LastSample>,
) {
    let now = clock.now();
    if last.at.is_some_and(|at| (at..at + INTERVAL).contains(&now)) {
        return;
    }
    let seconds = last
        .at
        .replace(now)
        .map_or(INTERVAL, |at| (now - at).max(INTERVAL))
        .as_secs_f64();

    // The coordinator may leave out an empty channel or pool, so each starts from zero.
    let notice = link.notice();
    let channels = trading.channels().iter();
    let depths = channels
        .clone()
        .map(|channel| (&channel.id, &0))
        .chain(&notice.depths);
    last.depths
        .set("wonder_trade_queue_depth", "channel", depths);
    let pools = channels.filter_map(|channel| Some((channel.pool_id.as_ref()?, &0)));
    let pools = pools.chain(&notice.pool_sizes);
    last.pool_sizes.set("wonder_trade_pool_size", "pool", pools);

    let holder = link.coordinator().map_or(0.0, |node| node.0 as f64);
    gauge!("wonder_trade_lease_holder").set(holder);
    gauge!("wonder_trade_coordinating").set(u8::from(link.is_coordinator()));
    gauge!("wonder_trade_backlog").set(link.backlog() as f64);

    let reset = RecentCounts {
        rule_failures: recent.rule_failures,
        ..RecentCounts::default()
    };
    let recent = mem::replace(&mut *recent, reset);
    let (writes, write_time) = (store.writes(), store.write_time());
    let commits = writes - mem::replace(&mut last.writes, writes);
    let commit_time = write_time - mem::replace(&mut last.write_time, write_time);
    for (path, value) in [
        (paths::QUEUE_DEPTH, last.depths.total()),
        (paths::POOL_SIZE, last.pool_sizes.total()),
        (
            paths::WAIT,
            recent.total_wait.as_secs_f64() / f64::from(recent.traded_offers),
        ),
        (
            paths::PLAYER_TRADES,
            f64::from(recent.player_trades) / seconds,
        ),
        (paths::POOL_TRADES, f64::from(recent.pool_trades) / seconds),
        (paths::REFUSALS, f64::from(recent.refusals) / seconds),
        (paths::LEASE_HOLDER, holder),
        (paths::BACKLOG, link.backlog() as f64),
        (
            paths::COMMIT_TIME,
            commit_time.as_secs_f64() * 1e3 / commits as f64,
        ),
        #[cfg(feature = "matchmaking")]
        (
            paths::WAITING_TICKETS,
            queues.iter().map(|queue| queue.tickets).sum::<usize>() as f64,
        ),
        #[cfg(feature = "wasm")]
        (paths::RULE_FAILURES, recent.rule_failures.into()),
    ] {
        // A mean over no events is not a number, and is left out.
        if value.is_finite() {
            diagnostics.add_measurement(&path, || value);
        }
    }
}

/// One gauge's values, by label.
#[derive(Default)]
struct LabelledGauge(BTreeMap<String, usize>);

impl LabelledGauge {
    /// If a label comes twice, its last value is used. A label that no longer comes is set to zero,
    /// because a recorder would go on serving its old value.
    fn set<'a>(
        &mut self,
        name: &'static str,
        key: &'static str,
        values: impl Iterator<Item = (impl ToString, &'a usize)>,
    ) {
        self.0.values_mut().for_each(|value| *value = 0);
        self.0
            .extend(values.map(|(label, value)| (label.to_string(), *value)));
        for (label, value) in &self.0 {
            gauge!(name, key => label.clone()).set(*value as f64);
        }
    }

    fn total(&self) -> f64 {
        self.0.values().sum::<usize>() as f64
    }
}
