//! A request as it is stored, on its way to a coordinator on another node.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    row::{self, Invalid, Json, RegionLists},
    ticket::StoredTicket,
};
use crate::{
    NodeId, PlayerId, Timestamp,
    matchmaking::{
        TicketId, TicketRefusal,
        admin::AdminRequest,
        protocol::{Report, Request, Submission},
    },
    store::Stored,
};

/// Each has the fields of its [`Request`], in their order.
#[derive(Serialize, Deserialize)]
enum StoredRequest {
    Submit(
        Box<StoredTicket>,
        Vec<(PlayerId, Uuid)>,
        Option<Json<Box<TicketRefusal>>>,
    ),
    Cancel(TicketId, Option<Uuid>),
    AnswerReadyCheck(Uuid, PlayerId, bool),
    Arrive(TicketId, PlayerId, NodeId, bool),
    Leave(TicketId, PlayerId, NodeId),
    Heartbeat(NodeId, Duration, Option<usize>),
    Outlook(TicketId, NodeId),
    ReportRanks(NodeId, Uuid, Vec<u32>),
    ReportNoShow(NodeId, Uuid, Vec<PlayerId>, Timestamp),
    ReportLeavers(NodeId, Uuid, Vec<PlayerId>),
    StopBackfill(NodeId, Uuid),
    Admin(Json<Box<AdminRequest>>),
    Explain(Uuid, TicketId),
}

impl Stored for Request {
    fn encode<'a>(requests: impl Iterator<Item = &'a Self>) -> Vec<u8> {
        row::encode(requests.cloned(), StoredRequest::new)
    }

    fn decode(row: &[u8], is_wanted: impl Fn(usize) -> bool) -> Result<Vec<Self>, Invalid> {
        row::decode(row, is_wanted, StoredRequest::load)
    }
}

impl StoredRequest {
    fn new(request: Request, lists: &mut RegionLists) -> Self {
        match request {
            Request::Submit(it) => {
                let ticket = Box::new(StoredTicket::new(&it.ticket, lists));
                Self::Submit(ticket, it.vectors, it.refusal.map(Json))
            }
            Request::Cancel { ticket, offered } => Self::Cancel(ticket, offered),
            Request::AnswerReadyCheck {
                match_id,
                player,
                accept,
            } => Self::AnswerReadyCheck(match_id, player, accept),
            Request::Arrive {
                ticket,
                player,
                node,
                has_entity,
            } => Self::Arrive(ticket, player, node, has_entity),
            Request::Leave {
                ticket,
                player,
                node,
            } => Self::Leave(ticket, player, node),
            Request::Heartbeat {
                node,
                timeout,
                leases,
            } => Self::Heartbeat(node, timeout, leases),
            Request::Outlook { ticket, by } => Self::Outlook(ticket, by),
            Request::Report {
                by,
                match_id,
                report,
            } => match report {
                Report::Ranks(ranks) => Self::ReportRanks(by, match_id, ranks),
                Report::NoShow(players, at) => Self::ReportNoShow(by, match_id, players, at),
                Report::Leavers(players) => Self::ReportLeavers(by, match_id, players),
                Report::StopBackfill => Self::StopBackfill(by, match_id),
            },
            Request::Admin(request) => Self::Admin(Json(request)),
            Request::Explain { question, ticket } => Self::Explain(question, ticket),
        }
    }

    fn load(self, lists: &RegionLists) -> Result<Request, Invalid> {
        let report = |by, match_id, report| Request::Report {
            by,
            match_id,
            report,
        };
        Ok(match self {
            Self::Submit(ticket, vectors, refusal) => Request::Submit(Submission {
                ticket: ticket.load(lists)?,
                vectors,
                refusal: refusal.map(|refusal| refusal.0),
            }),
            Self::Cancel(ticket, offered) => Request::Cancel { ticket, offered },
            Self::AnswerReadyCheck(match_id, player, accept) => Request::AnswerReadyCheck {
                match_id,
                player,
                accept,
            },
            Self::Arrive(ticket, player, node, has_entity) => Request::Arrive {
                ticket,
                player,
                node,
                has_entity,
            },
            Self::Leave(ticket, player, node) => Request::Leave {
                ticket,
                player,
                node,
            },
            Self::Heartbeat(node, timeout, leases) => Request::Heartbeat {
                node,
                timeout,
                leases,
            },
            Self::Outlook(ticket, by) => Request::Outlook { ticket, by },
            Self::ReportRanks(by, id, ranks) => report(by, id, Report::Ranks(ranks)),
            Self::ReportNoShow(by, id, players, at) => report(by, id, Report::NoShow(players, at)),
            Self::ReportLeavers(by, id, players) => report(by, id, Report::Leavers(players)),
            Self::StopBackfill(by, id) => report(by, id, Report::StopBackfill),
            Self::Admin(Json(request)) => Request::Admin(request),
            Self::Explain(question, ticket) => Request::Explain { question, ticket },
        })
    }
}
