//! The dashboard: one page at `/`, and the history that its plots show.

mod figures;
mod files;
mod history;
mod longest_waits;
mod sampling;
mod series;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::state::{Gateway, GatewaySystems};
use crate::matchmaking::{MatchmakingPlugin, RecentActivity};

pub(super) fn build(app: &mut App) -> OpenApiRouter<Gateway> {
    app.init_resource::<RecentActivity>()
        .init_resource::<history::History>()
        .add_systems(FixedUpdate, sampling::sample.in_set(GatewaySystems::Answer));
    let routes = OpenApiRouter::from(files::routes()).routes(routes!(series::series));
    match app.is_plugin_added::<MatchmakingPlugin>() {
        true => routes.merge(longest_waits::build(app)),
        false => routes,
    }
}
