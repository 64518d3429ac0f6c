//! The numbered events of each stream, several to a row, and the index that leads to them.

use std::ops::RangeInclusive;

use super::{
    backend::{JournalFilter, JournalRow},
    changes::{Changes, EVENTS_PER_ROW, Logged},
    encoding::{Stored, unreadable},
    error::Result,
    transaction::Transaction,
};
use crate::clock::Timestamp;

/// The most rows that one statement reads, so that the database is not left idle for long while
/// they are decoded.
const ROWS_PER_READ: usize = 256;

/// How many events a replay holds at once.
const REPLAY_PAGE: usize = 4096;

impl Transaction<'_> {
    /// Up to `limit` of a stream's events that follow number `after`.
    pub fn events<E: Stored>(
        &mut self,
        stream: &'static str,
        mut after: u64,
        limit: usize,
    ) -> Result<Vec<Logged<E>>> {
        let mut events = Vec::new();
        while events.len() < limit {
            let rows = ROWS_PER_READ.min(limit - events.len());
            let page = (self.backend).journal(stream, JournalFilter::After { after, rows })?;
            for row in &page {
                if events.len() < limit {
                    events.extend(decode(row, |number| number > after)?);
                }
            }
            match page.last() {
                Some(last) if page.len() == rows => after = last.last_event,
                _ => break,
            }
        }
        events.truncate(limit);
        Ok(events)
    }

    /// The numbers and times of the next events after number `after`, without reading them.
    pub fn event_times(
        &mut self,
        stream: &'static str,
        after: u64,
    ) -> Result<Vec<(u64, Timestamp)>> {
        let rows = ROWS_PER_READ;
        let page = (self.backend).journal(stream, JournalFilter::After { after, rows })?;
        let times = page.into_iter().flat_map(|row| {
            let numbers = row.first_event().max(after + 1)..=row.last_event;
            numbers.map(move |number| (number, row.at))
        });
        Ok(times.collect())
    }

    /// Visits all of a stream's events that follow number `after`, a page at a time.
    pub fn replay<E: Stored>(
        &mut self,
        stream: &'static str,
        mut after: u64,
        mut visit: impl FnMut(Logged<E>),
    ) -> Result<()> {
        loop {
            let page = self.events(stream, after, REPLAY_PAGE)?;
            let Some(last) = page.last() else {
                return Ok(());
            };
            after = last.number;
            page.into_iter().for_each(&mut visit);
        }
    }

    /// Deletes a stream's events up to and including number `through`.
    pub fn prune_events<E: Stored>(&mut self, stream: &'static str, through: u64) -> Result<()> {
        let (after, rows) = (through, 1);
        let next = (self.backend).journal(stream, JournalFilter::After { after, rows })?;
        match next.first().filter(|row| row.first_event() <= through) {
            None => self.backend.prune_journal(stream, through),
            // The cut goes through this row, so its later events are written again.
            Some(row) => {
                let (mut changes, kept) = (Changes::default(), decode(row, |it| it > through)?);
                changes.append_events::<E>(stream, &row.lease, &kept);
                self.backend.prune_journal(stream, row.last_event)?;
                self.apply(changes)
            }
        }
    }
}

/// Only matchmaking looks events up one by one, and lets them expire.
#[cfg_attr(not(feature = "matchmaking"), allow(dead_code))]
impl Transaction<'_> {
    /// Those events with these numbers that have not been deleted.
    pub fn events_numbered<E: Stored>(
        &mut self,
        stream: &'static str,
        mut numbers: Vec<u64>,
    ) -> Result<Vec<Logged<E>>> {
        numbers.sort_unstable();
        // A row is found by its last event, which is less than a row's length after any other.
        let mut ranges = Vec::<RangeInclusive<u64>>::new();
        for &number in &numbers {
            let overlapping = ranges.pop_if(|last| last.contains(&number));
            let start = overlapping.map_or(number, |range| *range.start());
            ranges.push(start..=number + EVENTS_PER_ROW as u64 - 1);
        }
        let mut events = Vec::new();
        for row in self
            .backend
            .journal(stream, JournalFilter::Ending(&ranges))?
        {
            let numbers = &numbers[numbers.partition_point(|&it| it < row.first_event())..];
            let numbers = &numbers[..numbers.partition_point(|&it| it <= row.last_event)];
            if !numbers.is_empty() {
                events.extend(decode(&row, |number| numbers.contains(&number))?);
            }
        }
        Ok(events)
    }

    /// The number of the oldest event that has not been deleted.
    pub fn first_event_number(&mut self, stream: &'static str) -> Result<Option<u64>> {
        let (after, rows) = (0, 1);
        let first = (self.backend).journal(stream, JournalFilter::After { after, rows })?;
        Ok(first.first().map(JournalRow::first_event))
    }

    /// The number after which the events from `time` on begin. It is a binary search, so where the
    /// nodes' clocks disagreed it is off by as much as they did.
    pub fn last_event_before(&mut self, stream: &'static str, time: Timestamp) -> Result<u64> {
        let (mut low, mut high) = (0, self.stream(stream)?.head);
        while low < high {
            let (after, rows) = (low.midpoint(high), 1);
            let next = (self.backend).journal(stream, JournalFilter::After { after, rows })?;
            match next.first().filter(|row| row.at < time) {
                Some(row) => low = row.last_event,
                None => high = after,
            }
        }
        Ok(low)
    }

    /// Visits those events with these numbers that may name `id`. Only the rows that hold its bytes
    /// are decoded, so the visitor also sees their other events.
    pub fn events_naming<E: Stored>(
        &mut self,
        stream: &'static str,
        numbers: RangeInclusive<u64>,
        id: &[u8],
        mut visit: impl FnMut(Logged<E>),
    ) -> Result<()> {
        let names = |row: &&JournalRow| {
            let mut places = row.body.windows(id.len());
            places.any(|place| place.first() == id.first() && place == id)
        };
        let (mut after, rows) = (numbers.start().saturating_sub(1), ROWS_PER_READ);
        while after < *numbers.end() {
            let page = (self.backend).journal(stream, JournalFilter::After { after, rows })?;
            for row in page.iter().filter(names) {
                let events = decode(row, |number| numbers.contains(&number))?;
                events.into_iter().for_each(&mut visit);
            }
            after = page.last().map_or(u64::MAX, |last| last.last_event);
        }
        Ok(())
    }

    /// Deletes up to `limit` rows of one lease's events that are from before `cutoff`, and are not
    /// past number `through`. It tells how many rows that was.
    pub fn expire_events(
        &mut self,
        stream: &'static str,
        lease: &str,
        cutoff: Timestamp,
        through: u64,
        limit: usize,
    ) -> Result<usize> {
        (self.backend).expire_journal(stream, lease, cutoff, through, limit)
    }

    /// The entries of the index that have these hashes, each with the number of its event.
    pub fn look_up_index(&mut self, mut hashes: Vec<u64>) -> Result<Vec<(u64, u64)>> {
        hashes.sort_unstable();
        hashes.dedup();
        self.backend.index(&hashes)
    }

    /// Deletes the entries with these hashes that lead to events before number `oldest`.
    pub fn sweep_index(&mut self, hashes: RangeInclusive<u64>, oldest: u64) -> Result<()> {
        self.backend.sweep_index(hashes, oldest)
    }
}

fn decode<E: Stored>(row: &JournalRow, is_wanted: impl Fn(u64) -> bool) -> Result<Vec<Logged<E>>> {
    let (first, at) = (row.first_event(), row.at);
    let place = || format!("event {first} of {}", row.stream);
    let events = E::decode(&row.body, |position| is_wanted(first + position as u64));
    let events = events.map_err(|error| unreadable(place(), error))?;
    let numbers = (first..=row.last_event).filter(|&number| is_wanted(number));
    if numbers.clone().count() != events.len() {
        return Err(unreadable(place(), "its row has the wrong length"));
    }
    let logged = |(number, event)| Logged { number, at, event };
    Ok(numbers.zip(events).map(logged).collect())
}
