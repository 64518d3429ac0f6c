//! The routes under `/v1/queues`: the list of them, and their ratings.

use axum::extract::State;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::match_view::RatingView;
use crate::{
    PlayerId,
    gateway::{
        caller::Backend,
        extract::{Json, Path, Query},
        problem::Problem,
        schema::{Id, Name},
        state::Gateway,
        waiters::Waiters,
    },
    matchmaking::{
        FindLeaderboard, FindRating, LeaderboardFound, PlayerRole, QueueId, QueueStatus, Queues,
        Rating, RatingFound,
    },
};

const DEFAULT_PAGE: usize = 50;

pub(super) type Ratings = Waiters<(QueueId, PlayerId, Option<PlayerRole>), Option<Rating>>;
/// `None` for an unknown queue.
pub(super) type Leaderboards = Waiters<FindLeaderboard, Option<LeaderboardFound>>;

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new()
        .routes(routes!(list_queues))
        .routes(routes!(get_leaderboard))
        .routes(routes!(get_rating))
}

pub(super) fn answer_questions(
    (mut found_ratings, mut ratings): (MessageReader<RatingFound>, ResMut<Ratings>),
    (mut found_pages, mut pages): (MessageReader<LeaderboardFound>, ResMut<Leaderboards>),
) {
    for found in found_ratings.read() {
        let key = (
            found.queue.clone(),
            found.player.clone(),
            found.role.clone(),
        );
        ratings.answer(&key, &found.rating);
    }
    for page in found_pages.read() {
        pages.answer(&page.request, &Some(page.clone()));
    }
}

#[derive(Serialize, ToSchema)]
struct QueueList {
    queues: Vec<ListedQueue>,
}

#[derive(Serialize, ToSchema)]
struct ListedQueue {
    #[schema(value_type = Id)]
    id: QueueId,
    /// Its live tickets, on all nodes.
    tickets: usize,
    /// The players in them.
    players: usize,
}

/// List the queues
#[utoipa::path(get, path = "/v1/queues", tag = "matchmaking",
    responses((status = 200, description = "The queues, by id.", body = QueueList)),
)]
async fn list_queues(
    _: Backend,
    State(gateway): State<Gateway>,
) -> Result<Json<QueueList>, Problem> {
    let listed = gateway.ask(|world, reply| {
        let mut statuses = world.query::<&QueueStatus>();
        reply.send(Vec::from_iter(statuses.iter(world).map(|it| ListedQueue {
            id: it.queue.clone(),
            tickets: it.tickets,
            players: it.players,
        })));
    });
    let mut queues = listed.await?;
    queues.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(Json(QueueList { queues }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PageQuery {
    /// How many better players come before the page.
    #[param(maximum = 4294967295_u32, format = Int64, nullable = false)]
    skip: Option<u32>,
    /// The most players on the page, 50 unless set.
    #[param(minimum = 1, maximum = 200, nullable = false)]
    limit: Option<usize>,
    /// In place of `skip`, the player to have in the middle of the page.
    #[param(value_type = Option<Id>, nullable = false)]
    around: Option<PlayerId>,
    /// Whose leaderboard, where the queue keeps a rating for each role.
    #[param(value_type = Option<Name>, nullable = false)]
    role: Option<PlayerRole>,
}

#[derive(Serialize, ToSchema)]
struct Leaderboard {
    /// Best first.
    players: Vec<RankedPlayer>,
    /// How many players the whole leaderboard has.
    total: usize,
    /// The `skip` of the next page, or null after the last.
    next: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct RankedPlayer {
    /// 1 for the best. Players with the same `mu` share a rank.
    rank: usize,
    #[schema(value_type = Id)]
    player: PlayerId,
    #[serde(flatten)]
    rating: RatingView,
}

/// Read a page of a leaderboard
#[utoipa::path(get, path = "/v1/queues/{id}/leaderboard", tag = "matchmaking",
    params(("id" = Name, Path), PageQuery),
    responses(
        (status = 200, description = "The page.", body = Leaderboard),
        (status = 404, description = "There is no such queue."),
    ),
)]
async fn get_leaderboard(
    _: Backend,
    State(gateway): State<Gateway>,
    Path(queue): Path<QueueId>,
    Query(query): Query<PageQuery>,
) -> Result<Json<Leaderboard>, Problem> {
    let (length, longest) = (
        query.limit.unwrap_or(DEFAULT_PAGE),
        FindLeaderboard::MAX_PAGE,
    );
    if !(1..=longest).contains(&length) {
        return Err(Problem::invalid(format!(
            "`limit` must be from 1 to {longest}"
        )));
    }
    let mut request = match query.around {
        Some(player) => FindLeaderboard::around(queue.clone(), player, length),
        None => FindLeaderboard::page(queue.clone(), query.skip.unwrap_or(0) as usize, length),
    };
    if let Some(role) = query.role {
        request = request.in_role(role);
    }
    let found = gateway.ask(move |world, reply| {
        if world
            .get_resource::<Queues>()
            .and_then(|it| it.get(&queue))
            .is_none()
        {
            return reply.send(None);
        }
        world
            .resource_mut::<Leaderboards>()
            .add(request.clone(), reply);
        world.trigger(request);
    });
    let page = found.await?.ok_or_else(unknown_queue)?;
    let end = page.skipped + page.players.len();
    let players = page.players.into_iter().map(|it| RankedPlayer {
        rank: it.rank,
        player: it.player,
        rating: it.rating.into(),
    });
    Ok(Json(Leaderboard {
        next: (players.len() > 0 && end < page.total).then_some(end),
        players: players.collect(),
        total: page.total,
    }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RoleQuery {
    /// Which rating, where the queue keeps one for each role.
    #[param(value_type = Option<Name>, nullable = false)]
    role: Option<PlayerRole>,
}

/// Read a player's rating
///
/// A player who has never been rated has the queue's starting rating, with no games.
#[utoipa::path(get, path = "/v1/queues/{id}/ratings/{player}", tag = "matchmaking",
    params(("id" = Name, Path), ("player" = Id, Path), RoleQuery),
    responses(
        (status = 200, description = "The rating of their next ticket.", body = RatingView),
        (status = 404, description = "There is no such queue."),
    ),
)]
async fn get_rating(
    _: Backend,
    State(gateway): State<Gateway>,
    Path((queue, player)): Path<(QueueId, PlayerId)>,
    Query(RoleQuery { role }): Query<RoleQuery>,
) -> Result<Json<RatingView>, Problem> {
    let mut request = FindRating::new(queue.clone(), player.clone());
    if let Some(role) = &role {
        request = request.in_role(role.clone());
    }
    let found = gateway.ask(|world, reply| {
        world
            .resource_mut::<Ratings>()
            .add((queue, player, role), reply);
        world.trigger(request);
    });
    Ok(Json(found.await?.ok_or_else(unknown_queue)?.into()))
}

fn unknown_queue() -> Problem {
    Problem::not_found("unknown_queue", "there is no such queue")
}
