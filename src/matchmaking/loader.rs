//! Brings a node's replica up to date: from the last snapshot, and then from the stream.
//!
//! It reads a page in each round and needs no lock, so even a very large queue is loaded without
//! holding up the other nodes, or this node's trading.

use super::{
    event::Event,
    replica::Replica,
    stored::{Checkpoint, SNAPSHOTS, STREAM},
};
use crate::{
    StoreError,
    store::{Logged, Transaction},
};

pub(super) struct Loader {
    pub replica: Replica,
    /// The position of the checkpoint that the replica started from.
    started_from: u64,
    /// The last event of its snapshot that has been restored, and the last that there is.
    restored: u64,
    snapshot_end: u64,
}

impl Loader {
    pub fn new(checkpoint: &Checkpoint) -> Self {
        Self {
            replica: Replica::at_checkpoint(checkpoint.position),
            started_from: checkpoint.position,
            restored: checkpoint.snapshot_after,
            snapshot_end: checkpoint.snapshot_end,
        }
    }

    /// Applies the events that a round has just read, as far as they follow on from the replica.
    pub fn follow<'a>(&mut self, events: impl Iterator<Item = &'a Logged<Event>>) {
        for logged in events.filter(|_| self.restored == self.snapshot_end) {
            if logged.number == self.replica.position + 1 {
                self.replica.apply(&logged.event);
            }
        }
    }

    /// Reads about `page` of the events that are still missing, and tells whether the replica has
    /// reached `head`.
    pub fn catch_up(
        &mut self,
        tx: &mut Transaction,
        checkpoint: &Checkpoint,
        head: u64,
        page: usize,
    ) -> Result<bool, StoreError> {
        if self.replica.position > head {
            // The database was replaced by an older copy.
            *self = Self::new(checkpoint);
        }
        if self.restored < self.snapshot_end {
            let left = usize::try_from(self.snapshot_end - self.restored).unwrap_or(page);
            let events = tx.events(SNAPSHOTS, self.restored, page.min(left))?;
            if !follows(&events, self.restored) {
                return self.start_again(checkpoint, SNAPSHOTS, self.restored);
            }
            self.restored += events.len() as u64;
            events.iter().for_each(|it| self.replica.restore(&it.event));
        }
        if self.restored == self.snapshot_end && self.replica.position < head {
            let events = tx.events(STREAM, self.replica.position, page)?;
            if !follows(&events, self.replica.position) {
                return self.start_again(checkpoint, STREAM, self.replica.position);
            }
            self.follow(events.iter());
        }
        Ok(self.restored == self.snapshot_end && self.replica.position == head)
    }

    /// Events are deleted only once a newer checkpoint has made them needless.
    fn start_again(
        &mut self,
        checkpoint: &Checkpoint,
        stream: &'static str,
        after: u64,
    ) -> Result<bool, StoreError> {
        if checkpoint.position == self.started_from {
            let why = format!("events after number {after} of {stream} are missing");
            return Err(StoreError::Corrupt(why));
        }
        *self = Self::new(checkpoint);
        Ok(false)
    }
}

/// Whether there are events, and they follow number `after` without a gap.
fn follows(events: &[Logged<Event>], after: u64) -> bool {
    let last = events.last().map(|logged| logged.number);
    last == Some(after + events.len() as u64)
}
