//! The tick's dealings with the store: news in at its start, decisions out at its end.

use std::sync::Arc;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use tracing::warn;

use super::{
    admin::{AdminAction, AdminRequest},
    coordinator, desk,
    event::TradeEvent,
    notification::TradeRecorded,
    rulebook::Rulebook,
    stream::{Request, STREAM, Trade},
};
use crate::{
    config::ReloadConfig,
    node::{Node, Role},
    notify::{Inbox, notify},
    store::{Lead, Link, Logged, NodeId, Store},
};

pub(super) fn register(app: &mut App) {
    Inbox::<AdminRequest>::add_to(app);
    app.insert_resource(Link::<Trade>::new(STREAM));
}

pub(super) fn receive(world: &mut World) {
    for request in Inbox::<AdminRequest>::take(world) {
        world
            .resource_mut::<Link<Trade>>()
            .send(Request::Admin(request));
    }
    let Some(update) = world.resource_mut::<Link<Trade>>().receive() else {
        return;
    };
    match update.lead {
        Lead::Unchanged => {}
        Lead::Gained(state) => coordinator::take_office(world, state),
        Lead::Lost => coordinator::stand_down(world),
    }
    coordinator::take_in(world, update.intake);
    for Logged { number, at, event } in update.events {
        desk::hear(world, &event);
        if let TradeEvent::Administered(report) = &event
            && report.request.action == AdminAction::Reload
        {
            world.trigger(ReloadConfig);
        }
        notify(world, TradeRecorded { number, at, event });
    }
    for answer in update.answers {
        desk::adopt(world, answer);
    }
    if update.missed {
        desk::ask_again(world);
    }
}

/// What the operator has been warned of, so that each warning comes once.
#[derive(Default)]
pub(super) struct Warned {
    rival: Option<NodeId>,
    configs: Option<(Arc<str>, Arc<str>)>,
}

pub(super) fn send(
    mut link: ResMut<Link<Trade>>,
    store: Res<Store>,
    node: Res<Node>,
    time: Res<Time<Fixed>>,
    rulebook: Option<Res<Rulebook>>,
    mut warned: Local<Warned>,
) {
    let term = node.term(time.timestep()).filter(|_| rulebook.is_some());
    link.exchange(&store, node.id(), term);

    let Some(leader) = link.leader().filter(|leader| Some(*leader) != node.id()) else {
        return;
    };
    if node.role() == Role::Local && warned.rival.replace(leader) != Some(leader) {
        warn!(
            "node {leader} is matching on this database, so this one waits its turn; use the role `Orchestrator` if that is meant"
        );
    }
    if let (Some(ours), Some(theirs)) = (rulebook, &link.notice().config) {
        let configs = Some((ours.0.fingerprint.clone(), theirs.clone()));
        if warned.configs != configs && ours.0.fingerprint != *theirs {
            warn!(
                "the channels here differ from those of the coordinator, node {leader}, whose own decide"
            );
        }
        warned.configs = configs;
    }
}

pub(super) fn close(world: &mut World) {
    world.resource_scope(|world, mut link: Mut<Link<Trade>>| link.close(world.resource()));
    coordinator::stand_down(world);
}
