//! What a node asks of a queue's coordinator, and what it looks up for itself.

use std::time::Duration;

use uuid::Uuid;

use super::{
    FindLeaderboard, FindRating, LeaderboardFound, Outlook, Ticket, TicketId, TicketRefusal,
    admin::AdminRequest, ladder::Ladder, leaderboard::Listing, match_record::MatchRecord,
    rating::StoredRating,
};
use crate::{NodeId, PlayerId, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Request {
    Submit(Submission),
    Cancel {
        ticket: TicketId,
        /// The match that the sender knew the ticket to be in.
        offered: Option<Uuid>,
    },
    AnswerReadyCheck {
        match_id: Uuid,
        player: PlayerId,
        accept: bool,
    },
    /// A player of the ticket is on this node.
    Arrive {
        ticket: TicketId,
        player: PlayerId,
        node: NodeId,
        has_entity: bool,
    },
    /// A player of the ticket is no longer on this node.
    Leave {
        ticket: TicketId,
        player: PlayerId,
        node: NodeId,
    },
    /// The node and its players count as gone unless it sends another within `timeout`.
    Heartbeat {
        node: NodeId,
        timeout: Duration,
        /// How many queues it coordinates, if it would take this one too.
        leases: Option<usize>,
    },
    Outlook {
        ticket: TicketId,
        by: NodeId,
    },
    Report {
        by: NodeId,
        match_id: Uuid,
        report: Report,
    },
    /// Any queue's coordinator can take it, but a ticket is cancelled only by its own.
    Admin(Box<AdminRequest>),
    /// An operator asks why a ticket waits in this queue.
    Explain {
        question: Uuid,
        ticket: TicketId,
    },
}

/// A ticket that has passed the checks of the node where it was submitted.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Submission {
    pub ticket: Ticket,
    /// The id of each signed ping vector, with its player.
    pub vectors: Vec<(PlayerId, Uuid)>,
    /// A refusal that stands unless this turns out to be a ticket that was sent before.
    pub refusal: Option<Box<TicketRefusal>>,
}

/// What the game says of a match that has begun.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Report {
    Ranks(Vec<u32>),
    /// With the time at which the game reported it, since an outage must not make it late.
    NoShow(Vec<PlayerId>, Timestamp),
    Leavers(Vec<PlayerId>),
    StopBackfill,
}

impl Report {
    /// Whether the match is over if the report is taken.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Ranks(_) | Self::NoShow(..))
    }
}

#[derive(Clone, Debug)]
pub(super) enum Question {
    Ticket(TicketId),
    /// The live ticket of a player who has come to this node, if they have one.
    LiveTicket(PlayerId),
    /// A player's latest ticket, live or closed, in whichever queue.
    LatestTicket(PlayerId),
    Rating(FindRating, Ladder),
    Leaderboard(FindLeaderboard, Ladder, Listing),
    /// One of the gateway's.
    #[cfg(feature = "serve")]
    LookUp(super::update::LookUp, super::update::Subject),
    #[cfg(feature = "serve")]
    LongestWaits(Option<super::QueueId>),
}

impl Question {
    /// The player whose latest ticket it asks for.
    pub fn player(&self) -> Option<&PlayerId> {
        match self {
            Self::LatestTicket(player) => Some(player),
            #[cfg(feature = "serve")]
            Self::LookUp(_, super::update::Subject::LatestTicket(player)) => Some(player),
            _ => None,
        }
    }
}

pub(super) enum Answer {
    Ticket(TicketId, Option<Ticket>),
    LiveTicket(Ticket),
    LatestTicket {
        player: PlayerId,
        ticket: Option<Ticket>,
        /// The ticket's match, once that has begun or been called off.
        record: Option<Box<MatchRecord>>,
    },
    Rating(FindRating, Option<StoredRating>),
    Leaderboard(LeaderboardFound),
    #[cfg(feature = "serve")]
    LongestWaits(super::longest_waits::LongestWaits),
    #[cfg(feature = "serve")]
    LookedUp(super::update::LookUp, Option<super::update::Update>),
    /// The answer takes more than one round, so the question is to be asked again.
    Later(Question),
    /// The coordinator's answer to its own node, which needs no event.
    Outlook(TicketId, Outlook, Timestamp),
}
