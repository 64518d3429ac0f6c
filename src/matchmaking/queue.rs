//! One queue's shape, limits and weights, as the operator writes them.

mod invalid;
mod requirement;
mod teams;
mod validation;
mod weights;
mod widening;

use std::{
    collections::{BTreeMap, BTreeSet},
    iter,
    time::Duration,
};

use serde::{Deserialize, Serialize};

pub use self::{
    invalid::InvalidQueue,
    requirement::{Requirement, RequirementList, Scope},
    teams::{PartyRating, PlayerRole, Side, SideName, TeamShape, Vacancy},
    weights::{Scoring, Weights},
    widening::Widening,
};
use super::RatingScale;
pub use crate::rule_policy::OnFailure;
use crate::{RegionId, text::text_id};

text_id! {
    /// A queue's name, such as `ranked-5v5`. It is kept in lower case.
    QueueId,
    crate::text::trim_and_lower
}

/// The settings of one matchmaking queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Queue {
    /// The name that tickets ask for.
    pub id: QueueId,
    /// The teams in a full match. A free-for-all has one for each player, and co-op has just one.
    #[serde(default)]
    pub teams: usize,
    /// The players in a full team. With `sides`, it is that of the largest.
    #[serde(default)]
    pub team_size: usize,
    /// Each team's seats by role. If empty, anyone can take any seat.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub roles: BTreeMap<PlayerRole, usize>,
    /// The kinds of team, if they differ. A file then leaves out the three keys above.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sides: Vec<Side>,
    /// The fewest teams that a match may start with. All of them unless set.
    #[serde(default)]
    pub min_teams: Option<usize>,
    /// The fewest players that a team may start with. A full team unless set.
    #[serde(default)]
    pub min_team_size: Option<usize>,
    /// A match may have empty seats only once its longest wait has reached this.
    #[serde(default)]
    pub short_after_seconds: f64,
    /// By how many players the teams of one side may differ.
    #[serde(default)]
    pub max_size_gap: Option<usize>,
    /// How far the highest and lowest mean rating of a team may differ, at the longest wait.
    #[serde(default)]
    pub max_team_gap: Option<Widening>,
    /// How a party's ratings make the ticket's.
    #[serde(default)]
    pub party_rating: PartyRating,
    /// What the players' tags and attributes must meet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub require: Vec<Requirement>,
    /// How many of a player's last matches count for `weights.rematch`. 3 unless set.
    #[serde(default = "rematch_memory")]
    pub rematch_memory: usize,
    /// For this long after its start, a match takes newcomers into seats that are empty or were left.
    #[serde(default)]
    pub backfill_seconds: Option<f64>,
    /// For this long after a match's start, a no-show can be reported. 300 unless set.
    #[serde(default = "number::<300, _>")]
    pub no_show_seconds: f64,
    /// Queues that name one ladder share their ratings. The queue's own id unless set.
    #[serde(default)]
    pub ladder: Option<QueueId>,
    /// Where matches can be played. If empty, anywhere that players have round trips to. With
    /// exactly one, players need no round trips.
    #[serde(default)]
    pub regions: Vec<RegionId>,
    /// How far the highest and lowest ticket rating may differ, at the match's longest wait.
    #[serde(
        default = "skill_window",
        deserialize_with = "widening::read_skill_window"
    )]
    pub skill_window: Widening,
    /// Each player's longest round trip in milliseconds, at their own wait.
    #[serde(default = "max_rtt", deserialize_with = "widening::read_max_rtt")]
    pub max_rtt: Widening,
    /// How far the highest and lowest round trip may differ, at the match's longest wait.
    #[serde(
        default = "rtt_disparity",
        deserialize_with = "widening::read_rtt_disparity"
    )]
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
    /// The regions that an operator has drained. Only the search's own copy has any.
    #[serde(skip)]
    pub(super) drained_regions: Vec<RegionId>,
}

fn number<const N: u32, T: From<u32>>() -> T {
    N.into()
}

fn skill_window() -> Widening {
    Widening::SKILL_WINDOW
}

fn max_rtt() -> Widening {
    Widening::MAX_RTT
}

fn rtt_disparity() -> Widening {
    Widening::RTT_DISPARITY
}

fn rematch_memory() -> usize {
    3
}

impl Queue {
    /// The most players in a match.
    pub const MAX_PLAYERS: usize = 256;
    /// How long closed tickets and matches are remembered, unless a queue says otherwise.
    pub(super) const DEFAULT_HISTORY: Duration = Duration::from_secs(86_400);
    /// The most players in a team.
    pub const MAX_TEAM_SIZE: usize = 128;
    /// The most roles, over all sides.
    pub const MAX_ROLES: usize = 15;
    /// The most requirements, with their parts.
    pub const MAX_REQUIREMENTS: usize = 64;
    /// The highest `rematch_memory`.
    pub const MAX_REMATCH_MEMORY: usize = 16;

    /// A queue with the defaults of `queues.ron`: limits that suit most games, and a time-out of two
    /// minutes.
    pub fn new(id: QueueId, teams: usize, team_size: usize) -> Self {
        Self {
            id,
            teams,
            team_size,
            roles: BTreeMap::new(),
            sides: Vec::new(),
            min_teams: None,
            min_team_size: None,
            short_after_seconds: 0.0,
            max_size_gap: None,
            max_team_gap: None,
            party_rating: PartyRating::Mean,
            require: Vec::new(),
            rematch_memory: rematch_memory(),
            backfill_seconds: None,
            no_show_seconds: 300.0,
            ladder: None,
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
            drained_regions: Vec::new(),
        }
    }

    /// Like [`new`](Self::new), for a game whose teams differ.
    pub fn with_sides(id: QueueId, sides: impl IntoIterator<Item = Side>) -> Self {
        let mut queue = Self::new(id, 0, 0);
        queue.sides = sides.into_iter().collect();
        queue.with_maxima()
    }

    /// The players in a full match.
    pub fn players(&self) -> usize {
        let of_sides = self
            .sides
            .iter()
            .map(|it| it.teams.saturating_mul(it.team_size));
        (of_sides.reduce(usize::saturating_add))
            .unwrap_or(self.teams.saturating_mul(self.team_size))
    }

    /// How long a ticket waits before it is ended.
    pub fn timeout(&self) -> Duration {
        Duration::try_from_secs_f64(self.timeout_seconds).unwrap_or_default()
    }

    /// The ladder that keeps its ratings.
    pub(crate) fn ladder_id(&self) -> &QueueId {
        self.ladder.as_ref().unwrap_or(&self.id)
    }

    /// The teams of a full match, in order. A short match has the first of them.
    pub fn team_shapes(&self) -> impl Iterator<Item = TeamShape<'_>> + Clone {
        let min_size =
            |own: Option<usize>, size| own.or(self.min_team_size).unwrap_or(size).min(size);
        let alike = TeamShape {
            side: None,
            size: self.team_size,
            min_size: min_size(None, self.team_size),
            roles: &self.roles,
        };
        let of_sides = self.sides.iter().flat_map(move |side| {
            let team = TeamShape {
                side: Some(&side.name),
                size: side.team_size,
                min_size: min_size(side.min_team_size, side.team_size),
                roles: &side.roles,
            };
            iter::repeat_n(team, side.teams)
        });
        iter::repeat_n(alike, if self.sides.is_empty() { self.teams } else { 0 }).chain(of_sides)
    }

    /// The seats of a full match that are left once `taken` are, each a player's team and role.
    pub(crate) fn empty_seats<'a>(
        &self,
        taken: impl IntoIterator<Item = (usize, Option<&'a PlayerRole>)>,
    ) -> Vec<Vacancy> {
        let mut teams: Vec<Vec<_>> = self
            .team_shapes()
            .map(|team| team.seats().collect())
            .collect();
        for (team, role) in taken {
            if let Some(seats) = teams.get_mut(team).filter(|seats| !seats.is_empty()) {
                // A player whose role the queue no longer has still takes a seat.
                seats.remove(seats.iter().position(|seat| *seat == role).unwrap_or(0));
            }
        }
        let empty = teams.into_iter().enumerate().flat_map(|(team, seats)| {
            seats
                .into_iter()
                .map(move |role| Vacancy::new(team, role.cloned()))
        });
        empty.collect()
    }

    /// Whether `regions` lets its matches be played there.
    pub(super) fn allows_region(&self, region: &RegionId) -> bool {
        self.regions.is_empty() || self.regions.contains(region)
    }

    /// The fewest teams that a match may start with.
    pub(super) fn fewest_teams(&self) -> usize {
        self.min_teams.unwrap_or_else(|| self.team_shapes().count())
    }

    /// The roles of all its teams.
    pub(super) fn role_names(&self) -> BTreeSet<&PlayerRole> {
        let of_sides = self.sides.iter().flat_map(|side| side.roles.keys());
        self.roles.keys().chain(of_sides).collect()
    }

    /// Sets `teams` and `team_size` from the sides, if it has sides and they are left out.
    pub(super) fn with_maxima(mut self) -> Self {
        let (teams, team_size) = self.maxima_of_sides();
        if self.teams == 0 {
            self.teams = teams;
        }
        if self.team_size == 0 {
            self.team_size = team_size;
        }
        self
    }

    fn maxima_of_sides(&self) -> (usize, usize) {
        self.sides.iter().fold((0, 0), |(teams, size), side| {
            (side.teams.saturating_add(teams), side.team_size.max(size))
        })
    }
}
