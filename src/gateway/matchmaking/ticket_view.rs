//! A ticket as callers see it.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{connect::Connection, match_view::MatchView};
use crate::{
    PlayerId, Timestamp,
    gateway::schema::{Id, Time},
    matchmaking::{Ending, Limit, Outlook, QueueId, Ticket, TicketId, TicketStatus},
};

/// A party's place in a queue, and what has come of it.
#[derive(Serialize, ToSchema)]
#[schema(as = Ticket)]
pub(in crate::gateway) struct TicketView {
    #[schema(value_type = Id)]
    id: TicketId,
    /// The queue that it was submitted to.
    #[schema(value_type = Id)]
    queue: QueueId,
    /// The other queues that it is still in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Id>, required = false)]
    also_in: Vec<QueueId>,
    #[schema(value_type = Vec<Id>)]
    players: Vec<PlayerId>,
    status: Status,
    /// When its wait began.
    #[schema(value_type = Time)]
    since: Timestamp,
    /// When the pause, the ready check or the search for a server runs out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Time>)]
    until: Option<Timestamp>,
    /// The match that it is offered, or is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    match_id: Option<Uuid>,
    /// In a ready check, those of its players who have accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<Id>>)]
    accepted: Option<Vec<PlayerId>>,
    /// A stable name for why it has ended or was refused, such as `timed_out`.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    /// That reason in words, where there is more to say.
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    /// In the answer to a `GET`, while it waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) outlook: Option<OutlookView>,
    /// Once it is matched.
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    pub(super) game: Option<MatchView>,
    /// While its match is played on an allocated server. Each answer has new tokens.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub(super) connections: Vec<Connection>,
}

/// `matched`, `ended` and `refused` are closed. A no-show in its match makes a matched one wait again.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = TicketStatus)]
enum Status {
    Waiting,
    Paused,
    ReadyCheck,
    Allocating,
    Matched,
    Ended,
    Refused,
}

/// What a waiting ticket can expect.
#[derive(Serialize, ToSchema)]
#[schema(as = Outlook)]
pub(super) struct OutlookView {
    /// The wait still to come, if most of the similar tickets were matched.
    estimate_seconds: Option<f64>,
    /// What holds it back, such as `players` or `skill_window`.
    #[schema(value_type = String)]
    limit: Limit,
}

impl From<Outlook> for OutlookView {
    fn from(outlook: Outlook) -> Self {
        Self {
            estimate_seconds: (outlook.estimate).map(|it| it.as_millis() as f64 / 1000.0),
            limit: outlook.limit,
        }
    }
}

impl From<&Ticket> for TicketView {
    fn from(ticket: &Ticket) -> Self {
        let (status, until) = match *ticket.status() {
            TicketStatus::Submitted | TicketStatus::Waiting => (Status::Waiting, None),
            TicketStatus::Paused { until } => (Status::Paused, Some(until)),
            TicketStatus::ReadyCheck { until, .. } => (Status::ReadyCheck, Some(until)),
            TicketStatus::Allocating { until, .. } => (Status::Allocating, Some(until)),
            TicketStatus::Matched { .. } => (Status::Matched, None),
            TicketStatus::Ended(_) => (Status::Ended, None),
            TicketStatus::Refused(_) => (Status::Refused, None),
        };
        let (reason, detail) = match ticket.status() {
            TicketStatus::Ended(why @ Ending::QueueChanged(cause)) => {
                (Some(why.code()), Some(cause.to_string()))
            }
            TicketStatus::Ended(why) => (Some(why.code()), None),
            TicketStatus::Refused(why) => (Some(why.code()), Some(why.to_string())),
            _ => (None, None),
        };
        let accepted = ticket.players().filter(|it| ticket.has_accepted(it));
        let others = ticket.queues().filter(|it| *it != ticket.queue());
        Self {
            id: ticket.id().clone(),
            queue: ticket.queue().clone(),
            also_in: others.cloned().collect(),
            players: ticket.players().cloned().collect(),
            accepted: matches!(status, Status::ReadyCheck).then(|| accepted.cloned().collect()),
            status,
            since: ticket.since(),
            until,
            match_id: ticket.status().match_id(),
            reason,
            detail,
            outlook: None,
            game: None,
            connections: Vec::new(),
        }
    }
}
