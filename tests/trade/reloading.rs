//! The config as an asset, and what a change does to waiting entries.

use std::fs;

use bevy_asset::AssetPlugin;
use bevy_wonder::{
    ConfigLoaded, ReloadConfig, Species,
    inspect::send_admin_request,
    prelude::*,
    testing::TestBed,
    trade::{AdminAction, AdminRequest, ReturnReason},
};
use tempfile::TempDir;

use crate::table::{Table, channel, channels, main_with};

fn from_file(text: &str) -> (Table, TempDir) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("channels.ron");
    fs::write(&path, text).unwrap();
    let app = TestBed::default().start_cold(move |app| {
        app.add_plugins((TradePlugin::from_asset(&path), PartyPlugin::default()));
    });
    (Table::around(app), folder)
}

fn returned_for(table: &Table) -> Cause {
    table.delivered.take().remove(0).outcome.cause.clone()
}

fn config_errors(table: &Table) -> Vec<String> {
    let nodes = table.inspector().nodes().unwrap();
    nodes.into_iter().flat_map(|it| it.config_errors).collect()
}

#[test]
fn a_request_made_before_anything_is_ready_waits() {
    let (mut table, _folder) = from_file(r#"(channels: [(id: "main")])"#);
    let ash = table.join("ash");
    let pidgey = table.give(ash, "pidgey");
    table.restart_cold();
    let ash = table.world_mut().spawn(Player("ash".parse().unwrap())).id();
    table.send(TradeRequest::submit(ash, pidgey));
    assert_eq!(table.queued(), ["pidgey"]);
}

#[test]
fn with_no_valid_config_a_request_is_refused_and_no_lease_is_taken() {
    let (mut table, _folder) = from_file("(channels: [");
    table.offer("ash", "pidgey");
    assert_eq!(table.refusals(), ["unavailable"]);
    assert_eq!(table.read(|trading| trading.coordinator()), None);
}

#[test]
fn a_path_that_the_games_assets_forbid_is_not_waited_for() {
    let mut table = Table::around(TestBed::default().start(|app| {
        let outside = TradePlugin::from_asset("../channels.ron");
        app.add_plugins((AssetPlugin::default(), outside, PartyPlugin::default()));
    }));
    table.offer("ash", "pidgey");
    assert_eq!(table.refusals(), ["unavailable"]);
}

#[test]
fn a_broken_file_changes_nothing_and_a_mended_one_is_adopted() {
    let (mut table, folder) = from_file("\u{feff}(\r\n channels: [(id: \"main\",),],\r\n)\r\n");
    let path = folder.path().join("channels.ron");
    table.offer("ash", "pidgey");
    let loaded = table.record::<ConfigLoaded>();

    let broken = "(\n channels: [(id: \"other\", colour: 1)])";
    fs::write(&path, broken).unwrap();
    table.world_mut().trigger(ReloadConfig);
    table.settle();
    let error = loaded.take().remove(0).error.unwrap().to_string();
    assert!(
        error.contains("channels.ron:2:") && error.contains("colour"),
        "{error}"
    );
    assert_eq!(
        (table.queued(), fs::read_to_string(&path).unwrap()),
        (vec!["pidgey".into()], broken.into())
    );

    fs::write(&path, r#"(channels: [(id: "other")])"#).unwrap();
    table.administer(AdminAction::Reload).unwrap();
    assert_eq!(
        returned_for(&table),
        Cause::Return(ReturnReason::ChannelRemoved)
    );
}

#[test]
fn a_reload_and_the_status_tell_of_a_broken_file_until_it_is_mended() {
    let (mut table, folder) = from_file(r#"(channels: [(id: "main")])"#);
    let path = folder.path().join("channels.ron");
    table.settle();
    fs::write(&path, r#"(channels: [(id: "main", colour: 1)])"#).unwrap();
    let why = table.administer(AdminAction::Reload).unwrap_err();
    assert!(
        why.contains("channels.ron:1:") && why.contains("colour"),
        "{why}"
    );
    table.wait(3600);
    let problems = config_errors(&table);
    assert!(
        matches!(&problems[..], [only] if why.starts_with(only)),
        "{problems:?}"
    );

    fs::write(&path, r#"(channels: [(id: "other")])"#).unwrap();
    table.administer(AdminAction::Reload).unwrap();
    assert_eq!(config_errors(&table), [""; 0]);
}

#[test]
fn a_node_that_started_on_a_broken_file_can_be_told_to_reload() {
    let (mut table, folder) = from_file("(channels: [");
    let mut reload = |text: &str| {
        table.settle();
        assert_eq!(config_errors(&table).len(), 1);
        fs::write(folder.path().join("channels.ron"), text).unwrap();
        let request = AdminRequest::new("oak", AdminAction::Reload);
        send_admin_request(table.bed().database(), &request).unwrap();
        table.settle();
        table
            .inspector()
            .report(request.id)
            .unwrap()
            .unwrap()
            .result
    };
    assert!(reload("(colour: 1)").unwrap_err().contains("colour"));
    reload(r#"(channels: [(id: "main")])"#).unwrap();
    table.offer("ash", "pidgey");
    assert_eq!(table.queued(), ["pidgey"]);
}

#[test]
fn a_stopped_nodes_broken_file_is_forgotten() {
    let (mut table, _folder) = from_file("(channels: [");
    table.settle();
    table
        .bed()
        .clock()
        .advance(std::time::Duration::from_secs(5));
    assert_eq!(config_errors(&table), [""; 0]);
}

#[test]
#[cfg(feature = "hot_reload")]
fn saving_the_file_reloads_it() {
    let root = TempDir::new().unwrap();
    let (path, file_path) = (
        root.path().join("channels.ron"),
        root.path().display().to_string(),
    );
    fs::write(&path, r#"(channels: [(id: "main")])"#).unwrap();
    let mut table = Table::around(TestBed::default().start(move |app| {
        let assets = AssetPlugin {
            file_path: file_path.clone(),
            ..Default::default()
        };
        app.add_plugins((assets, TradePlugin::default(), PartyPlugin::default()));
    }));
    table.offer("ash", "pidgey");
    fs::write(&path, r#"(channels: [(id: "other")])"#).unwrap();
    let adopted = (0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        table.settle();
        table.has("ash") == ["pidgey"]
    });
    assert!(adopted);
}

#[test]
fn an_entry_that_no_longer_passes_goes_home() {
    let mut table = Table::new(&main_with(""));
    table.offer("ash", "pidgey");
    table.reload(&main_with("min_level: 10"));
    assert_eq!(
        returned_for(&table),
        Cause::Return(ReturnReason::RulesChanged(Refusal::Level))
    );
}

#[test]
fn entries_wait_in_a_closed_channel_and_meet_in_their_new_band() {
    let mut table = Table::new(&main_with("banding: Rarity"));
    table.offer("ash", "mew");
    table.offer("misty", "staryu");
    table.reload(&main_with("enabled: false"));
    table
        .administer(AdminAction::Pause(channel("main")))
        .unwrap();
    table.restart();
    table.reload(&main_with(""));
    assert_eq!(table.queued().len(), 2);
    table
        .administer(AdminAction::Resume(channel("main")))
        .unwrap();
    assert_eq!(table.has("misty"), ["mew"]);
}

#[test]
fn after_a_restart_the_entry_of_an_unknown_channel_waits_and_can_be_cancelled() {
    let bed = TestBed::default();
    Table::on(&bed, &main_with(""), |_| {}).offer("ash", "pidgey");
    let mut table = Table::on(
        &bed,
        r#"allow_cancel_queued: false, channels: [(id: "other")]"#,
        |_| {},
    );
    table.reload(r#"allow_cancel_queued: false, channels: [(id: "third")]"#);
    assert_eq!(table.queued(), ["pidgey"]);
    table.ask("ash", TradeRequest::cancel);
    assert_eq!(table.has("ash"), ["pidgey"]);
}

#[test]
fn each_mistake_is_named_with_its_place() {
    for (text, line, words) in [
        (
            "(channels: [\n(id: \"a\"),\n(id: \"A\")])",
            3,
            "two channels have the id `a`",
        ),
        (
            "(channels: [(id: \"a\",\npool_id: \"p\")])",
            2,
            "there is no pool `p`",
        ),
        (
            "(channels: [(id: \"a\",\n\nmin_level: 9, max_level: 3)])",
            3,
            "above `max_level`",
        ),
        (
            "(channels: [(id: \"a\",\ncooldown_seconds: -1)])",
            2,
            "must be from 0",
        ),
        (
            "(channels: [(id: \"a\")], pools: [(id: \"p\", seeds: [\n\"abra lvl=3\"])])",
            2,
            "unknown key \"lvl\"",
        ),
        ("(channels: [(id: \"a\",\nbanding: Colour)])", 2, "Rarity"),
    ] {
        let error = Channels::from_ron(text).unwrap_err();
        assert!(error.message().contains(words), "{error}");
        assert_eq!(error.position().unwrap().0, line, "{error}");
    }
}

#[test]
fn a_syntax_error_points_at_its_token_or_names_its_cause() {
    let error = |text: &str| Channels::from_ron(text).unwrap_err();
    assert_eq!(error("\n\n  []").position(), Some((3, 3)));
    assert_eq!(
        error("(channels: [(id: \"a\"\n   name: \"b\")])").position(),
        Some((2, 4))
    );
    assert_eq!(error("(\n  colour: 1)").position(), Some((2, 3)));
    assert!(error(" \n").message().contains("empty"));
    assert!(
        error("// ours\r(channels: [])")
            .message()
            .contains("CR alone")
    );
}

#[test]
fn a_huge_or_deep_file_is_refused() {
    assert!(
        Channels::from_ron(vec![b' '; 2 << 20])
            .unwrap_err()
            .message()
            .contains("at most")
    );
    assert!(Channels::from_ron(format!("(channels: {}", "[(id: ".repeat(100_000))).is_err());
}

#[test]
fn a_misspelt_species_gets_the_nearest_name() {
    let text = r#"(channels: [(id: "a", blocked_species: ["magicarp", "Mr. Mime"])])"#;
    let warnings = Channels::lint(text.as_bytes(), &Species::default()).unwrap();
    assert_eq!(warnings.len(), 1);
    assert!(warnings[0].message().contains("magikarp"));
}

/// Ash has 300 entries, which is several ticks of a review. Only the last is above level 10.
fn long_queue() -> (Table, impl Fn(&str) -> Channels) {
    let config = |keys: &str| {
        let channel = main_with(&format!("queue_capacity: 999, {keys}"));
        format!("max_queued_per_player_per_channel: 999, {channel}")
    };
    let mut table = Table::new(&config(""));
    for level in [5; 299].into_iter().chain([50]) {
        table.offer("ash", &format!("pidgey level={level}"));
    }
    (table, move |keys: &str| {
        channels(&format!("({})", config(keys)))
    })
}

#[test]
fn nothing_is_matched_until_a_long_queue_has_been_judged_again() {
    let (mut table, config) = long_queue();
    let misty = table.join("misty");
    let staryu = table.give(misty, "staryu level=60");
    table.insert_resource(config("min_level: 10"));
    table.send(TradeRequest::submit(misty, staryu));
    assert_eq!(table.trainer("misty").party()[0].level, 50);
    assert_eq!(table.queued(), [""; 0]);
}

#[test]
fn rules_that_change_on_every_tick_do_not_stop_the_matching() {
    let (mut table, config) = long_queue();
    let misty = table.join("misty");
    let staryu = table.give(misty, "staryu");
    let request = TradeRequest::submit(misty, staryu);
    table.world_mut().write_message(request);
    for tick in 0..40 {
        table.insert_resource(config(&format!("max_level: {}", 100 + tick)));
        table.update();
    }
    assert_eq!(table.has("misty"), ["pidgey"]);
}
