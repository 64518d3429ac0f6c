//! A node's standing with one lease, and the requests that it has for that lease's coordinator.

use std::{collections::VecDeque, mem, time::Duration};

use crate::{
    clock::Timestamp,
    store::{Lease, NodeId},
};

/// Names one lease of a stream on this node. It stays valid for as long as the node runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LeaseIndex(pub(super) usize);

impl LeaseIndex {
    /// The first lease that a driver opens, for a domain that has only one.
    pub const FIRST: Self = Self(0);
}

/// The tick keeps one claim for each lease, and lends a copy of it to each round.
pub(super) struct Claim<Request> {
    /// The lease as the database had it in the last round.
    pub lease: Lease,
    /// Whether this node takes the lease when it is free, and renews it.
    pub wanted: bool,
    /// The epoch under which this node coordinates. A lease that has run out but was not taken
    /// over is still good, since the epoch alone keeps two nodes from both writing.
    pub epoch: Option<u64>,
    /// Whether this node took the lease in this round.
    pub gained: bool,
    /// This node's requests that are not durable yet, oldest first, with the time of each.
    pub outbox: VecDeque<(Timestamp, Request)>,
    /// How many of those the coordinator on this node has been given, and has not yet answered.
    pub taken: usize,
    /// The same, for the rows of requests that wait in the database.
    pub taken_rows: Vec<u64>,
    /// How many requests of the outbox this round answers or stores, if it commits.
    pub settled: usize,
    /// The time of the oldest request that did not fit into this round.
    pub left_behind: Option<Timestamp>,
}

impl<Request> Claim<Request> {
    pub fn new(lease: Lease) -> Self {
        Self {
            lease,
            wanted: false,
            epoch: None,
            gained: false,
            outbox: VecDeque::new(),
            taken: 0,
            taken_rows: Vec::new(),
            settled: 0,
            left_behind: None,
        }
    }

    /// Whether `node` wants the lease and may take it.
    pub fn may_acquire(&self, node: NodeId) -> bool {
        let free = self.lease.running_holder().is_none_or(|it| it == node);
        self.wanted && self.epoch.is_none() && free
    }

    /// Whether a held lease must be written: to renew it, or to free one that is no longer wanted.
    pub fn needs_renewal(&self, term: Duration) -> bool {
        let due = match self.wanted {
            true => self.lease.remaining < term * 2 / 3,
            false => !self.lease.remaining.is_zero(),
        };
        self.epoch.is_some() && due
    }

    /// How many requests of the outbox no coordinator has seen.
    pub fn untaken(&self) -> usize {
        self.outbox.len() - self.settled - self.taken
    }

    /// Stops coordinating. The requests that were taken will be sent or read again.
    pub fn resign(&mut self) {
        (self.epoch, self.gained) = (None, false);
        self.taken = 0;
        self.taken_rows.clear();
    }

    /// The copy for a round, which takes up to `limit` new requests with it.
    pub fn lend(&mut self, limit: usize) -> Self {
        let count = self.taken.saturating_add(limit).min(self.outbox.len());
        Self {
            wanted: self.wanted,
            epoch: self.epoch,
            outbox: self.outbox.drain(..count).collect(),
            taken: mem::take(&mut self.taken),
            taken_rows: mem::take(&mut self.taken_rows),
            left_behind: self.outbox.front().map(|request| request.0),
            ..Self::new(self.lease.clone())
        }
    }

    /// Takes in the copy that a round has returned.
    pub fn take_back(&mut self, mut lent: Self) {
        // The tick has resigned since the round began.
        if self.epoch.is_none() && !lent.gained {
            lent.resign();
        }
        for request in lent.outbox.into_iter().rev() {
            self.outbox.push_front(request);
        }
        (self.lease, self.epoch) = (lent.lease, lent.epoch);
        (self.taken, self.taken_rows) = (lent.taken, lent.taken_rows);
    }
}
