//! What the search answers.

use std::{sync::Arc, time::Duration};

use smallvec::SmallVec;

use crate::{
    RegionId, Timestamp,
    matchmaking::{Party, Queue, ScoreError},
};

/// The result of one [`Search::pass`](super::Search::pass).
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Pass {
    /// The matches. Their tickets have left the search.
    pub matches: Vec<Grouping>,
    /// Why the scorer failed, if it did. It then had no part in `matches`.
    pub failure: Option<ScoreError>,
}

/// Tickets in full teams, and the region where they play.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Grouping {
    pub(super) tickets: SmallVec<[Placed; 2]>,
    /// The time of the pass.
    pub at: Timestamp,
    /// Where they play.
    pub region: RegionId,
    /// The mean cost of a player by the queue's [`Weights`](crate::matchmaking::Weights), without
    /// the waiting.
    pub cost: f32,
    /// The highest ticket rating less the lowest.
    pub spread: f32,
    /// The highest mean rating of a team less the lowest.
    pub team_gap: f32,
    /// The scorer's answer, if one was asked.
    pub quality: Option<f32>,
}

/// One ticket of a [`Grouping`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Placed {
    /// The key it was inserted with.
    pub key: u64,
    /// Its players.
    pub party: Arc<Party>,
    /// When it began to wait.
    pub since: Timestamp,
    /// Its team, counted from 0.
    pub team: usize,
}

impl Grouping {
    /// The tickets, team by team.
    pub fn tickets(&self) -> &[Placed] {
        &self.tickets
    }

    /// The tickets of each team.
    pub fn teams(&self) -> impl Iterator<Item = &[Placed]> {
        self.tickets.chunk_by(|a, b| a.team == b.team)
    }

    /// The other regions that the hard rules of `queue` allowed, best first. It is worked out on
    /// each call, and no scorer is asked.
    pub fn other_regions(&self, queue: &Queue) -> Vec<RegionId> {
        let mut regions = super::regions_of(queue, &self.tickets, self.at);
        regions.retain(|region| *region != self.region);
        regions
    }
}

/// What a waiting ticket can expect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outlook {
    /// The wait still to come. There is none before similar tickets have been matched.
    pub estimate: Option<Duration>,
    /// What holds it back.
    pub limit: Limit,
}

/// What keeps a ticket from a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// Too few players are waiting.
    Players,
    /// Too few share a region with it within `max_rtt`.
    MaxRtt,
    /// Too few of those are within `rtt_disparity`.
    RttDisparity,
    /// Too few of those are within `skill_window`.
    SkillWindow,
    /// An avoid list, `same_input_only` or `same_platform_only` rules out the rest.
    Demands,
    /// The parties within reach do not add up to full teams.
    PartySizes,
    /// Its best match costs more than `max_cost`.
    MaxCost,
    /// The scorer refused its groupings, or failed in a queue that then holds.
    Scorer,
    /// Nothing forbids a match, but a better one is likely to come.
    BetterMatchLikely,
}
