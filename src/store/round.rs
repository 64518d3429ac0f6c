//! One exchange between a node and the database about one stream, in one transaction.

use std::{sync::Arc, time::Duration};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    NodeId,
    backend::{EventRow, Lease, Mode},
    changes::{Changes, encode},
    error::Result,
    session::Session,
    transaction::{Logged, Transaction, decode},
};
use crate::clock::Timestamp;

/// Limits on what one round brings to the tick.
const EVENTS_PER_ROUND: usize = 8192;
pub(super) const REQUEST_ROWS_PER_ROUND: usize = 128;

/// A domain's event stream, with the records that follow from it.
///
/// Any node sends requests and follows the events. The one node that holds the stream's lease turns
/// requests into events. These functions run on the store's worker, and those that read see one
/// state of the stream.
pub(crate) trait Stream: Sized + 'static {
    /// It can arrive late or twice, so handling it must be idempotent.
    type Request: Serialize + DeserializeOwned + Send + Sync;
    type Event: Serialize + DeserializeOwned + Send + Sync;
    /// A small summary that the coordinator publishes to every node.
    type Notice: Serialize + DeserializeOwned + Clone + Default + PartialEq + Send + Sync;
    /// What a new coordinator starts from.
    type State: Send;
    /// Requests as the coordinator gets them.
    type Intake: Default + Send;
    /// Something that any node wants to read, in step with the events.
    type Question: Send + Sync;
    type Answers: Default + Send;

    fn load(tx: &mut Transaction, stream: &str) -> Result<Self::State>;

    /// Checks requests against what the coordinator does not keep in memory. It sees everything
    /// that was staged before this round began.
    fn screen(
        tx: &mut Transaction,
        stream: &str,
        requests: Vec<Self::Request>,
    ) -> Result<Self::Intake>;

    /// Changes the records as `event` implies. They commit with it.
    fn project(event: &Self::Event, stream: &str, changes: &mut Changes);

    /// The answers are at least as new as the events that arrive with them.
    fn answer(
        tx: &mut Transaction,
        stream: &str,
        questions: &[Self::Question],
    ) -> Result<Self::Answers>;
}

/// What a node brings to a round. It gets it back, to send again if the round fails.
pub(super) struct Round<S: Stream> {
    pub stream: Arc<str>,
    /// The last event that the node has seen.
    pub cursor: Option<u64>,
    pub requests: Vec<S::Request>,
    pub questions: Vec<S::Question>,
    /// How long a lease taken or renewed here runs.
    pub term: Duration,
}

/// What a node wants of the lease.
pub(super) enum Claim<S: Stream> {
    Watch,
    Acquire,
    /// Takes requests under this epoch, without writing.
    Hold(u64),
    /// Commits under this epoch, which renews the lease.
    Commit(u64, Batch<S>),
}

/// A coordinator's decisions since its last commit.
pub(super) struct Batch<S: Stream> {
    pub events: Vec<(Timestamp, S::Event)>,
    /// Housekeeping that no event implies. It is applied before the events' own changes.
    pub changes: Changes,
    /// The request rows that these decisions answer.
    pub consumed: Vec<u64>,
    pub notice: Option<S::Notice>,
    /// The events as they are stored, once the batch is prepared.
    bodies: Vec<String>,
}

impl<S: Stream> Default for Batch<S> {
    fn default() -> Self {
        Self {
            events: Vec::new(),
            changes: Changes::default(),
            consumed: Vec::new(),
            notice: None,
            bodies: Vec::new(),
        }
    }
}

impl<S: Stream> Batch<S> {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
            && self.changes.is_empty()
            && self.consumed.is_empty()
            && self.notice.is_none()
    }

    /// Does the slow part of a commit, before any lock is held.
    fn prepare(&mut self, stream: &str) {
        for (_, event) in &self.events {
            S::project(event, stream, &mut self.changes);
            self.bodies.push(encode(event));
        }
    }
}

/// What a committed round brings back.
pub(super) struct Reply<S: Stream> {
    pub lease: Lease,
    pub notice: S::Notice,
    /// `None` unless the node holds the lease.
    pub work: Option<Work<S>>,
    pub events: Vec<Logged<S::Event>>,
    pub cursor: u64,
    /// Events that the node never saw are gone.
    pub missed: bool,
    pub answers: S::Answers,
}

pub(super) struct Work<S: Stream> {
    /// Present when the lease was taken in this round.
    pub state: Option<S::State>,
    pub intake: S::Intake,
    pub rows: Vec<u64>,
}

impl<S: Stream> Round<S> {
    pub fn run(&self, session: &mut Session, mut claim: Claim<S>) -> Result<Reply<S>> {
        let node = session.node()?;
        if let Claim::Commit(_, batch) = &mut claim {
            batch.prepare(&self.stream);
        }
        let mode = match claim {
            Claim::Acquire | Claim::Commit(..) => Mode::Write,
            _ if self.requests.is_empty() => Mode::Read,
            _ => Mode::Send,
        };
        session.transact(mode, |tx| {
            tx.send(&self.stream, &self.requests)?;
            let lease = tx.backend.lease(&self.stream, mode == Mode::Write)?;
            self.exchange(tx, node, lease, claim)
        })
    }

    fn exchange(
        &self,
        tx: &mut Transaction,
        node: NodeId,
        mut lease: Lease,
        claim: Claim<S>,
    ) -> Result<Reply<S>> {
        let mut cursor = self.cursor.unwrap_or(lease.head);
        let mut events = Vec::new();
        let work = match claim {
            Claim::Acquire if lease.remaining.is_zero() || lease.holder == node => {
                let state = S::load(tx, &self.stream)?;
                lease.holder = node;
                lease.epoch += 1;
                self.renew(tx, &mut lease)?;
                Some(self.take_requests(tx, Some(state))?)
            }
            // The epoch alone fences: a lease that ran out but was not taken over is still good.
            Claim::Hold(epoch) if epoch == lease.epoch => Some(self.take_requests(tx, None)?),
            Claim::Commit(epoch, batch) if epoch == lease.epoch => {
                let caught_up = cursor == lease.head;
                let committed = self.commit(tx, &mut lease, batch)?;
                if caught_up {
                    (events, cursor) = (committed, lease.head);
                }
                Some(self.take_requests(tx, None)?)
            }
            _ => None,
        };

        let mut missed = false;
        if cursor != lease.head {
            events = tx.events(&self.stream, cursor, EVENTS_PER_ROUND)?;
            missed = events
                .first()
                .is_none_or(|first| first.number != cursor + 1);
            cursor = events.last().map_or(lease.head, |last| last.number);
        }
        Ok(Reply {
            notice: lease.read_notice(&self.stream)?,
            lease,
            work,
            events,
            cursor,
            missed,
            answers: match self.questions.as_slice() {
                [] => S::Answers::default(),
                questions => S::answer(tx, &self.stream, questions)?,
            },
        })
    }

    fn commit(
        &self,
        tx: &mut Transaction,
        lease: &mut Lease,
        batch: Batch<S>,
    ) -> Result<Vec<Logged<S::Event>>> {
        let mut rows = Vec::with_capacity(batch.events.len());
        let mut logged = Vec::with_capacity(batch.events.len());
        for ((at, event), body) in batch.events.into_iter().zip(batch.bodies) {
            // Numbered under the lease's lock, so no reader can see a later one first.
            lease.head += 1;
            let number = lease.head;
            rows.push(EventRow { number, at, body });
            logged.push(Logged { number, at, event });
        }
        tx.apply(batch.changes)?;
        tx.backend.append_events(&self.stream, rows)?;
        tx.backend.delete_requests(&self.stream, &batch.consumed)?;
        if let Some(notice) = &batch.notice {
            lease.notice = encode(notice);
        }
        self.renew(tx, lease)?;
        Ok(logged)
    }

    fn renew(&self, tx: &mut Transaction, lease: &mut Lease) -> Result<()> {
        lease.remaining = self.term;
        tx.backend.set_lease(&self.stream, lease)
    }

    fn take_requests(&self, tx: &mut Transaction, state: Option<S::State>) -> Result<Work<S>> {
        let mut rows = Vec::new();
        let mut requests = Vec::new();
        for (id, body) in tx.backend.requests(&self.stream, REQUEST_ROWS_PER_ROUND)? {
            requests.append(&mut decode(&body, format_args!("request {id}"))?);
            rows.push(id);
        }
        let intake = if requests.is_empty() {
            S::Intake::default()
        } else {
            S::screen(tx, &self.stream, requests)?
        };
        Ok(Work {
            state,
            intake,
            rows,
        })
    }
}

impl Lease {
    /// The coordinator's notice, or the default before it has published one.
    pub fn read_notice<N: DeserializeOwned + Default>(&self, stream: &str) -> Result<N> {
        match self.notice.as_str() {
            "" => Ok(N::default()),
            notice => decode(notice, format_args!("the notice of {stream}")),
        }
    }
}
