//! The clock steps a year ahead and back, and no wait outlasts its own length.

use std::time::Duration;

use bevy_wonder::{
    Clock, audit,
    inspect::{Inspector, OpenTicket},
    prelude::*,
    testing::settle,
};

use crate::table::{Table, channel, main_with};

const YEAR: Duration = Duration::from_secs(365 * 86_400);
const POOL: &str = r#"pools: [(id: "p", seeds: ["ditto"])]"#;

fn a_year_ahead(table: &mut Table, act: impl FnOnce(&mut Table)) {
    let clock = table.bed().clock().clone();
    let right = clock.now();
    clock.advance(YEAR);
    act(table);
    clock.set(right);
    table.settle();
}

fn cooldown_left(table: &mut Table) -> u64 {
    let ash = table.join("ash");
    let left = table.read(|trading| trading.cooldown_left(ash, &channel("main")));
    left.as_secs()
}

#[test]
fn a_cooldown_keeps_its_length_with_or_without_a_restart() {
    for restart in [false, true] {
        let mut table = Table::new(&main_with("cooldown_seconds: 60"));
        a_year_ahead(&mut table, |table| {
            table.offer("ash", "pidgey");
            table.ask("ash", TradeRequest::cancel);
        });
        table.wait(20);
        if restart {
            table.restart();
        }
        assert_eq!(cooldown_left(&mut table), 40);
        table.wait(40);
        table.offer("ash", "spearow");
        assert_eq!(table.queued(), ["spearow"]);
    }
}

#[test]
fn a_cooldown_keeps_its_length_on_a_node_whose_coordinator_is_ahead() {
    let config = main_with("cooldown_seconds: 60");
    let mut lead = Table::new(&config);
    let own_clock = Clock::manual(lead.bed().clock().now());
    let bed = lead.bed().clone().with_role(Role::Worker);
    let mut worker = Table::on(&bed.with_clock(own_clock), &config, |_| {});
    lead.bed().clock().advance(YEAR);
    worker.offer("ash", "pidgey");
    settle(&mut [&mut lead, &mut worker]);
    worker.wait(20);
    assert_eq!(cooldown_left(&mut worker), 40);
}

#[test]
fn an_entry_reaches_the_pool_or_goes_back_on_time() {
    for (keys, result) in [
        (r#"pool_id: "p", pool_wait_seconds: 10"#, "ditto"),
        ("max_wait_seconds: 10", "pidgey"),
    ] {
        let mut table = Table::new(&format!("{} {POOL}", main_with(keys)));
        a_year_ahead(&mut table, |table| drop(table.offer("ash", "pidgey")));
        table.wait(9);
        assert_eq!(table.queued(), ["pidgey"]);
        table.wait(1);
        assert_eq!(table.has("ash"), [result]);
    }
}

#[test]
fn an_entry_keeps_its_place_and_can_be_listed_as_stuck() {
    let config = format!("max_queued_per_player_per_channel: 2, {}", main_with(""));
    let mut table = Table::new(&config);
    a_year_ahead(&mut table, |table| drop(table.offer("ash", "pidgey")));
    table.wait(3600);
    table.offer("ash", "spearow");
    let mut inspector = Inspector::new(table.bed().database().clone());
    let stuck = inspector.stuck(table.bed().clock().now(), OpenTicket::STUCK_AFTER);
    assert_eq!(stuck.unwrap().len(), 1);
    table.offer("misty", "staryu");
    assert_eq!(table.has("misty"), ["pidgey"]);
}

#[test]
fn a_request_that_came_too_early_waits_ten_seconds() {
    let mut table = Table::on(&Default::default(), &main_with(""), |app| {
        app.add_plugins(TradeStoragePlugin::new(crate::own_game::Bags, |_, _, _| {}));
    });
    a_year_ahead(&mut table, |table| table.ask("ash", TradeRequest::cancel));
    table.wait(9);
    assert!(table.refusals().is_empty());
    table.wait(1);
    assert_eq!(table.refusals(), ["unavailable"]);
}

#[test]
fn pruning_passes_events_from_the_future_once_older_ones_follow() {
    let mut table = Table::new(&main_with(""));
    let (database, clock) = (table.bed().database().clone(), table.bed().clock().clone());
    a_year_ahead(&mut table, |table| drop(table.offer("ash", "pidgey")));
    table.ask("ash", TradeRequest::cancel);
    table.wait(60);
    assert_eq!(audit::prune(&database, clock.now()), Ok(3));
}

#[test]
fn an_event_from_a_clock_that_is_behind_does_not_get_newer_ones_pruned() {
    let mut table = Table::new(&main_with(""));
    let (database, clock) = (table.bed().database().clone(), table.bed().clock().clone());
    table.offer("ash", "pidgey");
    table.wait(60);
    let cutoff = clock.now();
    table.ask("ash", TradeRequest::cancel);
    clock.set(Default::default());
    table.offer("misty", "staryu");
    assert_eq!(audit::prune(&database, cutoff), Ok(1));
    assert_eq!(audit::prune(&database, cutoff), Ok(0));
}
