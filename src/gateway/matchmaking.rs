//! The routes of matchmaking.

mod batches;
mod connect;
mod match_view;
mod matches;
mod outlook;
mod players;
mod polls;
mod queues;
mod submit;
mod ticket_body;
mod ticket_view;
mod tickets;
mod watch;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use utoipa_axum::router::OpenApiRouter;

pub(super) use self::{match_view::MatchView, ticket_view::TicketView};
use super::state::{Gateway, GatewaySystems};
use crate::matchmaking::remote::Feed;

/// Adds the systems that answer matchmaking's requests, and gives the routes.
pub(super) fn build(app: &mut App) -> OpenApiRouter<Gateway> {
    let systems = (
        submit::answer_submits,
        outlook::answer_outlooks,
        queues::answer_questions,
        watch::answer_watchers,
        watch::abandon_idle_tickets,
    );
    app.init_resource::<Feed>()
        .init_resource::<submit::Submits>()
        .init_resource::<outlook::Outlooks>()
        .init_resource::<queues::Ratings>()
        .init_resource::<queues::Leaderboards>()
        .init_resource::<polls::Polls>()
        .init_resource::<watch::Watchers>()
        .add_observer(watch::take_refusal)
        .add_systems(FixedUpdate, systems.chain().in_set(GatewaySystems::Answer));
    (tickets::routes().merge(players::routes()))
        .merge(matches::routes())
        .merge(batches::routes())
        .merge(queues::routes())
}
