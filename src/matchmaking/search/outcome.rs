//! What the search answers.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use smallvec::SmallVec;

use super::{
    route::{RegionNumber, Regions, RttRange},
    settings::Settings,
};
use crate::{
    RegionId, Timestamp,
    matchmaking::{Party, PlayerRole, Queue, Roles, ScoreError, Tags, Vacancy},
};

/// The result of one [`Search::pass`](super::Search::pass).
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Pass {
    /// The matches. Their tickets have left the search.
    pub matches: Vec<Grouping>,
    /// The newcomers to open matches. Those matches have left the search too.
    pub backfills: Vec<Backfill>,
    /// Why the scorer failed, if it did. It then had no part in `matches`.
    pub failure: Option<ScoreError>,
}

/// Newcomers to an [`OpenMatch`](super::OpenMatch).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Backfill {
    /// The key that the match was opened with.
    pub key: u64,
    /// Their tickets, with the figures of the whole match once they have joined.
    pub newcomers: Grouping,
}

/// Tickets in teams, and the region where they play.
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
    /// For each `Shared` requirement, a value that every player has, if there is one.
    pub chosen: Tags,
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
    /// The role of each of its players, in their order. It is empty if the team has no roles.
    pub roles: Roles,
}

impl Placed {
    /// The role of the party's player with this index.
    pub fn role_of(&self, player: usize) -> Option<&PlayerRole> {
        self.roles.get(player)
    }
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

    /// The seats of a full match of `queue` that its tickets do not take.
    pub fn empty_seats(&self, queue: &Queue) -> Vec<Vacancy> {
        queue.empty_seats(self.tickets.iter().flat_map(|ticket| {
            (0..ticket.party.players.len()).map(|player| (ticket.team, ticket.role_of(player)))
        }))
    }

    /// The other regions that the hard rules of `queue` allowed, best first. It is worked out on
    /// each call, and no scorer is asked.
    pub fn other_regions(&self, queue: &Queue) -> Vec<RegionId> {
        let (settings, mut regions) = (Settings::from(queue), Regions::default());
        let players = self
            .tickets
            .iter()
            .map(|ticket| ticket.party.players.len())
            .sum::<usize>() as f32;
        let mut totals = BTreeMap::<RegionNumber, (usize, RttRange, f32)>::new();
        let mut longest_wait = 0.0_f32;
        for ticket in &self.tickets {
            let waited = (self.at - ticket.since).as_secs_f32();
            longest_wait = longest_wait.max(waited);
            let routes = regions.routes(&ticket.party, queue, &settings);
            for route in routes
                .iter()
                .filter(|route| route.rtts.highest() <= settings.max_rtt.after(waited))
            {
                let (tickets, rtts, latency_cost) =
                    totals
                        .entry(route.region)
                        .or_insert((0, RttRange::EMPTY, 0.0));
                *tickets += 1;
                *rtts = rtts.join(route.rtts);
                *latency_cost += route.latency_cost * ticket.party.players.len() as f32 / players;
            }
        }
        let shared = totals.into_iter().filter(|(_, (tickets, rtts, _))| {
            *tickets == self.tickets.len()
                && rtts.disparity() <= settings.rtt_disparity.after(longest_wait)
        });
        let mut latency_costs: Vec<_> = shared
            .map(|(number, (.., latency_cost))| (regions.name(number), latency_cost))
            .collect();
        let own_latency_cost = latency_costs
            .iter()
            .find(|pair| *pair.0 == self.region)
            .map_or(0.0, |pair| pair.1);
        let highest_latency_cost =
            settings.max_cost.after(longest_wait) - self.cost + own_latency_cost;
        latency_costs.retain(|&(region, latency_cost)| {
            *region != self.region && latency_cost <= highest_latency_cost
        });
        latency_costs.sort_by(|a, b| a.1.total_cmp(&b.1));
        latency_costs
            .into_iter()
            .map(|pair| pair.0.clone())
            .collect()
    }
}

/// What a waiting ticket can expect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outlook {
    /// The wait still to come. There is none unless most of the similar tickets that waited this
    /// long were then matched.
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
    /// A ticket's own demand, such as an avoid list or `same_input_only`, rules out the rest.
    Demands,
    /// The parties within reach do not add up to full teams.
    PartySizes,
    /// Its best match costs more than `max_cost`.
    MaxCost,
    /// Its best match costs more than timing out, which is `weights.unmatched`.
    Unmatched,
    /// The scorer refused its groupings, or failed in a queue that then holds.
    Scorer,
    /// Nothing forbids a match, but a better one is likely to come.
    BetterMatchLikely,
    /// The queue's `require` rules out too many of those within reach.
    Requirements,
    /// The players within reach cannot fill every role.
    Roles,
    /// No teams within reach are as even as `max_team_gap` asks.
    TeamGap,
    /// An operator has paused the queue.
    QueuePaused,
    /// An operator has drained every region that it could play in.
    RegionsDrained,
}
