//! Why a request was not carried out.

use serde::{Deserialize, Serialize};

use super::InvalidParty;
use crate::{PlayerId, Timestamp};

/// Why a ticket never entered its queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TicketRefusal {
    /// The settings list no such queue.
    #[error("there is no such queue")]
    UnknownQueue,
    /// The queue could never match the party.
    #[error(transparent)]
    Party(#[from] InvalidParty),
    /// This player has a live ticket, in any queue and from any node.
    #[error("{0} already has a ticket")]
    AlreadyQueued(PlayerId),
    /// This player spoiled a match, and may queue again at that time.
    #[error("{0} cannot queue until {1}")]
    Cooldown(PlayerId, Timestamp),
    /// The queue holds its `max_tickets`.
    #[error("the queue is full")]
    QueueFull,
    /// A ticket with other players, or in another queue, has this id.
    #[error("another ticket has this id")]
    IdTaken,
    /// No queue file has loaded, the database is down, or this node has more work than it can pass
    /// on. Try again later.
    #[error("matchmaking is unavailable at the moment")]
    Unavailable,
    /// The queue needs a signed ping vector for this player.
    #[error("the queue needs signed pings for {0}")]
    PingsUnsigned(PlayerId),
    /// The ticket has signed pings, and the node was given no verifier.
    #[error("this server trusts no platform key, so it cannot check signed pings")]
    NoPingVerifier,
    /// This player's signed ping vector failed its check.
    #[cfg(feature = "signed_pings")]
    #[error("{0}: {1}")]
    Pings(PlayerId, crate::beacon::PingRefusal),
    // A build without the feature can still read what one with it has stored.
    #[cfg(not(feature = "signed_pings"))]
    #[doc(hidden)]
    #[error("{0}: {1}")]
    Pings(PlayerId, String),
    /// An operator has paused every queue of the ticket.
    #[error("the queue is paused")]
    QueuePaused,
}

impl TicketRefusal {
    /// A short, stable name, such as `queue_full`, for metrics and translations.
    pub fn code(&self) -> &'static str {
        match self {
            Self::UnknownQueue => "unknown_queue",
            Self::Party(_) => "party",
            Self::AlreadyQueued(_) => "already_queued",
            Self::Cooldown(..) => "cooldown",
            Self::QueueFull => "queue_full",
            Self::IdTaken => "id_taken",
            Self::Unavailable => "unavailable",
            Self::PingsUnsigned(_) => "pings_unsigned",
            Self::NoPingVerifier => "no_ping_verifier",
            Self::Pings(..) => "pings",
            Self::QueuePaused => "queue_paused",
        }
    }
}

/// Why a result, a no-show, leavers or the end of a backfill was not recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReportRefusal {
    /// The settings list no such queue.
    #[error("there is no such queue")]
    UnknownQueue,
    /// The queue made no such match within its `history_seconds`.
    #[error("the queue knows no such match")]
    UnknownMatch,
    /// The match has not begun, or was called off.
    #[error("the match is not being played")]
    NotStarted,
    /// The first result stands.
    #[error("the match has a result already")]
    AlreadyReported,
    /// The number of ranks is not the number of teams.
    #[error("a result needs one rank for each team")]
    Ranks,
    /// It names nobody, or someone who is not in the match.
    #[error("a report must name one or more players, all of them in the match")]
    Players,
    /// A no-show came after the queue's `no_show_seconds`, or after a player had left or joined.
    #[error("the match is under way, so report those who are missing as leavers")]
    TooLate,
}
