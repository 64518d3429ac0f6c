//! What must hold when work is too large for one tick, or for one write.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{
    TradeLink, TradeRecorded,
    records::{COOLDOWNS, LIVE},
    stream::LARGE_BATCH,
};
use crate::{
    audit,
    prelude::*,
    store::{
        Access, Session,
        contract::{Site, contract},
    },
    stream::Budget,
    testing::{TestApp, TestBed, settle},
};

contract!(a_batch_that_is_written_in_parts_lands_whole);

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

fn a_batch_that_is_written_in_parts_lands_whole(site: &Site) {
    let bed = TestBed::default().with_database(site.database.clone());
    let start = |role| {
        bed.clone().with_role(role).start(|app| {
            let channels = r#"(channels: [(id: "main", queue_capacity: 10000)])"#;
            let trade = TradePlugin::new(Channels::from_ron(channels).unwrap());
            app.add_plugins((trade, PartyPlugin::default()));
        })
    };
    // The offers pile up in the database while no node coordinates.
    let mut worker = start(Role::Worker);
    let ids = (0..LARGE_BATCH as u64 / 2).map(|id| Player(id.into()));
    let players = Vec::from_iter(worker.world_mut().spawn_batch(ids));
    worker.settle();
    for (number, &player) in players.iter().enumerate() {
        let [kept, offered] = [0, 1].map(|slot| PokemonId::from((2 * number + slot) as u64));
        let mut trainer = worker.world_mut().get_mut::<Trainer>(player).unwrap();
        for id in [kept, offered.clone()] {
            trainer.give(Pokemon::new(id, "pidgey", 5)).unwrap();
        }
        (worker.world_mut()).write_message(TradeRequest::submit(player, offered));
    }
    let delivered = worker.record::<TradeDelivered>();
    worker.settle();

    let mut orchestrator = start(Role::Orchestrator);
    settle(&mut [&mut worker, &mut orchestrator]);
    assert_eq!(delivered.take().len(), players.len());
    let report = audit::check(&site.database).unwrap();
    assert_eq!((report.findings, report.live_tickets), (Vec::new(), 0));
}

#[test]
fn only_the_node_that_committed_an_event_has_it_as_its_own() {
    let mut app = starved_server();
    let mut worker = (app.bed().clone().with_role(Role::Worker)).start(|app| {
        app.add_plugins(TradePlugin::new(Channels::built_in()));
    });
    let recorders = [&mut app, &mut worker].map(|app| app.record::<TradeRecorded>());
    let request = offers(&mut app, "ash", 1).remove(0);
    app.send(request);
    worker.settle();
    let [own, other] = recorders.map(|recorder| recorder.take().remove(0));
    assert_eq!(own, other);
    assert_eq!((own.committed_here, other.committed_here), (true, false));
}

#[test]
fn no_cooldown_is_left_in_the_store_once_it_has_ended() {
    let mut app = TestBed::default().start(|app| {
        let channels = r#"(channels: [(id: "main", cooldown_seconds: 5), (id: "slow")])"#;
        let trade = TradePlugin::new(Channels::from_ron(channels).unwrap());
        app.add_plugins((trade, PartyPlugin::default()));
    });
    let mut session = Session::new(app.bed().database().clone(), Access::Read);
    let mut stored = || {
        session
            .read(|tx| tx.all(&COOLDOWNS))
            .unwrap()
            .concat()
            .len()
    };
    for (request, channel) in offers(&mut app, "ash", 2).into_iter().zip(["main", "slow"]) {
        app.send(request.in_channel(channel.parse().unwrap()));
    }
    assert_eq!(stored(), 2);
    app.advance(Duration::from_secs(5));
    assert_eq!(stored(), 1);
    // This one ends while no coordinator runs.
    app.bed().clock().advance(Duration::from_secs(60));
    app.restart();
    assert_eq!(stored(), 0);
}
