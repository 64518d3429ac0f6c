//! Typed records, and all that one transaction changes.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fmt::Display,
    marker::PhantomData,
    sync::Arc,
};

use serde::Serialize;

use super::{
    backend::{Backend, GuardedRow, JournalRow, RequestRow, Row, TableName, Write, Writes},
    encoding::{Stored, to_json},
    error::{Result, StoreError},
    lease::Lease,
};
use crate::clock::Timestamp;

/// The most events in a row of the journal. It is part of the storage format. With more, reading
/// a single event would cost more.
pub(super) const EVENTS_PER_ROW: usize = 32;

/// The most requests in a row.
const REQUESTS_PER_ROW: usize = 64;

/// An event with its place in its stream. A stream's numbers start at 1 and have no gaps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Logged<E> {
    pub number: u64,
    pub at: Timestamp,
    pub event: E,
}

/// Records of one type. Each has a key, a version that guards writes, and perhaps an owner to be
/// found by. The name and `T`'s JSON are part of the storage format.
pub(crate) struct Table<T> {
    pub(super) name: TableName,
    owner: fn(&T) -> &str,
    record: PhantomData<fn() -> T>,
}

impl<T> Table<T> {
    pub const fn new(name: &'static str) -> Self {
        Self::owned(name, |_| "")
    }

    /// A table whose records can be found by their owner, at the price of an index.
    pub const fn owned(name: &'static str, owner: fn(&T) -> &str) -> Self {
        Self {
            name: TableName {
                kind: name,
                small: false,
            },
            owner,
            record: PhantomData,
        }
    }

    /// For records of up to about 200 bytes. They are kept in the order of their keys, so that a
    /// write changes one page and not two. Which tables are small is part of the storage format.
    pub const fn small(mut self) -> Self {
        self.name.small = true;
        self
    }

    fn row(&self, version: u64, value: &T) -> Row
    where
        T: Serialize,
    {
        Row {
            key: String::new(),
            owner: (self.owner)(value).into(),
            version,
            body: to_json(value),
        }
    }
}

/// Changes that land together or not at all.
///
/// Several changes to one record fold into one write, under the first one's guard. A guard that
/// fails gives [`StoreError::Conflict`].
#[derive(Default)]
pub(crate) struct Changes {
    by_key: BTreeMap<TableName, BTreeMap<String, Change>>,
    /// Everything but the records.
    writes: Writes,
    contradiction: Option<&'static str>,
}

struct Change {
    guard: Guard,
    new: Option<Row>,
}

#[derive(Clone, Copy)]
enum Guard {
    Absent,
    Version(u64),
    Lower(u64),
    Any,
}

impl Changes {
    /// Adds a record whose key must be new.
    pub fn insert<T: Serialize>(
        &mut self,
        to: &Table<T>,
        key: impl Display,
        version: u64,
        new: &T,
    ) {
        self.change(to.name, key, Guard::Absent, Some(to.row(version, new)));
    }

    /// Replaces a record that must have version `old`, and gives it the next version.
    pub fn update<T: Serialize>(&mut self, to: &Table<T>, key: impl Display, old: u64, new: &T) {
        self.change(
            to.name,
            key,
            Guard::Version(old),
            Some(to.row(old + 1, new)),
        );
    }

    /// Removes a record that must have version `old`.
    pub fn delete<T>(&mut self, from: &Table<T>, key: impl Display, old: u64) {
        self.change(from.name, key, Guard::Version(old), None);
    }

    /// Adds or replaces a record, as version 0.
    pub fn put<T: Serialize>(&mut self, to: &Table<T>, key: impl Display, new: &T) {
        self.change(to.name, key, Guard::Any, Some(to.row(0, new)));
    }

    /// Adds or replaces a record, unless it has this version or a higher one already.
    pub fn raise<T: Serialize>(&mut self, to: &Table<T>, key: impl Display, version: u64, new: &T) {
        self.change(
            to.name,
            key,
            Guard::Lower(version),
            Some(to.row(version, new)),
        );
    }

    /// Removes a record if it is there.
    pub fn clear<T>(&mut self, from: &Table<T>, key: impl Display) {
        self.change(from.name, key, Guard::Any, None);
    }

    /// Adds events that follow each other to a stream's journal.
    pub fn append_events<E: Stored>(
        &mut self,
        stream: &'static str,
        lease: &str,
        events: &[Logged<E>],
    ) {
        let simultaneous = events.chunk_by(|a, b| a.at == b.at);
        for row in simultaneous.flat_map(|run| run.chunks(EVENTS_PER_ROW)) {
            self.writes.journal.push(JournalRow {
                stream,
                last_event: row[row.len() - 1].number,
                events: row.len() as u64,
                lease: lease.into(),
                at: row[0].at,
                body: E::encode(row.iter().map(|logged| &logged.event)),
            });
        }
    }

    /// Sets the number of the last event of a stream that this transaction has locked.
    pub fn set_head(&mut self, stream: &'static str, head: u64) {
        self.writes.heads.insert(stream, head);
    }

    /// Replaces a lease of a stream that this transaction has locked.
    pub fn set_lease(&mut self, stream: &'static str, lease: &Lease) {
        self.writes.leases.push((stream, lease.clone()));
    }

    /// Leaves requests for a lease's coordinator.
    pub fn send<'a, R: Stored>(
        &mut self,
        stream: &'static str,
        lease: &str,
        sent_at: Timestamp,
        requests: impl Iterator<Item = &'a R>,
    ) {
        for row in Vec::from_iter(requests).chunks(REQUESTS_PER_ROW) {
            self.writes.requests.push(RequestRow {
                stream,
                lease: lease.into(),
                sent_at,
                body: R::encode(row.iter().copied()),
            });
        }
    }

    pub fn delete_request_row(&mut self, stream: &'static str, lease: &Arc<str>, id: u64) {
        (self.writes.answered_requests).push((stream, lease.clone(), id));
    }

    /// Has each hash lead to an event, unless it leads to a later one. No hash may come twice.
    #[cfg_attr(not(feature = "matchmaking"), allow(dead_code))]
    pub fn index(&mut self, entries: Vec<(u64, u64)>) {
        self.writes.index.extend(entries);
    }

    pub(super) fn touches(&self, table: TableName) -> bool {
        self.by_key.contains_key(&table)
    }

    fn change(&mut self, table: TableName, key: impl Display, guard: Guard, new: Option<Row>) {
        let earlier = match self.by_key.entry(table).or_default().entry(key.to_string()) {
            Entry::Occupied(earlier) => earlier.into_mut(),
            Entry::Vacant(first) => {
                first.insert(Change { guard, new });
                return;
            }
        };
        let found = earlier.new.as_ref().map(|row| row.version);
        match guard {
            Guard::Absent if found.is_some() => self.contradiction = Some(table.kind),
            Guard::Version(old) if found != Some(old) => self.contradiction = Some(table.kind),
            Guard::Lower(version) if found >= Some(version) => {}
            Guard::Any if matches!(earlier.guard, Guard::Lower(_)) => {
                *earlier = Change { guard, new };
            }
            _ => earlier.new = new,
        }
    }

    pub(super) fn write(mut self, backend: &mut dyn Backend) -> Result<()> {
        if let Some(table) = self.contradiction {
            return Err(StoreError::Conflict(table));
        }
        // A conflict does not say which write it was, so it is named only if that is clear.
        let mut guarded_kinds = Vec::new();
        let tables = self.by_key.into_iter();
        let changes =
            tables.flat_map(|(table, rows)| rows.into_iter().map(move |row| (table, row)));
        for (TableName { kind, small }, (key, Change { guard, new })) in changes {
            let (how, expected) = match (guard, &new) {
                (Guard::Absent, None) => continue,
                (Guard::Absent, Some(_)) => (Write::Insert, 0),
                (Guard::Version(old), Some(_)) => (Write::Update, old),
                (Guard::Version(old), None) => (Write::Delete, old),
                (Guard::Lower(_), Some(_)) => (Write::Raise, 0),
                (Guard::Any, Some(_)) => (Write::Put, 0),
                (Guard::Any | Guard::Lower(_), None) => (Write::Clear, 0),
            };
            if how.is_guarded() && guarded_kinds.last() != Some(&kind) {
                guarded_kinds.push(kind);
            }
            let row = Row {
                key,
                ..new.unwrap_or_default()
            };
            let rows = self.writes.records.entry((small, how)).or_default();
            rows.push(GuardedRow {
                kind,
                row,
                expected,
            });
        }
        match (backend.write(self.writes), guarded_kinds.as_slice()) {
            (Err(StoreError::Conflict(_)), [kind]) => Err(StoreError::Conflict(kind)),
            (result, _) => result,
        }
    }
}
