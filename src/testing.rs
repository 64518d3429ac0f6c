//! Minimal Apps on a virtual clock, for this crate's tests and yours.
//!
//! ```
//! use bevy_wonder::{prelude::*, testing::TestBed};
//!
//! let mut app = TestBed::default().start(|app| {
//!     app.add_plugins((TradePlugin::new(Channels::built_in()), PartyPlugin::default()));
//! });
//! let delivered = app.record::<TradeDelivered>();
//!
//! let ash = app.join("ash");
//! let magikarp = app.give(ash, "magikarp level=5");
//! app.send(TradeRequest::submit(ash, magikarp));
//! app.advance(std::time::Duration::from_secs(10));
//!
//! assert_eq!(delivered.take()[0].outcome.cause.code(), "pool_trade");
//! ```

mod app;
mod recorder;
mod simulation;

use bevy_app::prelude::*;
use bevy_time::TimeUpdateStrategy;

pub use self::{
    app::{TestApp, settle},
    recorder::Recorder,
    simulation::{Background, GameLayer, Problem, Simulation, Summary, Violation},
};
use crate::{
    clock::{Clock, Timestamp},
    node::{NodePlugin, Role, StorePlugin},
    store::Database,
};

/// 2026-01-01, so that times in a test's output look like times.
const START: Timestamp = Timestamp::from_millis(1_767_225_600_000);

/// What a [`TestApp`] stands on. Apps that are started from its clones form a cluster.
///
/// The default has a virtual clock, a memory database, the role `Local` and the seed 0.
#[derive(Clone, Debug)]
pub struct TestBed {
    clock: Clock,
    database: Database,
    role: Role,
    seed: u64,
}

impl Default for TestBed {
    fn default() -> Self {
        let clock = Clock::manual(START);
        Self {
            database: Database::memory(clock.clone()),
            clock,
            role: Role::Local,
            seed: 0,
        }
    }
}

impl TestBed {
    /// Uses another database.
    #[must_use]
    pub fn with_database(mut self, database: Database) -> Self {
        self.database = database;
        self
    }

    /// Uses another clock. A memory database keeps the one that it was made with.
    #[must_use]
    pub fn with_clock(mut self, clock: Clock) -> Self {
        self.clock = clock;
        self
    }

    /// Gives the Apps that it starts this role.
    #[must_use]
    pub fn with_role(mut self, role: Role) -> Self {
        self.role = role;
        self
    }

    /// Seeds the Apps that it starts.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// The clock.
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// The database.
    pub fn database(&self) -> &Database {
        &self.database
    }

    /// Starts an App, and lets it [settle](TestApp::settle).
    ///
    /// It has a [`NodePlugin`] and a [`StorePlugin`] in lockstep, and runs one fixed tick an update.
    /// `setup` adds the rest, and is called again at each restart.
    pub fn start(&self, setup: impl Fn(&mut App) + 'static) -> TestApp {
        let mut app = self.start_cold(setup);
        app.settle();
        app
    }

    /// Like [`start`](Self::start), but the App has not had an update yet.
    pub fn start_cold(&self, setup: impl Fn(&mut App) + 'static) -> TestApp {
        TestApp::new(self.clone(), Box::new(setup))
    }

    /// Each restart is seeded anew, or it would repeat the draws of the run before it.
    fn build(&self, restarts: u64, setup: &dyn Fn(&mut App)) -> App {
        let mut app = App::new();
        app.insert_resource(self.clock.clone())
            .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .add_plugins((
                NodePlugin::new(self.role).with_seed(self.seed ^ restarts.rotate_right(16)),
                StorePlugin::new(self.database.clone()).lockstep(),
            ));
        setup(&mut app);
        app.finish();
        app.cleanup();
        app
    }
}
