//! The tick's end of a stream: what to send, who leads, and what has come back.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use bevy_ecs::prelude::*;
use tracing::{info, warn};

use super::{
    NodeId,
    backend::Lease,
    changes::Changes,
    error::{Result, StoreError},
    round::{Batch, Claim, REQUEST_ROWS_PER_ROUND, Reply, Round, Stream},
    transaction::Logged,
    worker::{Pending, Store},
};
use crate::clock::Timestamp;

/// How often an idle node looks for news, and how long a node rests after a failure.
const POLL: Duration = Duration::from_millis(25);
const RETRY: Duration = Duration::from_millis(250);

/// With more than this waiting for the database, the link is backed up.
const MAX_BACKLOG: usize = 200_000;

/// A node's link to one stream.
///
/// Each tick, call [`receive`](Self::receive), handle all of the [`Update`], decide, then call
/// [`exchange`](Self::exchange). One round is in flight at a time, so whatever piles up meanwhile
/// commits as one batch.
#[derive(Resource)]
pub(crate) struct Link<S: Stream> {
    stream: Arc<str>,
    requests: Vec<S::Request>,
    questions: Vec<S::Question>,
    batch: Batch<S>,
    /// The epoch under which this node leads.
    epoch: Option<u64>,
    /// The last event from before that epoch.
    inherited: u64,
    lease: Lease,
    notice: S::Notice,
    /// The last notice that this coordinator published, which may still be on its way.
    published: Option<S::Notice>,
    cursor: Option<u64>,
    in_flight: Option<Pending<Outcome<S>>>,
    last_round: Option<Instant>,
    failed: bool,
}

type Outcome<S> = (Round<S>, Result<Reply<S>>);

/// What one round changed. Handle the fields in this order.
pub(crate) struct Update<S: Stream> {
    pub lead: Lead<S::State>,
    /// Requests for the coordinator. The next commit consumes them.
    pub intake: S::Intake,
    /// The round took all that it may, so further requests may be waiting.
    #[cfg_attr(not(feature = "matchmaking"), allow(dead_code))]
    pub more_requests: bool,
    /// Newly committed events, by any coordinator.
    pub events: Vec<Logged<S::Event>>,
    /// Events were pruned before this node saw them, so it must ask again for what it follows.
    pub missed: bool,
    pub answers: S::Answers,
}

pub(crate) enum Lead<State> {
    Unchanged,
    /// This node now coordinates, starting from this.
    Gained(State),
    /// This node no longer coordinates, and must forget all that it held as coordinator.
    Lost,
}

impl<S: Stream> Link<S> {
    pub fn new(stream: impl Into<Arc<str>>) -> Self {
        Self {
            stream: stream.into(),
            requests: Vec::new(),
            questions: Vec::new(),
            batch: Batch::default(),
            epoch: None,
            inherited: 0,
            lease: Lease::default(),
            notice: S::Notice::default(),
            published: None,
            cursor: None,
            in_flight: None,
            last_round: None,
            failed: false,
        }
    }

    /// Sends a request to the coordinator, again and again until it is durable.
    pub fn send(&mut self, request: S::Request) {
        self.requests.push(request);
    }

    /// Asks a question, again and again until it is answered.
    pub fn ask(&mut self, question: S::Question) {
        self.questions.push(question);
    }

    /// As coordinator, adds an event to the next commit.
    pub fn stage(&mut self, at: Timestamp, event: S::Event) {
        self.batch.events.push((at, event));
    }

    /// The events of the next commit.
    pub fn staged(&self) -> impl Iterator<Item = &S::Event> {
        self.batch.events.iter().map(|(_, event)| event)
    }

    /// As coordinator, changes records in the next commit, ahead of its events' own changes.
    pub fn changes(&mut self) -> &mut Changes {
        &mut self.batch.changes
    }

    /// As coordinator, publishes a notice with the next commit, if it is a new one.
    pub fn publish(&mut self, notice: S::Notice) {
        if *self.published.as_ref().unwrap_or(&self.notice) != notice {
            self.published = Some(notice.clone());
            self.batch.notice = Some(notice);
        }
    }

    /// The last committed notice.
    pub fn notice(&self) -> &S::Notice {
        &self.notice
    }

    pub fn is_leading(&self) -> bool {
        self.epoch.is_some()
    }

    /// Whether this node committed an event that it has just received. No other node says so too.
    pub fn committed(&self, number: u64) -> bool {
        self.is_leading() && number > self.inherited
    }

    /// The node whose lease was running at the last round.
    pub fn leader(&self) -> Option<NodeId> {
        (!self.lease.remaining.is_zero()).then_some(self.lease.holder)
    }

    /// How much waits for the next round.
    pub fn backlog(&self) -> usize {
        self.requests.len() + self.questions.len() + self.batch.events.len()
    }

    /// Whether new work should be refused.
    pub fn is_backed_up(&self) -> bool {
        self.backlog() > MAX_BACKLOG
    }

    /// Stops leading and drops what is uncommitted. A later round may take the lease again.
    pub fn resign(&mut self) {
        self.epoch = None;
        self.published = None;
        self.batch = Batch::default();
    }

    /// The outcome of the round in flight, if it has ended.
    pub fn receive(&mut self) -> Option<Update<S>> {
        let (round, result) = Pending::poll(&mut self.in_flight)?;
        self.failed = result.is_err();
        let mut update = Update {
            lead: Lead::Unchanged,
            intake: S::Intake::default(),
            more_requests: false,
            events: Vec::new(),
            missed: false,
            answers: S::Answers::default(),
        };
        let work = match result {
            Ok(reply) => {
                (self.lease, self.notice) = (reply.lease, reply.notice);
                self.cursor = Some(reply.cursor);
                (update.events, update.missed) = (reply.events, reply.missed);
                update.answers = reply.answers;
                reply.work
            }
            Err(error) => {
                if let StoreError::Conflict(_) = error {
                    warn!(stream = &*self.stream, "{error}; loading again");
                }
                self.requests.splice(..0, round.requests);
                self.questions.splice(..0, round.questions);
                None
            }
        };
        match work.filter(|work| work.state.is_some() || self.is_leading()) {
            Some(work) => {
                if let Some(state) = work.state {
                    info!(stream = &*self.stream, "coordinating");
                    // Nothing that was decided before this load may commit under its epoch.
                    self.resign();
                    self.epoch = Some(self.lease.epoch);
                    self.inherited = self.lease.head;
                    update.lead = Lead::Gained(state);
                }
                update.more_requests = work.rows.len() == REQUEST_ROWS_PER_ROUND;
                self.batch.consumed = work.rows;
                update.intake = work.intake;
            }
            // Whether or not a failed commit landed, only a fresh load under the lock can tell.
            None if self.is_leading() => {
                info!(stream = &*self.stream, "no longer coordinating");
                self.resign();
                update.lead = Lead::Lost;
            }
            None => {}
        }
        Some(update)
    }

    /// Starts the next round if one is due. With a `term`, the node takes the lease when it is free.
    pub fn exchange(&mut self, store: &Store, node: Option<NodeId>, term: Option<Duration>) {
        let busy = self.backlog() > 0 || !self.batch.is_empty();
        let rest = match (self.failed, busy || self.cursor < Some(self.lease.head)) {
            (true, _) => RETRY,
            (false, true) => Duration::ZERO,
            (false, false) => POLL,
        };
        let resting = self.last_round.is_some_and(|last| last.elapsed() < rest);
        if self.in_flight.is_some() || (resting && !store.is_lockstep()) {
            return;
        }
        let free = self.leader().is_none_or(|leader| Some(leader) == node);
        let renew = term.is_some_and(|term| self.lease.remaining < term * 2 / 3);
        let claim = match self.epoch {
            Some(epoch) if renew || !self.batch.is_empty() => {
                Claim::Commit(epoch, mem::take(&mut self.batch))
            }
            Some(epoch) => Claim::Hold(epoch),
            None if term.is_some() && free => Claim::Acquire,
            None => Claim::Watch,
        };
        self.start(store, claim, term.unwrap_or_default());
    }

    /// Sends what is left and frees the lease, so that another node takes over at once. It blocks
    /// for the round in flight.
    pub fn close(&mut self, store: &Store) {
        if self.in_flight.is_some() {
            store.flush();
            if self.receive().is_none() {
                return;
            }
            // Nobody has handled those requests, so they stay for the next coordinator.
            self.batch.consumed.clear();
        }
        let claim = match self.epoch.take() {
            Some(epoch) => Claim::Commit(epoch, mem::take(&mut self.batch)),
            None => Claim::Watch,
        };
        self.start(store, claim, Duration::ZERO);
    }

    fn start(&mut self, store: &Store, claim: Claim<S>, term: Duration) {
        let round = Round {
            stream: self.stream.clone(),
            cursor: self.cursor,
            requests: mem::take(&mut self.requests),
            questions: mem::take(&mut self.questions),
            term,
        };
        self.last_round = Some(Instant::now());
        self.in_flight = Some(store.run(move |session| {
            let result = round.run(session, claim);
            (round, result)
        }));
    }
}
