//! The routes under `/v1/admin`. They read and act through [`inspect`](crate::inspect), as the
//! `wonder` commands do, so any node gives the same answer.

mod action_body;
mod actions;
mod export;
mod operators;
mod player;
mod status;
mod tickets;
mod trading;

use axum::Extension;
use utoipa_axum::router::OpenApiRouter;

use super::state::Gateway;

pub(super) fn routes() -> OpenApiRouter<Gateway> {
    (status::routes())
        .merge(player::routes())
        .merge(trading::routes())
        .merge(export::routes())
        .merge(actions::routes())
        .layer(Extension(operators::Operators::default()))
}
