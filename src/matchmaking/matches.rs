//! A match, from the search's proposal to its result.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Member, Party, QueueId, TicketId};
use crate::{RegionId, Timestamp};

#[cfg(feature = "handoff")]
pub(super) use crate::handoff::GameServer;
/// A build without the feature keeps what one with it has stored.
#[cfg(not(feature = "handoff"))]
pub(super) type GameServer = serde_json::Value;

/// Full teams, and the region where they play.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Match {
    /// Unique in the database.
    pub id: Uuid,
    /// The queue that made it.
    pub queue: QueueId,
    /// When the search chose it.
    pub at: Timestamp,
    /// Where it is played. A hand-off moves it if the search's choice has no server.
    pub region: RegionId,
    /// The teams, in the order that a result ranks them.
    pub teams: Vec<Team>,
    /// The mean cost of a player by the queue's weights, without the waiting.
    pub cost: f32,
    /// The highest ticket rating less the lowest.
    pub spread: f32,
    /// The highest mean rating of a team less the lowest.
    pub team_gap: f32,
    /// The [`Scorer`](super::Scorer)'s answer, if one was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quality: Option<f32>,
    /// That scorer's label. For a WebAssembly module it is the module's hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scored_by: Option<Arc<str>>,
}

impl Match {
    /// Every ticket, team by team.
    pub fn tickets(&self) -> impl Iterator<Item = &MatchedTicket> {
        self.teams.iter().flat_map(|team| &team.tickets)
    }

    /// Every player, team by team.
    pub fn players(&self) -> impl Iterator<Item = &Member> {
        self.teams.iter().flat_map(Team::players)
    }
}

/// One side of a [`Match`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Team {
    /// The parties that make it up.
    pub tickets: Vec<MatchedTicket>,
    /// Its chance of coming first, by the ratings.
    pub win_probability: f32,
}

impl Team {
    /// Its players.
    pub fn players(&self) -> impl Iterator<Item = &Member> {
        self.tickets.iter().flat_map(|ticket| &ticket.party.players)
    }
}

/// One party of a [`Team`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MatchedTicket {
    /// The ticket.
    pub id: TicketId,
    /// When its wait began.
    pub since: Timestamp,
    /// Its players, with the ratings that they were matched by.
    pub party: Arc<Party>,
}

/// Why a match will not be played. Those who had no part in that wait again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallOff {
    /// A player declined the ready check, or did not answer.
    Declined,
    /// One of its tickets was cancelled.
    Cancelled,
    /// No game server took it.
    NoServer,
    /// A player never joined the game server.
    NoShow,
    /// Its ready check ran out after a change of coordinator, or lost its queue.
    Interrupted,
}

impl CallOff {
    /// A short, stable name, such as `no_server`, for metrics and translations.
    pub fn code(self) -> &'static str {
        match self {
            Self::Declined => "declined",
            Self::Cancelled => "cancelled",
            Self::NoServer => "no_server",
            Self::NoShow => "no_show",
            Self::Interrupted => "interrupted",
        }
    }
}

/// A match, and how far it has come.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct MatchRecord {
    pub game: Arc<Match>,
    pub revision: u32,
    pub phase: Phase,
    pub placement: Placement,
}

impl MatchRecord {
    /// The next revision.
    pub fn in_phase(mut self, phase: Phase) -> Self {
        self.revision += 1;
        self.phase = phase;
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    ReadyCheck,
    Allocating,
    Started,
    Finished,
    CalledOff(CallOff),
}

impl Phase {
    /// Whether the match holds live tickets.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::ReadyCheck | Self::Allocating)
    }
}

/// How far the search for a game server has come, so that a new coordinator carries on from there.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Placement {
    /// The regions to try after the match's own, best first.
    pub other_regions: Vec<RegionId>,
    /// The failed attempts in the match's region.
    pub attempts: u32,
    /// The servers that did not acknowledge the roster.
    pub failed: Vec<GameServer>,
    pub server: Option<Box<GameServer>>,
}
