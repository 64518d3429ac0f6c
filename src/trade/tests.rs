//! What must hold when a tick's budget runs out in the middle of its work.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{TradeLink, TradeRecorded, records::LIVE};
use crate::{
    prelude::*,
    store::{Access, Session},
    stream::Budget,
    testing::{TestApp, TestBed},
};

/// A server whose every stage takes one step in a tick.
fn starved_server() -> TestApp {
    let channels = r#"(
        max_queued_per_player_per_channel: 3,
        channels: [(id: "main", cooldown_seconds: 0)],
    )"#;
    TestBed::default().start(move |app| {
        let trade = TradePlugin::new(Channels::from_ron(channels).unwrap());
        app.add_plugins((trade, PartyPlugin::default()));
        app.world_mut().resource_mut::<TradeLink>().driver.budget = Budget::STARVED;
    })
}

/// Requests that offer this many new Pokemon of a player, who keeps one more.
fn offers(app: &mut TestApp, name: &str, count: usize) -> Vec<TradeRequest> {
    let player = app.join(name);
    app.give(player, "eevee");
    Vec::from_iter((0..count).map(|_| TradeRequest::submit(player, app.give(player, "pidgey"))))
}

fn update_until(app: &mut TestApp, holds: impl Fn(&TestApp) -> bool) {
    let mut updates = 0..1000;
    while !holds(app) {
        assert!(updates.next().is_some(), "it never held");
        app.update();
    }
}

fn link(app: &TestApp) -> &TradeLink {
    app.world().resource()
}

#[test]
fn a_cancel_that_came_with_its_offers_wins() {
    let mut app = starved_server();
    let matched = app.record::<TradeMatched>();
    let waiting = offers(&mut app, "misty", 1).remove(0);
    app.send(waiting);
    let mut requests = offers(&mut app, "ash", 3);
    requests.push(TradeRequest::cancel(app.join("ash")));
    app.world_mut().write_message_batch(requests);
    app.settle();
    assert_eq!(matched.take().len(), 0);
}

#[test]
fn an_exit_commits_nothing_of_a_half_decided_intake() {
    let mut app = starved_server();
    let requests = offers(&mut app, "ash", 3);
    app.world_mut().write_message_batch(requests);
    update_until(&mut app, |app| link(app).intake.submits.len() == 2);
    app.world_mut().write_message(AppExit::Success);
    app.update();
    let mut session = Session::new(app.bed().database().clone(), Access::Read);
    assert_eq!(session.read(|tx| tx.all(&LIVE)).unwrap().len(), 0);

    // The same App takes the stored requests up again, if it is kept running.
    app.world_mut().resource_mut::<Messages<AppExit>>().clear();
    app.settle();
    assert_eq!(session.read(|tx| tx.all(&LIVE)).unwrap().len(), 3);
}

#[test]
fn a_node_knows_its_own_events_after_it_has_lost_the_lease() {
    let mut app = starved_server();
    let recorded = app.record::<TradeRecorded>();
    let request = offers(&mut app, "ash", 1).remove(0);
    app.send(request);
    let number = recorded.take().pop().unwrap().number;
    app.world_mut().resource_mut::<TradeLink>().resign();
    assert!(link(&app).committed(number) && !link(&app).committed(number + 1));
}
