//! Opening hours and daily limits. The clock starts on a Thursday, at midnight in UTC.

use std::time::Duration;

use bevy_wonder::{Timestamp, prelude::*};

use crate::table::{Table, channel, main_with, player, settle};

const HOUR: u64 = 3600;

fn hours(count: u64) -> Duration {
    Duration::from_secs(count * HOUR)
}

fn reasons(table: &Table) -> Vec<Refusal> {
    table
        .refused
        .take()
        .into_iter()
        .map(|it| it.reason)
        .collect()
}

/// Every accepted offer is traded at once.
fn with_pool(keys: &str) -> String {
    let channel = main_with(&format!(r#"pool_id: "p", {keys}"#));
    format!(r#"{channel} pools: [(id: "p", seeds: ["ditto"])],"#)
}

fn offers_left(table: &mut Table, name: &str) -> Option<u32> {
    let entity = table.join(name);
    let meta = table.world().get::<PlayerMeta>(entity).unwrap().clone();
    table.read(|trading| trading.offers_left(entity, &meta, &channel("main")))
}

#[test]
fn a_closed_channel_says_when_it_opens_in_the_owners_zone() {
    let config = main_with(r#"open: ["Fri 18:00 - Sun 23:00"]"#) + r#"time_zone: "Europe/Paris""#;
    let (mut table, main) = (Table::new(&config), channel("main"));
    let start = table.bed().clock().now();
    table.offer("ash", "pidgey");
    assert_eq!(reasons(&table), [Refusal::ChannelClosed(Some(hours(41)))]);
    let outlook = |it: &Trading| (it.is_open(&main), it.opens_at(&main), it.closes_at(&main));
    assert_eq!(table.read(outlook), (false, Some(start + hours(41)), None));

    table.wait(41 * HOUR);
    table.offer("ash", "spearow");
    assert_eq!(table.queued(), ["spearow"]);
    assert_eq!(table.read(outlook), (true, None, Some(start + hours(94))));
}

#[test]
fn entries_wait_while_a_channel_is_closed_and_can_be_cancelled() {
    let keys = r#"open: ["Thu 00:00 - 01:00", "Thu 05:00 - 06:00"], pool_wait_seconds: 7200"#;
    let mut table = Table::new(
        &(with_pool(keys) + "allow_cancel_queued: false, max_queued_per_player_per_channel: 2"),
    );
    let pidgey = table.offer("ash", "pidgey");
    table.offer("ash", "spearow");
    table.wait(3 * HOUR);
    table.restart();
    table.ask("ash", |ash| TradeRequest::cancel(ash).only(pidgey));
    assert_eq!(
        (table.has("ash"), table.queued()),
        (vec!["pidgey".into()], vec!["spearow".into()])
    );
    // The channel opens and closes again within this wait.
    table.wait(4 * HOUR);
    assert_eq!(table.has("ash"), ["pidgey", "ditto"]);
}

#[test]
fn the_coordinator_enforces_what_a_workers_config_lacks() {
    for (keys, code) in [
        (r#"open: ["2020-01-01"]"#, "channel_closed"),
        ("daily_limit: 1", "daily_limit"),
    ] {
        let mut lead = Table::new(&with_pool(keys));
        let mut worker = lead.worker(&with_pool(""));
        for species in ["pidgey", "spearow"] {
            worker.offer("ash", species);
            settle([&mut lead, &mut worker]);
        }
        assert_eq!(worker.refusals().last(), Some(&code));
        assert_eq!(worker.has("ash").last().unwrap(), "spearow");
    }
}

#[test]
fn a_daily_limit_holds_across_restarts_and_nodes_until_the_day_starts() {
    let config = with_pool("daily_limit: 2") + r#"day_starts: "04:00""#;
    let mut table = Table::new(&config);
    table.offer("ash", "pidgey");
    assert_eq!(offers_left(&mut table, "ash"), Some(1));
    table.restart();
    table.offer("ash", "spearow");
    table.wait(HOUR);
    table.restart();
    let today = table
        .inspector()
        .player(&player("ash"), table.bed().clock().now(), 0)
        .unwrap()
        .daily;
    assert_eq!(
        Vec::from_iter(today.values().map(|it| (it.offers, it.limit))),
        [(2, Some(2))]
    );

    let mut worker = table.worker(&config);
    worker.offer("ash", "zubat");
    assert_eq!(reasons(&worker), [Refusal::DailyLimit(hours(3))]);
    assert!(worker.delivered.take().is_empty(), "the Pokemon never left");
    table.wait(3 * HOUR);
    assert_eq!(offers_left(&mut worker, "ash"), Some(2));
    let stored =
        table
            .inspector()
            .player(&player("ash"), Timestamp::from_millis(1_767_225_600_000), 0);
    assert!(
        stored.unwrap().daily.is_empty(),
        "the count's row is deleted with its day"
    );
}

#[test]
fn an_offer_that_comes_back_does_not_count() {
    let mut table = Table::new(&main_with("daily_limit: 1, max_wait_seconds: 60"));
    table.offer("ash", "pidgey");
    table.ask("ash", TradeRequest::cancel);
    table.offer("ash", "spearow");
    table.restart();
    table.wait(60);
    assert_eq!(offers_left(&mut table, "ash"), Some(1));
    assert!(table.refusals().is_empty());
}

#[test]
fn yesterdays_offer_gives_nothing_back_to_today() {
    let mut table = Table::new(&main_with("daily_limit: 1, max_queued_per_player: 5"));
    let pidgey = table.offer("ash", "pidgey");
    table.wait(24 * HOUR);
    table.offer("ash", "spearow");
    table.ask("ash", |ash| TradeRequest::cancel(ash).only(pidgey));
    assert_eq!(offers_left(&mut table, "ash"), Some(0));
}

#[test]
fn meta_overrides_the_limit_and_many_offers_at_once_cannot_overrun_it() {
    for (usual, meta, expected) in [
        ("daily_limit: 1", vec![("wonder.daily_limit", "3")], 3),
        (
            "daily_limit: 4",
            vec![
                ("wonder.daily_limit", "3"),
                ("Wonder.Daily_Limit.Main", "0"),
            ],
            0,
        ),
        (
            "daily_limit: 1",
            vec![
                ("wonder.daily_limit", "2"),
                ("wonder.daily_limit.main", "1.5"),
            ],
            2,
        ),
        ("", vec![("wonder.daily_limit", " 2 ")], 2),
    ] {
        let mut table = Table::new(&main_with(&format!("max_queued_per_player: 9, {usual}")));
        let ash = table.join("ash");
        for (key, value) in meta {
            table
                .world_mut()
                .get_mut::<PlayerMeta>(ash)
                .unwrap()
                .set(key, value);
        }
        let requests = [(); 5].map(|()| TradeRequest::submit(ash, table.give(ash, "pidgey")));
        table.world_mut().write_message_batch(requests);
        table.settle();
        assert_eq!(table.refusals(), vec!["daily_limit"; 5 - expected]);
        assert_eq!(
            (table.queued().len(), table.delivered.take().len()),
            (expected, 0)
        );
    }
}

#[test]
fn a_clock_that_was_a_year_ahead_leaves_no_limit_behind() {
    let mut table = Table::new(&with_pool("daily_limit: 1"));
    let start = table.bed().clock().now();
    table.wait(365 * 24 * HOUR);
    table.offer("ash", "pidgey");
    table.bed().clock().set(start);
    table.offer("ash", "spearow");
    assert!(table.refusals().is_empty() && table.queued().is_empty());
}
