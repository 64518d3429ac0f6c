//! Small modules, and small queues to run them on.

use std::{sync::Arc, time::Duration};

use bevy_wonder::{RegionId, Timestamp, matchmaking::*, rules::*};

pub const START: Timestamp = Timestamp::from_millis(1_700_000_000_000);
pub const PLACEMENT: &str = include_str!("../../examples/rules/placement.wat");
pub const LEVEL_BANDS: &str = include_str!("../../examples/rules/level_bands.wat");
pub const LOOP: &str = "(loop $for_ever (br $for_ever))";

/// A module of one page that takes its input at address 1024, with `rest` added.
pub fn module(rest: &str) -> String {
    format!(
        r#"(module (memory (export "memory") 1)
            (func (export "wonder_abi") (result i32) (i32.const 1))
            (func (export "wonder_alloc") (param i32) (result i32) (i32.const 1024))
            {rest})"#
    )
}

/// A module that runs `body` for each candidate `$c`, whose first player is `$p`.
pub fn scoring_with(rest: &str, body: &str) -> String {
    module(&format!(
        r#"{rest}
        (func (export "wonder_score") (param $c i32) (param $n i32) (local $p i32) (local $i i32)
            (loop $each
                (local.set $p (i32.load offset=16 (local.get $c)))
                {body}
                (local.set $c (i32.add (local.get $c) (i32.const 40)))
                (br_if $each (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))"#
    ))
}

pub fn scoring(body: &str) -> String {
    scoring_with("", body)
}

/// A module that rules on the offer `$o`, whose level is `$level`, with the i32 that `body` leaves.
pub fn judging(rest: &str, body: &str) -> String {
    module(&format!(
        r#"{rest}
        (func (export "wonder_judge") (param $o i32) (result i32) (local $level i32)
            (local.set $level (i32.load offset=8 (local.get $o)))
            {body})"#
    ))
}

/// The instruction that answers with the f32 expression `quality`.
pub fn answer(quality: &str) -> String {
    format!("(f32.store (local.get $c) {quality})")
}

/// A module that gives every candidate one quality.
pub fn constant(quality: f32) -> String {
    scoring(&answer(&format!("(f32.const {quality})")))
}

pub fn compile(text: &str) -> RuleModule {
    RuleModule::compile(text.as_bytes()).unwrap()
}

pub fn region() -> RegionId {
    "eu-west".parse().unwrap()
}

/// A queue in one region that matches at once, and holds when its scorer fails.
pub fn queue(teams: usize, team_size: usize) -> Queue {
    let mut queue = Queue::new("ranked".parse().unwrap(), teams, team_size);
    queue.regions = vec![region()];
    queue.skill_window = Widening::fixed(1000.0);
    queue.weights.wait = 100_000.0;
    queue.rules.on_failure = OnFailure::Hold;
    queue
}

pub fn player(id: u64, mu: f64, games: u32) -> Member {
    let mut player = Member::new(id.into(), mu, 100.0);
    player.games = games;
    player
}

pub fn solos(players: impl IntoIterator<Item = Member>) -> Vec<Party> {
    let solo = |player| Party::new([player]);
    players.into_iter().map(solo).collect()
}

/// One pass over `parties`, whose keys count from 0, after they have all waited `seconds`.
pub fn pass(queue: &Queue, parties: &[Party], seconds: u64, scorer: &mut dyn Scorer) -> Pass {
    let mut search = Search::new(queue.clone()).unwrap();
    for (key, party) in (0..).zip(parties) {
        search.insert(key, Arc::new(party.clone()), START).unwrap();
    }
    search.pass(START + Duration::from_secs(seconds), Some(scorer))
}

/// What `scorer` makes of the one candidate of two players: its quality, or `None` for a veto.
pub fn duel(scorer: &mut RuleScorer) -> Result<Option<f32>, RuleError> {
    let parties = solos([player(0, 1500.0, 0), player(1, 1510.0, 0)]);
    let pass = pass(&queue(2, 1), &parties, 1, scorer);
    assert_eq!(pass.failure.is_some(), scorer.failure().is_some());
    match scorer.failure() {
        Some(error) => Err(error.clone()),
        None => Ok(pass.matches.first().and_then(|found| found.quality)),
    }
}

pub fn run(text: &str) -> Result<Option<f32>, RuleError> {
    duel(&mut compile(text).scorer().unwrap())
}

/// The keys of each match, in order.
pub fn keys(pass: &Pass) -> Vec<Vec<u64>> {
    let sorted = |found: &Grouping| {
        let mut keys: Vec<_> = found.tickets().iter().map(|ticket| ticket.key).collect();
        keys.sort_unstable();
        keys
    };
    let mut matches: Vec<_> = pass.matches.iter().map(sorted).collect();
    matches.sort();
    matches
}
