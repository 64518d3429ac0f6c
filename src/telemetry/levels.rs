//! Samples how things stand, once a second.

use std::{collections::BTreeMap, mem, time::Duration};

use bevy_diagnostic::Diagnostics;
use bevy_ecs::prelude::*;
use metrics::gauge;

use super::{TelemetryPlugin as Paths, counts::Recent};
use crate::{
    clock::{Clock, Timestamp},
    store::{Link, Store, StoreStatus},
    trade::{Trade, Trading},
};

const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct LastSample {
    at: Option<Timestamp>,
    writes: u64,
    write_time: Duration,
    depths: Levels,
    pool_sizes: Levels,
}

pub(super) fn sample(
    clock: Res<Clock>,
    (store, status, link): (Res<Store>, Res<StoreStatus>, Res<Link<Trade>>),
    trading: Trading,
    #[cfg(feature = "matchmaking")] queues: Query<&crate::matchmaking::QueueStatus>,
    mut recent: ResMut<Recent>,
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

    let holder = link.leader().map_or(0.0, |node| node.0 as f64);
    gauge!("wonder_trade_lease_holder").set(holder);
    gauge!("wonder_trade_coordinating").set(u8::from(link.is_leading()));
    gauge!("wonder_trade_backlog").set(link.backlog() as f64);
    gauge!("wonder_store_up").set(u8::from(*status == StoreStatus::Ready));

    let afresh = Recent {
        rule_failures: recent.rule_failures,
        ..Recent::default()
    };
    let recent = mem::replace(&mut *recent, afresh);
    let (writes, write_time) = (store.writes(), store.write_time());
    let commits = writes - mem::replace(&mut last.writes, writes);
    let committing = write_time - mem::replace(&mut last.write_time, write_time);
    for (path, value) in [
        (Paths::QUEUE_DEPTH, last.depths.total()),
        (Paths::POOL_SIZE, last.pool_sizes.total()),
        (
            Paths::WAIT,
            recent.waited.as_secs_f64() / f64::from(recent.waits),
        ),
        (
            Paths::PLAYER_TRADES,
            f64::from(recent.player_trades) / seconds,
        ),
        (Paths::POOL_TRADES, f64::from(recent.pool_trades) / seconds),
        (Paths::REFUSALS, f64::from(recent.refusals) / seconds),
        (Paths::LEASE_HOLDER, holder),
        (Paths::BACKLOG, link.backlog() as f64),
        (
            Paths::COMMIT_TIME,
            committing.as_secs_f64() * 1e3 / commits as f64,
        ),
        #[cfg(feature = "matchmaking")]
        (
            Paths::WAITING_TICKETS,
            queues.iter().map(|queue| queue.tickets).sum::<usize>() as f64,
        ),
        #[cfg(feature = "wasm")]
        (Paths::RULE_FAILURES, recent.rule_failures.into()),
    ] {
        // The mean of nothing is no measurement.
        if value.is_finite() {
            diagnostics.add_measurement(&path, || value);
        }
    }
}

/// One gauge's values, by label.
#[derive(Default)]
struct Levels(BTreeMap<String, usize>);

impl Levels {
    /// The last value of a label counts. One that is gone is set to zero, as a recorder keeps it.
    fn set<'a>(
        &mut self,
        name: &'static str,
        key: &'static str,
        levels: impl Iterator<Item = (impl ToString, &'a usize)>,
    ) {
        self.0.values_mut().for_each(|level| *level = 0);
        self.0
            .extend(levels.map(|(label, level)| (label.to_string(), *level)));
        for (label, level) in &self.0 {
            gauge!(name, key => label.clone()).set(*level as f64);
        }
    }

    fn total(&self) -> f64 {
        self.0.values().sum::<usize>() as f64
    }
}
