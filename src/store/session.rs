//! A connection that comes back by itself.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tracing::{error, info, warn};

use super::{
    Database, NodeId,
    backend::{Access, Backend, Mode},
    error::{Result, StoreError, StoreStatus},
    lease::StreamState,
    transaction::Transaction,
};

/// Runs transactions, and connects again after a failure. It blocks, so a node keeps it off the
/// tick.
pub(crate) struct Session {
    pub(super) database: Database,
    access: Access,
    pub(super) backend: Option<Box<dyn Backend>>,
    pub(super) health: Arc<Mutex<Health>>,
    /// How long an outage lasts past its last failure. On a full disk small writes still succeed,
    /// and must not pass for a recovery.
    pub(super) probation: Duration,
    failed_at: Option<Instant>,
    /// Breaks the next transaction, for the fault simulation.
    pub fault: Option<Fault>,
}

/// What a session shows to other threads.
#[derive(Default)]
pub(super) struct Health {
    pub status: StoreStatus,
    pub node: Option<NodeId>,
    pub busy_since: Option<Instant>,
    /// How many writing transactions have committed.
    pub writes: u64,
    /// How long they took in all.
    pub write_time: Duration,
}

/// The two ways in which a commit can fail, which its caller cannot tell apart.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    BeforeCommit,
    ReplyLost,
}

impl Session {
    pub fn new(database: Database, access: Access) -> Self {
        Self {
            database,
            access,
            backend: None,
            health: Arc::default(),
            probation: Duration::ZERO,
            failed_at: None,
            fault: None,
        }
    }

    /// Reads one snapshot.
    pub fn read<T>(&mut self, work: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        self.transact(Mode::Read, None, |tx, _| work(tx))
    }

    /// Commits durably if `work` succeeds. After [`StoreError::Unavailable`] the outcome is unknown.
    pub fn write<T>(&mut self, work: impl FnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        self.transact(Mode::Write, None, |tx, _| work(tx))
    }

    /// This node's number, which takes a first connection to learn.
    pub fn node(&mut self) -> Result<NodeId> {
        if self.health.lock().node.is_none() {
            self.read(|_| Ok(()))?;
        }
        Ok(self.health.lock().node.unwrap_or_default())
    }

    /// Runs a transaction that starts from how a stream stands. In [`Mode::Write`] it holds that
    /// stream's lock.
    pub fn transact_on<T>(
        &mut self,
        mode: Mode,
        stream: &'static str,
        work: impl FnOnce(&mut Transaction, StreamState) -> Result<T>,
    ) -> Result<T> {
        self.transact(mode, Some(stream), work)
    }

    fn transact<T>(
        &mut self,
        mode: Mode,
        stream: Option<&'static str>,
        work: impl FnOnce(&mut Transaction, StreamState) -> Result<T>,
    ) -> Result<T> {
        if let StoreStatus::Halted(error) = &self.health.lock().status {
            return Err(error.clone());
        }
        let started = Instant::now();
        self.health.lock().busy_since = Some(started);
        let result = self.attempt(mode, stream, work);
        if mode != Mode::Read && result.is_ok() {
            let took = started.elapsed();
            metrics::histogram!("wonder_store_commit_seconds").record(took);
            let mut health = self.health.lock();
            health.writes += 1;
            health.write_time += took;
        }
        self.report(result.as_ref().err());
        result
    }

    /// Keeps the connection only if it is known to be outside any transaction.
    fn attempt<T>(
        &mut self,
        mode: Mode,
        stream: Option<&'static str>,
        work: impl FnOnce(&mut Transaction, StreamState) -> Result<T>,
    ) -> Result<T> {
        let mut backend = match self.backend.take() {
            Some(backend) => backend,
            None => self.connect()?,
        };
        let state = match stream {
            Some(stream) => backend.begin_on(mode, stream)?,
            None => backend.begin(mode).map(|()| StreamState::default())?,
        };
        let transaction = &mut Transaction {
            backend: backend.as_mut(),
            deferred: None,
        };
        let result = work(transaction, state);
        let result = result.and_then(|output| transaction.apply_deferred().map(|()| output));
        match (&result, self.fault.take()) {
            (Ok(_), None) => backend.commit()?,
            (Ok(_), Some(fault)) => {
                if let Fault::ReplyLost = fault {
                    backend.commit()?;
                }
                return Err(StoreError::Unavailable("simulated fault".into()));
            }
            (Err(StoreError::Conflict(_)), _) => backend.rollback()?,
            (Err(_), _) => return result,
        }
        self.backend = Some(backend);
        result
    }

    fn connect(&mut self) -> Result<Box<dyn Backend>> {
        let mut backend = self.database.connect(self.access)?;
        if let Access::Node { first, .. } = &mut self.access {
            // Enrolling writes, so a full or locked database does not pass for a recovered one.
            let number = backend.enrol()?;
            self.health.lock().node.get_or_insert(number);
            *first = false;
        }
        Ok(backend)
    }

    /// Publishes the status. A node logs each change of it once; a tool has the error itself.
    fn report(&mut self, error: Option<&StoreError>) {
        let mut health = self.health.lock();
        health.busy_since = None;
        let on_probation = self
            .failed_at
            .is_some_and(|at| at.elapsed() < self.probation);
        let status = match error {
            None | Some(StoreError::Conflict(_)) if on_probation => return,
            None | Some(StoreError::Conflict(_)) => StoreStatus::Ready,
            Some(error) if error.is_fatal() => StoreStatus::Halted(error.clone()),
            Some(error) => {
                self.failed_at = health.node.map(|_| Instant::now());
                StoreStatus::Unavailable(error.clone())
            }
        };
        if health.status != status && self.access.is_node() {
            let database = &self.database;
            match &status {
                StoreStatus::Halted(error) => error!(%database, "stopped writing: {error}"),
                StoreStatus::Unavailable(error) => warn!(%database, "{error}; trying again"),
                _ => info!(%database, "connected to the database"),
            }
        }
        health.status = status;
    }
}
