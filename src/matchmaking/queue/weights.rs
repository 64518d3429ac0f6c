//! What the search minimises, and how a scorer's answers join that.

use serde::{Deserialize, Serialize};

use crate::rule_policy::OnFailure;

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
    /// For a player who does not get their first role. 100 unless set.
    pub off_role: f64,
    /// For the share of the match's seats that are empty. 600 unless set.
    pub empty: f64,
    /// For each point of team gap, on top of its share in `skill`.
    pub team_gap: f64,
    /// For a player whose ticket would rather avoid someone in the match. 200 unless set.
    pub avoid: f64,
    /// For a player who meets an opponent of their last few matches again.
    pub rematch: f64,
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
            off_role: 100.0,
            empty: 600.0,
            team_gap: 0.0,
            avoid: 200.0,
            rematch: 0.0,
        }
    }
}

/// How a queue uses the answers of a [`Scorer`](crate::matchmaking::Scorer).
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
