//! Puts the routes of every area together.

use std::sync::Arc;

use axum::{
    Extension, Router,
    body::Bytes,
    http::{StatusCode, header},
    routing::get,
};
use bevy_app::App;
use utoipa::OpenApi;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    admin,
    caller::{Backend, Caller},
    dashboard, events, health, matchmaking, offers, openapi,
    problem::Problem,
    state::Gateway,
};
use crate::{matchmaking::MatchmakingPlugin, trade::TradePlugin};

/// Gives the text of `/metrics`.
pub(super) type RenderMetrics = Arc<dyn Fn() -> String + Send + Sync>;

/// Adds each area's systems to the App, and gives its routes. An area whose plugin the App lacks
/// is left out.
pub(super) fn build(app: &mut App, gateway: Gateway, render: Option<RenderMetrics>) -> Router {
    let mut routes = OpenApiRouter::with_openapi(openapi::Document::openapi());
    if app.is_plugin_added::<MatchmakingPlugin>() {
        routes = routes.merge(matchmaking::build(app));
    }
    if app.is_plugin_added::<TradePlugin>() {
        routes = routes.merge(offers::build(app));
    }
    routes = routes.merge(events::build(app)).merge(health::routes());
    routes = routes.merge(admin::routes());
    routes = routes.merge(dashboard::build(app));
    if let Some(render) = render {
        let metrics = OpenApiRouter::new().routes(routes!(metrics));
        routes = routes.merge(metrics.layer(Extension(render)));
    }

    let (router, document) = routes.split_for_parts();
    let document = Bytes::from(openapi::complete(&document).to_string());
    let document = ([(header::CONTENT_TYPE, "application/json")], document);
    router
        .route("/openapi.json", get(document))
        .fallback(no_such_route)
        .method_not_allowed_fallback(no_such_method)
        .with_state(gateway)
}

/// This node's metrics, for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "health", responses(
    (status = 200, description = "The text format.", body = String, content_type = "text/plain"),
))]
async fn metrics(_: Backend, Extension(render): Extension<RenderMetrics>) -> String {
    render()
}

async fn no_such_route(_: Caller) -> Problem {
    Problem::not_found("unknown_route", "no such route; /openapi.json lists them")
}

async fn no_such_method(_: Caller) -> Problem {
    let detail = "this route does not take that method";
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail)
}
