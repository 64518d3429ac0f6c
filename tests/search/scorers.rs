//! A scorer steers the search, and a veto leads it on.

use bevy_wonder::matchmaking::*;

use crate::lobby::*;

fn allow(allowed: bool) -> Verdict {
    if allowed {
        Verdict::Quality(1.0)
    } else {
        Verdict::Veto
    }
}

fn holds(candidate: Candidate, name: &str) -> bool {
    candidate
        .tickets()
        .iter()
        .any(|ticket| ticket.party().players[0].id.as_str() == name)
}

#[test]
fn a_quality_decides_between_groupings() {
    let mut rule = Rule(|candidate: Candidate| {
        Verdict::Quality(if holds(candidate, "1") { 0.5 } else { 0.9 })
    });
    let matches =
        Lobby::of(eager(2, 1), solos([1500.0, 1501.0, 1540.0])).run_scored(1.0, &mut rule);
    assert_eq!(
        (keys(&matches), matches[0].quality),
        (vec![vec![0, 2]], Some(0.9))
    );
}

#[test]
fn a_quality_below_the_threshold_is_refused() {
    let mut queue = eager(2, 1);
    queue.rules.threshold = 0.6;
    let mut lobby = Lobby::of(queue, solos([1500.0; 2]));
    assert!(
        lobby
            .run_scored(5.0, &mut Rule(|_: Candidate| Verdict::Quality(0.59)))
            .is_empty()
    );
    assert_eq!(
        lobby
            .run_scored(5.0, &mut Rule(|_: Candidate| Verdict::Quality(0.6)))
            .len(),
        1
    );
}

#[test]
fn a_veto_leads_to_other_partners() {
    let mut rule = Rule(|candidate: Candidate| allow(candidate.spread() > 10.0));
    let matches =
        Lobby::of(queue(2, 1), solos([1500.0, 1501.0, 1560.0, 1561.0])).run_scored(15.0, &mut rule);
    assert_eq!(matches.len(), 2);
}

#[test]
fn a_veto_leads_past_many_refused_neighbours() {
    let mut rule =
        Rule(|candidate: Candidate| allow(holds(candidate, "0") && holds(candidate, "79")));
    let matches =
        Lobby::of(eager(2, 1), solos((1500..1580).map(f64::from))).run_scored(0.0, &mut rule);
    assert_eq!(keys(&matches), [[0, 79]]);
}

#[test]
fn a_veto_leads_to_another_region() {
    for team_size in [1, 3] {
        let ticket = |name| Party::new([player(name, 1500.0, &[("near", 10.0), ("far", 30.0)])]);
        let mut rule = Rule(|candidate: Candidate| allow(candidate.region().as_str() == "far"));
        let matches = Lobby::of(eager(2, team_size), (0..2 * team_size).map(ticket))
            .run_scored(0.0, &mut rule);
        assert_eq!(matches[0].region.as_str(), "far");
    }
}

#[test]
fn a_veto_leads_to_other_teams() {
    let mut rule = Rule(|candidate: Candidate| allow(candidate.team_gap() > 25.0));
    let matches =
        Lobby::of(eager(2, 2), solos([1500.0, 1510.0, 1530.0, 1540.0])).run_scored(0.0, &mut rule);
    assert_eq!(teams(&matches[0]), [[0, 1], [2, 3]]);
}

#[test]
fn a_minority_that_is_kept_apart_finds_itself() {
    let is_new = |party: &Party| party.players[0].games == 0;
    let mut rule = Rule(|candidate: Candidate| {
        let new = candidate
            .tickets()
            .iter()
            .filter(|ticket| is_new(ticket.party()))
            .count();
        allow(new % 10 == 0)
    });
    let mut lobby = Lobby::new(queue(2, 5));
    let mut matches = Vec::new();
    for index in 0..200 {
        let mut party = solo(index, 1400.0 + f64::from(index * 37 % 200));
        party.players[0].games = index % 10;
        lobby.join(party).unwrap();
        matches.extend(lobby.run_scored(0.25, &mut rule));
    }
    matches.extend(lobby.run_scored(70.0, &mut rule));
    let new = matches
        .iter()
        .filter(|found| is_new(&found.tickets()[0].party))
        .count();
    assert_eq!((new, matches.len()), (2, 20));
}

#[test]
fn a_scorer_that_fails_falls_back_or_holds() {
    for quality in [f32::NAN, -0.1, 1.1] {
        for (policy, expected) in [(OnFailure::FallBack, 1), (OnFailure::Hold, 0)] {
            let mut queue = eager(2, 1);
            queue.rules.on_failure = policy;
            let mut lobby = Lobby::of(queue, solos([1500.0; 2]));
            let pass = lobby.search.pass(
                lobby.now,
                Some(&mut Rule(|_: Candidate| Verdict::Quality(quality))),
            );
            assert!(pass.failure.unwrap().to_string().contains("from 0 to 1"));
            assert_eq!(pass.matches.len(), expected);
            assert!(pass.matches.iter().all(|found| found.quality.is_none()));
            assert_eq!(
                lobby.run(2.0).len(),
                1 - expected,
                "held tickets are not lost"
            );
        }
    }
}

#[test]
fn a_pass_shows_a_scorer_a_bounded_number_of_players() {
    let mut players = 0;
    let mut rule = Rule(|candidate: Candidate| {
        players += candidate.tickets().len();
        Verdict::Veto
    });
    Lobby::of(eager(2, 1), solos([1500.0; 700])).run_scored(0.0, &mut rule);
    assert!(
        (100_000..=Candidates::MAX_PLAYERS_A_PASS).contains(&players),
        "{players}"
    );
}
