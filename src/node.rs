//! This node's role in its cluster, and its sources of time, randomness and ids.

mod connection;
mod needs;

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use self::connection::StorePlugin;
pub(crate) use self::needs::{require_plugin, require_tasks_and_time};
use crate::{
    clock::{Alarm, Clock, Timestamp},
    player::Players,
    store::{Access, NodeId},
};

const MIN_LEASE: Duration = Duration::from_secs(1);
const MAX_LEASE: Duration = Duration::from_secs(3600);

/// Sets the node's [`Role`], and adds what trading and matchmaking both need.
///
/// It adds Bevy's task pools and time only if the finished App lacks them.
#[derive(Debug, Default)]
pub struct NodePlugin {
    node: Node,
    seed: Option<u64>,
}

impl NodePlugin {
    /// A node with this role.
    pub fn new(role: Role) -> Self {
        let mut plugin = Self::default();
        plugin.node.role = role;
        plugin
    }

    /// How long a silent coordinator is waited for before another takes over: from a second to an
    /// hour, and 5 seconds unless set.
    #[must_use]
    pub fn with_lease(mut self, lease: Duration) -> Self {
        self.node.lease = lease.clamp(MIN_LEASE, MAX_LEASE);
        self
    }

    /// Makes every random choice repeatable.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }
}

impl Plugin for NodePlugin {
    fn build(&self, app: &mut App) {
        let chance = self
            .seed
            .map_or_else(rand::make_rng, SeedableRng::seed_from_u64);
        app.insert_resource(self.node.clone())
            .insert_resource(Chance(chance))
            .init_resource::<Clock>()
            .init_resource::<Alarm>()
            .init_resource::<Players>()
            .configure_sets(Last, (NodeSystems::Close, NodeSystems::Store).chain());
    }

    fn finish(&self, app: &mut App) {
        require_tasks_and_time(app);
    }
}

/// The system sets that the domains share. All but `Matchmaking` run in every update, even while
/// the fixed tick is paused.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum NodeSystems {
    /// In `PreUpdate`: the store's status and the config are brought up to date.
    Prepare,
    /// In `Last`: each domain takes in what the game wrote, and on exit sends what it has left.
    Close,
    /// In `Last`: the store works in lockstep, or flushes on exit.
    Store,
    /// In `FixedUpdate`: all of matchmaking, for trading to be ordered against.
    Matchmaking,
}

/// What a node does for its cluster. Every role can host players.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The only server: it matches for itself. A second one on its database warns and waits its
    /// turn.
    #[default]
    Local,
    /// One of several that can match. They elect a coordinator for each lease, and the rest stand
    /// by.
    Orchestrator,
    /// Serves its players through the database, and never matches.
    Worker,
}

/// This running server.
#[derive(Resource, Clone, Debug)]
pub struct Node {
    role: Role,
    lease: Duration,
    pub(crate) id: Option<NodeId>,
    ids_given: u64,
}

impl Default for Node {
    fn default() -> Self {
        Self {
            role: Role::default(),
            lease: Duration::from_secs(5),
            id: None,
            ids_given: 0,
        }
    }
}

impl Node {
    /// Its role.
    pub fn role(&self) -> Role {
        self.role
    }

    /// Its number, once it has reached the database.
    pub fn id(&self) -> Option<NodeId> {
        self.id
    }

    /// An id that no node on this database has had, once this one has reached the database.
    ///
    /// It is made of the time, the node's number and a count, with no random part: a seeded run
    /// that starts again must not repeat one. Later ids sort later, which keeps indexes compact.
    pub fn fresh_id(&mut self, now: Timestamp) -> Option<Uuid> {
        let node = self.id?;
        self.ids_given += 1;
        Some(unique_id(now, node, self.ids_given))
    }

    /// How long this node's leases run at this tick length. They are renewed from the tick, so a
    /// lease must last several ticks.
    pub(crate) fn lease_term(&self, tick: Duration) -> Duration {
        self.lease.max(tick.saturating_mul(8).min(MAX_LEASE))
    }

    /// A node whose lease may be far shorter than a real one.
    #[cfg(test)]
    pub(crate) fn with_unchecked_lease(lease: Duration) -> Self {
        Self {
            lease,
            ..Self::default()
        }
    }

    pub(crate) fn access(&self) -> Access {
        Access::Node {
            coordinates: self.role != Role::Worker,
            lease: self.lease,
            first: true,
        }
    }
}

/// The `count`th id that a node makes. The count has 48 bits.
pub(crate) fn unique_id(now: Timestamp, node: NodeId, count: u64) -> Uuid {
    let (time, node) = (u128::from(now.as_millis()), u128::from(node.0 as u32));
    Uuid::from_u128(time << 80 | node << 48 | u128::from(count))
}

/// The node's one source of randomness.
#[derive(Resource)]
pub(crate) struct Chance(pub Xoshiro256PlusPlus);
