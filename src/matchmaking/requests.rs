//! What the game asks of matchmaking. Each can be written as a message or triggered.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use uuid::Uuid;

use super::{
    Party, PlayerRole, QueueId, Ticket, TicketId, TicketStatus,
    ticket::{PlayerState, TicketData, TicketQueue},
};
use crate::{PlayerId, Timestamp};

/// Puts a party in a queue. A [`TicketChanged`](super::TicketChanged) says how it went.
///
/// Sent again with the same id, from any node, it gives the same ticket.
#[derive(Message, Event, Clone, Debug)]
pub struct SubmitTicket {
    pub(super) ticket: TicketData,
    /// Signed ping vectors, by the position of their player in the party.
    pub(super) signed: Vec<(usize, Arc<[u8]>)>,
}

impl SubmitTicket {
    /// Asks for a match for `party`.
    pub fn new(id: TicketId, queue: QueueId, party: impl Into<Arc<Party>>) -> Self {
        let party = party.into();
        let ticket = TicketData {
            id,
            queue,
            queues: Box::default(),
            player_states: party
                .players
                .iter()
                .map(|_| PlayerState::default())
                .collect(),
            party,
            since: Timestamp::default(),
            revision: 0,
            status: TicketStatus::Submitted,
            is_polled: false,
        };
        Self {
            ticket,
            signed: Vec::new(),
        }
    }

    /// Has the ticket wait in these queues too, up to [`Ticket::MAX_QUEUES`] in all. It gets one
    /// match, from whichever finds one first, and is refused unless every queue takes it.
    #[must_use]
    pub fn also_in(mut self, queues: impl IntoIterator<Item = QueueId>) -> Self {
        let mut ids = vec![self.ticket.queue.clone()];
        let earlier = self.ticket.queues.into_iter().map(|it| it.id);
        for id in earlier.chain(queues) {
            // One too many is enough to have the ticket refused.
            if ids.len() <= Ticket::MAX_QUEUES && !ids.contains(&id) {
                ids.push(id);
            }
        }
        let several = if ids.len() > 1 { ids } else { Vec::new() };
        let unrated = |id| TicketQueue {
            id,
            ratings: Box::default(),
        };
        self.ticket.queues = several.into_iter().map(unrated).collect();
        self
    }

    /// Takes one player's round trips, and the relays on their paths, from what they probed.
    ///
    /// A player who is not in the party is ignored.
    #[cfg(feature = "beacon")]
    #[must_use]
    pub fn with_pings(mut self, player: &PlayerId, pings: &crate::beacon::PingVector) -> Self {
        if let Some(position) = self.position(player) {
            self.ticket.set_pings(position, pings);
        }
        self
    }

    /// As [`with_pings`](Self::with_pings), from the bytes that the player's device signed. They
    /// are checked off the tick, by the plugin's
    /// [verifier](super::MatchmakingPlugin::with_verifier).
    #[cfg(feature = "signed_pings")]
    #[must_use]
    pub fn with_signed_pings(mut self, player: &PlayerId, signed: impl Into<Arc<[u8]>>) -> Self {
        if let Some(position) = self.position(player) {
            self.signed.retain(|earlier| earlier.0 != position);
            self.signed.push((position, signed.into()));
        }
        self
    }

    #[cfg(feature = "beacon")]
    fn position(&self, player: &PlayerId) -> Option<usize> {
        let mut members = self.ticket.party.players.iter();
        members.position(|member| member.id == *player)
    }
}

#[cfg(feature = "beacon")]
impl TicketData {
    pub fn set_pings(&mut self, position: usize, pings: &crate::beacon::PingVector) {
        let round_trips = pings.iter().map(|(region, ping)| {
            let round_trip = super::RoundTrip::new(ping.rtt_ms()).with_jitter(ping.jitter_ms());
            (region.clone(), round_trip.with_loss(ping.loss()))
        });
        let relays = pings
            .iter()
            .filter_map(|(region, ping)| Some((region.clone(), ping.relay()?.as_str().into())));
        Arc::make_mut(&mut self.party).players[position].rtts = round_trips.collect();
        self.player_states[position].relays = relays.collect();
    }
}

/// Ends a live ticket. A match that has begun stands, and a closed or unknown ticket is left alone.
///
/// Backing out of a match that this node has been told of earns the party a cooldown.
#[derive(Message, Event, Clone, Debug)]
pub struct CancelTicket {
    pub(super) ticket: TicketId,
}

impl CancelTicket {
    /// Asks to end this ticket.
    pub fn new(ticket: TicketId) -> Self {
        Self { ticket }
    }
}

/// One player's answer to a [ready check](TicketStatus::ReadyCheck). A late one is ignored.
#[derive(Message, Event, Clone, Debug)]
pub struct AnswerReadyCheck {
    pub(super) match_id: Uuid,
    pub(super) player: PlayerId,
    pub(super) accept: bool,
}

impl AnswerReadyCheck {
    /// The player will play.
    pub fn accept(match_id: Uuid, player: PlayerId) -> Self {
        Self {
            match_id,
            player,
            accept: true,
        }
    }

    /// The player will not. Their ticket ends and they get a cooldown.
    pub fn decline(match_id: Uuid, player: PlayerId) -> Self {
        Self {
            accept: false,
            ..Self::accept(match_id, player)
        }
    }
}

/// Asks what a waiting ticket of this node can expect. An [`OutlookFound`](super::OutlookFound)
/// answers, unless the ticket has stopped waiting by then.
#[derive(Message, Event, Clone, Debug)]
pub struct AskOutlook {
    pub(super) ticket: TicketId,
}

impl AskOutlook {
    /// Asks about this ticket.
    pub fn new(ticket: TicketId) -> Self {
        Self { ticket }
    }
}

/// Asks for the latest ticket of a player who has connected to this node. A
/// [`TicketFound`](super::TicketFound) answers.
///
/// A live ticket is followed here from then on. If the player's match is being played on an
/// allocated server, they get a fresh token too.
#[derive(Message, Event, Clone, Debug)]
pub struct FindTicket {
    pub(super) player: PlayerId,
}

impl FindTicket {
    /// Asks about this player.
    pub fn new(player: PlayerId) -> Self {
        Self { player }
    }
}

/// Asks for a player's rating in a queue. A [`RatingFound`](super::RatingFound) answers.
#[derive(Message, Event, Clone, Debug)]
pub struct FindRating {
    pub(super) queue: QueueId,
    pub(super) player: PlayerId,
    pub(super) role: Option<PlayerRole>,
}

impl FindRating {
    /// Asks for this player's rating.
    pub fn new(queue: QueueId, player: PlayerId) -> Self {
        Self {
            queue,
            player,
            role: None,
        }
    }

    /// Asks for their rating in this role, where the queue has `rating.per_role`.
    #[must_use]
    pub fn in_role(mut self, role: PlayerRole) -> Self {
        self.role = Some(role);
        self
    }
}

/// Asks for one page of a queue's players, best first. A
/// [`LeaderboardFound`](super::LeaderboardFound) answers.
#[derive(Message, Event, Clone, Debug, PartialEq, Eq, Hash)]
pub struct FindLeaderboard {
    pub(super) queue: QueueId,
    pub(super) role: Option<PlayerRole>,
    pub(super) start: PageStart,
    pub(super) length: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum PageStart {
    /// After this many better players.
    After(usize),
    Around(PlayerId),
}

impl FindLeaderboard {
    /// The most players on one page. A longer page is cut to this.
    pub const MAX_PAGE: usize = 200;

    /// Asks for up to `length` players, after the best `skip`.
    pub fn page(queue: QueueId, skip: usize, length: usize) -> Self {
        Self {
            queue,
            role: None,
            start: PageStart::After(skip),
            length: length.min(Self::MAX_PAGE),
        }
    }

    /// Asks for up to `length` players with this one in their middle. With a length of 1, that is
    /// the player's own rank. The page is empty if they are not listed.
    pub fn around(queue: QueueId, player: PlayerId, length: usize) -> Self {
        Self {
            start: PageStart::Around(player),
            ..Self::page(queue, 0, length)
        }
    }

    /// Asks for the leaderboard of this role, where the queue has `rating.per_role`.
    #[must_use]
    pub fn in_role(mut self, role: PlayerRole) -> Self {
        self.role = Some(role);
        self
    }
}

/// Reports how a match ended, from any node. Only the first report of a match counts.
///
/// A [`MatchRated`](super::MatchRated) or a [`ReportRefused`](super::ReportRefused) answers.
#[derive(Message, Event, Clone, Debug)]
pub struct ReportResult {
    pub(super) queue: QueueId,
    pub(super) match_id: Uuid,
    pub(super) ranks: Vec<u32>,
}

impl ReportResult {
    /// One rank for each team, in the match's order. A lower rank is better, and equal ranks draw.
    /// The rank of a team that never had a player is ignored.
    pub fn new(queue: QueueId, match_id: Uuid, ranks: impl Into<Vec<u32>>) -> Self {
        Self {
            queue,
            match_id,
            ranks: ranks.into(),
        }
    }
}

/// Reports that players never joined their match. They get a cooldown, and the other tickets wait
/// again with the waits that they were matched at.
///
/// It is refused after the queue's `no_show_seconds`, or once a player has left or joined. Send a
/// [`ReportLeavers`] then.
///
/// A [`MatchCalledOff`](super::MatchCalledOff) or a [`ReportRefused`](super::ReportRefused) answers.
#[derive(Message, Event, Clone, Debug)]
pub struct ReportNoShow {
    pub(super) queue: QueueId,
    pub(super) match_id: Uuid,
    pub(super) players: Vec<PlayerId>,
}

impl ReportNoShow {
    /// Names those who are missing.
    pub fn new(queue: QueueId, match_id: Uuid, players: impl Into<Vec<PlayerId>>) -> Self {
        Self {
            queue,
            match_id,
            players: players.into(),
        }
    }
}

/// Reports that players have left a match that has begun. The match goes on, and while it takes
/// newcomers their seats are offered to the queue.
///
/// A [`MatchChanged`](super::MatchChanged) or a [`ReportRefused`](super::ReportRefused) answers,
/// unless all of them were known to have left.
#[derive(Message, Event, Clone, Debug)]
pub struct ReportLeavers {
    pub(super) queue: QueueId,
    pub(super) match_id: Uuid,
    pub(super) players: Vec<PlayerId>,
}

impl ReportLeavers {
    /// Names those who have left.
    pub fn new(queue: QueueId, match_id: Uuid, players: impl Into<Vec<PlayerId>>) -> Self {
        Self {
            queue,
            match_id,
            players: players.into(),
        }
    }
}

/// Closes a match to newcomers before its `backfill_seconds` are over. Those who are being offered
/// a seat in it wait again.
///
/// A [`MatchChanged`](super::MatchChanged) or a [`ReportRefused`](super::ReportRefused) answers,
/// unless it was closed already.
#[derive(Message, Event, Clone, Debug)]
pub struct StopBackfill {
    pub(super) queue: QueueId,
    pub(super) match_id: Uuid,
}

impl StopBackfill {
    /// Names the match.
    pub fn new(queue: QueueId, match_id: Uuid) -> Self {
        Self { queue, match_id }
    }
}
