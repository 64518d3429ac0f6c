//! The events of matchmaking's stream: every decision that a coordinator has committed.
//!
//! An event carries the whole of each ticket or match that it changes, with a revision. So a node
//! can take events and answers in any mix and end up with the newest, and one event is all that
//! has to be read to know how a ticket ended.

use std::{slice, sync::Arc, time::Duration};

use uuid::Uuid;

use super::{
    Match, MatchChange, MatchedTicket, Outlook, QueueId, RatingChange, ReportRefusal, Team, Ticket,
    TicketId,
    admin::Restrictions,
    match_record::{GameServer, MatchRecord, Phase},
    wait::QueueWait,
};
use crate::{NodeId, PlayerId, Timestamp};

/// How far the clocks of two nodes may disagree before a time counts as lying in the future.
pub(super) const CLOCK_TOLERANCE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Event {
    /// A ticket became live, and now holds its players.
    Opened(Ticket),
    /// A ticket changed, or was refused. If a live one closed, its players are free.
    Changed(Ticket),
    /// A submit named a ticket that exists.
    Repeated(TicketId),
    /// These signed ping vectors are used up.
    PingsUsed(Vec<Uuid>),
    /// A match changed, and these tickets of its own with it.
    Match {
        record: Box<MatchRecord>,
        tickets: Vec<Ticket>,
    },
    /// A match that is being played changed. Newcomers' tickets close with it.
    Revised {
        record: Box<MatchRecord>,
        change: MatchChange,
        tickets: Vec<Ticket>,
    },
    /// A match has its result.
    Rated {
        record: Box<MatchRecord>,
        by: NodeId,
        ranks: Vec<u32>,
        changes: Vec<RatingChange>,
        /// The name of the ladder that keeps the ratings.
        ladder: QueueId,
        season: u32,
    },
    ReportRefused {
        by: NodeId,
        match_id: Uuid,
        reason: ReportRefusal,
        /// Whether the report would have ended the match.
        is_final: bool,
    },
    Cooldown(Cooldown),
    /// An operator has ended this player's cooldown.
    CooldownCleared(PlayerId),
    /// These are all the pauses and drains from now on.
    Restricted(Arc<Restrictions>),
    /// Answers an operator's question with this id, with nothing if the ticket has left the queue.
    Explained(Uuid, Option<Box<QueueWait>>),
    /// Answers a node other than the coordinator's own.
    Outlook(TicketId, Outlook),
    /// A game server is to be freed. Nobody frees it before this commits, so a deposed coordinator
    /// cannot free a server that its successor is using.
    Release(Box<Release>),
    Released(Box<Release>),
    /// A ticket as a snapshot or an upgrade found it. This and the next two are news to nobody.
    RestoredTicket(Ticket),
    RestoredMatch(Box<MatchRecord>),
    /// The closed ticket that this player had last.
    RestoredLatest(PlayerId, Ticket),
}

impl Event {
    /// The tickets that it carries.
    pub fn tickets(&self) -> &[Ticket] {
        match self {
            Self::Opened(ticket)
            | Self::Changed(ticket)
            | Self::RestoredTicket(ticket)
            | Self::RestoredLatest(_, ticket) => slice::from_ref(ticket),
            Self::Match { tickets, .. } | Self::Revised { tickets, .. } => tickets,
            _ => &[],
        }
    }

    /// The match that it carries.
    pub fn match_record(&self) -> Option<&MatchRecord> {
        match self {
            Self::Match { record, .. }
            | Self::Revised { record, .. }
            | Self::Rated { record, .. }
            | Self::RestoredMatch(record) => Some(record),
            _ => None,
        }
    }

    /// The match that it begins or brings newcomers to, and the tickets that thereby get their
    /// seats, each with its team.
    pub fn seated(&self) -> Option<(&Match, impl Iterator<Item = (&Team, &MatchedTicket)>)> {
        let (record, newcomers) = match self {
            Self::Match { record, .. } if record.phase == Phase::Started => (record, None),
            Self::Revised {
                record,
                change: MatchChange::Joined(_),
                tickets,
            } => (record, Some(tickets)),
            _ => return None,
        };
        let is_new =
            move |id: &TicketId| newcomers.is_none_or(|new| new.iter().any(|it| it.id() == id));
        let teams = record.game.teams.iter();
        let all = teams.flat_map(|team| team.tickets.iter().map(move |ticket| (team, ticket)));
        let seated = all.filter(move |(_, ticket)| is_new(&ticket.id));
        record.backfill.is_none().then_some((&*record.game, seated))
    }

    /// The queue of the tickets or the match that it carries.
    pub fn queue(&self) -> Option<&QueueId> {
        let of_match = self.match_record().map(|record| &record.game.queue);
        of_match.or(self.tickets().first().map(Ticket::queue))
    }
}

/// A time during which a player may not queue.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Cooldown {
    pub player: PlayerId,
    pub since: Timestamp,
    pub until: Timestamp,
}

impl Cooldown {
    /// One that began in the future is over: the clock was set back, and no wait may outlast its
    /// own length.
    pub fn is_running(&self, now: Timestamp) -> bool {
        self.since <= now + CLOCK_TOLERANCE && now < self.until
    }
}

/// A game server that its match is done with.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Release {
    pub queue: QueueId,
    pub match_id: Uuid,
    pub server: GameServer,
}

/// Tells one release from another: the match, and the name of the server.
pub(super) type ReleaseKey = (Uuid, String);

impl Release {
    pub fn key(&self) -> ReleaseKey {
        #[cfg(feature = "handoff")]
        let name = self.server.name.clone();
        #[cfg(not(feature = "handoff"))]
        let name = self.server["name"].to_string();
        (self.match_id, name)
    }
}
