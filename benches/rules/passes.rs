//! Whole passes of the search, scored by a module and by the same rule in native Rust.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use bevy_wonder::{RegionId, Timestamp, matchmaking::*, rules::*};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::{Distribution, Normal};

use crate::native::{Native, Rule};

const ROUNDS: usize = 9;
const TICK: Duration = Duration::from_millis(100);

pub fn report(native: Rule, module: &RuleModule) {
    println!("{:>44}{:>28}", "all passes, ms", "added ns");
    println!("workload   candidates  passes   native   module  ratio  a candidate  a pass  fuel");
    for (name, team_size, tickets, a_pass) in [
        ("burst 1v1", 1, 10_000, 10_000),
        ("burst 5v5", 5, 2_000, 2_000),
        ("live 1v1", 1, 2_000, 1),
        ("live 5v5", 5, 300, 1),
    ] {
        print!("{name:<9}");
        compare(&Workload::new(team_size, tickets, a_pass), native, module);
    }
}

/// Both make the same passes, so each pass counts with its fastest round.
fn compare(workload: &Workload, native: Rule, module: &RuleModule) {
    let (mut best, mut usage) = ([Vec::new(), Vec::new()], Usage::default());
    for _ in 0..ROUNDS {
        let mut sandboxed = module.scorer().unwrap();
        let runs = [
            workload.run(&mut Native(native)),
            workload.run(&mut sandboxed),
        ];
        assert!(runs[0].matches == runs[1].matches, "the two rules disagree");
        usage = sandboxed.usage();
        for (best, run) in best.iter_mut().zip(runs) {
            best.resize(run.passes.len(), [Duration::MAX; 3]);
            for (best, pass) in best.iter_mut().flatten().zip(run.passes.as_flattened()) {
                *best = (*best).min(*pass);
            }
        }
    }
    let scored = best[1].iter().filter(|pass| !pass[SCORE].is_zero()).count();
    let total = |passes: &Vec<Times>, part: usize| -> f64 {
        passes.iter().map(|pass| pass[part].as_secs_f64()).sum()
    };
    let [native, module] = best.each_ref().map(|passes| total(passes, WHOLE));
    let added = |part| (total(&best[1], part) - total(&best[0], part)) * 1e9;
    println!(
        "{:>12}{scored:>8}{:>9.1}{:>9.1}{:>7.2}{:>13.0}{:>8.0}{:>6}",
        usage.candidates,
        native * 1e3,
        module * 1e3,
        module / native,
        added(SCORE) / usage.candidates as f64,
        added(BEGIN) / scored as f64,
        usage.fuel / usage.candidates,
    );
}

/// A whole pass, and the scorer's two shares of it.
type Times = [Duration; 3];
const WHOLE: usize = 0;
const BEGIN: usize = 1;
const SCORE: usize = 2;

struct Workload {
    queue: Queue,
    parties: Vec<Arc<Party>>,
    /// The tickets that arrive before each pass.
    a_pass: usize,
}

#[derive(Default)]
struct Run {
    passes: Vec<Times>,
    matches: Vec<(u64, Option<f32>)>,
}

impl Workload {
    fn new(team_size: usize, tickets: u64, a_pass: usize) -> Self {
        let mut queue = Queue::new("bench".parse().unwrap(), 2, team_size);
        if a_pass > 1 {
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
            a_pass,
        }
    }

    fn run(&self, scorer: &mut dyn Scorer) -> Run {
        let mut search = Search::new(self.queue.clone()).unwrap();
        let mut timed = Timed(scorer, Times::default());
        let (mut run, mut now, mut keys) = (Run::default(), Timestamp::default(), 0..);
        for arrivals in self.parties.chunks(self.a_pass) {
            for (party, key) in arrivals.iter().zip(&mut keys) {
                search.insert(key, party.clone(), now).unwrap();
            }
            now = now + TICK;
            let start = Instant::now();
            let pass = search.pass(now, Some(&mut timed));
            timed.1[WHOLE] = start.elapsed();
            run.passes.push(mem::take(&mut timed.1));
            assert_eq!(pass.failure, None);
            let matches = pass.matches.iter();
            run.matches
                .extend(matches.map(|it| (it.tickets()[0].key, it.quality)));
        }
        run
    }
}

fn player(id: u64, mu: f64, chance: &mut impl RngExt) -> Member {
    let mut player = Member::new(id.into(), mu, chance.random_range(40.0..200.0));
    player.games = chance.random_range(0..200);
    player.input = InputDevice::new(["pad", "mouse"][chance.random_range(0..2)]).ok();
    player.platform = Platform::new(["pc", "console", "phone"][chance.random_range(0..3)]).ok();
    let regions = ["eu-west-1", "eu-central-1", "eu-north-1"].map(|id| RegionId::new(id).unwrap());
    let round_trips = regions.map(|region| (region, chance.random_range(15.0..50_f32)));
    player.rtts = round_trips.into_iter().collect();
    let win_rate = ("win_rate", chance.random_range(0.3..0.8));
    let account_days = ("account_days", chance.random_range(0.0..900.0));
    player.attributes = [win_rate, account_days].into_iter().collect();
    player
}

struct Timed<'a>(&'a mut dyn Scorer, Times);

impl Timed<'_> {
    fn time<T>(&mut self, part: usize, step: impl FnOnce(&mut dyn Scorer) -> T) -> T {
        let start = Instant::now();
        let result = step(self.0);
        self.1[part] += start.elapsed();
        result
    }
}

impl Scorer for Timed<'_> {
    fn begin_pass(&mut self) -> Result<(), ScoreError> {
        self.time(BEGIN, |scorer| scorer.begin_pass())
    }

    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        self.time(SCORE, |scorer| scorer.score(batch, verdicts))
    }
}
