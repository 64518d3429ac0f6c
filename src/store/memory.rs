//! A database in memory, for tests.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound,
    sync::Arc,
};

use parking_lot::{Condvar, Mutex};

use super::{
    NodeId,
    backend::{Access, Backend, EventRow, Filter, GuardedRow, Lease, Mode, Row, Write},
    error::Result,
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
    streams: BTreeMap<String, StreamData>,
    tables: BTreeMap<String, TableData>,
}

#[derive(Default)]
struct StreamData {
    lease: Lease,
    expires: Timestamp,
    events: BTreeMap<u64, EventRow>,
    requests: BTreeMap<u64, String>,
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

    fn stream(&mut self, stream: &str) -> &mut StreamData {
        self.data().streams.entry(stream.into()).or_default()
    }

    fn on_rollback(&mut self, stream: &str, undo: impl FnOnce(&mut StreamData) + Send + 'static) {
        let stream = stream.to_owned();
        let undo = move |data: &mut Data| undo(data.streams.entry(stream).or_default());
        self.undo.push(Box::new(undo));
    }
}

impl Backend for Connection {
    fn enrol(&mut self) -> Result<NodeId> {
        self.begin(Mode::Write)?;
        let alone = self.presence.as_ref().map(Arc::strong_count) == Some(2);
        let data = self.data();
        for stream in data.streams.values_mut().filter(|_| alone) {
            stream.expires = Timestamp::default();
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

    fn lease(&mut self, stream: &str, _lock: bool) -> Result<Lease> {
        let now = self.memory.clock.now();
        let stream = self.stream(stream);
        Ok(Lease {
            remaining: stream.expires - now,
            ..stream.lease.clone()
        })
    }

    fn set_lease(&mut self, name: &str, lease: &Lease) -> Result<()> {
        let expires = self.memory.clock.now() + lease.remaining;
        let stream = self.stream(name);
        let old = (stream.lease.clone(), stream.expires);
        (stream.lease, stream.expires) = (lease.clone(), expires);
        self.on_rollback(name, move |stream| (stream.lease, stream.expires) = old);
        Ok(())
    }

    fn streams(&mut self) -> Result<Vec<String>> {
        let streams = self.data().streams.iter();
        let led = streams.filter(|(_, stream)| stream.lease.epoch > 0);
        Ok(led.map(|(name, _)| name.clone()).collect())
    }

    fn append_events(&mut self, stream: &str, events: Vec<EventRow>) -> Result<()> {
        if let Some(first) = events.first().map(|event| event.number) {
            let numbered = events.into_iter().map(|event| (event.number, event));
            self.stream(stream).events.extend(numbered);
            self.on_rollback(stream, move |stream| drop(stream.events.split_off(&first)));
        }
        Ok(())
    }

    fn events(&mut self, stream: &str, after: u64, limit: usize) -> Result<Vec<EventRow>> {
        let events = self
            .stream(stream)
            .events
            .range(after.saturating_add(1)..)
            .take(limit);
        Ok(events.map(|(_, event)| event.clone()).collect())
    }

    fn prune_events(&mut self, stream: &str, through: u64) -> Result<()> {
        let events = &mut self.stream(stream).events;
        let pruned: Vec<_> = events.extract_if(..=through, |_, _| true).collect();
        self.on_rollback(stream, |stream| stream.events.extend(pruned));
        Ok(())
    }

    fn push_requests(&mut self, stream: &str, bodies: Vec<String>) -> Result<()> {
        for body in bodies {
            self.data().last_request += 1;
            let id = self.data().last_request;
            self.stream(stream).requests.insert(id, body);
            self.on_rollback(stream, move |stream| drop(stream.requests.remove(&id)));
        }
        Ok(())
    }

    fn requests(&mut self, stream: &str, limit: usize) -> Result<Vec<(u64, String)>> {
        let requests = self.stream(stream).requests.iter().take(limit);
        Ok(requests.map(|(id, body)| (*id, body.clone())).collect())
    }

    fn delete_requests(&mut self, stream: &str, ids: &[u64]) -> Result<()> {
        let requests = &mut self.stream(stream).requests;
        let deleted: Vec<_> = ids
            .iter()
            .filter_map(|id| requests.remove_entry(id))
            .collect();
        self.on_rollback(stream, |stream| stream.requests.extend(deleted));
        Ok(())
    }

    fn records(&mut self, table: &str, filter: Filter<'_>) -> Result<Vec<Row>> {
        let Some(table) = self.data().tables.get(table) else {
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
                keys.rev().skip(skip).take(limit).filter_map(row).collect()
            }
            Filter::Page { from, limit } => {
                let rest = (Bound::Included(from), Bound::Unbounded);
                let rows = table.rows.range::<str, _>(rest).take(limit);
                rows.map(|(_, row)| row.clone()).collect()
            }
        })
    }

    fn count_owned(&mut self, table: &str, owner: &str) -> Result<usize> {
        let table = self.data().tables.get(table);
        let keys = table.and_then(|table| table.keys_by_owner.get(owner));
        Ok(keys.map_or(0, BTreeSet::len))
    }

    fn write(&mut self, name: &str, how: Write, rows: Vec<GuardedRow>) -> Result<usize> {
        let table = self.data().tables.entry(name.into()).or_default();
        let mut replaced = Vec::new();
        for GuardedRow { row, expected } in rows {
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
                replaced.push((table.replace(&key, new), key));
            }
        }
        let (name, written) = (name.to_owned(), replaced.len());
        self.undo.push(Box::new(move |data| {
            let table = data.tables.entry(name).or_default();
            for (old, key) in replaced {
                table.replace(&key, old);
            }
        }));
        Ok(written)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.rollback().ok();
    }
}
