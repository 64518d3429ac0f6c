//! A ticket as it is stored.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smol_str::SmolStr;
use uuid::Uuid;

use super::{
    party::StoredParty,
    row::{Invalid, Json, RegionLists},
};
use crate::{
    NodeId, RegionId, Timestamp,
    matchmaking::{
        Ending, Party, QueueId, Ticket, TicketId, TicketRefusal, TicketStatus,
        ticket::{PlayerState, TicketData},
    },
};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredTicket {
    id: TicketId,
    queue: QueueId,
    party: StoredParty,
    progress: StoredProgress,
}

/// The part of a ticket that changes. Beside its match, which has the rest, it is stored alone.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredProgress {
    since: Timestamp,
    revision: u32,
    status: StoredStatus,
    players: SmallVec<[StoredPlayerState; 1]>,
}

#[derive(Serialize, Deserialize)]
struct StoredPlayerState {
    node: Option<NodeId>,
    has_entity: bool,
    accepted: bool,
    relays: Box<[(RegionId, SmolStr)]>,
}

#[derive(Serialize, Deserialize)]
enum StoredStatus {
    Submitted,
    Waiting,
    Paused(Timestamp),
    ReadyCheck(Uuid, Timestamp),
    Allocating(Uuid, Timestamp),
    Matched(Uuid),
    Ended(Json<Ending>),
    Refused(Json<TicketRefusal>),
}

impl StoredTicket {
    pub fn new(ticket: &Ticket, lists: &mut RegionLists) -> Self {
        Self {
            id: ticket.id().clone(),
            queue: ticket.queue().clone(),
            party: StoredParty::new(ticket.party(), lists),
            progress: StoredProgress::new(ticket),
        }
    }

    pub fn load(self, lists: &RegionLists) -> Result<Ticket, Invalid> {
        let party = Arc::new(self.party.load(lists)?);
        self.progress.load(self.id, self.queue, party)
    }
}

impl StoredProgress {
    pub fn new(Ticket(data): &Ticket) -> Self {
        let player = |state: &PlayerState| StoredPlayerState {
            node: state.node,
            has_entity: state.has_entity,
            accepted: state.accepted,
            relays: state.relays.clone(),
        };
        Self {
            since: data.since,
            revision: data.revision,
            status: data.status.clone().into(),
            players: data.player_states.iter().map(player).collect(),
        }
    }

    pub fn load(self, id: TicketId, queue: QueueId, party: Arc<Party>) -> Result<Ticket, Invalid> {
        if self.players.len() != party.players.len() {
            return Err("a ticket's players do not fit its party".into());
        }
        let player = |stored: StoredPlayerState| PlayerState {
            node: stored.node,
            has_entity: stored.has_entity,
            accepted: stored.accepted,
            relays: stored.relays,
        };
        Ok(Ticket(Arc::new(TicketData {
            id,
            queue,
            party,
            since: self.since,
            revision: self.revision,
            status: self.status.into(),
            player_states: self.players.into_iter().map(player).collect(),
        })))
    }
}

impl From<TicketStatus> for StoredStatus {
    fn from(status: TicketStatus) -> Self {
        match status {
            TicketStatus::Submitted => Self::Submitted,
            TicketStatus::Waiting => Self::Waiting,
            TicketStatus::Paused { until } => Self::Paused(until),
            TicketStatus::ReadyCheck { match_id, until } => Self::ReadyCheck(match_id, until),
            TicketStatus::Allocating { match_id, until } => Self::Allocating(match_id, until),
            TicketStatus::Matched { match_id } => Self::Matched(match_id),
            TicketStatus::Ended(why) => Self::Ended(Json(why)),
            TicketStatus::Refused(why) => Self::Refused(Json(why)),
        }
    }
}

impl From<StoredStatus> for TicketStatus {
    fn from(stored: StoredStatus) -> Self {
        match stored {
            StoredStatus::Submitted => Self::Submitted,
            StoredStatus::Waiting => Self::Waiting,
            StoredStatus::Paused(until) => Self::Paused { until },
            StoredStatus::ReadyCheck(match_id, until) => Self::ReadyCheck { match_id, until },
            StoredStatus::Allocating(match_id, until) => Self::Allocating { match_id, until },
            StoredStatus::Matched(match_id) => Self::Matched { match_id },
            StoredStatus::Ended(Json(why)) => Self::Ended(why),
            StoredStatus::Refused(Json(why)) => Self::Refused(why),
        }
    }
}
