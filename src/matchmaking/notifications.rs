//! What matchmaking tells the game. Each can be read as a message or observed.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    CallOff, FindLeaderboard, FindRating, Match, MatchChange, Outlook, PlayerRole, QueueId, Rating,
    ReportRefusal, Ticket, TicketId,
};
use crate::{PlayerId, Timestamp};

/// A ticket of this node's players has a new [status](Ticket::status), has left one of its
/// [queues](Ticket::queues), or has come to this node.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct TicketChanged {
    /// The ticket as it now is.
    pub ticket: Ticket,
    /// Its entity, if it had one. A closed ticket's is despawned once the observers have run.
    pub entity: Option<Entity>,
}

/// A match begins: any ready check has passed, and any game server has its roster.
///
/// Each node that has one of its players is told once.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct MatchFound {
    /// The match.
    pub game: Arc<Match>,
}

/// Players have left or joined a match that is being played, or it has closed to newcomers.
///
/// Every node is told, since one that runs the match need not have any of its players.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct MatchChanged {
    /// The match as it now is.
    pub game: Arc<Match>,
    /// What has happened.
    pub change: MatchChange,
}

/// A match that this node's players were offered, or that it reported on, will not be played.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct MatchCalledOff {
    /// The match.
    pub game: Arc<Match>,
    /// Why.
    pub reason: CallOff,
}

/// A result is stored. The node that reported it is told, and each that has one of its players.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct MatchRated {
    /// The match.
    pub game: Arc<Match>,
    /// The rank of each team.
    pub ranks: Vec<u32>,
    /// One for each player, team by team, and then one for each leaver.
    pub changes: Vec<RatingChange>,
}

/// What a result did to one player's rating.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RatingChange {
    /// The player.
    pub player: PlayerId,
    /// The role whose rating moved, where the queue has `rating.per_role`.
    #[serde(default)]
    pub role: Option<PlayerRole>,
    /// The stored rating, or the one that the game supplied with the ticket.
    pub before: Rating,
    /// What is now stored.
    pub after: Rating,
}

/// What this node said of a match was not recorded.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct ReportRefused {
    /// The match that it named.
    pub match_id: Uuid,
    /// Why.
    pub reason: ReportRefusal,
}

/// Answers an [`AskOutlook`](super::AskOutlook).
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct OutlookFound {
    /// The ticket.
    pub ticket: TicketId,
    /// What it can expect.
    pub outlook: Outlook,
}

/// The last answer to an [`AskOutlook`](super::AskOutlook), on the ticket's entity.
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TicketOutlook {
    /// What it could expect.
    pub outlook: Outlook,
    /// When that was worked out.
    pub at: Timestamp,
}

/// Answers a [`FindTicket`](super::FindTicket).
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct TicketFound {
    /// Who was asked about.
    pub player: PlayerId,
    /// Their latest ticket, live or closed, within its queue's `history_seconds`.
    pub ticket: Option<Ticket>,
    /// That ticket's match, while it is being played and the player has not left it.
    pub game: Option<Arc<Match>>,
}

/// Answers a [`FindRating`].
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct RatingFound {
    /// The queue.
    pub queue: QueueId,
    /// The player.
    pub player: PlayerId,
    /// The role that was asked about.
    pub role: Option<PlayerRole>,
    /// The rating that their next ticket would take. An unknown queue has none.
    pub rating: Option<Rating>,
}

impl RatingFound {
    pub(super) fn new(request: FindRating, rating: Option<Rating>) -> Self {
        Self {
            queue: request.queue,
            player: request.player,
            role: request.role,
            rating,
        }
    }
}

/// Answers a [`FindLeaderboard`]. An unknown queue has an empty one.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct LeaderboardFound {
    /// The request that it answers.
    pub request: FindLeaderboard,
    /// The page, best first.
    pub players: Vec<RankedPlayer>,
    /// How many players come before the page.
    pub skipped: usize,
    /// How many players the whole leaderboard has.
    pub total: usize,
}

impl LeaderboardFound {
    pub(super) fn empty(request: FindLeaderboard) -> Self {
        Self {
            request,
            players: Vec::new(),
            skipped: 0,
            total: 0,
        }
    }
}

/// One line of a leaderboard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RankedPlayer {
    /// 1 for the best. Players with the same `mu` share a rank.
    pub rank: usize,
    /// The player.
    pub player: PlayerId,
    /// Their rating.
    pub rating: Rating,
}
