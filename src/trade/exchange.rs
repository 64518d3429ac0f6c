//! The tick's dealings with the store: news in at its start, decisions out at its end.

use std::sync::Arc;

use bevy_app::prelude::*;
use bevy_ecs::{prelude::*, system::SystemState};
use tracing::warn;

use super::{
    admin::{AdminAction, AdminRequest},
    coordinator, desk,
    event::TradeEvent,
    link::{Coordination, TradeLink},
    notification::TradeRecorded,
    rulebook::Rulebook,
    stream::Request,
};
use crate::{
    clock::Alarm,
    config::ReloadConfig,
    node::Role,
    notify::{Inbox, notify},
    store::{Logged, NodeId},
    stream::{News, Tick},
};

pub(super) fn register(app: &mut App) {
    Inbox::<AdminRequest>::add_to(app);
    app.init_resource::<TradeLink>();
}

pub(super) fn receive(world: &mut World, link: &mut SystemState<(ResMut<TradeLink>, Tick)>) {
    let admin_requests = Inbox::<AdminRequest>::take(world);
    let Ok((mut link, tick)) = link.get_mut(world) else {
        return;
    };
    let (coordination, intake) = link.receive(&tick);
    for request in admin_requests {
        link.send(Request::Admin(request));
    }
    match coordination {
        Coordination::Unchanged => {}
        Coordination::Gained(state) => coordinator::take_office(world, state),
        Coordination::Lost => coordinator::stand_down(world),
    }
    if let Some(intake) = intake {
        coordinator::take_in(world, intake);
    }
    while let Some(news) = world.resource_mut::<TradeLink>().driver.next_news() {
        match news {
            News::Event(Logged { number, at, event }) => {
                desk::hear(world, &event);
                if let TradeEvent::Administered(report) = &event
                    && report.request.action == AdminAction::Reload
                {
                    world.trigger(ReloadConfig);
                }
                notify(world, TradeRecorded { number, at, event });
            }
            News::Answer(answer) => drop(desk::adopt(world, answer)),
            News::Gap => desk::ask_again(world),
        }
    }
}

/// What the operator has been warned of, so that each warning comes once.
#[derive(Default)]
pub(super) struct Warned {
    rival: Option<NodeId>,
    configs: Option<(Arc<str>, Arc<str>)>,
}

pub(super) fn send(
    mut link: ResMut<TradeLink>,
    mut alarm: ResMut<Alarm>,
    tick: Tick,
    rulebook: Option<Res<Rulebook>>,
    mut warned: Local<Warned>,
) {
    let node = &tick.node;
    alarm.unfinished |= link.driver.has_work();
    link.start_round(&tick, node.role() != Role::Worker && rulebook.is_some());

    let Some(leader) = link
        .coordinator()
        .filter(|leader| Some(*leader) != node.id())
    else {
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

pub(super) fn close(mut link: ResMut<TradeLink>, tick: Tick) {
    link.close(&tick);
}
