//! A long queue looks at each ticket less often, and still finds the matches that are there.

use std::{ops::Range, time::Duration};

use bevy_wonder::matchmaking::*;

use crate::lobby::*;

/// More tickets than one pass can look at, and enough for pauses of several seconds.
const LONG: u32 = 20_000;

/// A 1v1 queue that matches at once, whose window is 1 at first and widens by `per_second`.
fn narrow_queue(per_second: f64, max: f64) -> Queue {
    let mut queue = eager(2, 1);
    queue.skill_window = Widening::new(1.0, per_second, max);
    queue
}

/// Solo tickets whose ratings are ten times the numbers in `steps`.
fn ten_apart(steps: Range<u32>) -> impl Iterator<Item = Party> {
    steps.map(|step| solo(step, 10.0 * f64::from(step)))
}

#[test]
fn passes_are_back_to_ten_a_second_after_a_rush() {
    let mut lobby = Lobby::of(narrow_queue(0.0, 1.0), ten_apart(0..30_000));
    lobby.run(1.0);
    lobby.pass();
    lobby.join(solo("new", -10.0)).unwrap();
    let interval = lobby.search.next_pass().unwrap() - lobby.now;
    assert_eq!(interval, Duration::from_millis(100));
}

#[test]
fn an_arrival_meets_a_paused_ticket_in_its_first_pass() {
    let mut lobby = Lobby::of(narrow_queue(0.0, 1.0), ten_apart(0..LONG));
    assert!(lobby.run(10.0).is_empty());
    lobby.join(solo("new", 123_450.5)).unwrap();
    assert_eq!(keys(&lobby.pass()), [[12_345, u64::from(LONG)]]);
}

#[test]
fn a_window_that_widens_for_everyone_empties_the_queue_within_a_second() {
    let mut lobby = Lobby::of(narrow_queue(1.0, 15.0), ten_apart(0..LONG));
    assert!(lobby.run(8.9).is_empty());
    let matched = 2 * lobby.run(1.1).len();
    assert!(matched > LONG as usize * 8 / 10, "{matched}");
}

#[test]
fn a_paused_ticket_has_a_look_before_it_times_out() {
    // Only two of the tickets ever fit the window, and only from 8.5 s of their 10.
    let mut queue = narrow_queue(0.5, 6.0);
    queue.timeout_seconds = 10.0;
    let mut lobby = Lobby::of(queue, ten_apart(0..LONG));
    lobby.join(solo("near", -5.25)).unwrap();
    assert_eq!(keys(&lobby.run(10.0)), [[0, u64::from(LONG)]]);
}

#[test]
fn a_queue_that_has_shrunk_ends_its_long_pauses() {
    let mut queue = narrow_queue(1.0, 6.0);
    queue.timeout_seconds = 600.0;
    let mut lobby = Lobby::of(queue, ten_apart(0..LONG));
    // The last tickets of a rush are postponed for longest.
    lobby.join(solo("a", -100.0)).unwrap();
    lobby.join(solo("b", -101.5)).unwrap();
    assert!(lobby.run(0.6).is_empty());
    for key in 0..u64::from(LONG) {
        lobby.search.remove(key);
    }
    assert_eq!(lobby.run(0.2).len(), 1);
}

/// Two tickets of a rare region, with `LONG` tickets of 30 other regions between their ratings.
fn rare_pair_among_many(gap: f64) -> Lobby {
    let at = |name: &str, mu, region: &str| Party::new([player(name, mu, &[(region, 20.0)])]);
    let mut lobby = Lobby::of(eager(2, 1), [at("first", 1500.0, "rare")]);
    lobby.pass();
    for index in 0..LONG {
        let mu = 1500.0 + gap * f64::from(index) / f64::from(LONG);
        let region = (index % 30).to_string();
        lobby.join(at(&index.to_string(), mu, &region)).unwrap();
    }
    lobby.join(at("second", 1500.0 + gap, "rare")).unwrap();
    lobby
}

#[test]
fn an_outlook_sees_past_the_tickets_of_other_regions() {
    for (gap, limit) in [
        (90.0, Limit::BetterMatchLikely),
        (300.0, Limit::SkillWindow),
    ] {
        let lobby = rare_pair_among_many(gap);
        assert_eq!(lobby.search.outlook(0, lobby.now).unwrap().limit, limit);
    }
}

#[test]
fn an_outlook_counts_a_region_that_has_opened_since_the_last_pass() {
    let far = |name| Party::new([player(name, 1500.0, &[("home", 20.0), ("far", 90.0)])]);
    let local = Party::new([player("local", 1500.0, &[("far", 50.0)])]);
    let mut lobby = Lobby::of(eager(2, 1), [local, far("visitor")]);
    lobby.pass();
    let limit_after = |seconds| {
        let now = lobby.now + Duration::from_secs(seconds);
        lobby.search.outlook(0, now).unwrap().limit
    };
    assert_eq!(
        [1, 30].map(limit_after),
        [Limit::MaxRtt, Limit::BetterMatchLikely]
    );
}

#[test]
fn a_large_burst_of_parties_leaves_out_only_the_remainder() {
    // Some stretches of these sizes have too many trios for the nearest tickets to make teams.
    let size = |index: usize| [1, 1, 2, 1, 3, 1, 3, 2, 1, 3, 1][index * index / 7 % 11];
    let mut tickets = parties((0..1000).map(size));
    for (ticket, step) in tickets.iter_mut().zip(0..) {
        ticket
            .players
            .iter_mut()
            .for_each(|player| player.mu = f64::from(step) / 4.0);
    }
    let players: usize = (0..1000).map(size).sum();
    assert_eq!(Lobby::of(eager(2, 5), tickets).pass().len(), players / 10);
}
