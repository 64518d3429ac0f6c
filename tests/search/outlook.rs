//! What a waiting ticket is told.

use bevy_wonder::matchmaking::*;

use crate::lobby::*;

fn limit(queue: Queue, tickets: impl IntoIterator<Item = Party>) -> Limit {
    let mut lobby = Lobby::of(queue, tickets);
    assert!(lobby.pass().is_empty());
    lobby.search.outlook(0, lobby.now).unwrap().limit
}

#[test]
fn each_limit_is_named() {
    let at = |name, region, millis| Party::new([player(name, 1500.0, &[(region, millis)])]);
    assert_eq!(limit(eager(2, 1), solos([1500.0])), Limit::Players);
    assert_eq!(
        limit(eager(2, 1), [at("a", "eu", 20.0), at("b", "us", 20.0)]),
        Limit::MaxRtt
    );
    assert_eq!(
        limit(eager(2, 1), [at("a", "eu", 60.0), at("b", "eu", 45.0)]),
        Limit::MaxRtt
    );
    assert_eq!(
        limit(eager(2, 1), [at("a", "eu", 10.0), at("b", "eu", 45.0)]),
        Limit::RttDisparity
    );
    assert_eq!(
        limit(eager(2, 1), solos([1500.0, 1700.0])),
        Limit::SkillWindow
    );
    assert_eq!(
        limit(eager(3, 1), solos([1500.0, 1420.0, 1580.0])),
        Limit::SkillWindow
    );
    assert_eq!(limit(eager(2, 5), parties([2; 6])), Limit::PartySizes);

    let mut avoided = solos([1500.0; 2]);
    avoided[1].avoid = ["0".parse().unwrap()].into();
    assert_eq!(limit(eager(2, 1), avoided), Limit::Demands);

    let mut strict = eager(2, 1);
    strict.max_cost = Some(Widening::fixed(10.0));
    assert_eq!(limit(strict, solos([1500.0, 1550.0])), Limit::MaxCost);
    assert_eq!(
        limit(queue(2, 1), solos([1500.0, 1595.0])),
        Limit::BetterMatchLikely
    );
}

#[test]
fn a_match_that_is_worse_than_timing_out_is_named() {
    let stragglers = |unmatched: f64| {
        let mut queue = queue(2, 1);
        (queue.weights.wait, queue.weights.unmatched) = (200.0, unmatched);
        let mut lobby = Lobby::of(queue, solos([1252.0, 1788.0]));
        lobby.run(110.0);
        lobby.search.outlook(0, lobby.now).map(|it| it.limit)
    };
    assert_eq!(stragglers(1000.0), Some(Limit::Unmatched));
    assert_eq!(stragglers(50_000.0), None, "they have met");
}

#[test]
fn a_veto_is_named() {
    let mut lobby = Lobby::of(eager(2, 1), solos([1500.0; 2]));
    lobby.run_scored(1.0, &mut Rule(|_: Candidate| Verdict::Veto));
    assert_eq!(
        lobby.search.outlook(0, lobby.now).unwrap().limit,
        Limit::Scorer
    );
}

#[test]
fn the_estimate_comes_from_similar_tickets() {
    let mut lobby = Lobby::of(eager(2, 1), [solo("first", 1000.0)]);
    assert_eq!(lobby.search.outlook(0, lobby.now).unwrap().estimate, None);
    lobby.search.remove(0);
    // One of each pair waits: 2 s at a low rating, and 20 s at a high one.
    for (round, (mu, seconds)) in [(1000.0, 2.0), (2500.0, 20.0)]
        .repeat(20)
        .into_iter()
        .enumerate()
    {
        lobby.join(solo(format!("{round}a"), mu)).unwrap();
        lobby.run(seconds);
        lobby.join(solo(format!("{round}b"), mu)).unwrap();
        assert_eq!(lobby.run(0.2).len(), 1);
    }
    lobby.join(solo("low", 1000.0)).unwrap();
    lobby.join(solo("high", 2500.0)).unwrap();
    let seconds = |lobby: &Lobby, key| {
        lobby
            .search
            .outlook(key, lobby.now)
            .unwrap()
            .estimate
            .unwrap()
            .as_secs_f32()
            .round()
    };
    assert_eq!((seconds(&lobby, 81), seconds(&lobby, 82)), (1.0, 10.0));
    lobby.run(5.0);
    assert_eq!(seconds(&lobby, 82), 15.0);
    assert_eq!(lobby.search.outlook(1, lobby.now), None);
}

#[test]
fn those_like_the_ones_who_timed_out_are_promised_nothing() {
    let mut lobby = Lobby::new(eager(2, 1));
    // Pairs in the middle meet after 30 s, and a player far above them times out.
    for round in 0..10 {
        lobby.join(solo(format!("{round}high"), 3000.0)).unwrap();
        lobby.join(solo(format!("{round}a"), 1500.0)).unwrap();
        lobby.run(30.0);
        lobby.join(solo(format!("{round}b"), 1500.0)).unwrap();
        assert_eq!(lobby.run(90.0).len(), 1);
        assert!(lobby.search.remove_at(3 * round, lobby.now));
    }
    lobby.join(solo("high", 3000.0)).unwrap();
    lobby.join(solo("middle", 1500.0)).unwrap();
    let estimate = |lobby: &Lobby, key| {
        lobby
            .search
            .outlook(key, lobby.now)
            .unwrap()
            .estimate
            .map(|it| it.as_secs())
    };
    assert_eq!(
        (estimate(&lobby, 30), estimate(&lobby, 31)),
        (None, Some(15))
    );
    lobby.run(40.0);
    assert_eq!(
        estimate(&lobby, 31),
        None,
        "it has outwaited all who were matched"
    );
}
