//! Random queues and tickets, from fixed seeds: no match breaks a rule or misstates its cost.

use std::collections::BTreeSet;

use bevy_wonder::matchmaking::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use crate::{checker, lobby::*};

const SHAPES: [(usize, usize); 8] = [
    (2, 1),
    (2, 2),
    (2, 5),
    (3, 3),
    (4, 1),
    (2, 8),
    (5, 4),
    (12, 1),
];
const REGIONS: [&str; 4] = ["a", "b", "c", "d"];

#[test]
fn every_match_keeps_the_rules() {
    for (index, shape) in (0..).zip(SHAPES) {
        let seeds = (0..6).map(|round| round * 100 + index);
        let matches: usize = seeds.map(|seed| play(seed, shape, 0).len()).sum();
        assert!(matches >= 10, "{shape:?} made only {matches} matches");
    }
}

#[test]
fn every_match_of_a_crowd_keeps_the_rules() {
    for (seed, shape) in (1000..).zip(&SHAPES[..5]) {
        assert!(play(seed, *shape, 700).len() >= 10, "{shape:?}");
    }
}

#[test]
fn the_same_calls_give_the_same_matches() {
    let outcome = || {
        let matches = play(7, (2, 2), 0);
        let outcome = matches
            .iter()
            .map(|found| (found.at, found.region.clone(), teams(found)));
        outcome.collect::<Vec<_>>()
    };
    let first = outcome();
    assert!(!first.is_empty());
    assert_eq!(first, outcome());
}

/// Tickets come and go for a while, the first `crowd` of them at once. Returns the checked matches.
fn play(seed: u64, (teams, team_size): (usize, usize), crowd: u64) -> Vec<Grouping> {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let mut queue = random_queue(teams, team_size, rng);
    if crowd > 0 {
        // A crowd is watched for two seconds only, so it must not be content to wait.
        queue.weights.wait = 100_000.0;
    }
    let mut lobby = Lobby::new(queue.clone());
    let forbidden = |party: &Party| party.players[0].games == 0;
    let mut rule = Rule(|candidate: Candidate| match candidate.tickets() {
        [first, .., last] if forbidden(first.party()) && forbidden(last.party()) => Verdict::Veto,
        _ => Verdict::Quality(1.0 / (1.0 + candidate.team_gap())),
    });
    let scored = rng.random_bool(0.3);
    let (mut waiting, mut matches) = (BTreeSet::new(), Vec::new());
    for key in 0..crowd + 80 {
        if lobby.join(random_party(key, team_size, rng)).is_ok() {
            waiting.insert(key);
        }
        if rng.random_bool(0.05) {
            let leaver = rng.random_range(0..=key);
            assert_eq!(lobby.search.remove(leaver), waiting.remove(&leaver));
        }
        if key < crowd {
            continue;
        }
        let seconds = rng.random_range(0.0..if crowd > 0 { 0.05 } else { 0.4 });
        for found in if scored {
            lobby.run_scored(seconds, &mut rule)
        } else {
            lobby.run(seconds)
        } {
            let tickets = found.tickets();
            assert!(
                tickets.iter().all(|ticket| waiting.remove(&ticket.key)),
                "seed {seed}: a ticket was not waiting"
            );
            let vetoed =
                forbidden(&tickets[0].party) && forbidden(&tickets[tickets.len() - 1].party);
            assert!(!(scored && vetoed), "seed {seed}: a veto was ignored");
            check(&queue, &found, seed);
            matches.push(found);
        }
        assert_eq!(lobby.search.len(), waiting.len(), "seed {seed}");
    }
    assert!(
        waiting
            .iter()
            .take(20)
            .all(|&key| lobby.search.outlook(key, lobby.now).is_some())
    );
    matches
}

fn check(queue: &Queue, found: &Grouping, seed: u64) {
    checker::check(queue, found, seed);
    let others = found.other_regions(queue);
    for region in REGIONS.map(|name| name.parse().unwrap()) {
        let mut elsewhere = checker::Game::of(queue, found);
        elsewhere.region.clone_from(&region);
        let allowed = region != found.region && elsewhere.broken_rule().is_none();
        assert_eq!(others.contains(&region), allowed, "seed {seed}: {region}");
    }
}

fn random_queue(teams: usize, team_size: usize, rng: &mut SmallRng) -> Queue {
    let mut widening = |start: f64| {
        let start = (start * rng.random_range(0.7..1.5)).round();
        Widening::new(start, *[0.0, 2.0, 10.0].choose(rng).unwrap(), 2.0 * start)
    };
    let mut queue = queue(teams, team_size);
    queue.skill_window = widening(100.0 + 10.0 * queue.players() as f64);
    queue.max_rtt = widening(60.0);
    queue.rtt_disparity = widening(30.0);
    queue.max_cost = Some(widening(150.0)).filter(|_| rng.random_bool(0.3));
    if rng.random_bool(0.3) {
        queue.regions = REGIONS[1..]
            .iter()
            .map(|name| name.parse().unwrap())
            .collect();
    }
    queue.timeout_seconds = *[4.0, 10.0, 60.0].choose(rng).unwrap();
    let weights = &mut queue.weights;
    weights.wait = *[0.0, 4.0, 40.0, 100_000.0].choose(rng).unwrap();
    for weight in [&mut weights.skill, &mut weights.latency] {
        *weight = *[0.0, 1.0, 1.0, 2.0].choose(rng).unwrap();
    }
    for weight in [
        &mut weights.sigma,
        &mut weights.jitter,
        &mut weights.loss,
        &mut weights.mixed_input,
        &mut weights.uneven_parties,
    ] {
        *weight = *[0.0, 0.0, 0.5].choose(rng).unwrap();
    }
    queue
}

fn random_party(key: u64, team_size: usize, rng: &mut SmallRng) -> Party {
    let size = if rng.random_bool(0.5) {
        1
    } else {
        rng.random_range(1..=team_size)
    };
    let (mu, home) = (
        rng.random_range(1300.0..1700.0_f64),
        rng.random_range(0..REGIONS.len()),
    );
    let (input, platform) = (
        *["pad", "pad", "mouse"].choose(rng).unwrap(),
        *["pc", "pc", "console"].choose(rng).unwrap(),
    );
    let member = |seat: usize| {
        // Some players try to queue twice.
        let owner = if rng.random_bool(0.02) {
            key.saturating_sub(1)
        } else {
            key
        };
        let mut member = player(
            format!("{owner}.{seat}"),
            (mu + rng.random_range(0.0..30.0)).round(),
            &[],
        );
        (member.sigma, member.games) = (rng.random_range(40.0..120.0), rng.random_range(0..3));
        member.input = InputDevice::new(input)
            .ok()
            .filter(|_| rng.random_bool(0.95));
        member.platform = Platform::new(platform)
            .ok()
            .filter(|_| rng.random_bool(0.95));
        let round_trip = |(index, region): (usize, &&str)| {
            let millis = (10 + 18 * home.abs_diff(index) + rng.random_range(0..15)) as f32;
            let trip = RoundTrip::new(millis)
                .with_jitter(rng.random_range(0.0..9.0))
                .with_loss(rng.random_range(0.0..0.05));
            rng.random_bool(0.95)
                .then(|| (region.parse().unwrap(), trip))
        };
        member.rtts = REGIONS.iter().enumerate().filter_map(round_trip).collect();
        member
    };
    let mut party = Party::new((0..size).map(member));
    (party.same_input_only, party.same_platform_only) =
        (rng.random_bool(0.08), rng.random_bool(0.08));
    if rng.random_bool(0.15) {
        party.avoid = (key.saturating_sub(4)..key)
            .map(|other| format!("{other}.0").parse().unwrap())
            .collect();
    }
    party
}
