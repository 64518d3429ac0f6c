//! The fault harness: several Apps on one database, driven by one seed, in which everything fails.
//!
//! Each [`step`](Cluster::step) ticks a node, lets its store work, or breaks something. Some steps
//! are left to the simulation of trading or of matchmaking, to act as players and operators.

use std::{collections::VecDeque, fmt::Display, mem, time::Duration};

use bevy_app::prelude::*;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};

use super::{app::TestApp, background::Background, bed::TestBed};
use crate::{
    clock::{Clock, Timestamp},
    config::ConfigReporter,
    node::Role,
    store::{Fault, Store, Worker},
};

/// The share of transactions that fail.
const FAULT_RATE: f64 = 0.04;

/// The share of transactions whose outcome reaches their node late.
const SLOW_REPLY_RATE: f64 = 0.25;

/// A clock jump puts a node up to this far behind or ahead.
const CLOCK_ERROR_MILLIS: u64 = 10_000;

/// How many notes on recent steps are kept.
const MAX_NOTES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Act,
    Tick,
    /// A node's store, and its game's own I/O, do their next jobs.
    Work,
    PassTime,
    /// A node stands still, as under SIGSTOP.
    Freeze,
    /// A node ticks on, but its database does not answer.
    CutOff,
    ClockJump,
    Kill,
    Exit,
    /// A write of a killed node lands after all.
    LateWrite,
}

const WEIGHTS: [(Step, u32); 10] = [
    (Step::Act, 210),
    (Step::Tick, 380),
    (Step::Work, 380),
    (Step::PassTime, 50),
    (Step::Freeze, 2),
    (Step::CutOff, 2),
    (Step::ClockJump, 3),
    (Step::Kill, 4),
    (Step::Exit, 4),
    (Step::LateWrite, 18),
];

pub(crate) struct Cluster {
    pub rng: Xoshiro256PlusPlus,
    /// Its clock is the true time, and the database's.
    pub bed: TestBed,
    pub nodes: Vec<SimulatedNode>,
    /// How many faults there have been.
    pub faults: usize,
    /// A fifth of the clock jumps put a node this much further ahead.
    pub long_clock_jump: Duration,
    /// Whether the game writes to another process, which can finish a write after its node has died.
    pub game_outlives_node: bool,
    /// What the last steps did, oldest first. Those that only tick or pass time are left out.
    pub notes: VecDeque<String>,
    steps: usize,
    late_writes: Vec<LateWrites>,
}

/// One node, with its store's worker and its game's I/O in the harness's hands.
pub(crate) struct SimulatedNode {
    pub app: TestApp,
    worker: Worker,
    /// For this many more of its turns it does nothing, or its store does nothing.
    frozen_for: u32,
    cut_off_for: u32,
    replies_slowly: bool,
}

/// What a killed node had under way.
struct LateWrites {
    node: usize,
    worker: Worker,
    background: Background,
}

impl Cluster {
    /// Starts a node for each role. `setup` gives what builds each one's App, also at every restart.
    pub fn start<Build: Fn(&mut App) + 'static>(
        bed: TestBed,
        seed: u64,
        roles: &[Role],
        mut setup: impl FnMut(usize) -> Build,
    ) -> Self {
        let start = |(index, &role): (usize, &Role)| {
            // Each has a clock of its own, which can disagree with the database's.
            let own_bed = (bed.clone().with_role(role))
                .with_seed(seed ^ (index as u64 + 1) << 32)
                .with_clock(Clock::manual(bed.clock().now()));
            let build = setup(index);
            let app = own_bed.start_cold(move |app| {
                build(app.init_resource::<Background>());
                // Its polls decide nothing, and would take half of the store's turns and faults.
                app.world_mut().remove_resource::<ConfigReporter>();
            });
            SimulatedNode {
                worker: take_worker(&app),
                app,
                frozen_for: 0,
                cut_off_for: 0,
                replies_slowly: false,
            }
        };
        Self {
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            nodes: roles.iter().enumerate().map(start).collect(),
            bed,
            faults: 0,
            long_clock_jump: Duration::ZERO,
            game_outlives_node: true,
            notes: VecDeque::new(),
            steps: 0,
            late_writes: Vec::new(),
        }
    }

    /// Takes one random step, and calls `check` after each write. It gives a node's index if it is
    /// the caller's turn to act on that node.
    pub fn step<E>(
        &mut self,
        mut check: impl FnMut() -> Result<(), E>,
    ) -> Result<Option<usize>, E> {
        let step = WEIGHTS.choose_weighted(&mut self.rng, |(_, weight)| *weight);
        let step = step.map_or(Step::Tick, |(step, _)| *step);
        let index = self.rng.random_range(..self.nodes.len());
        self.steps += 1;
        match step {
            Step::Freeze => self.note(index, "it freezes"),
            Step::CutOff => self.note(index, "its database stops answering"),
            Step::ClockJump => self.note(index, "its clock jumps"),
            Step::Kill => self.note(index, "it is killed, and starts again"),
            Step::Exit => self.note(index, "it exits, and starts again"),
            _ => {}
        }
        let node = &mut self.nodes[index];
        let is_fault = [Step::Freeze, Step::CutOff, Step::ClockJump, Step::Kill].contains(&step);
        self.faults += usize::from(is_fault);
        match step {
            Step::Act => return Ok(Some(index)),
            Step::Tick | Step::Work if node.frozen_for > 0 => node.frozen_for -= 1,
            Step::Work if node.cut_off_for > 0 => node.cut_off_for -= 1,
            Step::Tick => node.app.update(),
            Step::Work => self.work(index, check)?,
            Step::PassTime => {
                let millis = self.rng.random_range(..800);
                self.pass_time(Duration::from_millis(millis));
            }
            Step::Freeze => node.frozen_for = self.rng.random_range(..150),
            Step::CutOff => node.cut_off_for = self.rng.random_range(..75),
            Step::ClockJump => {
                let error = self.rng.random_range(..2 * CLOCK_ERROR_MILLIS);
                let time = self.bed.clock().now().as_millis() + error - CLOCK_ERROR_MILLIS;
                let further = self.long_clock_jump * u32::from(self.rng.random_bool(0.2));
                (node.app.bed().clock()).set(Timestamp::from_millis(time) + further);
            }
            Step::Kill => {
                let mut under_way = node.restart(index);
                if !self.game_outlives_node {
                    under_way.background = Background::default();
                }
                self.late_writes.push(under_way);
            }
            Step::Exit => {
                // Otherwise the node exits with the store's work still under way.
                if self.rng.random_bool(0.7) {
                    node.work_store(None);
                }
                node.app.world_mut().write_message(AppExit::Success);
                node.app.update();
                let mut last_writes = node.restart(index);
                while last_writes.land() {}
                check()?;
            }
            Step::LateWrite if self.late_writes.is_empty() => {}
            Step::LateWrite => {
                let which = self.rng.random_range(..self.late_writes.len());
                if self.rng.random_bool(0.3) || !self.late_writes[which].land() {
                    self.late_writes.swap_remove(which);
                } else {
                    let node = self.late_writes[which].node;
                    self.note(node, "a write from before it was killed lands");
                }
                check()?;
            }
        }
        Ok(None)
    }

    /// Notes what the current step does on a node, for the report of a violation.
    pub fn note(&mut self, node: usize, what: impl Display) {
        if self.notes.len() == MAX_NOTES {
            self.notes.pop_front();
        }
        let step = self.steps.saturating_sub(1);
        self.notes
            .push_back(format!("step {step}, node {node}: {what}"));
    }

    /// Drops the writes of killed nodes, and sets every clock right.
    pub fn stop_faults(&mut self) {
        self.late_writes.clear();
        for node in &mut self.nodes {
            node.app.bed().clock().set(self.bed.clock().now());
            // It must see the right time before more passes.
            node.app.update();
        }
    }

    pub fn pass_time(&self, time: Duration) {
        self.bed.clock().advance(time);
        for node in &self.nodes {
            node.app.bed().clock().advance(time);
        }
    }

    /// Updates every node and does its work, with no faults. It tells whether any may have written.
    pub fn run_once(&mut self) -> bool {
        let mut wrote = false;
        for node in &mut self.nodes {
            node.app.update();
            wrote |= node.work_store(None) | node.work_game(None) | node.work_store(None);
        }
        wrote
    }

    fn work<E>(&mut self, index: usize, mut check: impl FnMut() -> Result<(), E>) -> Result<(), E> {
        let (store, game) = (SimulatedNode::work_store, SimulatedNode::work_game);
        let store = ("the plugin's", store as fn(&mut _, _) -> _);
        for (whose, work) in [store, ("the game's", game), store] {
            let fault = [Fault::BeforeCommit, Fault::ReplyLost].choose(&mut self.rng);
            let fault = fault.copied().filter(|_| self.rng.random_bool(FAULT_RATE));
            self.nodes[index].replies_slowly = self.rng.random_bool(SLOW_REPLY_RATE);
            let wrote = work(&mut self.nodes[index], fault);
            self.nodes[index].replies_slowly = false;
            if wrote {
                self.faults += usize::from(fault.is_some());
                let result = match fault {
                    None => "lands",
                    Some(Fault::BeforeCommit) => "fails",
                    Some(Fault::ReplyLost) => "lands, and its reply is lost",
                };
                self.note(index, format_args!("{whose} write {result}"));
                check()?;
            }
        }
        Ok(())
    }
}

impl SimulatedNode {
    fn restart(&mut self, index: usize) -> LateWrites {
        let background = self.app.world_mut().remove_resource().unwrap_or_default();
        self.app.restart_cold();
        (self.frozen_for, self.cut_off_for) = (0, 0);
        LateWrites {
            node: index,
            worker: mem::replace(&mut self.worker, take_worker(&self.app)),
            background,
        }
    }

    /// Runs the store's next job, and tells whether it may have written.
    fn work_store(&mut self, fault: Option<Fault>) -> bool {
        let writes = |app: &TestApp| app.world().resource::<Store>().writes();
        let before = writes(&self.app);
        self.worker.session.fault = fault;
        let ran = match self.replies_slowly {
            true => self.worker.run_next_without_reply(),
            false => self.worker.run_next(),
        };
        self.worker.session.fault = None;
        writes(&self.app) != before || (ran && fault.is_some())
    }

    /// Runs the game's next job, and tells whether there was one.
    fn work_game(&mut self, fault: Option<Fault>) -> bool {
        let Some(job) = self.app.world().resource::<Background>().next() else {
            return false;
        };
        match fault {
            None => job()(self.app.world_mut()),
            Some(Fault::ReplyLost) => drop(job()),
            Some(Fault::BeforeCommit) => {}
        }
        true
    }
}

impl LateWrites {
    /// Lands one write of each kind, and tells whether there was any.
    fn land(&mut self) -> bool {
        self.worker.run_next() | self.background.next().map(|job| drop(job())).is_some()
    }
}

fn take_worker(app: &TestApp) -> Worker {
    let worker = app.world().resource::<Store>().take_worker();
    worker.expect("a test App's store is in lockstep")
}
