//! One queue's shape, limits and weights, as the operator writes them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::RatingScale;
pub use crate::rule_policy::OnFailure;
use crate::{RegionId, text::text_id};

text_id! {
    /// A queue's name, such as `ranked-5v5`. It is kept in lower case.
    QueueId,
    |id: &str| id.trim().to_lowercase()
}

/// The settings of one matchmaking queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Queue {
    /// The name that tickets ask for.
    pub id: QueueId,
    /// The teams in a match. A free-for-all has one for each player.
    pub teams: usize,
    /// The players in a team.
    pub team_size: usize,
    /// Where matches can be played. If empty, anywhere that players have round trips to. With
    /// exactly one, players need no round trips.
    #[serde(default)]
    pub regions: Vec<RegionId>,
    /// How far the highest and lowest ticket rating may differ, at the match's longest wait.
    #[serde(default = "skill_window")]
    pub skill_window: Widening,
    /// Each player's longest round trip in milliseconds, at their own wait.
    #[serde(default = "max_rtt")]
    pub max_rtt: Widening,
    /// How far the highest and lowest round trip may differ, at the match's longest wait.
    #[serde(default = "rtt_disparity")]
    pub rtt_disparity: Widening,
    /// The highest [cost](super::Grouping::cost) of a match, at its longest wait.
    #[serde(default)]
    pub max_cost: Option<Widening>,
    /// How far the ratings within one party may differ.
    #[serde(default)]
    pub max_party_spread: Option<f64>,
    /// What the search minimises.
    #[serde(default)]
    pub weights: Weights,
    /// How long a ticket waits before it is ended. 120 unless set.
    #[serde(default = "number::<120, _>")]
    pub timeout_seconds: f64,
    /// How a [`Scorer`](super::Scorer)'s answers are used.
    #[serde(default)]
    pub rules: Scoring,
    /// Where ratings start, and how they move.
    #[serde(default)]
    pub rating: RatingScale,
    /// The most live tickets. A million unless set.
    #[serde(default = "number::<1_000_000, _>")]
    pub max_tickets: u32,
    /// How long a ticket is kept while one of its players is away. 30 unless set.
    #[serde(default = "number::<30, _>")]
    pub grace_seconds: f64,
    /// If set, every player must accept a match within this time.
    #[serde(default)]
    pub ready_check_seconds: Option<f64>,
    /// How long a player who spoils a match is kept out of every queue. 60 unless set.
    #[serde(default = "number::<60, _>")]
    pub cooldown_seconds: f64,
    /// How long closed tickets and matches are remembered. A day unless set.
    #[serde(default = "number::<86_400, _>")]
    pub history_seconds: f64,
    /// Whether each player's round trips must come as a signed ping vector.
    #[serde(default)]
    pub signed_pings: bool,
}

fn number<const N: u32, T: From<u32>>() -> T {
    N.into()
}

fn skill_window() -> Widening {
    Widening::new(100.0, 10.0, 800.0)
}

fn max_rtt() -> Widening {
    Widening::new(50.0, 2.0, 180.0)
}

fn rtt_disparity() -> Widening {
    Widening::new(25.0, 1.0, 80.0)
}

impl Queue {
    /// The most players in a match.
    pub const MAX_PLAYERS: usize = 256;
    /// How long closed tickets and matches are remembered, unless a queue says otherwise.
    pub(super) const DEFAULT_HISTORY: Duration = Duration::from_secs(86_400);
    /// The largest number in any setting, which keeps every sum of costs finite.
    const MAX_NUMBER: f64 = 1e9;

    /// A queue with the defaults of `queues.ron`: limits that suit most games, and a time-out of two
    /// minutes.
    pub fn new(id: QueueId, teams: usize, team_size: usize) -> Self {
        Self {
            id,
            teams,
            team_size,
            regions: Vec::new(),
            skill_window: skill_window(),
            max_rtt: max_rtt(),
            rtt_disparity: rtt_disparity(),
            max_cost: None,
            max_party_spread: None,
            weights: Weights::default(),
            timeout_seconds: 120.0,
            rules: Scoring::default(),
            rating: RatingScale::default(),
            max_tickets: 1_000_000,
            grace_seconds: 30.0,
            ready_check_seconds: None,
            cooldown_seconds: 60.0,
            history_seconds: Self::DEFAULT_HISTORY.as_secs_f64(),
            signed_pings: false,
        }
    }

    /// The players in a match.
    pub fn players(&self) -> usize {
        self.teams.saturating_mul(self.team_size)
    }

    /// How long a ticket waits before it is ended.
    pub fn timeout(&self) -> Duration {
        Duration::try_from_secs_f64(self.timeout_seconds).unwrap_or_default()
    }

    /// Finds the first setting that cannot work.
    pub fn validate(&self) -> Result<(), InvalidQueue> {
        if self.teams < 2 {
            let fix = "must be 2 or more; a free-for-all has a team for each player";
            return Err(InvalidQueue::new("teams", fix));
        }
        if self.team_size == 0 {
            return Err(InvalidQueue::new("team_size", "must be 1 or more"));
        }
        if self.players() > Self::MAX_PLAYERS {
            let fix = format!("times team_size must be at most {}", Self::MAX_PLAYERS);
            return Err(InvalidQueue::new("teams", fix));
        }
        self.skill_window.validate("skill_window")?;
        self.max_rtt.validate("max_rtt")?;
        self.rtt_disparity.validate("rtt_disparity")?;
        if let Some(max_cost) = &self.max_cost {
            max_cost.validate("max_cost")?;
        }
        self.rating.validate()?;
        let weights = &self.weights;
        let ready_check_seconds = self.ready_check_seconds.unwrap_or(1.0);
        [
            ("max_party_spread", self.max_party_spread.unwrap_or(0.0)),
            ("timeout_seconds", self.timeout_seconds),
            ("weights.skill", weights.skill),
            ("weights.wait", weights.wait),
            ("weights.latency", weights.latency),
            ("weights.unmatched", weights.unmatched),
            ("weights.sigma", weights.sigma),
            ("weights.jitter", weights.jitter),
            ("weights.loss", weights.loss),
            ("weights.mixed_input", weights.mixed_input),
            ("weights.uneven_parties", weights.uneven_parties),
            ("rules.weight", self.rules.weight),
            ("grace_seconds", self.grace_seconds),
            ("ready_check_seconds", ready_check_seconds),
            ("cooldown_seconds", self.cooldown_seconds),
            ("history_seconds", self.history_seconds),
        ]
        .into_iter()
        .try_for_each(|(key, number)| check_number(key, number))?;
        for (key, number, least) in [
            ("timeout_seconds", self.timeout_seconds, 1.0),
            ("ready_check_seconds", ready_check_seconds, 1.0),
            ("history_seconds", self.history_seconds, 600.0),
            ("max_tickets", self.max_tickets.into(), self.teams as f64),
        ] {
            if number < least {
                return Err(InvalidQueue::new(key, format!("must be {least} or more")));
            }
        }
        if !(0.0..=1.0).contains(&self.rules.threshold) {
            return Err(InvalidQueue::new("rules.threshold", "must be from 0 to 1"));
        }
        Ok(())
    }
}

fn check_number(key: &str, number: f64) -> Result<(), InvalidQueue> {
    if (0.0..=Queue::MAX_NUMBER).contains(&number) {
        return Ok(());
    }
    let fix = format!("is {number}; use a number from 0 to {}", Queue::MAX_NUMBER);
    Err(InvalidQueue::new(key, fix))
}

/// A limit that grows with the wait: `min(max, start + per_second × seconds)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Widening {
    /// The limit of a new ticket.
    pub start: f64,
    /// What each second of waiting adds.
    pub per_second: f64,
    /// Where it stops.
    pub max: f64,
}

impl Widening {
    /// A limit that grows from `start` to `max`.
    pub const fn new(start: f64, per_second: f64, max: f64) -> Self {
        Self {
            start,
            per_second,
            max,
        }
    }

    /// A limit that never grows.
    pub const fn fixed(limit: f64) -> Self {
        Self::new(limit, 0.0, limit)
    }

    /// The limit after a wait.
    pub fn after(&self, wait: Duration) -> f64 {
        self.max
            .min(self.start + self.per_second * wait.as_secs_f64())
    }

    fn validate(&self, key: &str) -> Result<(), InvalidQueue> {
        check_number(&format!("{key}.start"), self.start)?;
        check_number(&format!("{key}.per_second"), self.per_second)?;
        check_number(&format!("{key}.max"), self.max)?;
        if self.max < self.start {
            let fix = format!("is below start; raise it to {} or more", self.start);
            return Err(InvalidQueue::new(&format!("{key}.max"), fix));
        }
        Ok(())
    }
}

/// What each flaw of a match costs a player. The search minimises the mean cost of all players.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Weights {
    /// For each point of the mean of rating spread and team gap. 1 unless set.
    pub skill: f64,
    /// For each second of waiting. 4 unless set.
    pub wait: f64,
    /// For each millisecond above the player's best region. 1 unless set.
    pub latency: f64,
    /// For timing out. 1,000 unless set.
    pub unmatched: f64,
    /// For each point between the highest and lowest ticket `sigma`, so that newcomers meet.
    pub sigma: f64,
    /// For each millisecond of the player's jitter to the region.
    pub jitter: f64,
    /// For each percent of the player's packets lost to the region.
    pub loss: f64,
    /// For a match with more than one kind of input device.
    pub mixed_input: f64,
    /// For each player by which one team's largest party exceeds another's.
    pub uneven_parties: f64,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            skill: 1.0,
            wait: 4.0,
            latency: 1.0,
            unmatched: 1000.0,
            sigma: 0.0,
            jitter: 0.0,
            loss: 0.0,
            mixed_input: 0.0,
            uneven_parties: 0.0,
        }
    }
}

/// How a queue uses the answers of a [`Scorer`](super::Scorer).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Scoring {
    /// The WebAssembly module that scores this queue.
    pub module: Option<String>,
    /// The lowest quality that is accepted, from 0 to 1. 0 unless set.
    pub threshold: f64,
    /// What a quality of 0 costs each player, next to one of 1, when groupings compete for a
    /// ticket. 1,000 unless set.
    pub weight: f64,
    /// What a pass does when the scorer fails.
    pub on_failure: OnFailure,
}

impl Default for Scoring {
    fn default() -> Self {
        Self {
            module: None,
            threshold: 0.0,
            weight: 1000.0,
            on_failure: OnFailure::default(),
        }
    }
}

/// A setting of a [`Queue`] that cannot work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key} {message}")]
#[non_exhaustive]
pub struct InvalidQueue {
    /// The setting, such as `max_rtt.start`.
    pub key: String,
    /// What is wrong, and the fix. It reads on from the key.
    pub message: String,
}

impl InvalidQueue {
    pub(super) fn new(key: &str, message: impl Into<String>) -> Self {
        Self {
            key: key.to_owned(),
            message: message.into(),
        }
    }
}
