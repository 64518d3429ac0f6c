//! A queue's settings in the form that the inner loops use.

use std::time::Duration;

use crate::matchmaking::{Queue, Widening};

/// The shortest time between two passes.
pub(super) const PASS_INTERVAL: Duration = Duration::from_millis(100);

/// The numbers of a [`Queue`], which documents them. Times are in seconds.
#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub teams: usize,
    pub team_size: usize,
    pub players: usize,
    pub timeout: f32,
    pub skill_window: WideningLimit,
    pub max_rtt: WideningLimit,
    pub rtt_disparity: WideningLimit,
    pub max_cost: WideningLimit,
    pub skill_weight: f32,
    pub wait_weight: f32,
    pub latency_weight: f32,
    pub unmatched_cost: f32,
    pub sigma_weight: f32,
    pub jitter_weight: f32,
    pub loss_weight: f32,
    pub mixed_input_weight: f32,
    pub uneven_parties_weight: f32,
    /// The least that a point of spread costs each player. Between teams of one it is a point of
    /// team gap too.
    pub spread_weight: f32,
}

impl From<&Queue> for Settings {
    fn from(queue: &Queue) -> Self {
        let weights = queue.weights;
        Self {
            teams: queue.teams,
            team_size: queue.team_size,
            players: queue.players(),
            timeout: queue.timeout().as_millis() as f32 / 1000.0,
            skill_window: queue.skill_window.into(),
            max_rtt: queue.max_rtt.into(),
            rtt_disparity: queue.rtt_disparity.into(),
            max_cost: queue
                .max_cost
                .unwrap_or(Widening::fixed(f64::INFINITY))
                .into(),
            skill_weight: weights.skill as f32,
            wait_weight: weights.wait as f32,
            latency_weight: weights.latency as f32,
            unmatched_cost: weights.unmatched as f32,
            sigma_weight: weights.sigma as f32,
            jitter_weight: weights.jitter as f32,
            loss_weight: weights.loss as f32,
            mixed_input_weight: weights.mixed_input as f32,
            uneven_parties_weight: weights.uneven_parties as f32,
            spread_weight: weights.skill as f32 / if queue.team_size == 1 { 1.0 } else { 2.0 },
        }
    }
}

/// A [`Widening`] limit.
#[derive(Clone, Copy, Debug)]
pub(super) struct WideningLimit {
    start: f32,
    per_second: f32,
    seconds_per_unit: f32,
    max: f32,
}

impl WideningLimit {
    /// Keeps a value that is exactly at its limit within it after rounding to `f32`.
    const ROUNDING: f32 = 1e-3;

    pub fn after(self, seconds: f32) -> f32 {
        let limit = self.start + self.per_second * seconds;
        if limit < self.max { limit } else { self.max }
    }

    /// The wait after which `value` is allowed, which may be infinite.
    pub fn wait_to_allow(self, value: f32) -> f32 {
        if value <= self.start {
            0.0
        } else if value <= self.max {
            (value - self.start) * self.seconds_per_unit
        } else {
            f32::INFINITY
        }
    }
}

impl From<Widening> for WideningLimit {
    fn from(widening: Widening) -> Self {
        Self {
            start: widening.start as f32 + Self::ROUNDING,
            per_second: widening.per_second as f32,
            seconds_per_unit: 1.0 / widening.per_second as f32,
            max: widening.max as f32 + Self::ROUNDING,
        }
    }
}
