//! The store records and never decides.
//!
//! One worker owns the database and runs jobs in order, so the tick never waits for it. A domain
//! names its own [`Table`]s and its event [`Stream`]; no SQL leaves this module.

mod backend;
#[cfg(feature = "sqlite")]
mod backup;
mod changes;
#[cfg(test)]
mod contract;
mod database;
mod error;
mod link;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;
mod round;
mod session;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
#[cfg(feature = "sqlite")]
mod sqlite;
mod transaction;
mod worker;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

pub(crate) use self::{
    backend::Access,
    changes::{Changes, Table},
    link::{Lead, Link},
    round::Stream,
    session::{Fault, Session},
    transaction::{Logged, Record, Transaction},
    worker::{Pending, Store, Worker},
};
pub use self::{database::Database, error::StoreError};
use crate::node::{Node, NodeSystems};

/// Connects the node to its [`Database`].
///
/// The default is the SQLite file `wonder.db` in the working directory.
#[derive(Debug, Default)]
pub struct StorePlugin {
    database: Database,
    lockstep: bool,
}

impl StorePlugin {
    /// Keeps everything in `database`.
    pub fn new(database: Database) -> Self {
        Self {
            database,
            lockstep: false,
        }
    }

    /// Works the database at the end of each update instead of on a thread, so that a run repeats
    /// exactly. The update then waits for the disk: this is for tests and replays.
    #[must_use]
    pub fn lockstep(mut self) -> Self {
        self.lockstep = true;
        self
    }
}

impl Plugin for StorePlugin {
    fn build(&self, app: &mut App) {
        let node = app.world_mut().get_resource_or_init::<Node>();
        let session = Session::new(self.database.clone(), node.access());
        app.insert_resource(Store::start(session, self.lockstep))
            .init_resource::<StoreStatus>()
            .add_systems(PreUpdate, publish_status.in_set(NodeSystems::Prepare))
            .add_systems(Last, finish_update.in_set(NodeSystems::Store));
    }
}

fn publish_status(store: Res<Store>, mut status: ResMut<StoreStatus>, mut node: ResMut<Node>) {
    let (current, id) = store.status();
    status.set_if_neq(current);
    if node.id != id {
        node.id = id;
    }
}

fn finish_update(store: Res<Store>, exits: MessageReader<AppExit>) {
    if store.is_lockstep() || !exits.is_empty() {
        store.flush();
    }
}

/// How this node stands with its database.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StoreStatus {
    /// The first connection is being made. Requests wait.
    #[default]
    Connecting,
    /// All is well.
    Ready,
    /// The database failed or has stopped answering. The node keeps trying, and refuses new offers
    /// meanwhile.
    Unavailable(StoreError),
    /// Trying again cannot help, so the node has stopped writing until it is restarted.
    Halted(StoreError),
}
