//! A channel's `open` list.

use std::{cell::RefCell, time::Duration};

use bevy_wonder::{
    Timestamp,
    prelude::*,
    testing::{TestApp, TestBed},
};
use proptest::sample::select;

use super::{assert_points_into, fuzz, mutation::mutated};

const PERIODS: [&str; 8] = [
    "Fri 18:00 - Sun 23:00",
    "Mon-Fri 18:00-22:00",
    "22:00 - 02:00",
    "Sun 2:10 to 2:40",
    "Sat - Sun",
    "2027-03-01T00:00 - 2027-03-28 02:30",
    "2027-10-31 00:00 - 24:00",
    "2027-03-01 - 2027-03-07",
];

/// Their clocks change by an hour, by half an hour, at midnight, and never.
const ZONES: [&str; 4] = [
    "Europe/Paris",
    "Australia/Lord_Howe",
    "America/Santiago",
    "UTC",
];

/// The eves of their changes in 2027.
const DAYS_SINCE_1970: [u64; 5] = [20_904, 20_911, 21_065, 21_093, 21_121];
const DAY_MILLIS: u64 = 86_400_000;

/// Whether the channel is open, when it opens, and when it closes.
fn hours_at(app: &mut TestApp, now: Timestamp) -> (bool, Option<Timestamp>, Option<Timestamp>) {
    let read = |trading: Trading| {
        let main = &trading.channels()[0].id;
        let (opens, closes) = (trading.opens_at(main), trading.closes_at(main));
        (trading.is_open(main), opens, closes)
    };
    app.bed().clock().set(now);
    app.world_mut().run_system_cached(read).unwrap()
}

#[test]
fn an_accepted_schedule_changes_exactly_when_it_says() {
    let app = RefCell::new(TestBed::default().start(|app| {
        let trade = TradePlugin::new(Channels::from_ron(r#"(channels: [(id: "main")])"#).unwrap());
        app.add_plugins((trade, PartyPlugin::default()));
    }));
    let periods = (
        mutated(&PERIODS),
        proptest::option::of(select(&PERIODS[..])),
    );
    let time = (select(&DAYS_SINCE_1970[..]), 0..2 * DAY_MILLIS);
    let inputs = (periods, select(&ZONES[..]), time);
    fuzz("opening hours", 400, inputs, |(periods, zone, time)| {
        let periods = Vec::from_iter([&*periods.0].into_iter().chain(periods.1));
        let file = format!(r#"(time_zone: {zone:?}, channels: [(id: "main", open: {periods:?})])"#);
        let channels = Channels::from_ron(&file);
        let Ok(channels) = channels.inspect_err(|error| assert_points_into(&file, error)) else {
            return false;
        };
        let app = &mut *app.borrow_mut();
        app.insert_resource(channels).update();
        expect_true_forecast(app, Timestamp::from_millis(time.0 * DAY_MILLIS + time.1));
        true
    });
}

fn expect_true_forecast(app: &mut TestApp, now: Timestamp) {
    let (is_open, opens, closes) = hours_at(app, now);
    let (change, other) = if is_open {
        (closes, opens)
    } else {
        (opens, closes)
    };
    assert_eq!(other, None);
    if let Some(change) = change {
        assert!(change > now);
        assert_eq!(hours_at(app, change).0, !is_open);
    }
    let end = change.unwrap_or(now + Duration::from_hours(8 * 24));
    let last = end.before(Duration::from_millis(1));
    for part in 1..=16 {
        let between = now + (last - now) * part / 16;
        assert_eq!(hours_at(app, between).0, is_open, "{between:?}");
    }
}
