//! A seeded cluster in which everything fails, and no Pokemon may be lost or copied.

mod bundled;
mod census;
mod ending;
mod game;
mod operator;
mod server;
mod step;

use std::{collections::BTreeMap, rc::Rc};

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

pub use self::game::{Background, GameLayer};
use self::{
    bundled::Bundled,
    census::Census,
    server::{Remains, Server},
};
use super::TestBed;
use crate::{
    node::Role,
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
};

const PLAYERS: u64 = 5;
const STARTERS: [&str; 4] = ["pidgey", "eevee", "mewtwo", "magikarp"];

/// Runs the real plugin on several Apps, and checks after every write that each Pokemon exists once.
///
/// The store and the game's saves fail before a commit, after it with the reply lost, and late.
/// Nodes are killed, paused and shut down, requests repeat, configs reload, clocks jump and admins
/// act. Players move between nodes, and old copies of their saves stay on other nodes. An operator
/// follows all the advice of the `wonder` tool. Then the faults stop, and every ticket must finish.
/// The same seed gives the same run.
///
/// ```
/// use bevy_wonder::testing::Simulation;
///
/// let summary = Simulation::new(7).run_bundled()?;
/// assert!(summary.faults > 0);
/// # Ok::<(), bevy_wonder::testing::Violation>(())
/// ```
#[derive(Clone, Debug)]
pub struct Simulation {
    seed: u64,
    steps: usize,
    cluster: bool,
}

impl Simulation {
    /// 1,500 steps on two orchestrators and a worker.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            steps: 1500,
            cluster: true,
        }
    }

    /// Sets how many steps are taken before the faults stop.
    #[must_use]
    pub fn with_steps(mut self, steps: usize) -> Self {
        self.steps = steps;
        self
    }

    /// Runs one `Local` node, for a game whose saves only one server uses.
    #[must_use]
    pub fn single_node(mut self) -> Self {
        self.cluster = false;
        self
    }

    /// Runs it on a game's own storage and saves, which must start out empty.
    pub fn run(&self, game: impl GameLayer) -> Result<Summary, Violation> {
        let mut run = Run::new(self, TestBed::default(), Rc::new(game));
        run.foreign = true;
        self.drive(run)
    }

    /// Runs it on the bundled game layer.
    pub fn run_bundled(&self) -> Result<Summary, Violation> {
        let bed = TestBed::default();
        let game = Rc::new(Bundled(bed.database().clone()));
        self.drive(Run::new(self, bed, game))
    }

    fn drive(&self, mut run: Run) -> Result<Summary, Violation> {
        let violation = |step, problem| Violation {
            seed: self.seed,
            step,
            problem,
        };
        for step in 0..self.steps {
            run.step().map_err(|problem| violation(step, problem))?;
        }
        run.end()
            .map_err(|problem| violation(self.steps, problem))?;
        Ok(Summary {
            trades: run.census.trades,
            events: run.census.cursor,
            faults: run.faults,
            fingerprint: run.census.history.finalize().to_hex().to_string(),
        })
    }
}

/// What a run went through.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Deposits that ended in a trade.
    pub trades: usize,
    /// Committed events.
    pub events: u64,
    /// Failed writes, lost replies, kills, pauses and clock jumps.
    pub faults: usize,
    /// A hash of the event stream.
    pub fingerprint: String,
}

/// A broken guarantee. Its seed replays it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("seed {seed}, step {step}: {problem}")]
#[non_exhaustive]
pub struct Violation {
    /// The run's seed.
    pub seed: u64,
    /// The step after which it was found.
    pub step: usize,
    /// What is wrong.
    pub problem: Problem,
}

/// The kinds of [`Violation`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// Durable state holds this Pokemon twice, or should not hold it.
    #[error("Pokemon `{0}` was copied")]
    Copied(PokemonId),
    /// No durable state holds this Pokemon.
    #[error("Pokemon `{0}` was lost")]
    Lost(PokemonId),
    /// A ticket of this player's did not finish once the faults had stopped.
    #[error("a ticket of {0} is stuck")]
    Stuck(PlayerId),
    /// The store contradicts itself, or cannot be read.
    #[error("the records are wrong: {0}")]
    Records(String),
}

struct Run {
    dice: Xoshiro256PlusPlus,
    bed: TestBed,
    game: Rc<dyn GameLayer>,
    /// Whether the game layer is not the bundled one.
    foreign: bool,
    servers: Vec<Server>,
    /// What killed servers had under way. It can still land.
    remains: Vec<Remains>,
    players: Vec<PlayerId>,
    /// The server that each player is really on. Their entity on any other is a ghost.
    homes: BTreeMap<PlayerId, usize>,
    census: Census,
    faults: usize,
}

impl Run {
    fn new(simulation: &Simulation, bed: TestBed, game: Rc<dyn GameLayer>) -> Self {
        let roles: &[Role] = if simulation.cluster {
            &[Role::Orchestrator, Role::Orchestrator, Role::Worker]
        } else {
            &[Role::Local]
        };
        let seeded = |(role, n): (&Role, u64)| {
            bed.clone()
                .with_role(*role)
                .with_seed(simulation.seed ^ n << 32)
        };
        let servers = roles
            .iter()
            .zip(1..)
            .map(seeded)
            .map(|bed| Server::start(&bed, &game))
            .collect();

        let players: Vec<_> = (0..PLAYERS).map(PlayerId::from).collect();
        let mut census = Census::new(bed.database().clone());
        for (player, first_id) in players.iter().zip((0..).step_by(STARTERS.len())) {
            let starter =
                |(species, id): (&str, u64)| Pokemon::new(id.into(), species, 5 + id as u32);
            let starters: Vec<_> = STARTERS.into_iter().zip(first_id..).map(starter).collect();
            census
                .expected
                .extend(starters.iter().map(|pokemon| pokemon.id.clone()));
            game.create_save(player, starters);
        }
        Self {
            dice: Xoshiro256PlusPlus::seed_from_u64(simulation.seed),
            bed,
            game,
            foreign: false,
            servers,
            remains: Vec::new(),
            players,
            homes: BTreeMap::new(),
            census,
            faults: 0,
        }
    }

    fn check(&mut self) -> Result<(), Problem> {
        let saves = self
            .players
            .iter()
            .map(|player| self.game.read_save(player));
        self.census.check(saves.collect())
    }
}
