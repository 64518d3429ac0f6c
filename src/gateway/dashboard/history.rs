//! What the service did in the last day, in steps that grow longer with the span.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::AddAssign,
    sync::Arc,
    time::Duration,
};

use bevy_ecs::prelude::*;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    Timestamp,
    matchmaking::{QueueActivity, QueueId},
    statistics::Waits,
    trade::ChannelId,
};

/// How far back a series goes.
#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema)]
pub(super) enum Span {
    #[default]
    #[serde(rename = "5m")]
    FiveMinutes,
    #[serde(rename = "1h")]
    Hour,
    #[serde(rename = "24h")]
    Day,
}

impl Span {
    const ALL: [Self; 3] = [Self::FiveMinutes, Self::Hour, Self::Day];

    pub fn length(self) -> Duration {
        Duration::from_mins([5, 60, 24 * 60][self as usize])
    }

    /// The length of each of its steps.
    pub fn step(self) -> Duration {
        Duration::from_secs([2, 20, 600][self as usize])
    }

    /// The start of the step that has this moment. It is the same on every node.
    pub fn step_start(self, at: Timestamp) -> Timestamp {
        Timestamp::from_millis(at.as_millis() - at.as_millis() % self.step().as_millis() as u64)
    }
}

/// What happened in the whole service during some time.
#[derive(Clone, Debug, Default)]
pub(super) struct Step {
    /// How much time it covers. That is less than a full step while it is being filled.
    pub length: Duration,
    /// How many samples were added up. Divide a depth by this for its mean.
    pub samples: u32,
    pub queues: BTreeMap<QueueId, QueueTotals>,
    pub channels: BTreeMap<ChannelId, ChannelTotals>,
    pub store: StoreTotals,
}

#[derive(Clone, Debug, Default)]
pub(super) struct QueueTotals {
    pub waiting_tickets: usize,
    pub waiting_players: usize,
    pub activity: QueueActivity,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ChannelTotals {
    pub waiting: usize,
    pub offers: u64,
    /// The offers that were traded with another player, which is two for each trade.
    pub with_player: u64,
    pub with_pool: u64,
    /// The offers that were refused, cancelled or sent back.
    pub returned: u64,
    /// One for each offer that was traded.
    pub waits: Waits,
}

/// These are of this node alone.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StoreTotals {
    pub commits: u64,
    pub commit_time: Duration,
}

impl AddAssign<&Self> for Step {
    fn add_assign(&mut self, other: &Self) {
        self.length += other.length;
        self.samples += other.samples;
        for (id, totals) in &other.queues {
            *self.queues.entry(id.clone()).or_default() += totals;
        }
        for (id, totals) in &other.channels {
            *self.channels.entry(id.clone()).or_default() += totals;
        }
        self.store.commits += other.store.commits;
        self.store.commit_time += other.store.commit_time;
    }
}

impl AddAssign<&Self> for QueueTotals {
    fn add_assign(&mut self, other: &Self) {
        self.waiting_tickets += other.waiting_tickets;
        self.waiting_players += other.waiting_players;
        self.activity += &other.activity;
    }
}

impl AddAssign<&Self> for ChannelTotals {
    fn add_assign(&mut self, other: &Self) {
        self.waiting += other.waiting;
        self.offers += other.offers;
        self.with_player += other.with_player;
        self.with_pool += other.with_pool;
        self.returned += other.returned;
        self.waits += &other.waits;
    }
}

/// Steps with their starts, oldest first. They are shared, so a request copies little on the tick.
pub(super) type Steps = VecDeque<(Timestamp, Arc<Step>)>;

#[derive(Resource, Default)]
pub(super) struct History([Steps; Span::ALL.len()]);

impl History {
    pub fn steps(&self, span: Span) -> &Steps {
        &self.0[span as usize]
    }

    /// Adds a sample that began at `at` to every span.
    pub fn record(&mut self, at: Timestamp, sample: &Step) {
        for (steps, span) in self.0.iter_mut().zip(Span::ALL) {
            let start = span.step_start(at);
            // Later steps are there only if the clock was set back.
            steps.retain(|(other, _)| *other <= start && start - *other < span.length());
            match steps.back_mut().filter(|(last, _)| *last == start) {
                Some((_, step)) => *Arc::make_mut(step) += sample,
                None => steps.push_back((start, Arc::new(sample.clone()))),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(history: &mut History, seconds: impl Iterator<Item = u64>) {
        let sample = Step {
            length: Duration::from_secs(2),
            samples: 1,
            ..Step::default()
        };
        seconds.for_each(|it| history.record(Timestamp::from_millis(it * 1000), &sample));
    }

    #[test]
    fn each_span_keeps_just_its_own_length() {
        let mut history = History::default();
        record(&mut history, (0..25 * 3600).step_by(2));
        for span in Span::ALL {
            let steps = history.steps(span);
            assert!(steps.iter().all(|(_, step)| step.length == span.step()));
            assert_eq!(span.step() * steps.len() as u32, span.length());
        }
    }

    #[test]
    fn steps_stay_in_order_when_the_clock_is_set_back() {
        let mut history = History::default();
        record(&mut history, [100, 102, 104, 106, 102, 104].into_iter());
        let starts = history.steps(Span::FiveMinutes).iter();
        let starts = Vec::from_iter(starts.map(|(start, _)| start.as_millis() / 1000));
        assert_eq!(starts, [100, 102, 104]);
    }
}
