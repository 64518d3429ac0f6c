//! The plugin as a guest in a game's App.

use std::time::{Duration, Instant};

use bevy_app::prelude::*;
use bevy_ecs::{
    prelude::*,
    schedule::{LogLevel, ScheduleBuildSettings},
};
use bevy_time::TimeUpdateStrategy;
use bevy_wonder::{
    Clock, Database, NodePlugin, StorePlugin,
    matchmaking::*,
    testing::TestBed,
    trade::{Channels, TradePlugin},
};
use metrics_exporter_prometheus::PrometheusBuilder;

use crate::rig::*;

#[test]
#[should_panic = "`MatchmakingPlugin` needs `StorePlugin`"]
fn a_forgotten_store_is_named() {
    App::new()
        .add_plugins(MatchmakingPlugin::default())
        .finish();
}

#[test]
fn no_two_systems_are_ambiguously_ordered_even_beside_trading() {
    let mut rig = Rig::with(&TestBed::default(), |app| {
        let queues = Queues::new([duel()]).unwrap();
        app.add_plugins((
            TradePlugin::new(Channels::built_in()),
            MatchmakingPlugin::new(queues),
        ));
        #[cfg(feature = "handoff")]
        app.add_plugins(crate::handoff::plugin(Default::default()));
        app.configure_schedules(ScheduleBuildSettings {
            ambiguity_detection: LogLevel::Error,
            ..Default::default()
        });
    });
    rig.send(solo("duel", "ash", 1500.0));
    assert_eq!(rig.status("ash"), TicketStatus::Waiting);
}

#[test]
fn requests_can_be_triggered_and_notifications_read_as_messages() {
    #[derive(Resource, Default)]
    struct Read(usize);

    let mut rig = Rig::with(&TestBed::default(), |app| {
        let count = |mut found: MessageReader<MatchFound>, mut read: ResMut<Read>| {
            read.0 += found.read().count();
        };
        app.add_plugins(MatchmakingPlugin::new(Queues::new([duel()]).unwrap()))
            .init_resource::<Read>()
            .add_systems(Update, count);
    });
    rig.world_mut().trigger(solo("duel", "ash", 1500.0));
    rig.world_mut().trigger(solo("duel", "misty", 1500.0));
    rig.wait(1);
    assert_eq!(rig.world().resource::<Read>().0, 1);
}

#[test]
fn a_run_repeats_exactly() {
    let run = || {
        let mut rig = Rig::new([queue("2v2", 2)]);
        for index in 0..60 {
            rig.send(solo(
                "2v2",
                &format!("p{index}"),
                f64::from(index * 7919 % 400),
            ));
            rig.advance(Duration::from_millis(300));
        }
        rig.matches()
    };
    let first = run();
    assert!(first.len() > 10);
    assert_eq!(first, run());
}

#[test]
fn metrics_count_what_happened_and_take_no_label_from_a_player() {
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || {
        let mut rig = Rig::new([duel()]);
        for (name, mu) in [("ash", 1500.0), ("misty", 1500.0), ("red", 9000.0)] {
            rig.send(solo("duel", name, mu));
        }
        rig.send(solo("made up", "gary", 1500.0));
        rig.wait(1);
    });
    let page = recorder.handle().render();
    for line in [
        r#"wonder_match_tickets_total{queue="duel"} 3"#,
        r#"wonder_match_matches_total{queue="duel"} 1"#,
        r#"wonder_match_waiting_tickets{queue="duel"} 1"#,
        r#"wonder_match_refusals_total{queue="",reason="unknown_queue"} 1"#,
    ] {
        assert!(page.lines().any(|shown| shown == line), "{line} in {page}");
    }
}

/// Here the store, the search and the slicing of a rush are all the real ones.
#[test]
fn a_rush_is_matched_on_real_threads() {
    const TICKETS: usize = 600;
    #[derive(Resource, Default)]
    struct Matched(Vec<TicketId>);

    let folder = tempfile::tempdir().unwrap();
    let database = folder.path().join("wonder.db").to_str().unwrap().parse();
    let database = database.unwrap_or_else(|_| Database::memory(Clock::default()));
    let mut app = App::new();
    app.add_plugins((NodePlugin::default(), StorePlugin::new(database)))
        .add_plugins(MatchmakingPlugin::new(Queues::new([duel()]).unwrap()))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .init_resource::<Matched>()
        .add_observer(|found: On<MatchFound>, mut matched: ResMut<Matched>| {
            matched
                .0
                .extend(found.game.tickets().map(|it| it.id.clone()));
        });
    app.finish();
    for index in 0..TICKETS {
        app.world_mut()
            .trigger(solo("duel", &format!("p{index}"), 1500.0));
    }
    let start = Instant::now();
    while app.world().resource::<Matched>().0.len() < TICKETS {
        assert!(start.elapsed() < seconds(100), "the rush is stuck");
        app.update();
        std::thread::sleep(Duration::from_millis(1));
    }
    let mut matched = app.world_mut().remove_resource::<Matched>().unwrap().0;
    matched.sort_unstable();
    matched.dedup();
    assert_eq!(matched.len(), TICKETS);
}
