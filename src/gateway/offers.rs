//! Trading: the claim ticket, with the game at the other end of a wire.
//!
//! Every answer about an offer is read from the database, so it is committed, and the same on every
//! node. A write is a request to the coordinator, followed by a wait until the records show it.

mod answers;
mod bodies;
mod channels;
mod dry_run;
mod follow;
mod players;
mod steps;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use utoipa_axum::{router::OpenApiRouter, routes};

pub(super) use self::answers::event;
use super::state::{Gateway, GatewaySystems};

/// Adds the system that wakes waiting requests, and gives the routes.
pub(super) fn build(app: &mut App) -> OpenApiRouter<Gateway> {
    app.init_resource::<follow::Followers>()
        .add_systems(FixedUpdate, follow::wake.in_set(GatewaySystems::Answer));
    OpenApiRouter::new()
        .routes(routes!(dry_run::check_offer))
        .routes(routes!(steps::put_offer, steps::get_offer))
        .routes(routes!(steps::cancel_offer))
        .routes(routes!(steps::claim_offer))
        .routes(routes!(steps::settle_offer))
        .routes(routes!(players::list_offers))
        .routes(routes!(players::get_trade_history))
        .routes(routes!(players::get_trade_limits))
        .routes(routes!(channels::list_channels))
        .routes(routes!(channels::search_channel))
}
