//! The clock, database, role and seed that test Apps are started on.

use bevy_app::prelude::*;
use bevy_time::TimeUpdateStrategy;

use crate::{
    clock::{Clock, Timestamp},
    node::{NodePlugin, Role, StorePlugin},
    store::Database,
};

/// 2026-01-01, so that times in a test's output look like times.
const START: Timestamp = Timestamp::from_millis(1_767_225_600_000);

/// What a [`TestApp`](super::TestApp) stands on. Apps that are started from its clones form a cluster.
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

    /// Each restart is seeded anew, or it would repeat the draws of the run before it.
    pub(super) fn build(&self, restarts: u64, setup: &dyn Fn(&mut App)) -> App {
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
