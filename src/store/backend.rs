//! The contract that every kind of database keeps.

use std::time::Duration;

use super::{NodeId, error::Result};
use crate::clock::Timestamp;

/// The primitives of one connection. Everything but `enrol` runs between `begin` and its end.
pub(super) trait Backend: Send {
    /// Takes a node number that this database has never given out.
    ///
    /// A would-be coordinator that finds no other connected voids every lease: their holders are
    /// dead, so a restart need not wait for them.
    fn enrol(&mut self) -> Result<NodeId>;

    /// Fails if a newer release has changed the storage format.
    fn begin(&mut self, mode: Mode) -> Result<()>;
    fn commit(&mut self) -> Result<()>;
    fn rollback(&mut self) -> Result<()>;

    /// With `lock`, nobody else can lock this lease until the transaction ends.
    fn lease(&mut self, stream: &str, lock: bool) -> Result<Lease>;
    /// Replaces a lease that this transaction has locked.
    fn set_lease(&mut self, stream: &str, lease: &Lease) -> Result<()>;
    /// Every stream that has had a coordinator, in order.
    fn streams(&mut self) -> Result<Vec<String>>;

    fn append_events(&mut self, stream: &str, events: Vec<EventRow>) -> Result<()>;
    fn events(&mut self, stream: &str, after: u64, limit: usize) -> Result<Vec<EventRow>>;
    fn prune_events(&mut self, stream: &str, through: u64) -> Result<()>;

    fn push_requests(&mut self, stream: &str, bodies: Vec<String>) -> Result<()>;
    /// The oldest requests, with their ids. They stay until they are deleted.
    fn requests(&mut self, stream: &str, limit: usize) -> Result<Vec<(u64, String)>>;
    fn delete_requests(&mut self, stream: &str, ids: &[u64]) -> Result<()>;

    fn records(&mut self, table: &str, filter: Filter<'_>) -> Result<Vec<Row>>;
    fn count_owned(&mut self, table: &str, owner: &str) -> Result<usize>;
    /// Returns how many rows passed their guard, or fails with a conflict. No key comes twice.
    fn write(&mut self, table: &str, how: Write, rows: Vec<GuardedRow>) -> Result<usize>;
}

/// What a transaction is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    /// Sees one snapshot.
    Read,
    /// Sees one snapshot, and adds requests.
    Send,
    /// Sees what others commit meanwhile, so it must lock or guard what it changes.
    Write,
}

/// What a connection is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// A tool that never creates or changes a database.
    Read,
    /// A tool that changes an existing database.
    Write,
    /// A running server.
    Node {
        coordinates: bool,
        lease: Duration,
        /// Only a first connection may create a database. One that vanishes later is an outage.
        first: bool,
    },
}

impl Access {
    pub(super) fn is_node(self) -> bool {
        matches!(self, Self::Node { .. })
    }

    pub(super) fn coordinates(self) -> bool {
        matches!(self, Self::Node { coordinates, .. } if coordinates)
    }
}

/// The right to write one event stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lease {
    pub holder: NodeId,
    /// Raised by each takeover. A write under an older epoch is refused.
    pub epoch: u64,
    /// By the database's clock. Zero means that anyone may take over.
    pub remaining: Duration,
    /// The number of the stream's last event.
    pub head: u64,
    /// What the coordinator wants every node to know.
    pub notice: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct EventRow {
    pub number: u64,
    pub at: Timestamp,
    pub body: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Row {
    pub key: String,
    /// Empty if the row is never looked up by its owner. A read need not fill it in.
    pub owner: String,
    pub version: u64,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct GuardedRow {
    pub row: Row,
    /// The version that [`Write::Update`] and [`Write::Delete`] must find.
    pub expected: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Write {
    /// Only a new key.
    Insert,
    /// Only the expected version.
    Update,
    /// Only the expected version.
    Delete,
    /// Whatever is there.
    Put,
    /// A new key or a lower version.
    Raise,
    /// Whatever is there.
    Clear,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Filter<'a> {
    /// Distinct keys. The rows come in any order.
    Keys(&'a [String]),
    /// Distinct owners. The rows come in any order.
    Owners(&'a [String]),
    /// One owner's newest rows, after skipping some. They come in any order. Newest means the
    /// highest key or the last added, whichever the database finds faster.
    Newest {
        owner: &'a str,
        skip: usize,
        limit: usize,
    },
    /// The rows from this key on, in order.
    Page { from: &'a str, limit: usize },
}
