//! How a queue's shape is written, and what is said of one that cannot or should not be meant.

use std::time::Duration;

use bevy_wonder::matchmaking::*;

use crate::lobby::*;

const DUEL: &str = "teams: 2, team_size: 1";

fn file(keys: &str) -> String {
    format!("(queues: [(id: \"q\",\n{keys})])")
}

#[test]
fn a_limit_can_be_written_in_part() {
    for (text, limit) in [
        ("235", Widening::fixed(235.0)),
        ("(max: 400)", Widening::new(100.0, 10.0, 400.0)),
        ("(max: 50)", Widening::new(50.0, 10.0, 50.0)),
        ("(start: 900.5)", Widening::new(900.5, 10.0, 900.5)),
        ("(start: 50, per_second: 0)", Widening::fixed(50.0)),
        (
            "(start: 50, steps: [(5, 100), (15, 2000)])",
            Widening::stepped(50.0, &[(5.0, 100.0), (15.0, 2000.0)]).unwrap(),
        ),
    ] {
        assert_eq!(
            written(&format!("{DUEL}, skill_window: {text}")).skill_window,
            limit,
            "{text}"
        );
    }
    for (text, limits) in [
        ("(max: 40)", [40.0, 40.0, 40.0]),
        ("(start: 30, per_second: 1)", [30.0, 35.0, 130.0]),
        (
            "(start: 50, steps: [(5, 100), (15, 200)])",
            [50.0, 100.0, 200.0],
        ),
    ] {
        let limit = written(&format!("{DUEL}, max_team_gap: {text}"))
            .max_team_gap
            .unwrap();
        assert_eq!(
            [0, 5, 100].map(|it| limit.after(Duration::from_secs(it))),
            limits,
            "{text}"
        );
    }
}

#[test]
fn the_shipped_queues_read_back_as_written_and_draw_no_warning() {
    for queue in Queues::built_in().iter() {
        let again = Queues::from_ron(format!("(queues: [{}])", ron::to_string(queue).unwrap()));
        assert_eq!(again.unwrap().get(&queue.id), Some(queue));
    }
    assert_eq!(
        Queues::lint(Queues::BUILT_IN_RON.as_bytes()),
        Ok(Vec::new())
    );
    assert_eq!(Queues::lint(file(DUEL).as_bytes()), Ok(Vec::new()));
}

#[test]
fn sides_give_the_maxima() {
    let queue =
        written(r#"sides: [(name: "a", team_size: 1), (name: "b", teams: 2, team_size: 4)]"#);
    assert_eq!((queue.teams, queue.team_size, queue.players()), (3, 4, 9));
}

#[test]
fn a_queue_that_can_never_match_is_an_error_with_its_place_and_fix() {
    // Each `^` marks where the error must point.
    for (keys, fix) in [
        (
            r#"teams: 2, team_size: 5, roles: ^{"a": 1, "b": 2}"#,
            "add up to 3 seats; make them add up to the team_size of 5",
        ),
        (
            r#"teams: 2, team_size: 1, roles: ^{"a": 1, "b": 0}"#,
            "gives `b` no seat",
        ),
        (
            "teams: 2, team_size: 2, min_team_size: ^3",
            "must be from 1 to the team_size of 2",
        ),
        (
            "teams: 2, team_size: 2, min_teams: ^3",
            "must be from 1 to 2",
        ),
        (
            r#"teams: ^5, sides: [(name: "a", team_size: 2)]"#,
            "cannot stand beside sides",
        ),
        (
            r#"sides: [(name: "a", team_size: 2), (name: ^"A", team_size: 1)]"#,
            "is used twice",
        ),
        (
            r#"sides: [(name: "a", team_size: 2), (name: "b", team_size: ^0)]"#,
            "must be 1 or more",
        ),
        (
            r#"sides: [(name: "a", team_size: 2), (name: "b", team_size: 1)], min_teams: ^1"#,
            "must be from 2 to 2",
        ),
        (
            "teams: 2, team_size: 1, party_rating: ^Blend(2)",
            "share from 0 to 1",
        ),
        (
            "teams: 2, team_size: 1, max_rtt: (steps: [(9, 80), ^(5, 90)])",
            "at least the 9 seconds",
        ),
        (
            r#"teams: 2, team_size: 2, require: [Count(key: "c", value: "x", min: ^3, per: Team)]"#,
            "lower it to 2 or less",
        ),
        (
            r#"teams: 2, team_size: 1, require: [Same(key: "k"), ^Distinct(key: "k")]"#,
            "Distinct(k) contradicts Same(k)",
        ),
        (
            "teams: 2, team_size: 1, require: [^AnyOf([])]",
            "lists no requirement",
        ),
    ] {
        let error = Queues::from_ron(file(&keys.replace('^', ""))).unwrap_err();
        assert!(error.message().contains(fix), "{error}");
        assert_eq!(
            error.position(),
            Some((2, 1 + keys.find('^').unwrap())),
            "{error}"
        );
    }
}

#[test]
fn queues_on_one_ladder_need_one_scale() {
    let text = |mu| {
        format!(
            r#"(queues: [(id: "a", {DUEL}), (id: "b", {DUEL}, ladder: "a", rating: (mu: {mu}))])"#
        )
    };
    assert!(Queues::from_ron(text(1500)).is_ok());
    assert!(
        Queues::from_ron(text(1000))
            .unwrap_err()
            .message()
            .contains("on the same ladder")
    );
}

#[test]
fn an_unlikely_queue_draws_one_warning() {
    for (keys, warning) in [
        (
            "timeout_seconds: 1200, skill_window: (per_second: 2)",
            "over 500 apart costs more than timing out",
        ),
        (
            "rating: (mu: 25, sigma: 8.333, beta: 4.167)",
            "(start: 1.67, per_second: 0.167, max: 13.3), and weights.skill to about 60",
        ),
        (
            "rating: (mu: 25, sigma: 8.333, beta: 4.167), skill_window: 5",
            "weights.skill does not fit",
        ),
        ("short_after_seconds: 10", "no match can be short"),
        (
            "min_teams: 1, short_after_seconds: 120",
            "no match is ever short",
        ),
        (
            "min_teams: 1, weights: (empty: 5000)",
            "the smallest match cost more than timing out",
        ),
        ("max_team_gap: 0", "exactly equal means"),
        (
            r#"require: [Same(key: "v", until_seconds: 500)]"#,
            "never dropped",
        ),
    ] {
        let warnings = Queues::lint(file(&format!("{DUEL}, {keys}")).as_bytes()).unwrap();
        assert!(
            matches!(&*warnings, [only] if only.message().contains(warning)),
            "{keys}: {warnings:?}"
        );
    }
}

#[test]
fn the_advice_on_an_unreachable_window_mends_it() {
    let keys = |unmatched: &str| {
        format!(
            "{DUEL}, timeout_seconds: 400, skill_window: (per_second: 2), weights: (unmatched: {unmatched})"
        )
    };
    let warning = Queues::lint(file(&keys("1000")).as_bytes())
        .unwrap()
        .remove(0);
    let advice = warning
        .message()
        .split("unmatched to ")
        .nth(1)
        .unwrap()
        .split(',')
        .next()
        .unwrap();
    assert_eq!(
        Lobby::of(written(&keys(advice)), solos([1500.0, 2300.0]))
            .run(400.0)
            .len(),
        1
    );
}
