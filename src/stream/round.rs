//! One exchange between a node and the database about one stream, in one transaction.

use std::{mem, time::Duration};

use tracing::{info, trace};

use super::claim::{Claim, LeaseIndex};
use crate::{
    clock::Timestamp,
    store::{
        Changes, Lease, Logged, Mode, NodeId, Session, StoreError, Stored, StreamState, Transaction,
    },
};

/// About the most events that one round reads.
const EVENTS_PER_ROUND: usize = 16_384;

/// The most rows of requests that one round reads, shared among the leases that have any.
const REQUEST_ROWS_PER_ROUND: usize = 128;

/// The part of trading or matchmaking that works in the rounds, on the store's thread.
pub(crate) trait Domain: Send + Sync + Sized + 'static {
    /// The name of its stream.
    const STREAM: &'static str;
    /// The longest that a busy node lets requests gather, from the start of one round to the next.
    const LONGEST_PAUSE: Duration = Duration::ZERO;

    /// A request can arrive late or twice, so handling it must be idempotent.
    type Request: Stored + Clone + Send + Sync;
    type Event: Stored + Send + Sync;
    /// Something that this node wants to read, in step with the events.
    type Question: Clone + Send + Sync;
    type Answer: Send + Sync;
    /// What the tick gives to one round, and what it gets back if the round commits.
    type Input: Send;
    type Output: Send;

    /// Does the work that needs no transaction, and tells whether the round must lock the stream
    /// in order to write.
    fn prepare(&mut self, round: &Round<Self>, input: &mut Self::Input) -> bool;

    /// Does the work in the transaction, once the round has read the newest events.
    fn run(
        &mut self,
        round: &mut Round<Self>,
        tx: &mut Transaction,
        input: Self::Input,
    ) -> Result<Self::Output, StoreError>;

    /// Learns that the round has committed.
    fn committed(&mut self, _round: &Round<Self>) {}

    /// Learns that the round has failed, and that all leases are lost. Whether or not its commit
    /// landed, only a fresh read can tell.
    fn failed(&mut self) {}
}

/// What rounds bring to the tick, in the order in which it must be handled.
pub(crate) enum News<D: Domain> {
    /// An event that was read from the journal.
    Event(Logged<D::Event>),
    /// An event that this node has just committed. No other node has it as its own.
    OwnEvent(Logged<D::Event>),
    /// An answer, which is at least as new as the events before it.
    Answer(D::Answer),
    /// Events were deleted before this node saw them, so it must ask again for what it follows.
    Gap,
}

/// What a node brings to one transaction, and what it learns there.
pub(crate) struct Round<D: Domain> {
    /// The node's time, taken before the round began.
    pub now: Timestamp,
    pub node: NodeId,
    /// Changes that are written with the next [`flush`](Self::flush), or at the round's end.
    pub changes: Changes,
    /// Work is left, so the next round should follow without a pause.
    pub has_more_work: bool,
    /// How long a lease runs when it is taken or renewed.
    term: Duration,
    pub(super) claims: Vec<Claim<D::Request>>,
    /// The last committed event that this node has read. A new node starts at the head.
    pub(super) cursor: Option<u64>,
    pub(super) questions: Vec<D::Question>,
    pub(super) news: Vec<News<D>>,
    /// The node is exiting, so its requests must all be stored.
    pub is_last: bool,
    mode: Mode,
    /// The stream's last event, counting those that this round has appended.
    head: u64,
    /// The events of this round, in runs that each belong to one lease.
    appended: Vec<(LeaseIndex, Vec<Logged<D::Event>>)>,
    /// How many of those runs are among the changes already.
    flushed_runs: usize,
    /// The leases that differ from what the database has.
    changed_leases: Vec<LeaseIndex>,
    answers: Option<Vec<D::Answer>>,
}

impl<D: Domain> Round<D> {
    pub(super) fn new(now: Timestamp, term: Duration, cursor: Option<u64>) -> Self {
        Self {
            now,
            node: NodeId::default(),
            changes: Changes::default(),
            has_more_work: false,
            term,
            claims: Vec::new(),
            cursor,
            questions: Vec::new(),
            news: Vec::new(),
            is_last: false,
            mode: Mode::Read,
            head: 0,
            appended: Vec::new(),
            flushed_runs: 0,
            changed_leases: Vec::new(),
            answers: None,
        }
    }

    /// Whether this round may append events and take leases.
    pub fn is_locked(&self) -> bool {
        self.mode == Mode::Write
    }

    /// The number of the stream's last event.
    #[cfg(feature = "matchmaking")]
    pub fn head(&self) -> u64 {
        self.head
    }

    /// Whether this node has read every committed event.
    pub fn is_current(&self) -> bool {
        !self.appended.is_empty() || self.cursor == Some(self.head)
    }

    /// The events that this round has read.
    #[cfg(feature = "matchmaking")]
    pub fn events_read(&self) -> impl Iterator<Item = &Logged<D::Event>> {
        self.news.iter().filter_map(|news| match news {
            News::Event(logged) => Some(logged),
            News::OwnEvent(_) | News::Answer(_) | News::Gap => None,
        })
    }

    /// The events that this round has appended.
    #[cfg(feature = "matchmaking")]
    pub fn appended(&self) -> impl Iterator<Item = &Logged<D::Event>> {
        self.appended.iter().flat_map(|(_, run)| run)
    }

    /// Every lease of the stream.
    #[cfg(feature = "matchmaking")]
    pub fn leases(&self) -> impl Iterator<Item = &Lease> {
        self.claims.iter().map(|claim| &claim.lease)
    }

    pub fn lease(&self, index: LeaseIndex) -> &Lease {
        &self.claims[index.0].lease
    }

    /// Whether this node coordinates under the lease.
    pub fn holds(&self, index: LeaseIndex) -> bool {
        self.claims[index.0].epoch.is_some()
    }

    /// Whether this node wants a lease that it has not got, and that nobody else has.
    pub fn may_acquire(&self, index: LeaseIndex) -> bool {
        self.claims[index.0].may_acquire(self.node)
    }

    /// Takes the lease if it is wanted and free, and tells whether it did.
    pub fn acquire(&mut self, index: LeaseIndex) -> bool {
        let acquires = self.is_locked() && self.may_acquire(index) && self.is_current();
        if acquires {
            let claim = &mut self.claims[index.0];
            claim.lease.holder = self.node;
            claim.lease.epoch += 1;
            (claim.epoch, claim.gained) = (Some(claim.lease.epoch), true);
            self.changed_leases.push(index);
        }
        acquires
    }

    /// Whether any request for the lease waits to be taken, on this node or in the database.
    pub fn has_requests(&self, index: LeaseIndex) -> bool {
        let claim = &self.claims[index.0];
        let stored = claim.lease.request_rows > claim.taken_rows.len();
        stored || claim.untaken() > 0 || claim.left_behind.is_some()
    }

    /// Whether any request for the lease that this node can see is still to be answered.
    pub fn has_unanswered_requests(&self, index: LeaseIndex) -> bool {
        let claim = &self.claims[index.0];
        self.has_requests(index) || claim.taken > 0 || !claim.taken_rows.is_empty()
    }

    /// As coordinator, takes the oldest requests. They are given out again, here or on another
    /// node, unless a round commits in which they are [acknowledged](Self::acknowledge).
    ///
    /// It also gives a time such that every request from before it has now been taken.
    pub fn take_requests(
        &mut self,
        tx: &mut Transaction,
        index: LeaseIndex,
    ) -> Result<(Vec<D::Request>, Timestamp), StoreError> {
        let is_busy = |it: &&Claim<_>| it.epoch.is_some() && it.lease.request_rows > 0;
        let busy_leases = self.claims.iter().filter(is_busy).count();
        let claim = &mut self.claims[index.0];
        let mut requests = Vec::new();
        if self.is_last || claim.taken > 0 || !claim.taken_rows.is_empty() {
            return Ok((requests, Timestamp::default()));
        }
        let mut oldest_left = None;
        if claim.lease.request_rows > 0 {
            let limit = REQUEST_ROWS_PER_ROUND.div_ceil(busy_leases);
            let mut rows = tx.requests(D::STREAM, &claim.lease.name, limit + 1)?;
            oldest_left = rows.get(limit).map(|row| row.sent_at);
            rows.truncate(limit);
            for mut row in rows {
                claim.taken_rows.push(row.id);
                requests.append(&mut row.requests);
            }
        }
        // Behind a backlog this node's requests are stored like any others, to keep their order.
        if oldest_left.is_none() {
            let own = claim.outbox.range(claim.settled..);
            claim.taken = own.len();
            requests.extend(own.map(|request| request.1.clone()));
        }
        let own_left = claim.outbox.get(claim.settled + claim.taken);
        let times = [oldest_left, own_left.map(|it| it.0), claim.left_behind];
        let oldest_left = times.into_iter().flatten().min();
        self.has_more_work |= oldest_left.is_some();
        Ok((requests, oldest_left.unwrap_or(self.now).min(self.now)))
    }

    /// Says that this round's commit answers all the requests that were taken so far.
    pub fn acknowledge(&mut self, index: LeaseIndex) {
        let claim = &mut self.claims[index.0];
        claim.settled += mem::take(&mut claim.taken);
        let lease = &mut claim.lease;
        lease.request_rows = lease.request_rows.saturating_sub(claim.taken_rows.len());
        for id in claim.taken_rows.drain(..) {
            self.changes.delete_request_row(D::STREAM, &lease.name, id);
        }
    }

    /// As coordinator in a locked round, adds an event to the stream.
    pub fn append(&mut self, index: LeaseIndex, at: Timestamp, event: D::Event) {
        debug_assert!(self.is_locked() && self.holds(index));
        // Events are numbered under the stream's lock, so no reader can see a later one first.
        self.head += 1;
        self.claims[index.0].lease.events += 1;
        let number = self.head;
        let logged = Logged { number, at, event };
        match self.appended[self.flushed_runs..].last_mut() {
            Some((lease, run)) if *lease == index => run.push(logged),
            _ => self.appended.push((index, vec![logged])),
        }
    }

    /// As coordinator in a locked round, sets what every node can read from the lease.
    pub fn publish(&mut self, index: LeaseIndex, notice: String) {
        debug_assert!(self.is_locked() && self.holds(index));
        let lease = &mut self.claims[index.0].lease;
        if lease.notice != notice {
            lease.notice = notice;
            self.changed_leases.push(index);
        }
    }

    /// The questions of this node. Unless they are answered, the next round has them again.
    pub fn questions(&self) -> &[D::Question] {
        &self.questions
    }

    /// Answers all of the questions.
    pub fn answer(&mut self, answers: Vec<D::Answer>) {
        self.answers = Some(answers);
    }

    /// Writes what has been appended and changed so far, so that later reads see it.
    pub fn flush(&mut self, tx: &mut Transaction) -> Result<(), StoreError> {
        self.encode_events();
        let locked = self.is_locked();
        for (index, claim) in self.claims.iter_mut().enumerate() {
            let changed = self.changed_leases.contains(&LeaseIndex(index));
            if changed || (locked && claim.needs_renewal(self.term)) {
                claim.lease.remaining = match claim.wanted {
                    true => self.term,
                    false => Duration::ZERO,
                };
                self.changes.set_lease(D::STREAM, &claim.lease);
            }
        }
        self.changed_leases.clear();
        tx.apply(mem::take(&mut self.changes))
    }

    /// Adds the newly appended events to the changes, which the next flush would do otherwise.
    pub fn encode_events(&mut self) {
        for (index, run) in &self.appended[self.flushed_runs..] {
            let lease = &self.claims[index.0].lease.name;
            self.changes.append_events(D::STREAM, lease, run);
            self.changed_leases.push(*index);
        }
        if mem::replace(&mut self.flushed_runs, self.appended.len()) < self.appended.len() {
            self.changes.set_head(D::STREAM, self.head);
        }
    }

    /// Runs the whole round.
    pub(super) fn run(
        &mut self,
        domain: &mut D,
        session: &mut Session,
        input: D::Input,
    ) -> Result<D::Output, StoreError> {
        let result = self.transact(domain, session, input);
        match result {
            Ok(_) => {
                domain.committed(self);
                self.announce();
                // Freeing a large round's requests takes long enough to show on the tick.
                for claim in &mut self.claims {
                    claim.outbox.drain(..mem::take(&mut claim.settled));
                }
            }
            Err(_) => {
                domain.failed();
                for claim in &mut self.claims {
                    claim.resign();
                    claim.settled = 0;
                }
            }
        }
        result
    }

    fn transact(
        &mut self,
        domain: &mut D,
        session: &mut Session,
        mut input: D::Input,
    ) -> Result<D::Output, StoreError> {
        self.node = session.node()?;
        let writes = domain.prepare(self, &mut input);
        let must_write = |it: &Claim<_>| it.needs_renewal(self.term) || !it.taken_rows.is_empty();
        let sends = |it: &Claim<_>| !it.outbox.is_empty() && (it.epoch.is_none() || self.is_last);
        self.mode = if writes || self.claims.iter().any(must_write) {
            Mode::Write
        } else if self.claims.iter().any(sends) {
            Mode::Send
        } else {
            Mode::Read
        };
        session.transact_on(self.mode, D::STREAM, |tx, stream| {
            self.check_leases(stream);
            self.read_events(tx)?;
            let output = domain.run(self, tx, input)?;
            self.store_requests();
            self.flush(tx).map(|()| output)
        })
    }

    /// Takes in the leases as they now are, and gives up those that another node has taken.
    fn check_leases(&mut self, stream: StreamState) {
        self.head = stream.head;
        let mut stored = stream.leases;
        for claim in &mut self.claims {
            let name = &claim.lease.name;
            claim.lease = (stored.remove(name)).unwrap_or_else(|| Lease::unused(name.clone()));
            if claim.epoch != Some(claim.lease.epoch) {
                claim.resign();
            }
        }
        self.claims.extend(stored.into_values().map(Claim::new));
    }

    fn read_events(&mut self, tx: &mut Transaction) -> Result<(), StoreError> {
        let mut cursor = self.cursor.unwrap_or(self.head);
        if cursor != self.head {
            let events = tx.events(D::STREAM, cursor, EVENTS_PER_ROUND)?;
            if events.is_empty() {
                self.news.push(News::Gap);
                cursor = self.head;
            }
            for logged in events {
                if mem::replace(&mut cursor, logged.number) + 1 != logged.number {
                    self.news.push(News::Gap);
                }
                self.news.push(News::Event(logged));
            }
        }
        self.cursor = Some(cursor);
        self.has_more_work |= cursor != self.head;
        Ok(())
    }

    /// Leaves in the database the requests that this node cannot take itself.
    fn store_requests(&mut self) {
        for claim in self.claims.iter_mut().filter(|_| self.mode != Mode::Read) {
            if self.is_last {
                claim.taken = 0;
            }
            let behind_others = claim.lease.request_rows > 0;
            let is_for_others = claim.epoch.is_none() || behind_others || self.is_last;
            if is_for_others && claim.taken == 0 && claim.untaken() > 0 {
                let (name, unsent) = (&claim.lease.name, claim.outbox.range(claim.settled..));
                let sent_at = claim.outbox[claim.settled].0;
                trace!(lease = &**name, count = unsent.len(), "storing requests");
                let requests = unsent.map(|request| &request.1);
                self.changes.send(D::STREAM, name, sent_at, requests);
                claim.settled = claim.outbox.len();
            }
        }
    }

    /// Turns what has now been committed into news.
    fn announce(&mut self) {
        for claim in self.claims.iter().filter(|claim| claim.gained) {
            info!(lease = &*claim.lease.name, "coordinating");
        }
        if !self.appended.is_empty() {
            self.cursor = Some(self.head);
        }
        let events = self.appended.drain(..).flat_map(|(_, run)| run);
        self.news.extend(events.map(News::OwnEvent));
        if let Some(answers) = self.answers.take() {
            self.questions.clear();
            self.news.extend(answers.into_iter().map(News::Answer));
        }
    }
}
