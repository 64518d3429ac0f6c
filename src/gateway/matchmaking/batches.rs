//! Many tickets or results in one request. A request costs the node more than a ticket does.

use std::collections::BTreeMap;

use axum::extract::State;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::{
    match_view::MatchView,
    matches::{Report, ResultBody, report},
    submit::submit,
    ticket_body::TicketBody,
    ticket_view::TicketView,
    tickets::show,
    watch,
};
use crate::{
    gateway::{
        caller::{Backend, Caller},
        extract::Json,
        keys::KeyKind,
        problem::Problem,
        schema::Id,
        state::Gateway,
    },
    matchmaking::{TicketId, remote::Subject},
};

const MAX_BATCH: usize = 1000;

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new()
        .routes(routes!(put_tickets))
        .routes(routes!(report_results))
        .routes(routes!(keep_tickets_alive))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TicketBatch {
    /// For up to 1,000 ids, the body of that ticket's own `PUT`.
    #[schema(value_type = BTreeMap<Id, TicketBody>)]
    tickets: BTreeMap<TicketId, TicketBody>,
}

/// Each id of the request is in one of the two.
#[derive(Serialize, ToSchema)]
struct SubmittedTickets {
    #[schema(value_type = BTreeMap<String, TicketView>)]
    tickets: BTreeMap<TicketId, TicketView>,
    #[schema(value_type = BTreeMap<String, Problem>)]
    problems: BTreeMap<TicketId, Problem>,
}

/// Queue many parties
///
/// Each ticket is taken or refused by itself. If one breaks the schema, none is sent.
#[utoipa::path(put, path = "/v1/tickets", tag = "matchmaking",
    request_body = TicketBatch,
    responses((status = 200, description = "What came of each.", body = SubmittedTickets)),
)]
async fn put_tickets(
    _: Backend,
    State(gateway): State<Gateway>,
    Json(TicketBatch { tickets }): Json<TicketBatch>,
) -> Result<Json<SubmittedTickets>, Problem> {
    check_batch(&gateway, tickets.len())?;
    let (caller, gateway) = (&Caller::Key(KeyKind::Api), &gateway);
    let mut requests = Vec::with_capacity(tickets.len());
    for (id, body) in tickets {
        match body.into_request(id.clone(), caller) {
            Err(problem) if problem.is_invalid() => return Err(problem.about(&id)),
            request => requests.push((id, request)),
        }
    }
    let outcomes = requests.into_iter().map(async |(id, request)| {
        let ticket = async { show(gateway, caller, &submit(gateway, request?).await?).await };
        (id, ticket.await)
    });
    let (tickets, problems) = sort_outcomes(join_all(outcomes).await);
    Ok(Json(SubmittedTickets { tickets, problems }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ResultBatch {
    /// For up to 1,000 matches, by id, the body of that match's own result.
    results: BTreeMap<Uuid, ResultBody>,
}

/// Each id of the request is in one of the two.
#[derive(Serialize, ToSchema)]
struct ReportedResults {
    matches: BTreeMap<Uuid, MatchView>,
    problems: BTreeMap<Uuid, Problem>,
}

/// Report many results
#[utoipa::path(post, path = "/v1/results", tag = "matchmaking",
    request_body = ResultBatch,
    responses((status = 200, description = "What came of each.", body = ReportedResults)),
)]
async fn report_results(
    _: Backend,
    State(gateway): State<Gateway>,
    Json(ResultBatch { results }): Json<ResultBatch>,
) -> Result<Json<ReportedResults>, Problem> {
    check_batch(&gateway, results.len())?;
    let gateway = &gateway;
    let outcomes = (results.into_iter())
        .map(async |(id, body)| (id, report(gateway, id, Report::Result(body.ranks)).await));
    let (matches, problems) = sort_outcomes(join_all(outcomes).await);
    Ok(Json(ReportedResults { matches, problems }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct KeepAlive {
    #[schema(value_type = Vec<Id>, max_items = 1000)]
    tickets: Vec<TicketId>,
}

#[derive(Serialize, ToSchema)]
struct KeptAlive {
    /// How long the tickets may now go without being asked for.
    #[schema(format = Int64)]
    idle_seconds: u32,
}

/// Keep many tickets alive
///
/// For a back end that follows its tickets on the event stream. It counts as a `GET` of each, and
/// one that is unknown or closed is skipped.
#[utoipa::path(post, path = "/v1/keep-alive", tag = "matchmaking",
    request_body = KeepAlive,
    responses((status = 200, description = "They count as asked for.", body = KeptAlive)),
)]
async fn keep_tickets_alive(
    _: Backend,
    State(gateway): State<Gateway>,
    Json(KeepAlive { mut tickets }): Json<KeepAlive>,
) -> Result<Json<KeptAlive>, Problem> {
    check_batch(&gateway, tickets.len())?;
    if let Some(last) = tickets.pop() {
        let asked = gateway.ask(|world, reply| {
            (tickets.into_iter()).for_each(|id| watch::keep_alive(world, id));
            // Look-ups are answered in order, so waiting for the last holds back a hasty caller.
            watch::ticket(world, Subject::Ticket(last, None), |_| true, reply);
        });
        asked.await?;
    }
    let idle_seconds = gateway.limits.ticket_idle_seconds.get();
    Ok(Json(KeptAlive { idle_seconds }))
}

fn check_batch(gateway: &Gateway, length: usize) -> Result<(), Problem> {
    if length > MAX_BATCH {
        return Err(Problem::invalid(format!(
            "a request can name {MAX_BATCH} ids at most"
        )));
    }
    gateway.check_ready()
}

fn sort_outcomes<Id: Ord, View>(
    outcomes: Vec<(Id, Result<Json<View>, Problem>)>,
) -> (BTreeMap<Id, View>, BTreeMap<Id, Problem>) {
    let (mut done, mut problems) = (BTreeMap::new(), BTreeMap::new());
    for (id, outcome) in outcomes {
        match outcome {
            Ok(Json(view)) => drop(done.insert(id, view)),
            Err(problem) => drop(problems.insert(id, problem)),
        }
    }
    (done, problems)
}
