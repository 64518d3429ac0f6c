//! A queue's settings in the form that the inner loops use.

use crate::matchmaking::{Queue, Widening};

/// The numbers of a [`Queue`], which documents them. Times are in seconds.
#[derive(Clone, Debug)]
pub(super) struct Terms {
    pub teams: usize,
    pub team_size: usize,
    pub players: usize,
    pub timeout: f32,
    pub skill_window: Ramp,
    pub max_rtt: Ramp,
    pub rtt_disparity: Ramp,
    pub max_cost: Ramp,
    pub skill: f32,
    pub wait: f32,
    pub latency: f32,
    pub unmatched: f32,
    pub sigma: f32,
    pub jitter: f32,
    pub loss: f32,
    pub mixed_input: f32,
    pub uneven_parties: f32,
    /// The least that a point of spread costs each player. Between teams of one it is a point of
    /// team gap too.
    pub spread: f32,
}

impl From<&Queue> for Terms {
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
            skill: weights.skill as f32,
            wait: weights.wait as f32,
            latency: weights.latency as f32,
            unmatched: weights.unmatched as f32,
            sigma: weights.sigma as f32,
            jitter: weights.jitter as f32,
            loss: weights.loss as f32,
            mixed_input: weights.mixed_input as f32,
            uneven_parties: weights.uneven_parties as f32,
            spread: weights.skill as f32 / if queue.team_size == 1 { 1.0 } else { 2.0 },
        }
    }
}

/// A [`Widening`] limit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ramp {
    start: f32,
    per_second: f32,
    seconds_a_unit: f32,
    max: f32,
}

impl Ramp {
    /// Keeps a value that is exactly at its limit within it after rounding to `f32`.
    const ROUNDING: f32 = 1e-3;

    pub fn after(self, seconds: f32) -> f32 {
        let limit = self.start + self.per_second * seconds;
        if limit < self.max { limit } else { self.max }
    }

    /// The wait after which `value` is allowed, which may be infinite.
    pub fn reaches(self, value: f32) -> f32 {
        if value <= self.start {
            0.0
        } else if value <= self.max {
            (value - self.start) * self.seconds_a_unit
        } else {
            f32::INFINITY
        }
    }
}

impl From<Widening> for Ramp {
    fn from(widening: Widening) -> Self {
        Self {
            start: widening.start as f32 + Self::ROUNDING,
            per_second: widening.per_second as f32,
            seconds_a_unit: 1.0 / widening.per_second as f32,
            max: widening.max as f32 + Self::ROUNDING,
        }
    }
}
