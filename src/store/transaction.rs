//! Typed reads and writes within one transaction.

use std::{fmt::Display, panic, thread};

use serde::de::DeserializeOwned;

use super::{
    backend::{Backend, Filter, RequestRow, Row, TableName},
    changes::{Changes, Table},
    encoding::{Stored, from_json, unreadable},
    error::Result,
    lease::StreamState,
};
use crate::clock::Timestamp;

/// How many rows a streaming read holds at once.
const PAGE: usize = 2048;

/// An open transaction.
pub(crate) struct Transaction<'a> {
    pub(super) backend: &'a mut dyn Backend,
    pub(super) deferred: Option<Changes>,
}

/// One record of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record<T> {
    pub key: String,
    pub version: u64,
    pub value: T,
}

/// One row of requests that wait for a coordinator.
#[derive(Debug, PartialEq)]
pub(crate) struct WaitingRequests<R> {
    pub id: u64,
    pub sent_at: Timestamp,
    pub requests: Vec<R>,
}

impl Transaction<'_> {
    /// The records that have these keys, in the order of their keys.
    pub fn get<T: DeserializeOwned>(
        &mut self,
        table: &Table<T>,
        keys: impl IntoIterator<Item: Display>,
    ) -> Result<Vec<Record<T>>> {
        self.select(table, Filter::Keys(&distinct(keys)))
    }

    /// The records that have these owners, in the order of their keys.
    pub fn owned_by<T: DeserializeOwned>(
        &mut self,
        table: &Table<T>,
        owners: impl IntoIterator<Item: Display>,
    ) -> Result<Vec<Record<T>>> {
        self.select(table, Filter::Owners(&distinct(owners)))
    }

    /// How many records have this owner. It reads only the index.
    pub fn count_owned<T>(&mut self, table: &Table<T>, owner: &str) -> Result<usize> {
        self.prepare_to_read(table.name)?;
        self.backend.count_owned(table.name, owner)
    }

    /// Up to `limit` of an owner's records, after the `skip` newest, in the order of their keys.
    /// The table must not be small, and each record's version must be the time when it was added.
    pub fn newest_owned_by<T: DeserializeOwned>(
        &mut self,
        table: &Table<T>,
        owner: &str,
        skip: usize,
        limit: usize,
    ) -> Result<Vec<Record<T>>> {
        self.select(table, Filter::Newest { owner, skip, limit })
    }

    /// Visits a whole table in the order of its keys, a page at a time.
    pub fn scan<T: DeserializeOwned>(
        &mut self,
        table: &Table<T>,
        mut visit: impl FnMut(Record<T>),
    ) -> Result<()> {
        let mut next = Some(String::new());
        while let Some(from) = next {
            next = self.scan_page(table, &from, &mut visit)?;
        }
        Ok(())
    }

    /// Visits one page of a table from a key on, and gives the first key of the next page.
    pub fn scan_page<T: DeserializeOwned>(
        &mut self,
        table: &Table<T>,
        from: &str,
        visit: impl FnMut(Record<T>),
    ) -> Result<Option<String>> {
        let limit = PAGE + 1;
        let mut page = self.select(table, Filter::Page { from, limit })?;
        let next = page.split_off(page.len().min(PAGE)).pop();
        page.into_iter().for_each(visit);
        Ok(next.map(|record| record.key))
    }

    /// The first records of a table, in the order of their keys.
    #[cfg_attr(not(feature = "matchmaking"), allow(dead_code))]
    pub fn first<T: DeserializeOwned>(
        &mut self,
        table: &Table<T>,
        limit: usize,
    ) -> Result<Vec<Record<T>>> {
        self.select(table, Filter::Page { from: "", limit })
    }

    /// Every value of a table, in the order of their keys.
    pub fn all<T: DeserializeOwned>(&mut self, table: &Table<T>) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.scan(table, |record| values.push(record.value))?;
        Ok(values)
    }

    pub fn apply(&mut self, changes: Changes) -> Result<()> {
        self.apply_deferred()?;
        changes.write(self.backend)
    }

    /// Applies changes to records as late as can be: before other changes, before one of their
    /// tables is read, or before the commit.
    pub fn defer(&mut self, changes: Changes) -> Result<()> {
        self.apply_deferred()?;
        self.deferred = Some(changes);
        Ok(())
    }

    pub(super) fn apply_deferred(&mut self) -> Result<()> {
        (self.deferred.take()).map_or(Ok(()), |changes| changes.write(self.backend))
    }

    /// Applies the deferred changes now, and does `work` while the database is busy with them. It
    /// starts a thread, so it only pays for many changes.
    pub fn apply_deferred_during(&mut self, work: impl FnOnce()) -> Result<()> {
        let applied = thread::scope(|scope| {
            let applying = scope.spawn(|| self.apply_deferred());
            work();
            applying.join()
        });
        applied.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    /// The oldest rows of requests that wait for a lease's coordinator.
    pub fn requests<R: Stored>(
        &mut self,
        stream: &'static str,
        lease: &str,
        limit: usize,
    ) -> Result<Vec<WaitingRequests<R>>> {
        let decode = |(id, RequestRow { sent_at, body, .. })| {
            let requests = R::decode(&body, |_| true);
            let requests = requests.map_err(|it| unreadable(format_args!("request {id}"), it))?;
            Ok(WaitingRequests {
                id,
                sent_at,
                requests,
            })
        };
        let rows = self.backend.requests(stream, lease, limit)?;
        rows.into_iter().map(decode).collect()
    }

    /// A stream's head and leases.
    pub fn stream(&mut self, stream: &'static str) -> Result<StreamState> {
        self.backend.stream(stream)
    }

    fn prepare_to_read(&mut self, table: TableName) -> Result<()> {
        match &self.deferred {
            Some(changes) if changes.touches(table) => self.apply_deferred(),
            _ => Ok(()),
        }
    }

    fn select<T: DeserializeOwned>(
        &mut self,
        table: &Table<T>,
        filter: Filter<'_>,
    ) -> Result<Vec<Record<T>>> {
        if matches!(filter, Filter::Keys([]) | Filter::Owners([])) {
            return Ok(Vec::new());
        }
        self.prepare_to_read(table.name)?;
        let mut rows = self.backend.records(table.name, filter)?;
        rows.sort_by(|a, b| a.key.cmp(&b.key));
        let record = |row: Row| {
            Ok(Record {
                value: from_json(&row.body, format_args!("{} `{}`", table.name.kind, row.key))?,
                key: row.key,
                version: row.version,
            })
        };
        rows.into_iter().map(record).collect()
    }
}

fn distinct(items: impl IntoIterator<Item: Display>) -> Vec<String> {
    let mut texts: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    texts.sort_unstable();
    texts.dedup();
    texts
}
