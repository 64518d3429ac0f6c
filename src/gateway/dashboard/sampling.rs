//! Adds a sample of the whole service to the history, once in each of its shortest steps.

use std::{collections::BTreeMap, mem, time::Duration};

use bevy_ecs::prelude::*;

use super::history::{ChannelTotals, History, QueueTotals, Span, Step, StoreTotals};
use crate::{
    Clock, Timestamp,
    matchmaking::{QueueId, QueueStatus, RecentActivity},
    store::Store,
    trade::{Cause, Channel, ChannelId, TradeEvent, TradeLink, TradeRecorded, Trading},
};

/// The sample that is under way.
#[derive(Default)]
pub(super) struct Sample {
    began: Option<Timestamp>,
    channels: BTreeMap<ChannelId, ChannelTotals>,
    /// The store's counters when it began.
    commits: u64,
    commit_time: Duration,
}

/// A game need not have trading.
type TradingParams<'w, 's> = Option<(
    Trading<'w, 's>,
    Res<'w, TradeLink>,
    MessageReader<'w, 's, TradeRecorded>,
)>;

pub(super) fn sample(
    (clock, store): (Res<Clock>, Res<Store>),
    (activity, queues): (Res<RecentActivity>, Query<&QueueStatus>),
    mut trading: TradingParams,
    mut sample: Local<Sample>,
    mut history: ResMut<History>,
) {
    if let Some((trading, _, recorded)) = &mut trading {
        (recorded.read()).for_each(|it| sample.count_trade(&it.event, trading));
    }
    let now = clock.now();
    let began = *sample.began.get_or_insert(now);
    if !is_over(began, now) {
        return;
    }
    let next = Sample {
        began: Some(now),
        channels: BTreeMap::new(),
        commits: store.writes(),
        commit_time: store.write_time(),
    };
    let ended = mem::replace(&mut *sample, next);
    let mut step = Step {
        length: now - began,
        samples: 1,
        queues: queue_totals(&activity, queues),
        channels: ended.channels,
        store: StoreTotals {
            commits: sample.commits - ended.commits,
            commit_time: sample.commit_time - ended.commit_time,
        },
    };
    if let Some((trading, link, _)) = trading {
        for Channel { id, .. } in trading.channels() {
            let depth = link.notice().depths.get(id).copied();
            step.channels.entry(id.clone()).or_default().waiting = depth.unwrap_or(0);
        }
    }
    if began < now {
        history.record(began, &step);
    }
}

/// A sample ends with its step, or when the clock is set back. But one that began just before the
/// step's end goes on a little, since its rates would mean nothing.
fn is_over(began: Timestamp, now: Timestamp) -> bool {
    let span = Span::FiveMinutes;
    now < began || (span.step_start(began) < span.step_start(now) && now - began >= span.step() / 4)
}

fn queue_totals(
    activity: &RecentActivity,
    queues: Query<&QueueStatus>,
) -> BTreeMap<QueueId, QueueTotals> {
    let mut activity = activity.take();
    let totals = queues.iter().map(|status| {
        let totals = QueueTotals {
            waiting_tickets: status.tickets,
            waiting_players: status.players,
            activity: activity.remove(&status.queue).unwrap_or_default(),
        };
        (status.queue.clone(), totals)
    });
    totals.collect()
}

impl Sample {
    fn count_trade(&mut self, event: &TradeEvent, trading: &Trading) {
        let (channel, outcome) = match event {
            TradeEvent::Queued(offer) => (&offer.channel, None),
            TradeEvent::Ready(outcome) => (&outcome.channel, Some(outcome)),
            _ => return,
        };
        // A refused offer can name any channel, and players must not make the history grow.
        if trading.channel(Some(channel)).is_none() {
            return;
        }
        let totals = self.channels.entry(channel.clone()).or_default();
        match outcome.map(|it| &it.cause) {
            None => totals.offers += 1,
            Some(Cause::PlayerTrade { .. }) => totals.with_player += 1,
            Some(Cause::PoolTrade { .. }) => totals.with_pool += 1,
            Some(_) => totals.returned += 1,
        }
        if let Some(traded) = outcome.filter(|it| it.cause.is_trade()) {
            totals.waits.record(traded.decided_at - traded.queued_at);
        }
    }
}
