//! The tick's end of a stream: what to send, who coordinates, and what has come back.

use std::{
    collections::VecDeque,
    mem,
    time::{Duration, Instant},
};

use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_time::{Fixed, Time};
use tracing::{info, warn};

use super::{
    budget::Budget,
    claim::{Claim, LeaseIndex},
    job::StoreJob,
    round::{Domain, News, Round},
};
use crate::{
    clock::{Clock, Timestamp},
    node::Node,
    store::{Lease, Store, StoreError},
};

/// How often an idle node looks for news.
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Each request of a round puts the next round off by this much, up to the domain's longest pause.
/// So a quiet node answers at once, and a busy one shares the fixed cost of a commit among more.
const PAUSE_PER_REQUEST: Duration = Duration::from_micros(250);

/// With this many requests waiting, a larger round would save nothing more.
const FULL_ROUND: usize = 1024;

/// The most of this node's requests, and of its questions, that go into one round. It bounds how
/// long a round holds the stream's lock.
const REQUESTS_PER_ROUND: usize = 8192;

/// No round starts while this much news waits for the tick.
const MAX_NEWS: usize = 16_384;

/// New work is refused as soon as the node's backlog is above `MAX_BACKLOG`, and once it has been
/// above `LARGE_BACKLOG` for `MAX_BURST`. So a burst is taken whole, but a lasting overload is
/// turned away before it means long waits.
const MAX_BACKLOG: usize = 200_000;
const LARGE_BACKLOG: usize = 32_768;
const MAX_BURST: Duration = Duration::from_secs(1);

/// New work for a lease is refused while this many rows of its requests wait in the database.
const MAX_REQUEST_ROWS: usize = 1024;

/// What a [`Driver`] needs to know of the node and of the tick.
#[derive(SystemParam)]
pub(crate) struct Tick<'w> {
    pub clock: Res<'w, Clock>,
    pub node: Res<'w, Node>,
    pub store: Res<'w, Store>,
    time: Res<'w, Time<Fixed>>,
}

impl Tick<'_> {
    /// How long this node's leases run, which is also how long it may be silent before other nodes
    /// take it for dead.
    pub fn lease_term(&self) -> Duration {
        self.node.lease_term(self.time.timestep())
    }
}

/// Drives one domain's stream for this node.
///
/// Each tick, call [`receive`](Self::receive), handle the [news](Self::next_news), and end with
/// [`start_round`](Self::start_round) if [one is due](Self::is_round_due).
pub(crate) struct Driver<D: Domain> {
    pub budget: Budget,
    /// It is away while a round is under way.
    domain: Option<Box<D>>,
    round: StoreJob<(Box<D>, Round<D>), D::Output>,
    claims: Vec<Claim<D::Request>>,
    questions: VecDeque<D::Question>,
    news: VecDeque<News<D>>,
    cursor: Option<u64>,
    now: Timestamp,
    /// How many of this node's requests the last round had.
    last_requests: usize,
    /// Whether the last round left work for the next.
    has_more_work: bool,
    large_backlog_since: Option<Instant>,
    /// Whether the backlog has been large for too long.
    is_overloaded: bool,
}

impl<D: Domain> Driver<D> {
    pub fn new(domain: D) -> Self {
        Self {
            budget: Budget::default(),
            domain: Some(Box::new(domain)),
            round: StoreJob::default(),
            claims: Vec::new(),
            questions: VecDeque::new(),
            news: VecDeque::new(),
            cursor: None,
            now: Timestamp::default(),
            last_requests: 0,
            has_more_work: false,
            large_backlog_since: None,
            is_overloaded: false,
        }
    }

    /// The lease with this name, which need not exist in the database yet.
    pub fn open_lease(&mut self, name: &str) -> LeaseIndex {
        let known = self.claims.iter().position(|it| *it.lease.name == *name);
        LeaseIndex(known.unwrap_or_else(|| {
            self.claims.push(Claim::new(Lease::unused(name.into())));
            self.claims.len() - 1
        }))
    }

    /// Every lease that was opened here or found in the database, as of the last round.
    #[cfg(feature = "matchmaking")]
    pub fn leases(&self) -> impl ExactSizeIterator<Item = &Lease> {
        self.claims.iter().map(|claim| &claim.lease)
    }

    /// A lease as of the last round.
    pub fn lease(&self, index: LeaseIndex) -> &Lease {
        &self.claims[index.0].lease
    }

    /// Whether this node coordinates under the lease.
    pub fn holds(&self, index: LeaseIndex) -> bool {
        self.claims[index.0].epoch.is_some()
    }

    /// Says whether to take the lease when it is free. One that is held but not wanted is left
    /// free, and this node goes on coordinating until another takes it.
    pub fn want(&mut self, index: LeaseIndex, wanted: bool) {
        self.claims[index.0].wanted = wanted;
    }

    /// Stops coordinating. A later round may take the lease again.
    pub fn resign(&mut self, index: LeaseIndex) {
        self.claims[index.0].resign();
    }

    /// Sends a request to the lease's coordinator, again and again until it is durable. If that is
    /// this node, the request itself is never stored: only what comes of it is.
    pub fn send(&mut self, index: LeaseIndex, request: D::Request) {
        self.claims[index.0].outbox.push_back((self.now, request));
    }

    /// Asks a question, again and again until it is answered.
    pub fn ask(&mut self, question: D::Question) {
        self.questions.push_back(question);
    }

    /// The oldest news that has not been handled.
    pub fn next_news(&mut self) -> Option<News<D>> {
        self.news.pop_front()
    }

    /// How many of this node's requests for the lease wait for a round.
    #[cfg(feature = "matchmaking")]
    pub fn unsent(&self, index: LeaseIndex) -> usize {
        self.claims[index.0].untaken()
    }

    /// How many requests, questions and pieces of news wait on this node.
    pub fn backlog(&self) -> usize {
        self.untaken() + self.questions.len() + self.news.len()
    }

    fn untaken(&self) -> usize {
        self.claims.iter().map(Claim::untaken).sum()
    }

    /// Whether new work for the lease should be refused.
    pub fn is_backed_up(&self, index: LeaseIndex) -> bool {
        let request_rows = self.lease(index).request_rows;
        self.is_overloaded || self.is_full(index) || request_rows >= MAX_REQUEST_ROWS
    }

    /// Whether this node's requests for the lease have reached the bound on their memory.
    pub fn is_full(&self, index: LeaseIndex) -> bool {
        self.claims[index.0].outbox.len() > MAX_BACKLOG
    }

    /// Whether anything is left that the next ticks will do without being asked.
    pub fn has_work(&self) -> bool {
        let has_taken = |claim: &Claim<_>| claim.taken > 0 || !claim.taken_rows.is_empty();
        self.has_more_work || self.backlog() > 0 || self.claims.iter().any(has_taken)
    }

    /// Starts a tick, and takes in the round that has ended, if one has. It gives the output of a
    /// round that committed.
    ///
    /// `put_off` counts the domain's own steps that earlier ticks had no time for. Like the backlog,
    /// they enlarge the budget.
    pub fn receive(&mut self, tick: &Tick, put_off: usize) -> Option<D::Output> {
        self.now = tick.clock.now();
        let output = self.finish_round();
        let (backlog, lockstep) = (self.backlog(), tick.store.is_lockstep());
        self.budget
            .refill(tick.time.timestep(), backlog + put_off, lockstep);
        let is_large = backlog > LARGE_BACKLOG && !lockstep;
        let since = self.large_backlog_since.unwrap_or_else(Instant::now);
        self.large_backlog_since = is_large.then_some(since);
        self.is_overloaded = backlog > MAX_BACKLOG || (is_large && since.elapsed() > MAX_BURST);
        output
    }

    /// Whether to start a round now. `has_input` says that the domain has something to write.
    pub fn is_round_due(&self, store: &Store, has_input: bool) -> bool {
        let interval = if !has_input && !self.has_work() {
            POLL_INTERVAL
        } else if self.untaken() < FULL_ROUND {
            (PAUSE_PER_REQUEST * self.last_requests as u32).min(D::LONGEST_PAUSE)
        } else {
            Duration::ZERO
        };
        self.news.len() < MAX_NEWS && self.round.is_due(store, interval)
    }

    /// Starts the next round, unless one is under way.
    pub fn start_round(&mut self, tick: &Tick, input: D::Input) {
        self.start(tick, input, false);
    }

    /// Blocks until the round that is under way has ended, and gives its output if it committed.
    pub fn wait_for_round(&mut self, store: &Store) -> Option<D::Output> {
        if self.round.is_running() {
            store.flush();
        }
        self.finish_round()
    }

    /// Starts the last round, which stores every request and frees the leases, so that other nodes
    /// take over at once. Call [`wait_for_round`](Self::wait_for_round) first.
    pub fn close(&mut self, tick: &Tick, input: D::Input) {
        for claim in &mut self.claims {
            claim.wanted = false;
        }
        self.start(tick, input, true);
    }

    fn start(&mut self, tick: &Tick, input: D::Input, is_last: bool) {
        let Some(domain) = self.domain.take() else {
            return;
        };
        let mut round = Round::new(tick.clock.now(), tick.lease_term(), self.cursor);
        let senders = self.claims.iter().filter(|it| it.untaken() > 0).count();
        let share = match is_last {
            true => usize::MAX,
            false => REQUESTS_PER_ROUND / senders.max(1),
        };
        self.last_requests = self.untaken().min(REQUESTS_PER_ROUND);
        round.claims = self.claims.iter_mut().map(|it| it.lend(share)).collect();
        let questions = self.questions.len().min(REQUESTS_PER_ROUND);
        round.questions = self.questions.drain(..questions).collect();
        round.is_last = is_last;
        self.round
            .start(&tick.store, (domain, round), |(domain, round), session| {
                round.run(domain, session, input)
            });
    }

    fn finish_round(&mut self) -> Option<D::Output> {
        let ((domain, mut round), result) = self.round.poll()?;
        if let Err(error @ StoreError::Conflict(_)) = &result {
            warn!(stream = D::STREAM, "{error}; loading again");
        }
        for lent in mem::take(&mut round.claims) {
            let index = self.open_lease(&lent.lease.name);
            let claim = &mut self.claims[index.0];
            if claim.epoch.is_some() && lent.epoch.is_none() {
                info!(lease = &*lent.lease.name, "no longer coordinating");
            }
            claim.take_back(lent);
        }
        for question in round.questions.into_iter().rev() {
            self.questions.push_front(question);
        }
        self.news.extend(round.news);
        (self.domain, self.cursor) = (Some(domain), round.cursor);
        self.has_more_work = round.has_more_work && result.is_ok();
        result.ok()
    }
}
