//! The look-up of one player.

use std::time::Duration;

use axum::{Extension, extract::State};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    operators::Operators,
    tickets::{PlayerTicket, PlayerWait},
    trading::TradingRecord,
};
use crate::{
    PlayerId, Timestamp,
    gateway::{
        caller::Admin,
        extract::{Json, Path, Query},
        problem::Problem,
        schema::{Id, Time},
        state::Gateway,
    },
};

/// A queue whose coordinator takes longer to say why a ticket waits counts as having none.
const EXPLANATION_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new()
        .routes(routes!(look_up_player))
        .routes(routes!(explain_wait))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct LookUpQuery {
    /// How many of their newest trades, and of their tickets, to give. 20 unless set.
    #[param(maximum = 255, nullable = false)]
    last: Option<u8>,
    /// How far back to look for tickets, 24 unless set. The events of that time are read through.
    /// The latest ticket is given however old it is.
    #[param(maximum = 65535, nullable = false)]
    hours: Option<u16>,
}

#[derive(Serialize, ToSchema)]
struct PlayerRecord {
    #[schema(value_type = Id)]
    player: PlayerId,
    matchmaking: MatchmakingRecord,
    trading: TradingRecord,
}

#[derive(Serialize, ToSchema)]
struct MatchmakingRecord {
    #[schema(value_type = Option<Time>)]
    cooldown_until: Option<Timestamp>,
    /// Their live ticket, if they have one, and then the others, newest first.
    tickets: Vec<PlayerTicket>,
}

/// Look a player up
///
/// A player of whom nothing is on record has empty lists.
#[utoipa::path(get, path = "/v1/admin/players/{id}", tag = "admin",
    params(("id" = Id, Path), LookUpQuery),
    responses((status = 200, description = "Their tickets, matches, offers and trades.", body = PlayerRecord)),
)]
async fn look_up_player(
    _: Admin,
    State(gateway): State<Gateway>,
    Extension(operators): Extension<Operators>,
    Path(player): Path<PlayerId>,
    Query(query): Query<LookUpQuery>,
) -> Result<Json<PlayerRecord>, Problem> {
    let (now, last) = (gateway.clock.now(), query.last.unwrap_or(20));
    let since = now.before(Duration::from_hours(query.hours.unwrap_or(24).into()));
    let record = operators.run(&gateway, move |operator| {
        let inspector = operator.inspector();
        let queued = inspector.player_tickets(&player, since, now)?;
        let tickets = queued.tickets.iter().take(last.into());
        Ok(PlayerRecord {
            matchmaking: MatchmakingRecord {
                cooldown_until: queued.cooldown_until,
                tickets: tickets.map(|it| PlayerTicket::new(it, &player)).collect(),
            },
            trading: inspector.player(&player, now, last.into())?.into(),
            player,
        })
    });
    record.await.map(Json)
}

/// Say why a player waits for a match, or why they do not
///
/// It asks the coordinator of each queue of their ticket, and waits up to 5 seconds for them.
#[utoipa::path(get, path = "/v1/admin/players/{id}/wait", tag = "admin",
    params(("id" = Id, Path)),
    responses((status = 200, description = "In words and as data.", body = PlayerWait)),
)]
async fn explain_wait(
    _: Admin,
    State(gateway): State<Gateway>,
    Extension(operators): Extension<Operators>,
    Path(player): Path<PlayerId>,
) -> Result<Json<PlayerWait>, Problem> {
    let now = gateway.clock.now();
    let wait = operators.run(&gateway, move |operator| {
        Ok(operator.explain_wait(&player, now, EXPLANATION_TIMEOUT)?)
    });
    Ok(Json(wait.await?.into()))
}
