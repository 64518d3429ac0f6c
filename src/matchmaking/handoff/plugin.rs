//! The plugin that turns the hand-off on.

use std::{sync::Arc, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use parking_lot::Mutex;

use super::{
    assignments::{self, Assigned, Assignments},
    lease_book::StoredLeaseBook,
    settings::{AllocatorSettings, Retries},
};
use crate::{
    handoff::{Allocator, TokenMinter},
    matchmaking::{MatchmakingPlugin, MatchmakingSystems, queue_links::QueueLinks},
    node::require_plugin,
    store::Store,
};

/// Has every match find a game server before it begins. Each player then gets an [`Assigned`].
///
/// Add it to every node, beside the [`MatchmakingPlugin`]: coordinators
/// allocate, and each node mints the tokens of its own players.
pub struct HandoffPlugin {
    /// Taken when the App is finished, since it must be told of the database first.
    allocator: Mutex<Option<Box<dyn Allocator>>>,
    minter: Arc<dyn TokenMinter>,
    retries: Retries,
}

impl HandoffPlugin {
    pub(crate) const ATTEMPTS: u32 = 3;
    pub(crate) const PAUSE: Duration = Duration::from_millis(500);

    /// Takes servers from `allocator` and tokens from `minter`.
    pub fn new(allocator: impl Allocator, minter: impl TokenMinter) -> Self {
        Self {
            allocator: Mutex::new(Some(Box::new(allocator))),
            minter: Arc::new(minter),
            retries: Retries {
                attempts: Self::ATTEMPTS,
                pause: Self::PAUSE,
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
        app.insert_resource(Assignments::new(self.minter.clone()))
            .add_message::<Assigned>()
            .add_systems(
                FixedUpdate,
                assignments::mint_tokens.in_set(MatchmakingSystems::Handoff),
            );
    }

    fn finish(&self, app: &mut App) {
        require_plugin::<MatchmakingPlugin>(app, self);
        if let Some(mut allocator) = self.allocator.lock().take() {
            let session = app.world().resource::<Store>().side_session();
            allocator.use_book(Arc::new(StoredLeaseBook::new(session)));
            app.world_mut().resource_mut::<QueueLinks>().allocator = Some(AllocatorSettings {
                allocator: allocator.into(),
                retries: self.retries,
            });
        }
    }
}
