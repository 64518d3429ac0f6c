//! A database in memory, for tests.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{Bound, RangeInclusive},
    sync::Arc,
};

use parking_lot::{Condvar, Mutex};

use super::{
    NodeId,
    backend::{
        Access, Backend, Filter, GuardedRow, JournalFilter, JournalRow, Mode, RequestRow, Row,
        TableName, Write, Writes,
    },
    error::{Result, StoreError},
    lease::{Lease, StreamState},
};
use crate::clock::{Clock, Timestamp};

#[derive(Clone)]
pub(super) struct Memory {
    clock: Clock,
    /// A transaction takes the data out, so transactions take turns.
    shared: Arc<(Mutex<Option<Data>>, Condvar)>,
    /// Each would-be coordinator's connection holds a clone.
    presence: Arc<Mutex<Arc<()>>>,
}

#[derive(Default)]
struct Data {
    nodes: u64,
    last_request: u64,
    heads: BTreeMap<&'static str, u64>,
    /// By stream and name, each with the time at which it runs out.
    leases: BTreeMap<(&'static str, Arc<str>), (Lease, Timestamp)>,
    /// By stream and last event.
    journal: BTreeMap<(&'static str, u64), JournalRow>,
    requests: BTreeMap<u64, RequestRow>,
    index: BTreeMap<u64, u64>,
    tables: BTreeMap<TableName, TableData>,
}

#[derive(Default)]
struct TableData {
    rows: BTreeMap<String, Row>,
    keys_by_owner: BTreeMap<String, BTreeSet<String>>,
}

impl TableData {
    fn replace(&mut self, key: &str, new: Option<Row>) -> Option<Row> {
        let old = self.rows.remove(key);
        if let Some(keys) = old
            .as_ref()
            .and_then(|old| self.keys_by_owner.get_mut(&old.owner))
        {
            keys.remove(key);
        }
        if let Some(new) = new {
            if !new.owner.is_empty() {
                let keys = self.keys_by_owner.entry(new.owner.clone()).or_default();
                keys.insert(key.into());
            }
            self.rows.insert(key.into(), new);
        }
        old
    }
}

impl Memory {
    pub fn new(clock: Clock) -> Self {
        Self {
            clock,
            shared: Arc::new((Mutex::new(Some(Data::default())), Condvar::new())),
            presence: Arc::default(),
        }
    }

    pub fn connect(&self, access: Access) -> Connection {
        Connection {
            memory: self.clone(),
            presence: access.coordinates().then(|| self.presence.lock().clone()),
            data: None,
            undo: Vec::new(),
        }
    }
}

pub(super) struct Connection {
    memory: Memory,
    presence: Option<Arc<()>>,
    data: Option<Data>,
    undo: Vec<Undo>,
}

type Undo = Box<dyn FnOnce(&mut Data) + Send>;

impl Connection {
    fn data(&mut self) -> &mut Data {
        self.data.as_mut().expect("a transaction is open")
    }

    /// Sets or removes one entry of a map, such that a rollback puts the old one back.
    fn set<K, V>(&mut self, map: fn(&mut Data) -> &mut BTreeMap<K, V>, key: K, new: Option<V>)
    where
        K: Ord + Clone + Send + 'static,
        V: Send + 'static,
    {
        let set = move |data: &mut Data, key: K, value: Option<V>| match value {
            Some(value) => map(data).insert(key, value),
            None => map(data).remove(&key),
        };
        let old = set(self.data(), key.clone(), new);
        (self.undo).push(Box::new(move |data| drop(set(data, key, old))));
    }

    /// Tells whether the row passed its guard.
    fn write_record(&mut self, name: TableName, how: Write, new: GuardedRow) -> bool {
        let (GuardedRow { row, expected, .. }, tables) = (new, &mut self.data().tables);
        let table = tables.entry(name).or_default();
        let found = table.rows.get(&row.key).map(|row| row.version);
        let passes = match how {
            Write::Insert => found.is_none(),
            Write::Update | Write::Delete => found == Some(expected),
            Write::Put => true,
            Write::Raise => found < Some(row.version),
            Write::Clear => found.is_some(),
        };
        if passes {
            let key = row.key.clone();
            let new = (!matches!(how, Write::Delete | Write::Clear)).then_some(row);
            let old = table.replace(&key, new);
            self.undo.push(Box::new(move |data| {
                data.tables.entry(name).or_default().replace(&key, old);
            }));
        }
        passes
    }

    /// Deletes up to `limit` of the rows that end at `through` or before, and are picked.
    fn delete_journal_rows(
        &mut self,
        (stream, through): (&'static str, u64),
        limit: usize,
        is_picked: impl Fn(&JournalRow) -> bool,
    ) -> usize {
        let rows = self.data().journal.range((stream, 0)..=(stream, through));
        let keys = Vec::from_iter(
            rows.filter(|it| is_picked(it.1))
                .map(|it| *it.0)
                .take(limit),
        );
        for &key in &keys {
            self.set(|data| &mut data.journal, key, None);
        }
        keys.len()
    }
}

impl Backend for Connection {
    fn enrol(&mut self) -> Result<NodeId> {
        self.begin(Mode::Write)?;
        let alone = self.presence.as_ref().map(Arc::strong_count) == Some(2);
        let data = self.data();
        for (_, expires) in data.leases.values_mut().filter(|_| alone) {
            *expires = Timestamp::default();
        }
        data.nodes += 1;
        let node = NodeId(data.nodes);
        self.commit().map(|()| node)
    }

    fn begin(&mut self, _: Mode) -> Result<()> {
        let (data, freed) = &*self.memory.shared;
        let mut data = data.lock();
        freed.wait_while(&mut data, |data| data.is_none());
        self.data = data.take();
        Ok(())
    }

    fn begin_on(&mut self, mode: Mode, stream: &'static str) -> Result<StreamState> {
        self.begin(mode)?;
        self.stream(stream)
    }

    fn commit(&mut self) -> Result<()> {
        self.undo.clear();
        self.rollback()
    }

    fn rollback(&mut self) -> Result<()> {
        if let Some(mut data) = self.data.take() {
            self.undo.drain(..).rev().for_each(|undo| undo(&mut data));
            *self.memory.shared.0.lock() = Some(data);
            self.memory.shared.1.notify_one();
        }
        Ok(())
    }

    fn stream(&mut self, stream: &'static str) -> Result<StreamState> {
        let now = self.memory.clock.now();
        let (data, mut state) = (self.data(), StreamState::default());
        state.head = data.heads.get(stream).copied().unwrap_or(0);
        for (_, (lease, expires)) in data.leases.iter().filter(|it| it.0.0 == stream) {
            *state.lease(&lease.name) = Lease {
                remaining: *expires - now,
                request_rows: 0,
                ..lease.clone()
            };
        }
        for row in data.requests.values().filter(|row| row.stream == stream) {
            state.lease(&row.lease).request_rows += 1;
        }
        Ok(state)
    }

    fn journal(&mut self, stream: &'static str, filter: JournalFilter) -> Result<Vec<JournalRow>> {
        let journal = &self.data().journal;
        let between = |first, last| {
            let rows = journal.range((stream, first)..=(stream, last));
            rows.map(|(_, row)| row.clone())
        };
        Ok(match filter {
            JournalFilter::After { after, rows } => between(after.saturating_add(1), u64::MAX)
                .take(rows)
                .collect(),
            JournalFilter::Ending(ranges) => {
                let ranges = ranges.iter();
                ranges
                    .flat_map(|it| between(*it.start(), *it.end()))
                    .collect()
            }
        })
    }

    fn requests(
        &mut self,
        stream: &'static str,
        lease: &str,
        limit: usize,
    ) -> Result<Vec<(u64, RequestRow)>> {
        let rows = self.data().requests.iter();
        let rows = rows.filter(|(_, row)| row.stream == stream && row.lease == lease);
        Ok(rows.take(limit).map(|it| (*it.0, it.1.clone())).collect())
    }

    fn records(&mut self, table: TableName, filter: Filter<'_>) -> Result<Vec<Row>> {
        let Some(table) = self.data().tables.get(&table) else {
            return Ok(Vec::new());
        };
        let row = |key: &String| table.rows.get(key).cloned();
        Ok(match filter {
            Filter::Keys(keys) => keys.iter().filter_map(row).collect(),
            Filter::Owners(owners) => {
                let keys = owners
                    .iter()
                    .filter_map(|owner| table.keys_by_owner.get(owner));
                keys.flatten().filter_map(row).collect()
            }
            Filter::Newest { owner, skip, limit } => {
                let keys = table.keys_by_owner.get(owner).into_iter().flatten();
                let mut rows = Vec::from_iter(keys.filter_map(|key| table.rows.get(key)));
                rows.sort_by_key(|row| row.version);
                rows.into_iter()
                    .rev()
                    .skip(skip)
                    .take(limit)
                    .cloned()
                    .collect()
            }
            Filter::Page { from, limit } => {
                let rest = (Bound::Included(from), Bound::Unbounded);
                let rows = table.rows.range::<str, _>(rest).take(limit);
                rows.map(|(_, row)| row.clone()).collect()
            }
        })
    }

    fn count_owned(&mut self, table: TableName, owner: &str) -> Result<usize> {
        let table = self.data().tables.get(&table);
        let keys = table.and_then(|table| table.keys_by_owner.get(owner));
        Ok(keys.map_or(0, BTreeSet::len))
    }

    fn index(&mut self, hashes: &[u64]) -> Result<Vec<(u64, u64)>> {
        let index = &self.data().index;
        let entry = |hash: &u64| Some((*hash, *index.get(hash)?));
        Ok(hashes.iter().filter_map(entry).collect())
    }

    fn write(&mut self, writes: Writes) -> Result<()> {
        for ((small, how), rows) in writes.records {
            for row in rows {
                let kind = row.kind;
                if !self.write_record(TableName { kind, small }, how, row) && how.is_guarded() {
                    return Err(StoreError::Conflict("a record"));
                }
            }
        }
        for row in writes.journal {
            let key = (row.stream, row.last_event);
            if self.data().journal.contains_key(&key) {
                return Err(StoreError::Conflict("a record"));
            }
            self.set(|data| &mut data.journal, key, Some(row));
        }
        for (stream, head) in writes.heads {
            self.set(|data| &mut data.heads, stream, Some(head));
        }
        for (stream, lease) in writes.leases {
            let (key, now) = ((stream, lease.name.clone()), self.memory.clock.now());
            let expires = now + lease.remaining;
            self.set(|data| &mut data.leases, key, Some((lease, expires)));
        }
        for row in writes.requests {
            self.data().last_request += 1;
            let id = self.data().last_request;
            self.set(|data| &mut data.requests, id, Some(row));
        }
        for (_, _, id) in writes.answered_requests {
            self.set(|data| &mut data.requests, id, None);
        }
        for (hash, event) in writes.index {
            let newest = self.data().index.get(&hash).copied().max(Some(event));
            self.set(|data| &mut data.index, hash, newest);
        }
        Ok(())
    }

    fn prune_journal(&mut self, stream: &'static str, through: u64) -> Result<()> {
        self.delete_journal_rows((stream, through), usize::MAX, |_| true);
        Ok(())
    }

    fn expire_journal(
        &mut self,
        stream: &'static str,
        lease: &str,
        cutoff: Timestamp,
        through: u64,
        limit: usize,
    ) -> Result<usize> {
        let has_expired = |row: &JournalRow| row.lease == lease && row.at < cutoff;
        Ok(self.delete_journal_rows((stream, through), limit, has_expired))
    }

    fn sweep_index(&mut self, hashes: RangeInclusive<u64>, oldest: u64) -> Result<()> {
        let dead = self.data().index.range(hashes).filter(|it| *it.1 < oldest);
        for hash in Vec::from_iter(dead.map(|it| *it.0)) {
            self.set(|data| &mut data.index, hash, None);
        }
        Ok(())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.rollback().ok();
    }
}
