//! Small random queues of every shape, from fixed seeds, against a trial of every possible match.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use bevy_wonder::{Timestamp, matchmaking::*};
use rand::{
    RngExt, SeedableRng,
    rngs::SmallRng,
    seq::{IndexedRandom, SliceRandom},
};

use crate::{
    checker::{self, Entry, Game},
    lobby::*,
};

const SHAPES: [&str; 10] = [
    "teams: 2, team_size: 1",
    "teams: 3, team_size: 1, min_teams: 2, short_after_seconds: 5",
    "teams: 2, team_size: 2",
    "teams: 3, team_size: 2",
    "teams: 1, team_size: 4, min_team_size: 2, short_after_seconds: 5",
    "teams: 2, team_size: 3, min_team_size: 1, max_size_gap: 1",
    r#"teams: 2, team_size: 2, roles: {"a": 1, "b": 1}"#,
    r#"teams: 1, team_size: 4, min_team_size: 3, roles: {"a": 1, "b": 2, "c": 1}"#,
    r#"sides: [(name: "x", team_size: 1, roles: {"a": 1}), (name: "y", team_size: 3, roles: {"b": 3})]"#,
    r#"sides: [(name: "x", team_size: 1, roles: {"a": 1}), (name: "y", teams: 2, team_size: 2)], min_teams: 2"#,
];
const REQUIREMENTS: [&str; 11] = [
    r#"Same(key: "version")"#,
    r#"Same(key: "version", until_seconds: 8)"#,
    r#"Same(key: "version", weight: 150, per: Team)"#,
    r#"Shared(key: "maps")"#,
    r#"Shared(key: "maps", weight: 300)"#,
    r#"Distinct(key: "hero")"#,
    r#"Distinct(key: "hero", per: Team)"#,
    r#"Within(key: "level", limit: (start: 4, steps: [(6, 7)]))"#,
    r#"Count(key: "maps", value: "m0", min: 1, per: Team)"#,
    r#"Count(key: "version", value: "old", max: 1)"#,
    r#"AnyOf([Within(key: "level", limit: 3), AllOf([Same(key: "version"), Shared(key: "maps")])])"#,
];
/// How far a match can get, from the least. Two limits can also be met once the teams are made.
const STAGES: [&[Limit]; 12] = [
    &[Limit::Players],
    &[Limit::RttDisparity],
    &[Limit::SkillWindow],
    &[Limit::Demands],
    &[Limit::Requirements],
    &[Limit::PartySizes],
    &[Limit::Roles],
    &[Limit::Demands, Limit::Requirements],
    &[Limit::TeamGap],
    &[Limit::MaxCost],
    &[Limit::Unmatched],
    &[Limit::BetterMatchLikely],
];
const TICKETS: usize = 7;
const TIMEOUT: Duration = Duration::from_secs(20);

/// Tickets with their keys and times of arrival.
type Tickets = Vec<(u64, Party, Timestamp)>;

fn seeds() -> impl Iterator<Item = u64> {
    0..std::env::var("WONDER_SEEDS").map_or(150, |count| count.parse().unwrap())
}

#[test]
fn nobody_times_out_beside_a_match_that_costs_less() {
    let (mut matches, mut timed_out) = (0, 0);
    for seed in seeds() {
        let (queue, mut left) = random_case(seed, TICKETS);
        let mut lobby = Lobby::new(queue.clone());
        let mut found = Vec::new();
        for (_, party, since) in &left {
            found.extend(lobby.run((*since - lobby.now).as_secs_f64()));
            lobby.now = *since;
            lobby.join(party.clone()).unwrap();
        }
        found.extend(lobby.run(TIMEOUT.as_secs_f64()));
        for found in &found {
            checker::check(&queue, found, seed);
            left.retain(|ticket| found.tickets().iter().all(|it| it.key != ticket.0));
        }
        (matches, timed_out) = (matches + found.len(), timed_out + left.len());
        for group in subsets(&left) {
            let last_second = group[0].2 + (TIMEOUT - Duration::from_secs(1));
            let is_stranded = furthest_stage(&queue, &group, last_second) == STAGES.len() - 1;
            assert!(!is_stranded, "seed {seed}: {group:#?} in {queue:#?}");
        }
    }
    assert!(matches > 100 && timed_out > 100, "{matches} {timed_out}");
}

#[test]
fn the_outlook_names_the_true_limit() {
    let mut named = BTreeSet::new();
    for seed in seeds() {
        let (queue, tickets) = random_case(seed, 3 + seed as usize / 10 % 5);
        let mut search = Search::new(queue.clone()).unwrap();
        for (key, party, since) in &tickets {
            search
                .insert(*key, Arc::new(party.clone()), *since)
                .unwrap();
        }
        let now = tickets[0].2 + Duration::from_secs(3 + seed % 13);
        let is_divided = queue.require.contains(&Requirement::same("version"));
        let has_team_rule = queue
            .require
            .iter()
            .any(|it| checker::options(it).2 == Scope::Team);
        let mut stages = [0; TICKETS];
        for group in subsets(&tickets) {
            let version = |ticket: &'_ (u64, Party, Timestamp)| {
                ticket.1.players[0].tags.get("version").unwrap()[0].clone()
            };
            if !is_divided || group.iter().all(|it| version(it) == version(group[0])) {
                let stage = furthest_stage(&queue, &group, now);
                group
                    .iter()
                    .for_each(|it| stages[it.0 as usize] = stage.max(stages[it.0 as usize]));
            }
        }
        for (key, ..) in &tickets {
            let (limit, stage) = (
                search.outlook(*key, now).unwrap().limit,
                stages[*key as usize],
            );
            // A requirement can rule a ticket out before the stage at which it is tested here.
            let is_early = is_divided && stage == 0 || has_team_rule && (5..7).contains(&stage);
            assert!(
                STAGES[stage].contains(&limit) || is_early && limit == Limit::Requirements,
                "seed {seed}: ticket {key} is told {limit:?}, not {:?}, of {tickets:#?} in {queue:#?}",
                STAGES[stage]
            );
            named.insert(format!("{limit:?}"));
        }
    }
    assert!(named.len() >= 10, "{named:?}");
}

#[test]
fn a_crowd_of_any_shape_keeps_the_rules() {
    for seed in 0..SHAPES.len() as u64 {
        let (mut queue, tickets) = random_case(seed, 600);
        queue.weights.wait = 100_000.0;
        let matches = Lobby::of(queue.clone(), tickets.into_iter().map(|it| it.1)).pass();
        matches
            .iter()
            .for_each(|found| checker::check(&queue, found, seed));
        assert!(matches.len() > 20, "seed {seed}: {}", matches.len());
    }
}

fn subsets<T>(items: &[T]) -> impl Iterator<Item = Vec<&T>> {
    let has = |bits: usize| move |pair: &(usize, _)| bits >> pair.0 & 1 == 1;
    (1..1 << items.len()).map(move |bits| {
        items
            .iter()
            .enumerate()
            .filter(has(bits))
            .map(|pair| pair.1)
            .collect()
    })
}

/// The index of the furthest of the [`STAGES`] that any teams and roles of exactly these tickets reach.
fn furthest_stage(queue: &Queue, group: &[&(u64, Party, Timestamp)], now: Timestamp) -> usize {
    let tickets = group.iter().map(|(_, party, since)| Entry {
        party,
        waited: now - *since,
        team: 0,
        roles: Vec::new(),
    });
    let mut game = Game {
        queue,
        region: queue.regions[0].clone(),
        tickets: tickets.collect(),
    };
    match game.broken_by_tickets() {
        Some(limit) => STAGES.iter().position(|it| *it == [limit]).unwrap(),
        None => try_teams(&mut game, 0),
    }
}

fn try_teams(game: &mut Game, placed: usize) -> usize {
    if placed == game.tickets.len() {
        return game
            .broken_by_sizes()
            .map_or_else(|| try_roles(game, 0), |_| 5);
    }
    let mut furthest = 5;
    for (team, shape) in game.queue.team_shapes().enumerate() {
        game.tickets[placed].team = team;
        let own = game.tickets[..=placed].iter().filter(|it| it.team == team);
        if own.map(|it| it.party.players.len()).sum::<usize>() <= shape.size {
            furthest = furthest.max(try_teams(game, placed + 1));
        }
    }
    furthest
}

fn try_roles(game: &mut Game, ticket: usize) -> usize {
    let Some(entry) = game.tickets.get(ticket) else {
        return match game.broken_by_teams() {
            Some(limit) => STAGES.iter().rposition(|it| it.contains(&limit)).unwrap(),
            None => STAGES.len() - 2 + usize::from(beats_timing_out(game)),
        };
    };
    let has_roles = !game
        .queue
        .team_shapes()
        .nth(entry.team)
        .unwrap()
        .roles
        .is_empty();
    let party = entry.party;
    let Some(player) = party.players.get(entry.roles.len()).filter(|_| has_roles) else {
        return try_roles(game, ticket + 1);
    };
    let mut furthest = 6;
    for role in player.roles.iter() {
        game.tickets[ticket].roles.push(role.clone());
        furthest = furthest.max(try_roles(game, ticket));
        game.tickets[ticket].roles.pop();
    }
    furthest
}

/// A time-out costs `unmatched` in place of the wait, which counts for up to half of that.
fn beats_timing_out(game: &Game) -> bool {
    let (weights, cost) = (game.queue.weights, game.cost());
    let saving = |ticket: &Entry| {
        let wait = (weights.wait * ticket.waited.as_secs_f64()).min(weights.unmatched / 2.0);
        ticket.party.players.len() as f64 * (weights.unmatched - wait - cost)
    };
    game.tickets.iter().map(saving).sum::<f64>() > 0.0
}

/// A queue, and tickets that it accepts, which come within three seconds.
fn random_case(seed: u64, count: usize) -> (Queue, Tickets) {
    let rng = &mut SmallRng::seed_from_u64(seed);
    // Some requirements contradict each other.
    let mut queue = loop {
        let count = rng.random_range(0..=2);
        let require: Vec<_> = REQUIREMENTS.sample(rng, count).copied().collect();
        let keys = format!(
            "{}, require: [{}]",
            SHAPES[seed as usize % SHAPES.len()],
            require.join(", ")
        );
        if Queues::from_ron(format!(r#"(queues: [(id: "q", {keys})])"#)).is_ok() {
            break written(&keys);
        }
    };
    queue.timeout_seconds = TIMEOUT.as_secs_f64();
    queue.skill_window = Widening::new(120.5, 10.0, 300.5);
    queue.max_team_gap = Some(Widening::new(10.3, 1.0, 40.0)).filter(|_| rng.random_bool(0.3));
    queue.max_cost = Some(Widening::fixed(150.1)).filter(|_| rng.random_bool(0.2));
    queue.party_rating = *[
        PartyRating::Mean,
        PartyRating::Highest,
        PartyRating::Blend(0.5),
    ]
    .choose(rng)
    .unwrap();
    queue.weights.unmatched = *[1000.0, 1000.0, 200.1].choose(rng).unwrap();
    queue.weights.team_gap = *[0.0, 1.0].choose(rng).unwrap();
    queue.weights.uneven_parties = *[0.0, 0.0, 30.0].choose(rng).unwrap();
    let (mut tickets, mut since) = (Tickets::new(), Lobby::new(queue.clone()).now);
    while tickets.len() < count {
        let party = random_party(tickets.len(), &queue, rng);
        if party.validate(&queue).is_ok() {
            tickets.push((tickets.len() as u64, party, since));
            since = since + Duration::from_millis(*[0, 250, 500].choose(rng).unwrap());
        }
    }
    (queue, tickets)
}

fn random_party(name: usize, queue: &Queue, rng: &mut SmallRng) -> Party {
    let size = if rng.random_bool(0.6) {
        1
    } else {
        rng.random_range(1..=queue.team_size)
    };
    let mu = f64::from(rng.random_range(1350..1650));
    let version = *["new", "new", "new", "old"].choose(rng).unwrap();
    let known: BTreeSet<_> = queue
        .team_shapes()
        .flat_map(|team| team.roles.keys())
        .collect();
    let member = |seat: usize| {
        let millis = *[20.0, 20.0, 20.0, 10.0, 45.0].choose(rng).unwrap();
        let mut member = player(
            format!("{name}.{seat}"),
            mu + f64::from(rng.random_range(0..40)),
            &[("eu", millis)],
        );
        let mut roles: Vec<PlayerRole> = known.iter().copied().cloned().collect();
        roles.shuffle(rng);
        roles.truncate(rng.random_range(0..=2));
        member.roles = roles.into();
        let maps = ["m0", "m1", "m2"]
            .into_iter()
            .filter(|_| rng.random_bool(0.7));
        member.tags = (Tags::default()
            .with("maps", maps)
            .with("version", [version]))
        .with("hero", [rng.random_range(0..7).to_string()]);
        member.attributes = Attributes::from_iter([("level", f64::from(rng.random_range(0..10)))]);
        member
    };
    let mut party = Party::new((0..size).map(member));
    for list in [
        &mut party.avoid,
        &mut party.avoid_softly,
        &mut party.avoid_as_teammates,
    ] {
        let other = format!("{}.0", rng.random_range(0..TICKETS))
            .parse()
            .unwrap();
        *list = rng.random_bool(0.15).then_some(other).into_iter().collect();
    }
    party.max_party_size = Some(1).filter(|_| rng.random_bool(0.08));
    party
}
