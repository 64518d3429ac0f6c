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
mod node_id;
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
pub use self::{database::Database, error::StoreError, node_id::NodeId};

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
