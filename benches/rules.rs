//! What the sandbox costs, next to the same rule in native Rust.
//!
//! Run it with `cargo bench --features wasm --bench rules`. After `.ci/rules` it also measures the
//! anti-smurf rule.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bevy_wonder::{RegionId, Timestamp, matchmaking::*, rules::*};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::{Distribution, Normal};

const PLACEMENT: &str = include_str!("../examples/rules/placement.wat");
const ANTI_SMURF: &str =
    "examples/rules/rust/target/wasm32-unknown-unknown/release/anti_smurf.wasm";
const ROUNDS: usize = 7;

const TARGET_NANOS: f64 = 100.0;
const TARGET_RATIO: f64 = 2.0;

type Rule = fn(Candidate) -> Verdict;

fn main() {
    let mut rules: Vec<(_, Rule, _)> = vec![("placement.wat", placement, PLACEMENT.into())];
    match std::fs::read(ANTI_SMURF) {
        Ok(file) => rules.push(("anti_smurf.wasm", anti_smurf, file)),
        Err(_) => println!("anti_smurf.wasm is not built, so it is left out"),
    }
    println!("targets: {TARGET_NANOS} ns added to a 1v1 candidate, a pass {TARGET_RATIO}x native");
    for (name, native, file) in rules {
        let start = Instant::now();
        let module = RuleModule::compile(&file).unwrap();
        println!("\n{name}: compiles in {:.1?}", start.elapsed());
        println!("workload   candidates  a pass  native ms  module ms  ratio  added ns  fuel");
        for (load, tickets, apart) in [("burst", 10_000, 0), ("live", 400, 100)] {
            for team_size in [1, 5] {
                let workload = Workload::new(team_size, tickets, Duration::from_millis(apart));
                print!("{load:<5} {team_size}v{team_size}");
                compare(&workload, native, &module);
            }
        }
    }
}

/// Both give the same matches, so each pass is timed by its fastest round.
fn compare(workload: &Workload, native: Rule, module: &RuleModule) {
    let (mut best, mut usage) = ([None, None], Usage::default());
    for _ in 0..ROUNDS {
        let mut sandboxed = Timed(module.scorer().unwrap(), Duration::ZERO);
        let runs = [
            workload.run(&mut Timed(Native(native), Duration::ZERO)),
            workload.run(&mut sandboxed),
        ];
        assert!(runs[0].matches == runs[1].matches, "the two rules disagree");
        usage = sandboxed.0.usage();
        for (best, run) in best.iter_mut().zip(runs) {
            let best: &mut Vec<[Duration; 2]> = best.get_or_insert_with(|| run.passes.clone());
            for (best, pass) in best.iter_mut().zip(run.passes) {
                *best = [best[0].min(pass[0]), best[1].min(pass[1])];
            }
        }
    }
    let [native, module] = best.map(Option::unwrap_or_default);
    let total = |passes: &[[Duration; 2]], part: usize| -> f64 {
        passes.iter().map(|pass| pass[part].as_secs_f64()).sum()
    };
    let scored = module.iter().filter(|pass| !pass[1].is_zero()).count() as u64;
    println!(
        "{:>12}{:>8}{:>11.2}{:>11.2}{:>7.2}{:>10.0}{:>6}",
        usage.candidates,
        usage.candidates / scored,
        total(&native, 0) * 1e3,
        total(&module, 0) * 1e3,
        total(&module, 0) / total(&native, 0),
        (total(&module, 1) - total(&native, 1)) * 1e9 / usage.candidates as f64,
        usage.fuel / usage.candidates,
    );
}

struct Workload {
    queue: Queue,
    parties: Vec<Arc<Party>>,
    apart: Duration,
}

struct Run {
    /// The time of each pass, and the scorer's share of it.
    passes: Vec<[Duration; 2]>,
    matches: Vec<(u64, Option<f32>)>,
}

impl Workload {
    fn new(team_size: usize, tickets: u64, apart: Duration) -> Self {
        let mut queue = Queue::new("bench".parse().unwrap(), 2, team_size);
        if apart.is_zero() {
            queue.weights.wait = 100_000.0;
        }
        let mut chance = Xoshiro256PlusPlus::seed_from_u64(42);
        let parties = (0..tickets).map(|ticket| {
            let size = [1, 1, 1, 1, 2, 3][chance.random_range(0..6)].min(team_size as u64);
            let mu = Normal::new(1500.0, 250.0).unwrap().sample(&mut chance);
            let players = (0..size).map(|index| player(ticket * 8 + index, mu, &mut chance));
            Arc::new(Party::new(players))
        });
        Self {
            parties: parties.collect(),
            queue,
            apart,
        }
    }

    fn run<S: Scorer>(&self, scorer: &mut Timed<S>) -> Run {
        let mut search = Search::new(self.queue.clone()).unwrap();
        let (mut now, mut passes, mut matches) = (Timestamp::default(), Vec::new(), Vec::new());
        for (key, party) in self.parties.iter().enumerate() {
            search.insert(key as u64, party.clone(), now).unwrap();
            if self.apart.is_zero() && key + 1 < self.parties.len() {
                continue;
            }
            now = now + Duration::from_millis(100).max(self.apart);
            let start = Instant::now();
            let pass = search.pass(now, Some(scorer));
            passes.push([start.elapsed(), std::mem::take(&mut scorer.1)]);
            assert_eq!(pass.failure, None);
            matches.extend(
                pass.matches
                    .iter()
                    .map(|it| (it.tickets()[0].key, it.quality)),
            );
        }
        Run { passes, matches }
    }
}

fn player(id: u64, mu: f64, chance: &mut impl RngExt) -> Member {
    let mut player = Member::new(id.into(), mu, chance.random_range(40.0..200.0));
    player.games = chance.random_range(0..200);
    player.input = InputDevice::new(["pad", "mouse"][chance.random_range(0..2)]).ok();
    player.platform = Platform::new(["pc", "console", "phone"][chance.random_range(0..3)]).ok();
    let round_trip = |name: &str| {
        (
            RegionId::new(name).unwrap(),
            chance.random_range(15.0..50_f32),
        )
    };
    player.rtts = ["eu-west-1", "eu-central-1", "eu-north-1"]
        .map(round_trip)
        .into_iter()
        .collect();
    let win_rate = ("win_rate", chance.random_range(0.3..0.8));
    let account_days = ("account_days", chance.random_range(0.0..900.0));
    player.attributes = [win_rate, account_days].into_iter().collect();
    player
}

/// Adds up the time spent in a scorer.
struct Timed<S>(S, Duration);

impl<S: Scorer> Timed<S> {
    fn time<T>(&mut self, step: impl FnOnce(&mut S) -> T) -> T {
        let start = Instant::now();
        let result = step(&mut self.0);
        self.1 += start.elapsed();
        result
    }
}

impl<S: Scorer> Scorer for Timed<S> {
    fn begin_pass(&mut self) -> Result<(), ScoreError> {
        self.time(S::begin_pass)
    }

    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        self.time(|scorer| scorer.score(batch, verdicts))
    }
}

struct Native(Rule);

impl Scorer for Native {
    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        for (candidate, verdict) in batch.iter().zip(verdicts) {
            *verdict = self.0(candidate);
        }
        Ok(())
    }
}

fn placement(candidate: Candidate) -> Verdict {
    let (mut new, mut settled, mut long_wait, mut worst) = (false, false, false, 0_f32);
    for seat in candidate.seats() {
        long_wait |= seat.waited() >= Duration::from_secs(30);
        for (player, round_trip) in seat.players() {
            new |= player.games < 10;
            settled |= player.games >= 10;
            worst = worst.max(round_trip.millis);
        }
    }
    if new && settled && !long_wait {
        return Verdict::Veto;
    }
    Verdict::Quality(1000.0 / (1000.0 + worst))
}

fn anti_smurf(candidate: Candidate) -> Verdict {
    let suspicion = |player: &Member| {
        let win_rate = (player.games < 50).then(|| player.attributes.get("win_rate"))??;
        let deviations = (win_rate - 0.5) * 2.0 * f64::from(player.games).sqrt();
        let returning = player.attributes.get("account_days") > Some(365.0);
        Some(((deviations - if returning { 2.0 } else { 1.0 }) / 2.0).clamp(0.0, 1.0))
    };
    let (mut weakest, mut strongest) = (f64::INFINITY, f64::NEG_INFINITY);
    let (mut suspect_met, mut beginner_met) = (false, false);
    for team in candidate.seats().chunk_by(|a, b| a.team() == b.team()) {
        let (mut suspect, mut beginner, mut total, mut size) = (false, false, 0.0, 0.0);
        for player in team.iter().flat_map(|seat| &seat.party().players) {
            let suspicion = suspicion(player).unwrap_or(0.0);
            suspect |= suspicion >= 0.5;
            beginner |= suspicion == 0.0 && player.games < 50;
            total += player.mu + suspicion * 3.0 * player.sigma;
            size += 1.0;
        }
        if (suspect && beginner_met) || (beginner && suspect_met) {
            return Verdict::Veto;
        }
        (suspect_met, beginner_met) = (suspect_met | suspect, beginner_met | beginner);
        (weakest, strongest) = (weakest.min(total / size), strongest.max(total / size));
    }
    Verdict::Quality((1.0 - (strongest - weakest) / 600.0).clamp(0.0, 1.0) as f32)
}
