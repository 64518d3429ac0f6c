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
        Ending, Party, QueueId, Rating, Ticket, TicketId, TicketRefusal, TicketStatus,
        rating::PlayerRatings,
        ticket::{PlayerState, TicketData, TicketQueue},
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
    details: Vec<TicketDetail>,
}

/// Something that only some tickets have.
#[derive(Serialize, Deserialize)]
enum TicketDetail {
    Queues {
        submitted_to: QueueId,
        /// Each with the players' ratings there.
        waits_in: Vec<(QueueId, Vec<StoredRatings>)>,
    },
    Polled,
}

#[derive(Serialize, Deserialize)]
struct StoredRatings {
    first: RatingNumbers,
    role_mus: Vec<(SmolStr, f64)>,
}

impl From<&PlayerRatings> for StoredRatings {
    fn from(ratings: &PlayerRatings) -> Self {
        Self {
            first: ratings.first.into(),
            role_mus: Vec::from_iter(ratings.role_mus.iter().map(|it| (it.0.into(), it.1))),
        }
    }
}

impl From<StoredRatings> for PlayerRatings {
    fn from(stored: StoredRatings) -> Self {
        Self {
            first: stored.first.into(),
            role_mus: stored.role_mus.into_iter().collect(),
        }
    }
}

/// `mu`, `sigma` and the number of games.
#[derive(Serialize, Deserialize)]
pub(super) struct RatingNumbers(f64, f64, u32);

impl From<Rating> for RatingNumbers {
    fn from(Rating { mu, sigma, games }: Rating) -> Self {
        Self(mu, sigma, games)
    }
}

impl From<RatingNumbers> for Rating {
    fn from(RatingNumbers(mu, sigma, games): RatingNumbers) -> Self {
        Self { mu, sigma, games }
    }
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
        let queue = |it: &TicketQueue| (it.id.clone(), it.ratings.iter().map(Into::into).collect());
        let queues = (!data.queues.is_empty()).then(|| TicketDetail::Queues {
            submitted_to: data.queue.clone(),
            waits_in: data.queues.iter().map(queue).collect(),
        });
        let polled = data.is_polled.then_some(TicketDetail::Polled);
        Self {
            details: queues.into_iter().chain(polled).collect(),
            since: data.since,
            revision: data.revision,
            status: data.status.clone().into(),
            players: data.player_states.iter().map(player).collect(),
        }
    }

    pub fn load(
        self,
        id: TicketId,
        mut queue: QueueId,
        party: Arc<Party>,
    ) -> Result<Ticket, Invalid> {
        if self.players.len() != party.players.len() {
            return Err("a ticket's players do not fit its party".into());
        }
        let player = |stored: StoredPlayerState| PlayerState {
            node: stored.node,
            has_entity: stored.has_entity,
            accepted: stored.accepted,
            relays: stored.relays,
        };
        let (mut queues, mut is_polled) = (Vec::new(), false);
        for detail in self.details {
            match detail {
                TicketDetail::Polled => is_polled = true,
                TicketDetail::Queues {
                    submitted_to,
                    waits_in,
                } => {
                    queue = submitted_to;
                    for (id, ratings) in waits_in {
                        if ratings.len() > party.players.len() {
                            return Err("a ticket's ratings do not fit its party".into());
                        }
                        let ratings = ratings.into_iter().map(Into::into).collect();
                        queues.push(TicketQueue { id, ratings });
                    }
                }
            }
        }
        Ok(Ticket(Arc::new(TicketData {
            id,
            queue,
            queues: queues.into(),
            party,
            since: self.since,
            revision: self.revision,
            status: self.status.into(),
            player_states: self.players.into_iter().map(player).collect(),
            is_polled,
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
