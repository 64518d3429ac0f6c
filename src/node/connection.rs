//! Starts the store for this node, and keeps the App's `StoreStatus` up to date.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{Node, NodePlugin, NodeSystems};
use crate::store::{Database, Session, Store, StoreStatus};

/// Connects the node to its [`Database`]. Add it after the [`NodePlugin`].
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

    /// Does the database work at the end of each update instead of on a thread, so that a run
    /// repeats exactly. The update then waits for the disk: this is for tests and replays.
    #[must_use]
    pub fn lockstep(mut self) -> Self {
        self.lockstep = true;
        self
    }
}

impl Plugin for StorePlugin {
    fn build(&self, app: &mut App) {
        // The store's connection settings depend on the node's role and lease length.
        assert!(
            app.is_plugin_added::<NodePlugin>(),
            "`StorePlugin` needs `NodePlugin`: add that first"
        );
        let node = app.world().resource::<Node>();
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
