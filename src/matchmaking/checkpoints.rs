//! Keeps the stream short, a few pages in each round.
//!
//! A checkpoint writes the index entries and ratings that have waited in the replica, in the order
//! of their keys, and a snapshot of all that is live. Once it is published, nodes start from it,
//! and the events before it can be deleted as their queues forget them. One node at a time does
//! this, under a lease of its own.

use std::{collections::VecDeque, ops::RangeInclusive, time::Duration};

use tracing::debug;

use super::{
    event::Event,
    rating::StoredRating,
    replica::Replica,
    stored::{CHECKPOINT_LEASE, Checkpoint, IndexKey, RATINGS, SNAPSHOTS, STREAM, rating_key},
};
use crate::{
    StoreError, Timestamp,
    store::{Changes, Logged, Transaction},
};

/// A quiet node writes a checkpoint this often. It is less than the shortest history, so an event
/// is behind a checkpoint by the time that it is to be deleted.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(300);

/// Old events are deleted this often.
const EXPIRY_INTERVAL: Duration = Duration::from_secs(60);

/// The most rows of the journal that one step deletes.
const ROWS_PER_STEP: usize = 512;

/// The stored index is swept this many times while its entries are replaced once, which keeps the
/// share of dead entries to about one in as many.
const SWEEPS_PER_TURNOVER: u64 = 3;

enum Step {
    Index(Vec<(u64, u64)>),
    Ratings(Vec<(String, u64, StoredRating)>),
    Snapshot(Vec<Logged<Event>>),
    Publish(Checkpoint),
    /// Deletes the events of one lease from before a time.
    Expire(String, Timestamp),
    /// Plans to sweep as much of the index as this many new events call for.
    PlanSweep(u64),
    /// Deletes the entries with these hashes that lead to events before this number.
    Sweep(RangeInclusive<u64>, u64),
}

/// It exists while this node holds the checkpoint lease.
pub(super) struct Checkpointer {
    /// What the lease's notice says, or will say once this round has committed.
    pub checkpoint: Checkpoint,
    steps: VecDeque<Step>,
    last_expiry: Timestamp,
}

impl Checkpointer {
    pub fn new(checkpoint: Checkpoint, now: Timestamp) -> Self {
        Self {
            checkpoint,
            steps: VecDeque::new(),
            last_expiry: now,
        }
    }

    pub fn has_steps(&self) -> bool {
        !self.steps.is_empty()
    }

    /// Plans the work that is due. A checkpoint is due after `most_events`, and is written in steps
    /// of `page` items. `histories` tells how long each lease's events are kept.
    pub fn plan(
        &mut self,
        replica: &Replica,
        now: Timestamp,
        (most_events, page): (u64, usize),
        histories: impl FnOnce() -> Vec<(String, Duration)>,
    ) {
        if self.has_steps() {
            return;
        }
        // Either way round, since the clock can be set back.
        let since = |then: Timestamp| (now - then).max(then - now);
        let (age, live) = (since(self.checkpoint.at), replica.live_tickets().len());
        let events = replica.position.saturating_sub(self.checkpoint.position);
        // A snapshot should not be longer than the events that it replaces.
        let is_due =
            events >= most_events.max(live as u64) || (age >= CHECKPOINT_INTERVAL && events > 0);
        if is_due {
            self.plan_checkpoint(replica, now, page);
        }
        if is_due || since(self.last_expiry) >= EXPIRY_INTERVAL {
            self.last_expiry = now;
            for (lease, history) in histories() {
                self.steps
                    .push_back(Step::Expire(lease, now.before(history)));
            }
            let new_events = if is_due { events } else { 0 };
            self.steps.push_back(Step::PlanSweep(new_events));
        }
    }

    fn plan_checkpoint(&mut self, replica: &Replica, now: Timestamp, page: usize) {
        let entries = replica.recent_index.iter();
        let mut entries = Vec::from_iter(entries.map(|(&hash, &event)| (hash, event)));
        entries.sort_unstable();
        self.add_pages(entries, page, Step::Index);

        let ratings = replica.ladders.all_recent();
        let ratings = ratings
            .map(|(ladder, player, event, rating)| (rating_key(ladder, player), event, rating));
        let mut ratings = Vec::from_iter(ratings);
        ratings.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        self.add_pages(ratings, page, Step::Ratings);

        // The numbers are reserved with the first page, so no later attempt can meet its rows.
        let (snapshot, after) = (replica.snapshot(), self.checkpoint.snapshot_reserved);
        self.checkpoint.snapshot_reserved += snapshot.len() as u64;
        let at = now;
        let numbered = (after + 1..).zip(snapshot);
        let numbered = numbered.map(|(number, event)| Logged { number, at, event });
        self.add_pages(numbered, page, Step::Snapshot);

        self.steps.push_back(Step::Publish(Checkpoint {
            position: replica.position,
            at,
            snapshot_after: after,
            snapshot_end: self.checkpoint.snapshot_reserved,
            ..self.checkpoint
        }));
    }

    fn add_pages<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        page: usize,
        step: fn(Vec<T>) -> Step,
    ) {
        let mut items = items.into_iter().peekable();
        while items.peek().is_some() {
            let page = items.by_ref().take(page).collect();
            self.steps.push_back(step(page));
        }
    }

    /// Takes the next step. `head` is the number of the stream's last event.
    pub fn step(
        &mut self,
        tx: &mut Transaction,
        changes: &mut Changes,
        head: u64,
        page: usize,
    ) -> Result<(), StoreError> {
        match self.steps.pop_front() {
            None => {}
            Some(Step::Index(entries)) => changes.index(entries),
            Some(Step::Ratings(ratings)) => {
                for (key, event, rating) in ratings {
                    changes.raise(&RATINGS, key, event, &rating.into());
                }
            }
            Some(Step::Snapshot(events)) => {
                changes.append_events(SNAPSHOTS, CHECKPOINT_LEASE, &events);
            }
            Some(Step::Publish(new)) => {
                // The snapshot that this one replaces stays, since a node may be loading it.
                tx.prune_events::<Event>(SNAPSHOTS, self.checkpoint.snapshot_after)?;
                debug!(position = new.position, "wrote a matchmaking checkpoint");
                let upgrading = self.checkpoint.upgrading;
                self.checkpoint = Checkpoint { upgrading, ..new };
            }
            Some(Step::Expire(lease, cutoff)) => {
                let through = self.checkpoint.position;
                let rows = tx.expire_events(STREAM, &lease, cutoff, through, ROWS_PER_STEP)?;
                if rows == ROWS_PER_STEP {
                    self.steps.push_front(Step::Expire(lease, cutoff));
                }
            }
            Some(Step::PlanSweep(new_events)) => {
                let oldest = tx.first_event_number(STREAM)?.unwrap_or(head + 1);
                self.plan_sweep(oldest, head, new_events, page);
            }
            Some(Step::Sweep(hashes, oldest)) => {
                self.checkpoint.next_swept_hash = (hashes.end() + 1) % IndexKey::HASHES;
                tx.sweep_index(hashes, oldest)?;
            }
        }
        Ok(())
    }

    /// Hashes are spread evenly, so a share of their range holds that share of the entries. The
    /// work is in proportion to what was added, however large the index is.
    fn plan_sweep(&mut self, oldest: u64, head: u64, new_events: u64, page: usize) {
        if oldest == 1 || oldest == self.checkpoint.swept_before && new_events == 0 {
            return;
        }
        self.checkpoint.swept_before = oldest;
        // Reading past an entry costs far less than writing one.
        let events_per_step = 8 * page as u64;
        let slices = (head + 1 - oldest).div_ceil(events_per_step).max(1);
        let width = IndexKey::HASHES.div_ceil(slices);
        let due = (new_events * SWEEPS_PER_TURNOVER).div_ceil(events_per_step);
        let first = self.checkpoint.next_swept_hash / width;
        for slice in (first..).take(due.clamp(1, slices) as usize) {
            let start = slice % slices * width;
            let end = (start + width).min(IndexKey::HASHES) - 1;
            self.steps.push_back(Step::Sweep(start..=end, oldest));
        }
    }
}
