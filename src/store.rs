//! The store records and never decides.
//!
//! One worker owns the database and runs jobs in order, so the tick never waits for it. A domain
//! names its own [`Table`]s and its stream of events; no SQL leaves this module.

mod backend;
#[cfg(feature = "sqlite")]
mod backup;
mod changes;
#[cfg(test)]
pub(crate) mod contract;
mod database;
mod encoding;
mod error;
mod journal;
mod lease;
mod memory;
mod node_id;
#[cfg(feature = "postgres")]
mod postgres;
mod session;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
#[cfg(feature = "sqlite")]
mod sqlite;
mod transaction;
mod worker;

pub(crate) use self::{
    backend::{Access, Mode},
    changes::{Changes, Logged, Table},
    encoding::{Stored, stored_as_json, to_json},
    lease::{Lease, StreamState},
    session::{Fault, Session},
    transaction::{Record, Transaction},
    worker::{Pending, Store, Worker},
};
pub use self::{
    database::Database,
    error::{StoreError, StoreStatus},
    node_id::NodeId,
};
