//! Whole passes of the search, scored by a module and by the same rule in native Rust.

use std::{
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

/// Both take the same steps, so each step counts with its fastest round.
fn compare(workload: &Workload, native: Rule, module: &RuleModule) {
    let (mut best, mut usage) = ([None, None], Usage::default());
    for _ in 0..ROUNDS {
        let mut sandboxed = module.scorer().unwrap();
        let runs = [
            workload.run(&mut Native(native)),
            workload.run(&mut sandboxed),
        ];
        assert!(runs[0].matches == runs[1].matches, "the two rules disagree");
        usage = sandboxed.usage();
        for (best, run) in best.iter_mut().zip(runs) {
            let best: &mut Laps = best.get_or_insert_with(|| run.laps.clone());
            for (best, lap) in best.iter_mut().zip(run.laps) {
                best.1 = best.1.min(lap.1);
            }
        }
    }
    let [native, module] = best.map(Option::unwrap_or_default);
    let passes = module.iter().filter(|lap| lap.0 == Step::Begin).count();
    let nanos = |laps: &Laps, only: Option<Step>| -> f64 {
        let laps = laps
            .iter()
            .filter(|lap| only.is_none_or(|step| lap.0 == step));
        laps.map(|lap| lap.1.as_nanos() as f64).sum()
    };
    let added = |step| nanos(&module, Some(step)) - nanos(&native, Some(step));
    println!(
        "{:>12}{passes:>8}{:>9.1}{:>9.1}{:>7.2}{:>13.0}{:>8.0}{:>6}",
        usage.candidates,
        nanos(&native, None) / 1e6,
        nanos(&module, None) / 1e6,
        nanos(&module, None) / nanos(&native, None),
        added(Step::Score) / usage.candidates as f64,
        added(Step::Begin) / passes as f64,
        usage.fuel / usage.candidates,
    );
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Search,
    Begin,
    Score,
}

type Laps = Vec<(Step, Duration)>;

struct Workload {
    queue: Queue,
    parties: Vec<Arc<Party>>,
    /// The tickets that arrive before each pass.
    a_pass: usize,
}

struct Run {
    laps: Laps,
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
        let mut timed = Timed {
            scorer,
            since: Instant::now(),
            laps: Laps::new(),
        };
        let (mut matches, mut now, mut keys) = (Vec::new(), Timestamp::default(), 0..);
        for arrivals in self.parties.chunks(self.a_pass) {
            for (party, key) in arrivals.iter().zip(&mut keys) {
                search.insert(key, party.clone(), now).unwrap();
            }
            now = now + TICK;
            timed.since = Instant::now();
            let pass = search.pass(now, Some(&mut timed));
            timed.lap(Step::Search);
            assert_eq!(pass.failure, None);
            let found = pass.matches.iter();
            matches.extend(found.map(|it| (it.tickets()[0].key, it.quality)));
        }
        Run {
            laps: timed.laps,
            matches,
        }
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

/// Cuts a pass's time at each call of the scorer.
struct Timed<'a> {
    scorer: &'a mut dyn Scorer,
    since: Instant,
    laps: Laps,
}

impl Timed<'_> {
    fn lap(&mut self, step: Step) {
        self.laps.push((step, self.since.elapsed()));
        self.since = Instant::now();
    }

    fn time<T>(&mut self, step: Step, call: impl FnOnce(&mut dyn Scorer) -> T) -> T {
        self.lap(Step::Search);
        let result = call(self.scorer);
        self.lap(step);
        result
    }
}

impl Scorer for Timed<'_> {
    fn begin_pass(&mut self) -> Result<(), ScoreError> {
        self.time(Step::Begin, |scorer| scorer.begin_pass())
    }

    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        self.time(Step::Score, |scorer| scorer.score(batch, verdicts))
    }
}
