//! The plugin as a guest in a game's App.

use std::{env, process::Command, time::Duration};

use bevy_app::prelude::*;
use bevy_asset::{AssetPlugin, AssetServer};
use bevy_ecs::{
    prelude::*,
    schedule::{LogLevel, ScheduleBuildSettings, ScheduleLabel},
};
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy, Virtual};
use bevy_wonder::{Clock, prelude::*, testing::TestBed};

use crate::table::{Table, main_with};

fn group() -> impl PluginGroup {
    WonderPlugins.set(StorePlugin::new(Database::memory(Clock::default())).lockstep())
}

fn loads_its_channels(mut app: App) -> App {
    app.finish();
    for _ in 0..60_000 {
        app.update();
        if app.world().contains_resource::<Channels>() {
            return app;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    panic!("the channels never loaded");
}

#[test]
fn one_line_is_trading_alone() {
    let mut app = App::new();
    app.add_plugins(group());
    let app = loads_its_channels(app);
    assert_eq!(*app.world().resource::<Channels>(), Channels::built_in());
    assert!(!app.is_plugin_added::<PartyPlugin>());
}

/// In a process of its own, since Bevy's task pools are global.
#[test]
fn trading_can_come_before_its_node() {
    const THIS: &str = "guest::trading_can_come_before_its_node";
    if env::args().all(|argument| argument != THIS) {
        let alone = Command::new(env::current_exe().unwrap()).arg(THIS).output();
        let printed = String::from_utf8(alone.unwrap().stdout).unwrap();
        assert!(printed.contains("ok. 1 passed"), "{printed}");
        return;
    }
    let mut app = App::new();
    app.add_plugins((
        TradePlugin::default(),
        group().build().disable::<TradePlugin>(),
    ));
    let app = loads_its_channels(app);
    assert_eq!(*app.world().resource::<Channels>(), Channels::built_in());
}

#[test]
fn the_games_own_assets_and_clock_are_kept_whichever_comes_first() {
    let root = tempfile::tempdir().unwrap();
    std::fs::write(
        root.path().join("channels.ron"),
        r#"(channels: [(id: "theirs")])"#,
    )
    .unwrap();
    for ours_first in [true, false] {
        let file_path = root.path().to_str().unwrap().into();
        let theirs = (
            TaskPoolPlugin::default(),
            TimePlugin,
            AssetPlugin {
                file_path,
                ..Default::default()
            },
        );
        let mut app = App::new();
        if ours_first {
            app.add_plugins((group(), theirs));
        } else {
            app.add_plugins((theirs, group()));
        }
        app.insert_resource(Time::<Fixed>::from_hz(7.0));
        let app = loads_its_channels(app);
        assert_eq!(
            app.world().resource::<Channels>().channels[0].id.as_str(),
            "theirs"
        );
        assert_eq!(
            app.world().resource::<Time<Fixed>>().timestep(),
            Time::<Fixed>::from_hz(7.0).timestep()
        );
    }
}

#[test]
fn channels_built_in_code_need_no_assets() {
    let mut table = Table::new(&main_with(""));
    table.offer("ash", "pidgey");
    assert!(!table.world().contains_resource::<AssetServer>());
    assert_eq!(table.queued(), ["pidgey"]);
}

#[test]
fn it_trades_at_any_tick_rate() {
    for hz in [0.1, 1.0, 1000.0] {
        let mut table = Table::on(&TestBed::default(), &main_with(""), move |app| {
            app.insert_resource(Time::<Fixed>::from_hz(hz));
            app.insert_resource(Time::<Virtual>::from_max_delta(Duration::from_secs(60)));
        });
        table.offer("ash", "pidgey");
        table.offer("misty", "staryu");
        assert_eq!(table.has("ash"), ["staryu"], "{hz} Hz");
    }
}

#[test]
fn a_paused_node_loses_its_lease_and_none_of_its_requests() {
    let bed = TestBed::default().with_role(Role::Orchestrator);
    let [mut paused, mut other] = [(); 2].map(|()| Table::on(&bed, &main_with(""), |_| {}));
    let ash = paused.join("ash");
    let pidgey = paused.give(ash, "pidgey");
    paused.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
        20,
    )));
    paused.world_mut().resource_mut::<Time<Virtual>>().pause();
    paused.send(TradeRequest::submit(ash, pidgey));
    paused.wait(60);

    other.offer("misty", "staryu");
    assert_eq!(other.recorded.take().len(), 1);
    paused.world_mut().resource_mut::<Time<Virtual>>().unpause();
    bevy_wonder::testing::settle(&mut [&mut paused, &mut other]);
    assert_eq!(paused.has("ash"), ["staryu"]);
}

#[test]
fn a_paused_node_holds_a_bounded_number_of_requests() {
    let mut table = Table::new(&main_with(""));
    let ash = table.join("ash");
    table.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
        20,
    )));
    table.world_mut().resource_mut::<Time<Virtual>>().pause();
    table
        .world_mut()
        .write_message_batch(vec![TradeRequest::claim(ash); 200_002]);
    table.update();
    assert_eq!(table.refusals(), ["unavailable"; 2]);
}

#[test]
fn notifications_are_messages_and_entity_events_in_the_order_of_the_story() {
    #[derive(Resource, Default)]
    struct Story(Vec<&'static str>);
    fn tell<E: EntityEvent>(line: &'static str) -> impl Fn(On<E>, ResMut<Story>) {
        move |_, mut story| story.0.push(line)
    }

    let mut table = Table::on(&TestBed::default(), &main_with(""), |app| {
        app.init_resource::<Story>().add_systems(
            Update,
            |mut read: MessageReader<TradeDelivered>, mut story: ResMut<Story>| {
                story.0.extend(read.read().map(|_| "read"));
            },
        );
    });
    let ash = table.join("ash");
    let mut ash = table.world_mut().entity_mut(ash);
    ash.observe(tell::<TradeQueued>("queued"))
        .observe(tell::<TradeMatched>("matched"));
    ash.observe(tell::<TradeReady>("ready"))
        .observe(tell::<TradeDelivered>("delivered"));
    table.offer("ash", "pidgey");
    table.offer("misty", "staryu");
    assert_eq!(
        table.world().resource::<Story>().0,
        ["queued", "matched", "ready", "delivered", "read", "read"]
    );
}

#[test]
fn a_player_can_be_despawned_at_any_notification() {
    fn kick_at<E: EntityEvent + Clone>() {
        let mut table = Table::new(&main_with(""));
        table.add_observer(
            |event: On<E>, mut commands: Commands, mut done: Local<bool>| {
                if !std::mem::replace(&mut *done, true) {
                    commands.entity(event.event_target()).despawn();
                }
            },
        );
        table.offer("ash", "pidgey");
        table.offer("misty", "staryu");
        assert_eq!(
            (table.has("ash"), table.has("misty")),
            (vec!["staryu".into()], vec!["pidgey".into()])
        );
    }
    kick_at::<TradeQueued>();
    kick_at::<TradeMatched>();
    kick_at::<TradeReady>();
    kick_at::<TradeDelivered>();
}

#[test]
fn a_request_for_nobody_is_refused() {
    let mut table = Table::new(&main_with(""));
    let gone = table.join("ash");
    table.leave(gone);
    table.send(TradeRequest::claim(gone));
    assert_eq!(table.refusals(), ["unavailable"]);
}

#[test]
fn no_two_systems_are_ambiguously_ordered() {
    let mut app = App::new();
    app.add_plugins((group(), PartyPlugin::default()));
    app.finish();
    for label in [FixedUpdate.intern(), Last.intern()] {
        app.world_mut().schedule_scope(label, |world, schedule| {
            schedule.set_build_settings(ScheduleBuildSettings {
                ambiguity_detection: LogLevel::Error,
                ..Default::default()
            });
            schedule
                .initialize(world)
                .unwrap_or_else(|error| panic!("{label:?}: {error}"));
        });
    }
}
