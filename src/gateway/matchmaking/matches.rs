//! The routes under `/v1/matches`.

use std::sync::Arc;

use axum::extract::State;
use bevy_ecs::prelude::*;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::{
    match_view::MatchView,
    watch::{self, MatchAnswer},
};
use crate::{
    PlayerId, Timestamp,
    gateway::{
        caller::Backend,
        extract::{Json, Path, Wait},
        problem::Problem,
        schema::Id,
        state::Gateway,
    },
    matchmaking::{
        CallOff, Match, Queue, QueueId, ReportLeavers, ReportNoShow, ReportRefusal, ReportResult,
        StopBackfill,
        remote::{MatchState, Stage},
    },
};

type MatchResult = Result<Json<MatchView>, Problem>;

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new()
        .routes(routes!(get_match))
        .routes(routes!(report_result))
        .routes(routes!(report_no_show))
        .routes(routes!(report_leavers))
        .routes(routes!(stop_backfill))
}

/// Read a match
///
/// With `wait`, the answer is held until the match has its result or is called off.
#[utoipa::path(get, path = "/v1/matches/{id}", tag = "matchmaking",
    params(("id" = Uuid, Path), Wait),
    responses(
        (status = 200, description = "The match.", body = MatchView),
        (status = 404, description = "No such match has begun within its queue's history."),
    ),
)]
async fn get_match(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(id): Path<Uuid>,
    wait: Wait,
) -> MatchResult {
    if let Some(wait) = wait.duration() {
        let over = gateway.ask_within(wait, move |world, reply| {
            watch::game(world, id, |it| !it.is_playing(), reply);
        });
        if let Some(answer) = over.await? {
            return show(answer);
        }
    }
    show(watch::find_match(&gateway, id).await?)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"ranks": [1, 2]})))]
pub(super) struct ResultBody {
    /// One for each team, in the match's order. A lower rank is better, and equal ranks draw.
    #[schema(value_type = Vec<Rank>)]
    pub ranks: Vec<u32>,
}

#[derive(ToSchema)]
#[schema(maximum = 4294967295_u32, format = Int64)]
#[expect(dead_code, reason = "only its schema is used")]
struct Rank(u32);

/// Report a result
///
/// The first result stands. Sending the same ranks again gives the same answer.
#[utoipa::path(post, path = "/v1/matches/{id}/result", tag = "matchmaking",
    params(("id" = Uuid, Path)),
    request_body = ResultBody,
    responses(
        (status = 200, description = "The match, with the `changes` of ratings.", body = MatchView),
        (status = 404, description = "No such match has begun within its queue's history."),
        (status = 409, description = "`ranks`, `already_reported` or `not_started`."),
    ),
)]
async fn report_result(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(id): Path<Uuid>,
    Json(body): Json<ResultBody>,
) -> MatchResult {
    report(&gateway, id, Report::Result(body.ranks)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PlayersBody {
    #[schema(value_type = Vec<Id>)]
    players: Vec<PlayerId>,
}

/// Report players who never joined
///
/// The match is called off. They get a cooldown, and the other tickets wait again.
#[utoipa::path(post, path = "/v1/matches/{id}/no-show", tag = "matchmaking",
    params(("id" = Uuid, Path)),
    request_body = PlayersBody,
    responses(
        (status = 200, description = "The match.", body = MatchView),
        (status = 404, description = "No such match has begun within its queue's history."),
        (status = 409, description = "`players`, `too_late`, `already_reported` or `not_started`."),
    ),
)]
async fn report_no_show(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(id): Path<Uuid>,
    Json(body): Json<PlayersBody>,
) -> MatchResult {
    report(&gateway, id, Report::NoShow(body.players)).await
}

/// Report players who have left
///
/// The match goes on. While it takes newcomers, their seats are offered to the queue.
#[utoipa::path(post, path = "/v1/matches/{id}/leavers", tag = "matchmaking",
    params(("id" = Uuid, Path)),
    request_body = PlayersBody,
    responses(
        (status = 200, description = "The match.", body = MatchView),
        (status = 404, description = "No such match has begun within its queue's history."),
        (status = 409, description = "`players`, `already_reported` or `not_started`."),
    ),
)]
async fn report_leavers(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(id): Path<Uuid>,
    Json(body): Json<PlayersBody>,
) -> MatchResult {
    report(&gateway, id, Report::Leavers(body.players)).await
}

/// Close a match to newcomers
#[utoipa::path(post, path = "/v1/matches/{id}/stop-backfill", tag = "matchmaking",
    params(("id" = Uuid, Path)),
    responses(
        (status = 200, description = "The match.", body = MatchView),
        (status = 404, description = "No such match has begun within its queue's history."),
        (status = 409, description = "`unknown_queue`: its queue has been removed."),
    ),
)]
async fn stop_backfill(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(id): Path<Uuid>,
) -> MatchResult {
    report(&gateway, id, Report::StopBackfill(gateway.clock.now())).await
}

pub(super) enum Report {
    Result(Vec<u32>),
    NoShow(Vec<PlayerId>),
    Leavers(Vec<PlayerId>),
    /// With the time of the request.
    StopBackfill(Timestamp),
}

impl Report {
    /// Whether the match is as this report would leave it.
    fn is_recorded_in(&self, state: &MatchState) -> bool {
        let (game, stage) = (state.game(), &state.stage);
        let has_left = |id: &PlayerId| has_left(game, id);
        match self {
            Self::Result(own) => matches!(stage, Stage::Finished { ranks, .. } if ranks == own),
            Self::NoShow(_) => matches!(stage, Stage::CalledOff(CallOff::NoShow)),
            Self::Leavers(players) => !players.is_empty() && players.iter().all(has_left),
            Self::StopBackfill(at) => !state.is_playing() || game.open_until <= Some(*at),
        }
    }

    /// Refuses what the coordinator would, because its refusal does not say which report it is for.
    fn check(&self, game: &Match) -> Result<(), ReportRefusal> {
        let plays = |id: &PlayerId| game.players().any(|it| it.id == *id);
        let took_part = |id: &PlayerId| plays(id) || has_left(game, id);
        let are_all = |ids: &[PlayerId], fits: &dyn Fn(&PlayerId) -> bool| {
            (1..=Queue::MAX_PLAYERS).contains(&ids.len()) && ids.iter().all(fits)
        };
        match self {
            Self::Result(ranks) if ranks.len() != game.teams.len() => Err(ReportRefusal::Ranks),
            Self::NoShow(ids) if !are_all(ids, &plays) => Err(ReportRefusal::Players),
            Self::Leavers(ids) if !are_all(ids, &took_part) => Err(ReportRefusal::Players),
            _ => Ok(()),
        }
    }

    /// Which refusals this report can still get once it has passed [`check`](Self::check).
    fn possible_refusals(&self) -> fn(&ReportRefusal) -> bool {
        match self {
            Self::NoShow(_) => |_| true,
            _ => |why| !matches!(why, ReportRefusal::Players | ReportRefusal::TooLate),
        }
    }

    fn send(&self, world: &mut World, queue: QueueId, id: Uuid) {
        match self {
            Self::Result(ranks) => world.trigger(ReportResult::new(queue, id, &**ranks)),
            Self::NoShow(players) => world.trigger(ReportNoShow::new(queue, id, &**players)),
            Self::Leavers(players) => world.trigger(ReportLeavers::new(queue, id, &**players)),
            Self::StopBackfill(_) => world.trigger(StopBackfill::new(queue, id)),
        }
        if matches!(self, Self::Leavers(_) | Self::StopBackfill(_)) {
            watch::refresh_match(world, id);
        }
    }
}

fn has_left(game: &Match, id: &PlayerId) -> bool {
    game.leavers.iter().any(|it| it.member.id == *id)
}

/// Sends a report unless the match has it already, so that repeating one gives the same answer.
pub(super) async fn report(gateway: &Gateway, id: Uuid, report: Report) -> MatchResult {
    let report = Arc::new(report);
    let mut state = watch::find_match(gateway, id).await??;
    let mut refusal = None;
    if state.is_playing() && !report.is_recorded_in(&state) {
        report.check(state.game())?;
        let (report, queue) = (report.clone(), state.game().queue.clone());
        let answer = gateway.ask(move |world, reply| {
            report.send(world, queue, id);
            let refusals = report.possible_refusals();
            let is_done = move |it: &MatchState| !it.is_playing() || report.is_recorded_in(it);
            watch::report(world, id, is_done, refusals, reply);
        });
        state = match answer.await? {
            Ok(state) => state,
            // The refusal may be that of a copy which came second.
            Err(why) => {
                refusal = Some(why);
                watch::find_match(gateway, id).await??
            }
        };
    }
    match state.stage {
        _ if report.is_recorded_in(&state) => show(Ok(state)),
        Stage::Finished { .. } => Err(ReportRefusal::AlreadyReported.into()),
        _ => Err(refusal.unwrap_or(ReportRefusal::NotStarted).into()),
    }
}

fn show(answer: MatchAnswer) -> MatchResult {
    Ok(Json(MatchView::new(&*answer?, None)))
}

impl From<ReportRefusal> for Problem {
    fn from(refusal: ReportRefusal) -> Self {
        let code = match refusal {
            ReportRefusal::UnknownMatch => {
                return Self::not_found("unknown_match", "there is no such match");
            }
            ReportRefusal::UnknownQueue => "unknown_queue",
            ReportRefusal::NotStarted => "not_started",
            ReportRefusal::AlreadyReported => "already_reported",
            ReportRefusal::Ranks => "ranks",
            ReportRefusal::Players => "players",
            ReportRefusal::TooLate => "too_late",
        };
        Self::conflict(code, refusal)
    }
}
