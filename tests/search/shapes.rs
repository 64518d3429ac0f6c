//! Roles, sides, short matches and requirements, in small queues whose right outcome is plain.

use bevy_wonder::{PlayerId, matchmaking::*};

use crate::lobby::*;

const ROLES: &str = r#"teams: 2, team_size: 2, roles: {"tank": 1, "damage": 1}"#;
const DUEL: &str = "teams: 2, team_size: 1";

fn matches(keys: &str, parties: &[&str]) -> Vec<Grouping> {
    Lobby::of(written_eager(keys), described(parties)).pass()
}

/// The role of each player, in the order of the tickets' keys.
fn roles(found: &Grouping) -> Vec<&str> {
    let mut tickets: Vec<_> = found.tickets().iter().collect();
    tickets.sort_by_key(|ticket| ticket.key);
    tickets
        .into_iter()
        .flat_map(|it| it.roles.iter().map(PlayerRole::as_str))
        .collect()
}

fn ids(names: &[&str]) -> Box<[PlayerId]> {
    names.iter().map(|name| name.parse().unwrap()).collect()
}

#[test]
fn as_few_as_possible_are_off_their_first_role() {
    let found = &matches(
        ROLES,
        &["damage tank + damage", "damage tank", "Tank damage"],
    )[0];
    assert_eq!(
        (roles(found), found.cost),
        (vec!["tank", "damage", "damage", "tank"], 25.0)
    );
}

#[test]
fn a_second_role_is_weighed_against_the_spread() {
    let parties = ["tank", "damage", "damage", "damage tank", "tank 1540"];
    let chosen = |weight| {
        keys(&matches(
            &format!("{ROLES}, weights: (off_role: {weight})"),
            &parties,
        ))
        .remove(0)
    };
    assert!(!chosen(100).contains(&4));
    assert!(chosen(200).contains(&4));
}

#[test]
fn a_rare_role_is_found_behind_many_who_are_nearer() {
    let mut parties = vec!["damage"; 200];
    parties.extend(["tank 1590", "tank 1595"]);
    assert_eq!(matches(ROLES, &parties).len(), 1);
}

#[test]
fn a_player_is_rated_by_the_role_that_they_get() {
    let gap = |mu_as_tank: f64| {
        let mut parties = described(&["damage tank", "damage", "damage", "tank"]);
        parties[0].players[0].role_mus = Attributes::from_iter([("tank", mu_as_tank)]);
        let found = Lobby::of(written_eager(ROLES), parties).pass();
        found.first().map(|found| (found.spread, found.team_gap))
    };
    assert_eq!([gap(1440.0), gap(1000.0)], [Some((60.0, 30.0)), None]);
}

#[test]
fn sides_come_in_their_order() {
    let keys = r#"sides: [(name: "hunter", team_size: 1, roles: {"hunter": 1}), (name: "prey", team_size: 3, roles: {"prey": 3})]"#;
    let found = &matches(keys, &["prey + prey", "prey hunter", "hunter 1530"])[0];
    let sizes: Vec<_> = found.teams().map(<[_]>::len).collect();
    assert_eq!(
        (sizes, found.tickets()[0].key, found.team_gap),
        (vec![1, 2], 2, 30.0)
    );
}

#[test]
fn a_short_match_waits_and_names_its_empty_seats() {
    let queue = written_eager(
        r#"teams: 1, team_size: 3, min_team_size: 1, short_after_seconds: 10, roles: {"tank": 1, "damage": 2}"#,
    );
    let mut lobby = Lobby::of(queue.clone(), described(&["damage"]));
    assert!(lobby.run(9.9).is_empty());
    let found = &lobby.run(1.5)[0];
    let empty = ["damage", "tank"].map(|role| Vacancy::new(0, role.parse().ok()));
    assert_eq!(
        (found.empty_seats(&queue), found.cost),
        (empty.to_vec(), 400.0)
    );
}

#[test]
fn short_teams_keep_their_least_size_and_their_gap() {
    let sizes = |keys: &str, solos: usize| {
        let found = matches(keys, &vec![""; solos]);
        let mut sizes: Vec<_> = found
            .iter()
            .flat_map(|it| it.teams().map(<[_]>::len))
            .collect();
        sizes.sort_unstable();
        sizes
    };
    assert_eq!(sizes("teams: 2, team_size: 5, min_team_size: 3", 6), [3, 3]);
    assert_eq!(sizes("teams: 2, team_size: 5, min_team_size: 3", 5), [0; 0]);
    assert_eq!(
        sizes(
            "teams: 2, team_size: 5, min_team_size: 2, max_size_gap: 0",
            7
        ),
        [3, 3]
    );
    assert_eq!(
        sizes(
            "teams: 15, team_size: 4, min_teams: 3, min_team_size: 3",
            15
        ),
        [3, 4, 4, 4]
    );
}

#[test]
fn the_team_gap_widens_in_steps() {
    let queue = written_eager(
        "teams: 2, team_size: 2, max_team_gap: (start: 10, steps: [(5, 20), (15, 50)])",
    );
    let mut lobby = Lobby::of(queue, solos([1500.0, 1500.0, 1500.0, 1590.0]));
    assert!(lobby.run(14.9).is_empty());
    assert_eq!(lobby.run(1.5)[0].team_gap, 45.0);
}

#[test]
fn a_party_plays_at_the_rating_that_the_queue_gives_it() {
    for (rating, opponents) in [("Mean", 1), ("Blend(0.5)", 2), ("Highest", 3)] {
        let queue = format!("teams: 2, team_size: 2, party_rating: {rating}");
        let found = matches(
            &queue,
            &["2500 + 500", "1500 + 1500", "2000 + 2000", "2500 + 2500"],
        );
        assert_eq!(keys(&found), [[0, opponents]]);
    }
}

#[test]
fn each_requirement_passes_over_the_nearer_ticket() {
    for (requirement, [own, near, far]) in [
        (r#"Same(key: "v")"#, ["v=1", "v=2", "v=1"]),
        (r#"Same(key: "v", default: "1")"#, ["", "v=2", "v=1"]),
        (r#"Same(key: "v", weight: 100)"#, ["v=1", "v=2", "v=1"]),
        (r#"Shared(key: "m")"#, ["m=a,b", "m=c", "m=b"]),
        (r#"Distinct(key: "h")"#, ["h=a,b", "h=b,c", "h=c"]),
        (r#"Within(key: "l", limit: 10)"#, ["l:0", "l:-11", "l:10"]),
        (
            r#"Count(key: "c", value: "x", max: 1)"#,
            ["c=x", "c=x", "c=y"],
        ),
        (
            r#"AnyOf([Same(key: "v"), Shared(key: "m")])"#,
            ["v=1 m=a", "v=2 m=b", "v=3 m=a"],
        ),
        (
            r#"AllOf((of: [Same(key: "v"), Shared(key: "m")], weight: 100))"#,
            ["v=1 m=a", "v=1 m=b", "v=1 m=a"],
        ),
    ] {
        let parties = [own, &format!("{near} 1499"), &format!("{far} 1550")];
        let found = matches(&format!("{DUEL}, require: [{requirement}]"), &parties);
        assert_eq!(keys(&found), [[0, 2]], "{requirement}");
    }
}

#[test]
fn a_requirement_lapses() {
    let queue = written_eager(&format!(
        r#"{DUEL}, require: [Shared(key: "m", until_seconds: 30)]"#
    ));
    let mut lobby = Lobby::of(queue, described(&["m=a", "m=b"]));
    assert!(lobby.run(29.9).is_empty());
    assert!(lobby.run(1.0)[0].chosen.is_empty());
}

#[test]
fn every_shared_value_gets_chosen() {
    let queue = format!(r#"{DUEL}, require: [Shared(key: "m")]"#);
    let found = matches(&queue, &["m=a,b,c"; 60]);
    for value in ["a", "b", "c"] {
        assert!(
            found
                .iter()
                .any(|it| it.chosen.get("m").unwrap() == [value])
        );
    }
}

#[test]
fn partners_are_found_among_many_values() {
    for requirement in [r#"Same(key: "code")"#, r#"Shared(key: "code")"#] {
        let texts: Vec<_> = (0..400)
            .map(|index| format!("code={} {}", index % 200, 1500 + index / 8))
            .collect();
        let queue = written_eager(&format!("{DUEL}, require: [{requirement}]"));
        let found = Lobby::of(
            queue,
            described(&Vec::from_iter(texts.iter().map(String::as_str))),
        )
        .pass();
        assert_eq!(
            keys(&found),
            Vec::from_iter((0..200).map(|key| [key, key + 200]))
        );
    }
}

#[test]
fn a_rule_over_teams_outweighs_their_balance() {
    let parties = ["1500 c=medic", "1510 c=x", "1530 c=y", "1540 c=medic"];
    for requirement in [
        r#"Distinct(key: "c", per: Team)"#,
        r#"Count(key: "c", value: "medic", min: 1, per: Team)"#,
    ] {
        let found = matches(
            &format!("teams: 2, team_size: 2, require: [{requirement}]"),
            &parties,
        );
        assert_eq!(teams(&found[0]), [[0, 2], [1, 3]]);
    }
    let mut tickets = described(&parties);
    tickets[0].avoid_as_teammates = ids(&["3.0"]);
    assert_eq!(
        teams(&Lobby::of(eager(2, 2), tickets).pass()[0]),
        [[0, 2], [1, 3]]
    );
}

#[test]
fn soft_avoidance_is_a_cost() {
    let mut tickets = described(&["1500", "1499", "1550"]);
    tickets[0].avoid_softly = ids(&["1.0"]);
    assert_eq!(
        keys(&Lobby::of(eager(2, 1), tickets.clone()).pass()),
        [[0, 2]]
    );
    tickets.pop();
    assert_eq!(Lobby::of(eager(2, 1), tickets).pass()[0].cost, 101.0);
}

#[test]
fn a_ticket_meets_no_larger_party_than_it_allows() {
    let mut tickets = parties([2, 2]);
    tickets[0].max_party_size = Some(1);
    let mut lobby = Lobby::of(eager(2, 2), tickets);
    assert!(lobby.run(5.0).is_empty());
    lobby.search.remove(1);
    solos([1500.0; 2])
        .into_iter()
        .for_each(|it| lobby.join(it).unwrap());
    assert_eq!(keys(&lobby.run(1.0)), [[0, 2, 3]]);
}

#[test]
fn a_rematch_costs_until_it_is_forgotten() {
    let opponent = |later_matches: usize| {
        let mut lobby = Lobby::new(written_eager(&format!(
            "{DUEL}, rematch_memory: 2, weights: (rematch: 100)"
        )));
        lobby.search.record_match([&ids(&["0.0"]), &ids(&["1.0"])]);
        described(&["1500", "1499", "1550"])
            .into_iter()
            .for_each(|it| lobby.join(it).unwrap());
        (0..later_matches).for_each(|_| {
            lobby
                .search
                .record_match([&ids(&["0.0"]), &ids(&["other"])])
        });
        keys(&lobby.pass())[0][1]
    };
    assert_eq!([0, 1, 2].map(opponent), [2, 2, 1]);
}

#[test]
fn a_scorer_sees_roles_sides_and_chosen_values() {
    let queue = r#"require: [Shared(key: "m")], min_team_size: 1,
        sides: [(name: "x", team_size: 1, roles: {"a": 1}), (name: "y", team_size: 2, roles: {"b": 2})]"#;
    let mut seen = String::new();
    let mut rule = Rule(|it: Candidate| {
        let (side, role) = (it.side(1).unwrap(), &it.tickets()[1].roles()[0]);
        seen = format!("{side} {role} {:?} {}", it.chosen(), it.empty_seats());
        Verdict::Quality(1.0)
    });
    Lobby::of(written_eager(queue), described(&["a m=p,q", "b m=q"])).run_scored(0.0, &mut rule);
    assert_eq!(seen, r#"y b {"m": ["q"]} 1"#);
}

#[test]
fn a_party_that_can_never_play_is_refused_with_the_reason() {
    let queue = written(&format!(
        r#"{ROLES}, require: [Same(key: "v"), Within(key: "l", limit: 5), Shared(key: "m", default: ["a"])]"#
    ));
    let many_tags: String = (0..40).map(|index| format!(" t{index}=x")).collect();
    for (party, reason) in [
        (
            "healer v=1 l:1",
            "0.0 lists the role `healer`, which the queue does not have",
        ),
        ("v=1 l:1", "0.0 lists no role"),
        ("tank v=1 l:1 + tank v=1 l:1", "no team has a seat for each"),
        ("tank l:1", "0.0 lacks the tag `v`"),
        ("tank v=1", "0.0 lacks the attribute `l`"),
        ("tank v=1,2 l:1", "the tag `v` of 0.0 must be one text"),
        ("tank v= l:1", "plain text of 1 to 128 bytes"),
        (
            "tank v=1 l:1 + damage v=2 l:1",
            "break the requirement Same(v)",
        ),
        (
            "tank v=1 l:1 + damage v=1 l:1 m=b",
            "break the requirement Shared(m)",
        ),
        (&many_tags, "at most 32 tags"),
    ] {
        let refusal = described(&[party])[0]
            .validate(&queue)
            .unwrap_err()
            .to_string();
        assert!(refusal.contains(reason), "{party}: {refusal}");
    }
    assert_eq!(
        described(&["tank damage v=1 l:1 + tank v=1 l:6"])[0].validate(&queue),
        Ok(())
    );
}
