//! Gives each match a game server, and each of its players a token.

mod allocations;
mod assignments;
mod book;

use std::{sync::Arc, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use parking_lot::Mutex;

pub use self::assignments::Assigned;
pub(super) use self::{allocations::Allocations, assignments::assign};
use self::{assignments::Assignments, book::StoredBook};
use super::{MatchmakingPlugin, MatchmakingSystems};
use crate::{
    handoff::{Allocator, TokenMinter},
    node::require_plugin,
    store::Store,
};

/// Has every match find a game server before it begins. Each player then gets an [`Assigned`].
///
/// Add it to every node, beside the [`MatchmakingPlugin`](super::MatchmakingPlugin): coordinators
/// allocate, and each node mints the tokens of its own players.
pub struct HandoffPlugin {
    /// Taken when the App is finished, since it must be told of the database first.
    allocator: Mutex<Option<Box<dyn Allocator>>>,
    minter: Arc<dyn TokenMinter>,
    retries: Retries,
}

#[derive(Clone, Copy)]
pub(super) struct Retries {
    attempts: u32,
    pause: Duration,
    pub limit: Duration,
}

#[derive(Resource)]
pub(super) struct Handoff {
    allocator: Arc<dyn Allocator>,
    pub retries: Retries,
}

impl HandoffPlugin {
    /// Takes servers from `allocator` and tokens from `minter`.
    pub fn new(allocator: impl Allocator, minter: impl TokenMinter) -> Self {
        Self {
            allocator: Mutex::new(Some(Box::new(allocator))),
            minter: Arc::new(minter),
            retries: Retries {
                attempts: 3,
                pause: Duration::from_millis(500),
                limit: Duration::from_secs(30),
            },
        }
    }

    /// Tries each region this many times, with this pause in between, in place of three times and
    /// half a second.
    #[must_use]
    pub fn with_attempts(mut self, attempts: u32, pause: Duration) -> Self {
        (self.retries.attempts, self.retries.pause) = (attempts, pause);
        self
    }

    /// Calls a match off after this long without a server, in place of 30 seconds.
    #[must_use]
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.retries.limit = limit;
        self
    }
}

impl Plugin for HandoffPlugin {
    fn build(&self, app: &mut App) {
        let systems = (allocations::work, assignments::work).chain();
        app.insert_resource(Assignments::new(self.minter.clone()))
            .add_message::<Assigned>()
            .add_systems(FixedUpdate, systems.in_set(MatchmakingSystems::Handoff));
    }

    fn finish(&self, app: &mut App) {
        require_plugin::<MatchmakingPlugin>(app, self);
        if let Some(mut allocator) = self.allocator.lock().take() {
            let session = app.world().resource::<Store>().side_session();
            allocator.use_book(Arc::new(StoredBook::new(session)));
            app.insert_resource(Handoff {
                allocator: allocator.into(),
                retries: self.retries,
            });
        }
    }
}
