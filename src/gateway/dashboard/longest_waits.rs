//! `GET /v1/admin/longest-waits`: whom an operator should look up.

use axum::extract::State;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    PlayerId, Timestamp,
    gateway::{
        caller::Admin,
        extract::{Json, Query},
        problem::Problem,
        schema::{Id, Name, Time},
        state::Gateway,
        waiters::Waiters,
    },
    matchmaking::{LongestWaits, QueueId, Ticket, TicketId, remote},
};

type Requests = Waiters<Option<QueueId>, Vec<Ticket>>;

pub(super) fn build(app: &mut App) -> OpenApiRouter<Gateway> {
    app.init_resource::<Requests>().add_observer(
        |found: On<LongestWaits>, mut requests: ResMut<Requests>| {
            requests.answer(&found.queue, &found.tickets);
        },
    );
    OpenApiRouter::new().routes(routes!(longest_waits))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WaitsQuery {
    /// Only the tickets in this queue.
    #[param(value_type = Option<Name>, nullable = false)]
    queue: Option<QueueId>,
}

#[derive(Serialize, ToSchema)]
struct OldestTickets {
    #[schema(value_type = Time)]
    now: Timestamp,
    /// Up to 10, oldest first.
    tickets: Vec<OldTicket>,
}

#[derive(Serialize, ToSchema)]
struct OldTicket {
    #[schema(value_type = Id)]
    id: TicketId,
    /// The queue that it was submitted to.
    #[schema(value_type = Id)]
    queue: QueueId,
    #[schema(value_type = Vec<Id>)]
    players: Vec<PlayerId>,
    #[schema(value_type = Time)]
    since: Timestamp,
}

/// The live tickets that have waited longest
///
/// This route serves the dashboard, and can change in any release.
#[utoipa::path(get, path = "/v1/admin/longest-waits", tag = "admin", params(WaitsQuery),
    responses((status = 200, description = "The tickets.", body = OldestTickets)))]
async fn longest_waits(
    _: Admin,
    State(gateway): State<Gateway>,
    Query(WaitsQuery { queue }): Query<WaitsQuery>,
) -> Result<Json<OldestTickets>, Problem> {
    let tickets = gateway.ask(move |world, reply| {
        // The answer takes a look at every live ticket, so callers share one.
        if !world.resource::<Requests>().is_awaited(&queue) {
            remote::ask_for_longest_waits(world, queue.clone());
        }
        world.resource_mut::<Requests>().add(queue, reply);
    });
    let tickets = tickets.await?.into_iter().map(|ticket| OldTicket {
        id: ticket.id().clone(),
        queue: ticket.queue().clone(),
        players: ticket.players().cloned().collect(),
        since: ticket.since(),
    });
    Ok(Json(OldestTickets {
        now: gateway.clock.now(),
        tickets: tickets.collect(),
    }))
}
