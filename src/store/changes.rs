//! Typed records, and the changes that one transaction makes to them.

use std::{
    cell::Cell,
    collections::{BTreeMap, btree_map::Entry},
    fmt::Display,
    marker::PhantomData,
};

use serde::Serialize;

use super::{
    backend::{Backend, GuardedRow, Row, Write},
    error::{Result, StoreError},
};

/// Records of one type. Each has a key, a version that guards writes, and perhaps an owner to be
/// found by. The name and `T`'s JSON are part of the storage format.
pub(crate) struct Table<T> {
    pub(super) name: &'static str,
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
            name,
            owner,
            record: PhantomData,
        }
    }
}

/// Changes that land together or not at all.
///
/// Several changes to one record fold into one write, under the first one's guard. A guard that
/// fails gives [`StoreError::Conflict`].
#[derive(Default)]
pub(crate) struct Changes {
    by_key: BTreeMap<(&'static str, String), Change>,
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
        self.change(to, key, Guard::Absent, Some((version, new)));
    }

    /// Replaces a record that must have version `old`, and gives it the next version.
    pub fn update<T: Serialize>(&mut self, to: &Table<T>, key: impl Display, old: u64, new: &T) {
        self.change(to, key, Guard::Version(old), Some((old + 1, new)));
    }

    /// Removes a record that must have version `old`.
    pub fn delete<T: Serialize>(&mut self, from: &Table<T>, key: impl Display, old: u64) {
        self.change(from, key, Guard::Version(old), None);
    }

    /// Adds or replaces a record, as version 0.
    pub fn put<T: Serialize>(&mut self, to: &Table<T>, key: impl Display, new: &T) {
        self.change(to, key, Guard::Any, Some((0, new)));
    }

    /// Adds or replaces a record, unless it has this version or a higher one already.
    pub fn raise<T: Serialize>(&mut self, to: &Table<T>, key: impl Display, version: u64, new: &T) {
        self.change(to, key, Guard::Lower(version), Some((version, new)));
    }

    /// Removes a record if it is there.
    pub fn clear<T: Serialize>(&mut self, from: &Table<T>, key: impl Display) {
        self.change(from, key, Guard::Any, None);
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    fn change<T: Serialize>(
        &mut self,
        table: &Table<T>,
        key: impl Display,
        guard: Guard,
        new: Option<(u64, &T)>,
    ) {
        let new = new.map(|(version, value)| Row {
            key: String::new(),
            owner: (table.owner)(value).into(),
            version,
            body: encode(value),
        });
        let earlier = match self.by_key.entry((table.name, key.to_string())) {
            Entry::Occupied(earlier) => earlier.into_mut(),
            Entry::Vacant(first) => {
                first.insert(Change { guard, new });
                return;
            }
        };
        let found = earlier.new.as_ref().map(|row| row.version);
        match guard {
            Guard::Absent if found.is_some() => self.contradiction = Some(table.name),
            Guard::Version(old) if found != Some(old) => self.contradiction = Some(table.name),
            Guard::Lower(version) if found >= Some(version) => {}
            Guard::Any if matches!(earlier.guard, Guard::Lower(_)) => {
                *earlier = Change { guard, new };
            }
            _ => earlier.new = new,
        }
    }

    /// Sends one multi-row write for each table and kind of change.
    pub(super) fn write(self, backend: &mut dyn Backend) -> Result<()> {
        if let Some(table) = self.contradiction {
            return Err(StoreError::Conflict(table));
        }
        let mut writes = BTreeMap::<_, Vec<_>>::new();
        for ((table, key), Change { guard, new }) in self.by_key {
            let (how, expected) = match (guard, &new) {
                (Guard::Absent, None) => continue,
                (Guard::Absent, Some(_)) => (Write::Insert, 0),
                (Guard::Version(old), Some(_)) => (Write::Update, old),
                (Guard::Version(old), None) => (Write::Delete, old),
                (Guard::Lower(_), Some(_)) => (Write::Raise, 0),
                (Guard::Any, Some(_)) => (Write::Put, 0),
                (Guard::Any | Guard::Lower(_), None) => (Write::Clear, 0),
            };
            let row = Row {
                key,
                ..new.unwrap_or_default()
            };
            let rows = writes.entry((table, how)).or_default();
            rows.push(GuardedRow { row, expected });
        }
        for ((table, how), rows) in writes {
            let guarded = matches!(how, Write::Insert | Write::Update | Write::Delete);
            let wanted = rows.len();
            match backend.write(table, how, rows) {
                Ok(written) if written == wanted || !guarded => {}
                Ok(_) | Err(StoreError::Conflict(_)) => return Err(StoreError::Conflict(table)),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Writing into one buffer and copying the result is cheaper than growing a new one each time.
pub(super) fn encode(value: &(impl Serialize + ?Sized)) -> String {
    thread_local!(static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
    let mut buffer = BUFFER.take();
    buffer.clear();
    serde_json::to_writer(&mut buffer, value).expect("stored types are plain data with text keys");
    let json = str::from_utf8(&buffer).expect("JSON is UTF-8").to_owned();
    BUFFER.set(buffer);
    json
}
