//! A party's request for a match, and where it stands.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smol_str::SmolStr;
use uuid::Uuid;

use super::{InvalidParty, Party, QueueId, TicketRefusal, rating::PlayerRatings};
use crate::{NodeId, PlayerId, RegionId, Timestamp, text::text_id};

text_id! {
    /// The name that the game gives a ticket, such as a UUID. Each search for a match needs a new
    /// one, since a submit that repeats an id gets the earlier ticket.
    TicketId
}

/// A party's request for a match, as it was last committed. It is cheap to clone.
///
/// A live ticket is an entity on each node that has one of its players. The component is inserted
/// again with every change, and the entity is despawned when the ticket closes.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(immutable)]
#[serde(transparent)]
pub struct Ticket(pub(super) Arc<TicketData>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TicketData {
    pub id: TicketId,
    pub queue: QueueId,
    /// If it was submitted to several queues, these are the ones that it is still in. Otherwise
    /// there are none.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub queues: Box<[TicketQueue]>,
    /// Its players, with their ratings in its first queue.
    pub party: Arc<Party>,
    pub since: Timestamp,
    /// Counts the coordinator's changes, so it is 0 until the ticket is admitted.
    pub revision: u32,
    pub status: TicketStatus,
    /// One for each player of the party, in its order.
    #[serde(rename = "standings")]
    pub player_states: SmallVec<[PlayerState; 1]>,
    /// Whether it came through a gateway. Its players are then on the node where it was last asked
    /// for, and away once nobody asks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_polled: bool,
}

/// One of the queues of a ticket that has several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TicketQueue {
    pub id: QueueId,
    /// Each player's ratings there, once the ticket is admitted, if any of them is stored.
    pub ratings: Box<[PlayerRatings]>,
}

/// What changes about one player while their ticket lives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct PlayerState {
    /// The node that they are on, or `None` while they are away.
    #[serde(rename = "host")]
    pub node: Option<NodeId>,
    /// Whether a `Player` entity stands for them there, so that its absence means something.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_entity: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub accepted: bool,
    /// The regions that they reach best through a relay.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub relays: Box<[(RegionId, SmolStr)]>,
}

impl TicketData {
    /// The queue of its match, if it has one. Its settings hold for the ticket as a whole.
    pub fn first_queue(&self) -> &QueueId {
        self.queues.first().map_or(&self.queue, |first| &first.id)
    }

    /// Its players, with their ratings in one of its queues.
    pub fn party_in(&self, queue: &QueueId) -> Arc<Party> {
        let mut party = self.party.clone();
        let found = self.queues.iter().find(|it| it.id == *queue);
        for (position, rating) in found.iter().flat_map(|it| &it.ratings).enumerate() {
            if PlayerRatings::of(&party.players[position]) != *rating {
                rating.give_to(&mut Arc::make_mut(&mut party).players[position]);
            }
        }
        party
    }

    /// Makes one of its queues the first.
    pub fn put_first(&mut self, queue: &QueueId) {
        if let Some(position) = self.queues.iter().position(|it| it.id == *queue) {
            self.queues[..=position].rotate_right(1);
            self.party = self.party_in(queue);
        }
    }

    /// Leaves a queue that is not its last.
    pub fn leave(&mut self, queue: &QueueId) {
        let others = self.queues.iter().filter(|it| it.id != *queue);
        self.queues = others.cloned().collect();
        self.party = self.party_in(self.first_queue());
    }
}

impl Ticket {
    /// The most queues that one ticket can wait in.
    pub const MAX_QUEUES: usize = 8;

    /// The id that it was submitted with.
    pub fn id(&self) -> &TicketId {
        &self.0.id
    }

    /// The queue that it was submitted to.
    pub fn queue(&self) -> &QueueId {
        &self.0.queue
    }

    /// The queues that it waits in, or was in when it closed. While it has a match, the queue of
    /// that match comes first.
    pub fn queues(&self) -> impl Iterator<Item = &QueueId> {
        let others = self.0.queues.iter().skip(1).map(|other| &other.id);
        [self.first_queue()].into_iter().chain(others)
    }

    /// Its players and demands. Stored ratings are filled in once it is admitted.
    pub fn party(&self) -> &Party {
        &self.0.party
    }

    /// The ids of its players.
    pub fn players(&self) -> impl ExactSizeIterator<Item = &PlayerId> {
        self.party().players.iter().map(|player| &player.id)
    }

    /// When its wait began.
    pub fn since(&self) -> Timestamp {
        self.0.since
    }

    /// Where it stands.
    pub fn status(&self) -> &TicketStatus {
        &self.0.status
    }

    /// Whether this player has accepted the ready check that is under way.
    pub fn has_accepted(&self, player: &PlayerId) -> bool {
        let position = self.position(player);
        position.is_some_and(|position| self.0.player_states[position].accepted)
    }

    pub(super) fn first_queue(&self) -> &QueueId {
        self.0.first_queue()
    }

    pub(super) fn is_in(&self, queue: &QueueId) -> bool {
        self.queues().any(|own| own == queue)
    }

    /// Whether it was submitted to several queues, so that several coordinators can change it.
    pub(super) fn is_shared(&self) -> bool {
        !self.0.queues.is_empty()
    }

    pub(super) fn position(&self, player: &PlayerId) -> Option<usize> {
        self.players().position(|id| id == player)
    }

    pub(super) fn player_states(&self) -> impl Iterator<Item = (&PlayerId, &PlayerState)> {
        self.players().zip(&self.0.player_states)
    }

    /// The node of each player who is not away.
    pub(super) fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.0.player_states.iter().filter_map(|state| state.node)
    }

    /// Whether two tickets with one id ask for the same thing.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        let is_same_party = Arc::ptr_eq(&self.0.party, &other.0.party);
        self.queue() == other.queue() && (is_same_party || self.players().eq(other.players()))
    }

    /// The next revision.
    pub(super) fn revised(mut self, change: impl FnOnce(&mut TicketData)) -> Self {
        let data = Arc::make_mut(&mut self.0);
        data.revision += 1;
        change(data);
        self
    }

    pub(super) fn with_status(self, status: TicketStatus) -> Self {
        self.revised(|data| data.status = status)
    }
}

/// Where a [`Ticket`] stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TicketStatus {
    /// It is on its way to the queue's coordinator.
    Submitted,
    /// It can be matched.
    Waiting,
    /// A player is away. Its wait goes on, but it is not matched.
    #[non_exhaustive]
    Paused {
        /// When it ends, unless they are back.
        until: Timestamp,
    },
    /// Each player must send an [`AnswerReadyCheck`](super::AnswerReadyCheck).
    #[non_exhaustive]
    ReadyCheck {
        /// The match that is offered, which for a backfill has already begun.
        match_id: Uuid,
        /// When silence counts as declining.
        until: Timestamp,
    },
    /// Its match is being given a game server, or that server is being told of newcomers.
    #[non_exhaustive]
    Allocating {
        /// The match.
        match_id: Uuid,
        /// When the attempt is given up, and the ticket waits again.
        until: Timestamp,
    },
    /// Closed: it has its match. Only a [`ReportNoShow`](super::ReportNoShow) opens it again.
    #[non_exhaustive]
    Matched {
        /// The match.
        match_id: Uuid,
    },
    /// Closed without a match.
    Ended(Ending),
    /// It never entered the queue.
    Refused(TicketRefusal),
}

impl TicketStatus {
    /// A short, stable name, such as `ready_check`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Submitted => "submitted",
            Self::Waiting => "waiting",
            Self::Paused { .. } => "paused",
            Self::ReadyCheck { .. } => "ready_check",
            Self::Allocating { .. } => "allocating",
            Self::Matched { .. } => "matched",
            Self::Ended(_) => "ended",
            Self::Refused(_) => "refused",
        }
    }

    /// Whether it keeps its players from having another ticket.
    pub fn is_live(&self) -> bool {
        !matches!(
            self,
            Self::Matched { .. } | Self::Ended(_) | Self::Refused(_)
        )
    }

    /// The match that it is in, or is about to be in.
    pub fn match_id(&self) -> Option<Uuid> {
        match *self {
            Self::ReadyCheck { match_id, .. }
            | Self::Allocating { match_id, .. }
            | Self::Matched { match_id } => Some(match_id),
            _ => None,
        }
    }
}

/// Why a ticket closed without a match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The game cancelled it.
    Cancelled,
    /// It reached the queue's `timeout_seconds`.
    TimedOut,
    /// A player was away for the queue's `grace_seconds`.
    Disconnected,
    /// One of its players declined the ready check, or did not answer.
    Declined,
    /// One of its players never joined the game server.
    NoShow,
    /// The queue was taken out of the settings.
    QueueRemoved,
    /// The queue's new settings could never match it.
    QueueChanged(InvalidParty),
}

impl Ending {
    /// A short, stable name, such as `timed_out`, for metrics and translations.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Cancelled => "cancelled",
            Self::TimedOut => "timed_out",
            Self::Disconnected => "disconnected",
            Self::Declined => "declined",
            Self::NoShow => "no_show",
            Self::QueueRemoved => "queue_removed",
            Self::QueueChanged(_) => "queue_changed",
        }
    }
}
