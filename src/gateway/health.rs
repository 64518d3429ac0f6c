//! Tells a supervisor, a load balancer and the game whether this node can serve.

use std::net::SocketAddr;

use axum::extract::State;
use bevy_ecs::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{extract::Json, problem::Problem, state::Gateway};
use crate::{StoreStatus, config::ConfigStatus};

/// Triggered once, when the gateway has its database and its settings, and begins to serve.
#[derive(Event, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GatewayReady {
    /// Where it listens.
    pub address: SocketAddr,
}

/// There until [`GatewayReady`] has been triggered.
#[derive(Resource)]
pub(super) struct Starting(pub SocketAddr);

pub(super) fn publish_readiness(
    mut commands: Commands,
    gateway: Res<Gateway>,
    store: Res<StoreStatus>,
    config: Option<Res<ConfigStatus>>,
    starting: Option<Res<Starting>>,
) {
    let is_loading = starting.is_some() && config.is_some_and(|config| config.is_loading());
    // Anyone can ask, so the database's own words stay in the log.
    let outage = match *store {
        StoreStatus::Ready if is_loading => Some("the settings are being read"),
        StoreStatus::Ready => None,
        StoreStatus::Connecting => Some("the node is connecting to its database"),
        StoreStatus::Unavailable(_) => Some("the database is unavailable"),
        StoreStatus::Halted(_) => Some("the node has stopped writing; its log says why"),
    };
    *gateway.outage.write() = outage.map(Problem::unavailable);
    if let Some(starting) = starting.filter(|_| outage.is_none()) {
        commands.remove_resource::<Starting>();
        commands.trigger(GatewayReady {
            address: starting.0,
        });
    }
}

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new()
        .routes(routes!(health))
        .routes(routes!(readiness))
}

#[derive(Serialize, ToSchema)]
struct Healthy {
    ok: bool,
}

/// Whether the process works
///
/// It fails only if the tick stands still, which a restart can mend.
#[utoipa::path(get, path = "/healthz", tag = "health", security(()), responses(
    (status = 200, description = "The tick runs.", body = Healthy),
    (status = 503, description = "It does not."),
))]
async fn health(State(gateway): State<Gateway>) -> Result<Json<Healthy>, Problem> {
    gateway.on_tick(|_| Json(Healthy { ok: true })).await
}

/// Whether to send requests to this node
#[utoipa::path(get, path = "/readyz", tag = "health", security(()), responses(
    (status = 200, description = "It has its database and its settings.", body = Healthy),
    (status = 503, description = "It lacks one."),
))]
async fn readiness(State(gateway): State<Gateway>) -> Result<Json<Healthy>, Problem> {
    gateway.check_ready().map(|()| Json(Healthy { ok: true }))
}
