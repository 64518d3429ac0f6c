//! Receives news from the store at the start of a tick, and sends decisions at its end.

use std::sync::Arc;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use tracing::warn;

use super::{
    active_rules::ActiveRules,
    admin::{AdminAction, AdminRequest},
    link::{Coordination, TradeLink},
    local,
    notification::TradeRecorded,
    protocol::{Answer, Request},
};
use crate::{
    clock::Alarm,
    config::ConfigReporter,
    node::Role,
    notify::{Inbox, notify},
    store::NodeId,
    stream::{News, Tick},
};

pub(super) fn register(app: &mut App) {
    Inbox::<AdminRequest>::add_to(app);
    app.init_resource::<TradeLink>();
}

pub(super) fn receive(
    mut link: ResMut<TradeLink>,
    worklist: Res<local::Worklist>,
    tick: Tick,
) -> Coordination {
    link.receive(&tick, worklist.players_due())
}

/// Handles news for as long as the budget allows. The game's observers run after each piece.
pub(super) fn handle_news(world: &mut World) {
    for request in Inbox::<AdminRequest>::take(world) {
        if request.action == AdminAction::Reload
            && let Some(mut reporter) = world.get_resource_mut::<ConfigReporter>()
        {
            reporter.reload_everywhere(request.id, request.by.clone());
        }
        world
            .resource_mut::<TradeLink>()
            .send(Request::Admin(request));
    }
    let Some(mut slice) = world.resource::<TradeLink>().begin_news() else {
        return;
    };
    while slice.step()
        && let Some(news) = world.resource_mut::<TradeLink>().driver.next_news()
    {
        match news {
            News::Event(logged) => handle_event(world, TradeRecorded::new(logged, false)),
            News::OwnEvent(logged) => handle_event(world, TradeRecorded::new(logged, true)),
            News::Answer(Answer::Records(records)) => drop(local::apply_records(world, *records)),
            News::Answer(Answer::ListedOffers(listed)) => world.insert_resource(*listed),
            News::Gap => local::ask_again(world),
        }
    }
    world.resource_mut::<TradeLink>().driver.budget.end(slice);
}

fn handle_event(world: &mut World, recorded: TradeRecorded) {
    recorded.event.log("committed");
    local::apply_event(world, &recorded.event);
    notify(world, recorded);
}

/// What the operator has been warned of, so that each warning comes once.
#[derive(Default)]
pub(super) struct Warned {
    other_coordinator: Option<NodeId>,
    configs: Option<(Arc<str>, Arc<str>)>,
}

pub(super) fn send(
    mut link: ResMut<TradeLink>,
    mut alarm: ResMut<Alarm>,
    tick: Tick,
    rules: Option<Res<ActiveRules>>,
    mut warned: Local<Warned>,
) {
    let node = &tick.node;
    alarm.unfinished |= link.driver.has_work();
    link.start_round(&tick, node.role() != Role::Worker && rules.is_some());

    let Some(coordinator) = link
        .coordinator()
        .filter(|coordinator| Some(*coordinator) != node.id())
    else {
        return;
    };
    if node.role() == Role::Local
        && warned.other_coordinator.replace(coordinator) != Some(coordinator)
    {
        warn!(
            "node {coordinator} is matching on this database, so this one waits its turn; use the role `Orchestrator` if that is meant"
        );
    }
    if let (Some(ours), Some(theirs)) = (rules, &link.notice().config) {
        let configs = Some((ours.0.fingerprint.clone(), theirs.clone()));
        if warned.configs != configs && ours.0.fingerprint != *theirs {
            warn!(
                "the channels here differ from those of the coordinator, node {coordinator}, whose own decide"
            );
        }
        warned.configs = configs;
    }
}

pub(super) fn close(mut link: ResMut<TradeLink>, tick: Tick) {
    link.close(&tick);
}
