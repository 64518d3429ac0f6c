//! Typed reads and writes within one transaction.

use std::fmt::Display;

use serde::{Serialize, de::DeserializeOwned};

use super::{
    backend::{Backend, Filter, Lease, Row},
    changes::{Changes, Table, encode},
    error::{Result, StoreError},
};
use crate::clock::Timestamp;

/// How many rows a streaming read holds at once.
const PAGE: usize = 2048;

/// Requests travel this many to a row, because rows cost far more than bytes.
const REQUESTS_PER_ROW: usize = 64;

/// An open transaction.
pub(crate) struct Transaction<'a> {
    pub(super) backend: &'a mut dyn Backend,
}

/// One record of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record<T> {
    pub key: String,
    pub version: u64,
    pub value: T,
}

/// A committed event. A stream's numbers start at 1 and have no gaps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Logged<E> {
    pub number: u64,
    pub at: Timestamp,
    pub event: E,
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
        self.backend.count_owned(table.name, owner)
    }

    /// Up to `limit` of an owner's records, after the `skip` newest, in the order of their keys.
    /// It suits a table whose keys grow with time.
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

    /// Every value of a table, in the order of their keys.
    pub fn all<T: DeserializeOwned>(&mut self, table: &Table<T>) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.scan(table, |record| values.push(record.value))?;
        Ok(values)
    }

    pub fn apply(&mut self, changes: Changes) -> Result<()> {
        changes.write(self.backend)
    }

    /// Up to `limit` of a stream's events that follow number `after`.
    pub fn events<E: DeserializeOwned>(
        &mut self,
        stream: &str,
        after: u64,
        limit: usize,
    ) -> Result<Vec<Logged<E>>> {
        let rows = self.backend.events(stream, after, limit)?.into_iter();
        rows.map(|row| {
            Ok(Logged {
                number: row.number,
                at: row.at,
                event: decode(&row.body, format_args!("event {} of {stream}", row.number))?,
            })
        })
        .collect()
    }

    /// Visits all of a stream's events that follow number `after`, a page at a time.
    pub fn replay<E: DeserializeOwned>(
        &mut self,
        stream: &str,
        mut after: u64,
        mut visit: impl FnMut(Logged<E>),
    ) -> Result<()> {
        loop {
            let page = self.events(stream, after, PAGE)?;
            let Some(last) = page.last() else {
                return Ok(());
            };
            after = last.number;
            page.into_iter().for_each(&mut visit);
        }
    }

    /// Deletes a stream's events up to and including number `through`.
    pub fn prune_events(&mut self, stream: &str, through: u64) -> Result<()> {
        self.backend.prune_events(stream, through)
    }

    /// Leaves requests for a stream's coordinator.
    pub fn send<R: Serialize>(&mut self, stream: &str, requests: &[R]) -> Result<()> {
        let bodies = requests.chunks(REQUESTS_PER_ROW).map(encode).collect();
        self.backend.push_requests(stream, bodies)
    }

    /// Whether any request waits for a stream's coordinator.
    pub fn has_requests(&mut self, stream: &str) -> Result<bool> {
        Ok(!self.backend.requests(stream, 1)?.is_empty())
    }

    pub fn lease(&mut self, stream: &str) -> Result<Lease> {
        self.backend.lease(stream, false)
    }

    /// Every stream that has had a coordinator, in order.
    pub fn streams(&mut self) -> Result<Vec<String>> {
        self.backend.streams()
    }

    fn select<T: DeserializeOwned>(
        &mut self,
        table: &Table<T>,
        filter: Filter<'_>,
    ) -> Result<Vec<Record<T>>> {
        let mut rows = self.backend.records(table.name, filter)?;
        rows.sort_by(|a, b| a.key.cmp(&b.key));
        let record = |row: Row| {
            Ok(Record {
                value: decode(&row.body, format_args!("{} `{}`", table.name, row.key))?,
                key: row.key,
                version: row.version,
            })
        };
        rows.into_iter().map(record).collect()
    }
}

pub(super) fn decode<T: DeserializeOwned>(body: &str, place: impl Display) -> Result<T> {
    serde_json::from_str(body).map_err(|error| StoreError::Corrupt(format!("{place}: {error}")))
}

fn distinct(items: impl IntoIterator<Item: Display>) -> Vec<String> {
    let mut texts: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    texts.sort_unstable();
    texts.dedup();
    texts
}
