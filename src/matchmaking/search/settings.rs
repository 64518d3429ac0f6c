//! A queue's settings in the form that the inner loops use.

use std::time::Duration;

use super::{requirement_tests::RequirementTests, shape::Shape};
use crate::matchmaking::{Queue, Widening};

/// The shortest time between two passes.
pub(super) const PASS_INTERVAL: Duration = Duration::from_millis(100);

/// The numbers of a [`Queue`], which documents them. Times are in seconds.
#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub shape: Shape,
    pub requirements: RequirementTests,
    /// Whether any setting needs the tickets' [`Profile`](super::profile::Profile)s.
    pub keeps_profiles: bool,
    /// The players of the largest team.
    pub team_size: usize,
    /// The players of a full match.
    pub players: usize,
    pub timeout: f32,
    pub skill_window: WideningLimit,
    pub max_rtt: WideningLimit,
    pub rtt_disparity: WideningLimit,
    pub max_cost: WideningLimit,
    pub max_team_gap: WideningLimit,
    pub skill_weight: f32,
    pub wait_weight: f32,
    pub latency_weight: f32,
    pub unmatched_cost: f32,
    pub sigma_weight: f32,
    pub jitter_weight: f32,
    pub loss_weight: f32,
    pub mixed_input_weight: f32,
    pub uneven_parties_weight: f32,
    pub off_role_weight: f32,
    pub empty_weight: f32,
    pub avoid_weight: f32,
    pub rematch_weight: f32,
    /// What a point of team gap costs each player, by `skill` and `team_gap` together.
    pub gap_weight: f32,
    /// The least that a point of spread costs each player. Between teams of one it is a point of
    /// team gap too.
    pub spread_weight: f32,
}

impl From<&Queue> for Settings {
    fn from(queue: &Queue) -> Self {
        let (weights, shape) = (queue.weights, Shape::from(queue));
        let team_size = shape
            .teams
            .iter()
            .map(|team| team.size.into())
            .max()
            .unwrap_or(1);
        let gap_weight = (weights.skill / 2.0 + weights.team_gap) as f32;
        let optional =
            |limit: Option<Widening>| limit.unwrap_or(Widening::fixed(f64::INFINITY)).into();
        Self {
            keeps_profiles: shape.has_roles() || !queue.require.is_empty() || weights.rematch > 0.0,
            shape,
            requirements: queue.into(),
            team_size,
            players: queue.players(),
            timeout: queue.timeout().as_millis() as f32 / 1000.0,
            skill_window: queue.skill_window.into(),
            max_rtt: queue.max_rtt.into(),
            rtt_disparity: queue.rtt_disparity.into(),
            max_cost: optional(queue.max_cost),
            max_team_gap: optional(queue.max_team_gap),
            skill_weight: weights.skill as f32,
            wait_weight: weights.wait as f32,
            latency_weight: weights.latency as f32,
            unmatched_cost: weights.unmatched as f32,
            sigma_weight: weights.sigma as f32,
            jitter_weight: weights.jitter as f32,
            loss_weight: weights.loss as f32,
            mixed_input_weight: weights.mixed_input as f32,
            uneven_parties_weight: weights.uneven_parties as f32,
            off_role_weight: weights.off_role as f32,
            empty_weight: weights.empty as f32,
            avoid_weight: weights.avoid as f32,
            rematch_weight: weights.rematch as f32,
            gap_weight,
            spread_weight: weights.skill as f32 / 2.0
                + if team_size == 1 { gap_weight } else { 0.0 },
        }
    }
}

impl Settings {
    /// Whether every match has exactly two players.
    pub fn makes_pairs(&self) -> bool {
        self.players == 2 && self.shape.min_players == 2
    }

    /// Whether any parties near in rating make a match, if their sizes add up.
    pub fn is_plain(&self) -> bool {
        let tests = &self.requirements;
        self.shape.is_plain && tests.marked.is_none() && !tests.reads_tags()
    }

    /// The fewest players of a match with this longest wait.
    pub fn fewest_players(&self, wait: f32) -> usize {
        match wait >= self.shape.short_after {
            true => self.shape.min_players,
            false => self.players,
        }
    }

    /// What the empty seats of a match of so many `players` cost each of them.
    pub fn cost_of_empty_seats(&self, players: usize) -> f32 {
        self.empty_weight * self.players.saturating_sub(players) as f32 / self.players as f32
    }

    /// The least that spread and empty seats cost all the `players` of a match together.
    pub fn least_match_cost(&self, players: usize, spread: f32) -> f32 {
        let empty = if players < self.players {
            self.cost_of_empty_seats(players)
        } else {
            0.0
        };
        players as f32 * (self.spread_weight * spread + empty)
    }
}

/// A [`Widening`] limit.
#[derive(Clone, Debug)]
pub(super) struct WideningLimit {
    start: f32,
    per_second: f32,
    seconds_per_unit: f32,
    max: f32,
    steps: Box<[(f32, f32)]>,
}

impl WideningLimit {
    /// Keeps a value that is exactly at its limit within it after rounding to `f32`.
    const ROUNDING: f32 = 1e-3;

    #[inline]
    pub fn after(&self, seconds: f32) -> f32 {
        let mut limit = self.start + self.per_second * seconds;
        if !self.steps.is_empty() {
            limit = limit.max(self.step_after(seconds));
        }
        if limit < self.max { limit } else { self.max }
    }

    /// The wait after which `value` is allowed, which may be infinite.
    #[inline]
    pub fn wait_to_allow(&self, value: f32) -> f32 {
        if value <= self.start {
            0.0
        } else if value > self.max {
            f32::INFINITY
        } else if self.steps.is_empty() {
            (value - self.start) * self.seconds_per_unit
        } else {
            self.step_to_allow(value)
                .min((value - self.start) * self.seconds_per_unit)
        }
    }

    #[inline(never)]
    fn step_after(&self, seconds: f32) -> f32 {
        self.steps
            .iter()
            .rfind(|step| step.0 <= seconds)
            .map_or(0.0, |step| step.1)
    }

    #[inline(never)]
    fn step_to_allow(&self, value: f32) -> f32 {
        self.steps
            .iter()
            .find(|step| step.1 >= value)
            .map_or(f32::INFINITY, |step| step.0)
    }
}

impl From<Widening> for WideningLimit {
    fn from(widening: Widening) -> Self {
        let steps = widening.steps().iter();
        Self {
            start: widening.start as f32 + Self::ROUNDING,
            per_second: widening.per_second as f32,
            seconds_per_unit: 1.0 / widening.per_second as f32,
            max: widening.max as f32 + Self::ROUNDING,
            steps: steps
                .map(|step| (step.0 as f32, step.1 as f32 + Self::ROUNDING))
                .collect(),
        }
    }
}
