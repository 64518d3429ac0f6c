//! The routes under `/v1/tickets`.

use axum::extract::State;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::{
    connect::connections,
    match_view::MatchView,
    outlook,
    submit::submit,
    ticket_body::TicketBody,
    ticket_view::TicketView,
    watch::{self, TicketAnswer},
};
use crate::{
    PlayerId,
    gateway::{
        caller::Caller,
        extract::{Json, Path, Wait},
        problem::Problem,
        schema::Id,
        state::Gateway,
    },
    matchmaking::{
        AnswerReadyCheck, Ending, Ticket, TicketId, TicketStatus,
        remote::{Subject, TicketState},
    },
};

pub(super) type TicketResult = Result<Json<TicketView>, Problem>;

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new()
        .routes(routes!(put_ticket, get_ticket, cancel_ticket))
        .routes(routes!(answer_ready_check))
}

/// Queue a party
///
/// Each search for a match needs a new id, such as a UUID. The same id with the same queue and
/// players gives the same ticket again. Keep asking for the ticket, or it is paused and then ended.
/// With `wait`, the answer is held as that of a `GET` is.
#[utoipa::path(put, path = "/v1/tickets/{id}", tag = "matchmaking",
    params(("id" = Id, Path), Wait),
    request_body = TicketBody,
    responses(
        (status = 200, description = "The ticket.", body = TicketView),
        (status = 409, description = "It is refused, as `unknown_queue`, `party`, \
            `already_queued`, `cooldown`, `queue_full`, `queue_paused`, `id_taken` or for its pings."),
    ),
)]
async fn put_ticket(
    caller: Caller,
    State(gateway): State<Gateway>,
    Path(id): Path<TicketId>,
    wait: Wait,
    Json(body): Json<TicketBody>,
) -> TicketResult {
    let state = submit(&gateway, body.into_request(id.clone(), &caller)?).await?;
    match wait.duration() {
        Some(_) => read(&gateway, &caller, subject(id, &caller), wait).await,
        None => show(&gateway, &caller, &state).await,
    }
}

/// Read a ticket
///
/// With `wait`, the answer is held until the ticket is closed, or has a ready check to answer.
/// Asking keeps the ticket alive, and has a paused one wait again.
#[utoipa::path(get, path = "/v1/tickets/{id}", tag = "matchmaking",
    params(("id" = Id, Path), Wait),
    responses(
        (status = 200, description = "The ticket.", body = TicketView),
        (status = 404, description = "There is no such ticket, or it is another player's."),
    ),
)]
async fn get_ticket(
    caller: Caller,
    State(gateway): State<Gateway>,
    Path(id): Path<TicketId>,
    wait: Wait,
) -> TicketResult {
    read(&gateway, &caller, subject(id, &caller), wait).await
}

/// Cancel a ticket
///
/// A match that has begun stands, so look at `status`. Backing out of a ready check earns a cooldown.
#[utoipa::path(delete, path = "/v1/tickets/{id}", tag = "matchmaking",
    params(("id" = Id, Path)),
    responses(
        (status = 200, description = "The ticket, which is closed.", body = TicketView),
        (status = 404, description = "There is no such ticket, or it is another player's."),
    ),
)]
async fn cancel_ticket(
    caller: Caller,
    State(gateway): State<Gateway>,
    Path(id): Path<TicketId>,
) -> TicketResult {
    let subject = subject(id, &caller);
    let closed = gateway.ask(|world, reply| watch::cancel(world, subject, reply));
    show(&gateway, &caller, &found(closed.await?)?).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ReadyAnswer {
    /// Declining ends the ticket, and earns a cooldown.
    accept: bool,
    /// Who answers. Without it, a key answers for the whole party, and a token for its player.
    #[schema(value_type = Option<Id>)]
    player: Option<PlayerId>,
    /// With this, a late copy of the request cannot answer the ticket's next ready check.
    match_id: Option<Uuid>,
}

/// Answer a ready check
#[utoipa::path(post, path = "/v1/tickets/{id}/ready", tag = "matchmaking",
    params(("id" = Id, Path)),
    request_body = ReadyAnswer,
    responses(
        (status = 200, description = "The ticket, with the answer recorded.", body = TicketView),
        (status = 404, description = "There is no such ticket, or the player is not in it."),
        (status = 409, description = "`no_ready_check`: there is none to answer."),
    ),
)]
async fn answer_ready_check(
    caller: Caller,
    State(gateway): State<Gateway>,
    Path(id): Path<TicketId>,
    Json(answer): Json<ReadyAnswer>,
) -> TicketResult {
    if !answer.player.iter().all(|it| caller.may_act_for(it)) {
        return Err(Problem::forbidden(
            "a player token answers only for its own player",
        ));
    }
    let player = answer.player.or(caller.player().cloned());
    let subject = Subject::Ticket(id, player.clone());
    let mut state = found(watch::find_ticket(&gateway, subject.clone()).await?)?;
    let offered = answer.match_id.or(state.ticket.status().match_id());
    let players = player.map_or_else(|| state.ticket.players().cloned().collect(), |it| vec![it]);
    let answer = ReadyCheckAnswer {
        accept: answer.accept,
        offered,
        players,
    };
    if let Some(match_id) = offered.filter(|_| answer.is_awaited_by(&state.ticket)) {
        let answer = answer.clone();
        let answered = gateway.ask(move |world, reply| {
            for player in answer.players.iter().cloned() {
                world.trigger(match answer.accept {
                    true => AnswerReadyCheck::accept(match_id, player),
                    false => AnswerReadyCheck::decline(match_id, player),
                });
            }
            watch::ticket(world, subject, move |it| !answer.is_awaited_by(it), reply);
        });
        state = found(answered.await?)?;
    }
    match answer.is_recorded_in(&state.ticket) {
        true => show(&gateway, &caller, &state).await,
        false => Err(Problem::conflict(
            "no_ready_check",
            "the ticket has no such ready check",
        )),
    }
}

#[derive(Clone)]
struct ReadyCheckAnswer {
    accept: bool,
    offered: Option<Uuid>,
    players: Vec<PlayerId>,
}

impl ReadyCheckAnswer {
    fn is_awaited_by(&self, ticket: &Ticket) -> bool {
        let is_asked = matches!(ticket.status(), TicketStatus::ReadyCheck { .. });
        is_asked && ticket.status().match_id() == self.offered && !self.is_recorded_in(ticket)
    }

    fn is_recorded_in(&self, ticket: &Ticket) -> bool {
        if !self.accept {
            return *ticket.status() == TicketStatus::Ended(Ending::Declined);
        }
        let is_same_match = self.offered.is_some() && ticket.status().match_id() == self.offered;
        is_same_match && self.players.iter().all(|it| ticket.has_accepted(it))
    }
}

fn subject(id: TicketId, caller: &Caller) -> Subject {
    Subject::Ticket(id, caller.player().cloned())
}

fn found(answer: TicketAnswer) -> Result<TicketState, Problem> {
    answer.ok_or_else(|| Problem::not_found("unknown_ticket", "there is no such ticket"))
}

/// Answers a `GET`: it holds the request if asked to, and adds the outlook of a waiting ticket.
pub(super) async fn read(
    gateway: &Gateway,
    caller: &Caller,
    subject: Subject,
    wait: Wait,
) -> TicketResult {
    if let Some(wait) = wait.duration() {
        let (subject, player) = (subject.clone(), caller.player().cloned());
        let is_done = move |ticket: &Ticket| needs_action(ticket, player.as_ref());
        let watch = gateway.ask_within(wait, |world, reply| {
            watch::ticket(world, subject, is_done, reply);
        });
        if let Some(answer) = watch.await? {
            return show(gateway, caller, &found(answer)?).await;
        }
    }
    let state = found(watch::find_ticket(gateway, subject).await?)?;
    let Json(mut view) = show(gateway, caller, &state).await?;
    if *state.ticket.status() == TicketStatus::Waiting {
        let outlook = outlook::find(gateway, state.ticket.id().clone()).await;
        view.outlook = outlook.map(Into::into);
    }
    Ok(Json(view))
}

/// Whether the ticket is closed, or lacks an answer to its ready check from `player` or from anyone.
fn needs_action(ticket: &Ticket, player: Option<&PlayerId>) -> bool {
    let mut asked = (ticket.players()).filter(|it| player.is_none_or(|player| player == *it));
    match ticket.status() {
        TicketStatus::ReadyCheck { .. } => asked.any(|it| !ticket.has_accepted(it)),
        status => !status.is_live(),
    }
}

pub(super) async fn show(gateway: &Gateway, caller: &Caller, state: &TicketState) -> TicketResult {
    let connections = connections(gateway, caller, state).await?;
    let mut view = TicketView::from(&state.ticket);
    view.game = (state.game.as_deref()).map(|game| MatchView::new(game, caller.player()));
    view.connections = connections;
    Ok(Json(view))
}
