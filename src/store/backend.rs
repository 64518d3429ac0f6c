//! The contract that every kind of database keeps.

use std::{collections::BTreeMap, ops::RangeInclusive, sync::Arc, time::Duration};

use super::{
    NodeId,
    error::Result,
    lease::{Lease, StreamState},
};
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
    /// Begins, and reads how a stream stands, in one round trip. In [`Mode::Write`] it locks the
    /// stream, so that nobody else can write to it until the transaction ends.
    fn begin_on(&mut self, mode: Mode, stream: &'static str) -> Result<StreamState>;
    fn commit(&mut self) -> Result<()>;
    fn rollback(&mut self) -> Result<()>;

    fn stream(&mut self, stream: &'static str) -> Result<StreamState>;
    fn journal(&mut self, stream: &'static str, filter: JournalFilter) -> Result<Vec<JournalRow>>;
    /// The oldest rows of requests, each with its id. They stay until they are deleted.
    fn requests(
        &mut self,
        stream: &'static str,
        lease: &str,
        limit: usize,
    ) -> Result<Vec<(u64, RequestRow)>>;
    fn records(&mut self, table: TableName, filter: Filter<'_>) -> Result<Vec<Row>>;
    fn count_owned(&mut self, table: TableName, owner: &str) -> Result<usize>;
    /// The entries that have these distinct hashes, each with the number of its event.
    fn index(&mut self, hashes: &[u64]) -> Result<Vec<(u64, u64)>>;

    /// Writes all of it in one round trip. It fails with a conflict if a guard does.
    fn write(&mut self, writes: Writes) -> Result<()>;

    /// Deletes the rows that end at number `through` or before.
    fn prune_journal(&mut self, stream: &'static str, through: u64) -> Result<()>;
    /// Deletes up to `limit` of those rows that are one lease's and are from before `cutoff`, and
    /// tells how many.
    fn expire_journal(
        &mut self,
        stream: &'static str,
        lease: &str,
        cutoff: Timestamp,
        through: u64,
        limit: usize,
    ) -> Result<usize>;
    /// Deletes the entries with these hashes that lead to events before number `oldest`.
    fn sweep_index(&mut self, hashes: RangeInclusive<u64>, oldest: u64) -> Result<()>;
}

/// What a transaction is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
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

/// What one call writes. No row is named twice.
#[derive(Default)]
pub(super) struct Writes {
    /// By whether their tables are small, and by the kind of write.
    pub records: BTreeMap<(bool, Write), Vec<GuardedRow>>,
    pub journal: Vec<JournalRow>,
    pub heads: BTreeMap<&'static str, u64>,
    /// Each with the name of its stream.
    pub leases: Vec<(&'static str, Lease)>,
    pub requests: Vec<RequestRow>,
    /// The stream, the lease and the id of each row of requests to delete.
    pub answered_requests: Vec<(&'static str, Arc<str>, u64)>,
    /// Hashes, each with the number of an event. Of two numbers for one hash, the higher stays.
    pub index: Vec<(u64, u64)>,
}

/// Events that follow each other, and have one lease and one time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct JournalRow {
    pub stream: &'static str,
    /// The number of the last.
    pub last_event: u64,
    /// How many there are.
    pub events: u64,
    pub lease: String,
    pub at: Timestamp,
    pub body: Vec<u8>,
}

impl JournalRow {
    pub fn first_event(&self) -> u64 {
        (self.last_event + 1).saturating_sub(self.events)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum JournalFilter<'a> {
    /// The first rows that end after this number, in order.
    After { after: u64, rows: usize },
    /// The rows that end within these ranges, which do not overlap. They come in any order.
    Ending(&'a [RangeInclusive<u64>]),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct RequestRow {
    pub stream: &'static str,
    pub lease: String,
    /// When the first was sent, by its sender's clock.
    pub sent_at: Timestamp,
    pub body: Vec<u8>,
}

/// Where one kind of record is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TableName {
    pub kind: &'static str,
    pub small: bool,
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
    pub kind: &'static str,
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

impl Write {
    /// Whether a row that is not written is a conflict.
    pub fn is_guarded(self) -> bool {
        matches!(self, Self::Insert | Self::Update | Self::Delete)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Filter<'a> {
    /// Distinct keys. The rows come in any order.
    Keys(&'a [String]),
    /// Distinct owners. The rows come in any order.
    Owners(&'a [String]),
    /// One owner's newest rows, after skipping some. They come in any order. Newest means the
    /// highest version or the last added, whichever the database finds faster.
    Newest {
        owner: &'a str,
        skip: usize,
        limit: usize,
    },
    /// The rows from this key on, in order.
    Page { from: &'a str, limit: usize },
}
