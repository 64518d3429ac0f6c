//! A seeded cluster in which everything fails, and no Pokemon may be lost or copied.

mod actions;
mod bundled;
mod ending;
mod game;
mod invariant;
mod operator;
mod outcome;
mod policies;
mod remote_game;
mod run;

use std::rc::Rc;

use self::{bundled::Bundled, outcome::Context, run::Run};
pub use self::{
    game::GameLayer,
    outcome::{Problem, Summary, Violation},
};
use super::bed::TestBed;
use crate::node::Role;

/// Runs the real plugin on several Apps, and checks after every write that each Pokemon exists once.
///
/// The store and the game's saves fail before a commit, after it with the reply lost, and late.
/// Nodes are killed, paused and shut down, requests repeat, configs reload, clocks jump and admins
/// act. Offers carry wishes, and a pool generates and destroys Pokemon. Players move between nodes, and old copies of their saves stay on other nodes. An operator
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
    roles: &'static [Role],
}

impl Simulation {
    /// 1,500 steps on two orchestrators and a worker.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            steps: 1500,
            roles: &[Role::Orchestrator, Role::Orchestrator, Role::Worker],
        }
    }

    /// Sets how many steps are taken before the faults stop.
    #[must_use]
    pub fn with_steps(mut self, steps: usize) -> Self {
        self.steps = steps;
        self
    }

    /// Runs one `Local` node, for a game whose one server writes its saves itself. What the game has
    /// left in [`Background`](super::Background) dies with a killed node, and never lands later.
    #[must_use]
    pub fn single_node(mut self) -> Self {
        self.roles = &[Role::Local];
        self
    }

    /// Runs it on a game's own storage and saves, which must start out empty.
    pub fn run(&self, game: impl GameLayer) -> Result<Summary, Violation> {
        let mut run = Run::new(TestBed::default(), self.seed, self.roles, Rc::new(game));
        run.has_own_game = true;
        self.drive(run)
    }

    /// Runs it on the bundled game layer.
    pub fn run_bundled(&self) -> Result<Summary, Violation> {
        let bed = TestBed::default();
        let game = Rc::new(Bundled(bed.database().clone()));
        self.drive(Run::new(bed, self.seed, self.roles, game))
    }

    /// Runs it on the bundled game layer, while the same players also trade as a game does over
    /// HTTP. That game's requests are lost, overtake each other and come again long afterwards.
    pub fn run_bundled_and_remote(&self) -> Result<Summary, Violation> {
        let bed = TestBed::default();
        let game = Rc::new(Bundled(bed.database().clone()));
        self.drive(Run::new(bed, self.seed, self.roles, game).with_remote_game())
    }

    fn drive(&self, mut run: Run) -> Result<Summary, Violation> {
        run.cluster.game_outlives_node = self.roles.len() > 1;
        let mut steps = (0..self.steps).map(|step| run.step().map_err(|problem| (step, problem)));
        let result = steps.try_for_each(|result| result);
        let result = result.and_then(|()| run.end().map_err(|problem| (self.steps, problem)));
        if let Err((step, problem)) = result {
            let context = Context {
                places: run.invariant.evidence,
                recent_steps: run.cluster.notes.into(),
            };
            return Err(Violation {
                seed: self.seed,
                step,
                problem,
                context: context.into(),
            });
        }
        Ok(Summary {
            trades: run.invariant.trades,
            remote_trades: run.invariant.remote_trades,
            wishes_met: run.invariant.wishes_met,
            generated: run.invariant.generated,
            destroyed: run.invariant.destroyed,
            events: run.invariant.cursor,
            faults: run.cluster.faults,
            fingerprint: run.invariant.history.finalize().to_hex().to_string(),
        })
    }
}
