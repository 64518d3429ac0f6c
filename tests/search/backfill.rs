//! Newcomers to matches that have begun.

use std::{sync::Arc, time::Duration};

use bevy_wonder::matchmaking::*;

use crate::lobby::*;

const ROLES: &str = r#"teams: 2, team_size: 2, roles: {"tank": 1, "damage": 1}"#;

/// A match that is open for a minute. Each party plays on the team beside it, in its first roles.
fn open(lobby: &Lobby, playing: &[(usize, &str)]) -> OpenMatch {
    let mut open = OpenMatch::new(
        "eu".parse().unwrap(),
        2,
        lobby.now + Duration::from_secs(60),
    );
    let parties = described(&Vec::from_iter(playing.iter().map(|it| it.1)));
    for (mut party, (team, _)) in parties.into_iter().zip(playing) {
        party
            .players
            .iter_mut()
            .for_each(|it| it.id = format!("playing {}", it.id).parse().unwrap());
        let roles = party
            .players
            .iter()
            .filter_map(|it| it.roles.first().cloned())
            .collect();
        open.playing
            .push(Playing::new(Arc::new(party), *team, roles));
    }
    open
}

/// A lobby with a match that lacks the second team's tank.
fn without_a_tank(queue: Queue, parties: &[&str]) -> Lobby {
    let mut lobby = Lobby::of(queue, described(parties));
    let game = open(
        &lobby,
        &[(0, "tank m=a,b + damage m=a,b"), (1, "damage m=a,b")],
    );
    assert!(lobby.search.open_match(7, game));
    lobby
}

/// The key and team of each newcomer so far.
fn newcomers(lobby: &Lobby) -> Vec<(u64, usize)> {
    let tickets = lobby.backfills.iter().flat_map(|it| it.newcomers.tickets());
    tickets.map(|ticket| (ticket.key, ticket.team)).collect()
}

#[test]
fn the_missing_role_is_filled_once() {
    let mut lobby = without_a_tank(written(ROLES), &["damage", "tank 1560", "tank 1520"]);
    lobby.run(30.0);
    assert_eq!((newcomers(&lobby), lobby.search.len()), (vec![(2, 1)], 2));
    let Backfill { key, newcomers, .. } = &lobby.backfills[0];
    assert_eq!(
        (
            *key,
            newcomers.tickets()[0].roles[0].as_str(),
            newcomers.team_gap
        ),
        (7, "tank", 10.0)
    );
    assert!(!lobby.search.close_match(7));
}

#[test]
fn a_newcomer_meets_the_hard_rules() {
    let mut lobby = without_a_tank(written(ROLES), &["tank 1700"]);
    lobby.run(9.9);
    assert_eq!(newcomers(&lobby), []);
    lobby.run(1.5);
    assert_eq!(newcomers(&lobby), [(0, 1)]);
}

#[test]
fn a_newcomer_has_the_chosen_value_and_is_not_barred_or_avoided() {
    let queue = written(&format!(r#"{ROLES}, require: [Shared(key: "m")]"#));
    let mut lobby = Lobby::of(
        queue,
        described(&["tank m=b", "tank m=a", "tank m=a", "tank m=a 1590"]),
    );
    let mut game = open(
        &lobby,
        &[(0, "tank m=a,b + damage m=a,b"), (1, "damage m=a,b")],
    );
    (game.chosen, game.barred) = (
        Tags::default().with("m", ["a"]),
        vec!["1.0".parse().unwrap()],
    );
    Arc::make_mut(&mut game.playing[1].party).avoid = ["2.0".parse().unwrap()].into();
    lobby.search.open_match(7, game);
    lobby.run(1.0);
    assert_eq!(newcomers(&lobby), [(3, 1)]);
}

#[test]
fn an_open_seat_competes_with_a_new_match() {
    let outcome = |empty: f64| {
        let mut queue = written(ROLES);
        (queue.weights.empty, queue.weights.wait) = (empty, 100.0);
        let mut lobby = without_a_tank(
            queue,
            &["tank 1580", "tank 1580", "damage 1580", "damage 1580"],
        );
        (lobby.run(1.0).len(), lobby.backfills.len())
    };
    assert_eq!([outcome(0.0), outcome(3000.0)], [(1, 0), (0, 1)]);
}

#[test]
fn two_matches_do_not_get_one_ticket() {
    let mut lobby = without_a_tank(written(ROLES), &["tank"]);
    let other = open(
        &lobby,
        &[(0, "damage 1510"), (1, "tank 1510 + damage 1510")],
    );
    lobby.search.open_match(8, other);
    lobby.run(5.0);
    assert_eq!(newcomers(&lobby), [(0, 1)]);
    lobby.join(described(&["tank"]).remove(0)).unwrap();
    lobby.run(1.0);
    assert_eq!(newcomers(&lobby), [(0, 1), (1, 0)]);
}

#[test]
fn a_match_closes_when_asked_or_when_its_time_is_up() {
    for close in [
        |it: &mut Lobby| assert!(it.search.close_match(7)),
        |it: &mut Lobby| drop(it.run(61.0)),
    ] {
        let mut lobby = without_a_tank(written(ROLES), &[]);
        close(&mut lobby);
        lobby.join(described(&["tank"]).remove(0)).unwrap();
        lobby.run(5.0);
        assert_eq!(newcomers(&lobby), []);
    }
}

#[test]
fn an_absent_team_joins_only_at_its_least_size() {
    let mut lobby = Lobby::of(
        written("teams: 3, team_size: 2, min_teams: 2"),
        described(&[""]),
    );
    let game = open(&lobby, &[(0, "+"), (1, "+")]);
    lobby.search.open_match(7, game);
    lobby.run(5.0);
    assert_eq!(newcomers(&lobby), []);
    lobby.join(solo("second", 1500.0)).unwrap();
    lobby.run(1.0);
    assert_eq!(newcomers(&lobby), [(0, 2), (1, 2)]);
}

#[test]
fn open_matches_outlast_new_settings_and_a_rush() {
    let mut lobby = without_a_tank(written(ROLES), &["tank", "damage"].repeat(300));
    lobby.search.set_queue(written_eager(ROLES)).unwrap();
    assert_eq!((lobby.run(1.0).len(), lobby.backfills.len()), (149, 1));
}

#[test]
fn a_scorer_can_veto_a_newcomer() {
    let mut lobby = without_a_tank(written(ROLES), &["tank", "tank 1550"]);
    let mut rule = Rule(|it: Candidate| {
        assert!(it.is_backfill() && it.tickets().iter().filter(|it| it.is_playing()).count() == 2);
        if it.spread() > 0.0 {
            Verdict::Quality(1.0)
        } else {
            Verdict::Veto
        }
    });
    lobby.run_scored(1.0, &mut rule);
    assert_eq!(newcomers(&lobby), [(1, 1)]);
}

#[test]
fn a_match_that_does_not_fit_the_queue_is_not_opened() {
    let mut lobby = Lobby::new(written(ROLES));
    for playing in [
        &[][..],
        &[(0, "tank + damage"), (1, "tank + damage")],
        &[(0, "tank"), (0, "tank")],
        &[(0, "healer")],
        &[(0, "")],
        &[(2, "tank")],
    ] {
        let game = open(&lobby, playing);
        assert!(!lobby.search.open_match(7, game), "{playing:?}");
    }
}
