//! Reads a whole table one page at a time, so that a node can trade between the pages.

use serde::de::DeserializeOwned;

use crate::store::{StoreError, Table, Transaction};

pub(crate) struct Scan<T> {
    found: Vec<T>,
    next_key: String,
}

/// The result of one step: `None` until the last step, which returns all that was found.
pub(crate) type Step<T> = Result<Option<Vec<T>>, StoreError>;

impl<T> Default for Scan<T> {
    fn default() -> Self {
        Self {
            found: Vec::new(),
            next_key: String::new(),
        }
    }
}

impl<T> Scan<T> {
    /// Takes every step at once.
    pub(super) fn run(mut step: impl FnMut(&mut Self) -> Step<T>) -> Result<Vec<T>, StoreError> {
        let mut scan = Self::default();
        loop {
            if let Some(found) = step(&mut scan)? {
                return Ok(found);
            }
        }
    }

    /// Reads the next page of `table`, and keeps what `select` makes of its records.
    pub(super) fn step<R: DeserializeOwned, K: Ord>(
        &mut self,
        tx: &mut Transaction,
        table: &Table<R>,
        select: impl Fn(R) -> Option<T>,
        order: impl FnMut(&T) -> K,
    ) -> Step<T> {
        let found = &mut self.found;
        let next = tx.scan_page(table, &self.next_key, |row| found.extend(select(row.value)))?;
        if let Some(key) = next {
            self.next_key = key;
            return Ok(None);
        }
        found.sort_by_cached_key(order);
        Ok(Some(std::mem::take(found)))
    }
}
