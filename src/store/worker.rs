//! The thread that owns the database, and the tick's handle on it.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use bevy_ecs::prelude::*;
use parking_lot::Mutex;
use tracing::warn;

use super::{
    NodeId, StoreError, StoreStatus,
    error::SILENCE_LIMIT,
    session::{Health, Session},
};

/// Several retries fit in this.
const PROBATION: Duration = Duration::from_secs(1);

type Job = Box<dyn FnOnce(&mut Session) -> Reply + Send>;

/// Tells a job's caller the outcome.
type Reply = Box<dyn FnOnce() + Send>;

/// Queues jobs for the worker. Each caller keeps at most one in flight, which bounds the queue.
#[derive(Resource)]
pub(crate) struct Store {
    /// `None` tells the worker to close the database.
    jobs: mpsc::Sender<Option<Job>>,
    health: Arc<Mutex<Health>>,
    runner: Runner,
    database: super::Database,
}

enum Runner {
    /// The channel closes when the thread has let go of the database.
    Thread(Mutex<mpsc::Receiver<()>>),
    /// Empty while a simulation drives the worker.
    Lockstep(Box<Mutex<Option<Worker>>>),
}

impl Store {
    pub(crate) fn start(session: Session, lockstep: bool) -> Self {
        let (jobs, queue) = mpsc::channel();
        let health = session.health.clone();
        let database = session.database.clone();
        let mut worker = Worker {
            session,
            queue,
            reply: None,
        };
        let runner = if lockstep {
            Runner::Lockstep(Box::new(Mutex::new(Some(worker))))
        } else {
            worker.session.probation = PROBATION;
            let (running, stopped) = mpsc::channel();
            let work = move || {
                worker.run_until_closed();
                drop(running);
            };
            let thread = thread::Builder::new().name("wonder store".into());
            thread.spawn(work).expect("a thread can be started");
            Runner::Thread(Mutex::new(stopped))
        };
        Self {
            jobs,
            health,
            runner,
            database,
        }
    }

    #[cfg(feature = "serve")]
    pub fn database(&self) -> &super::Database {
        &self.database
    }

    /// A connection of its own, for a caller that blocks and must not hold up the worker.
    #[cfg(feature = "handoff")]
    pub fn side_session(&self) -> Session {
        Session::new(self.database.clone(), super::Access::Write)
    }

    /// Runs `job` off the tick, after every job queued before it.
    pub fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Session) -> T + Send + 'static,
    ) -> Pending<T> {
        let (reply, pending) = mpsc::sync_channel(1);
        let job = move |session: &mut Session| -> Reply {
            // A job can run the game's own code, such as a scorer. Its panic belongs to the tick.
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| job(session)));
            Box::new(move || drop(reply.send(outcome)))
        };
        // A worker that is gone never replies, which `status` shows as an outage.
        self.jobs.send(Some(Box::new(job))).ok();
        Pending(Mutex::new(pending))
    }

    /// Blocks until every queued job is done, or the database has had its time.
    pub fn flush(&self) {
        match &self.runner {
            Runner::Thread(_) => drop(self.run(|_| ()).0.lock().recv_timeout(SILENCE_LIMIT)),
            Runner::Lockstep(worker) => {
                if let Some(worker) = worker.lock().as_mut() {
                    while worker.run_next() {}
                }
            }
        }
    }

    /// In lockstep nothing may wait on real time.
    pub fn is_lockstep(&self) -> bool {
        matches!(self.runner, Runner::Lockstep(_))
    }

    /// Hands a lockstep store's worker to a simulation, to delay or break its jobs.
    pub fn take_worker(&self) -> Option<Worker> {
        match &self.runner {
            Runner::Thread(_) => None,
            Runner::Lockstep(worker) => worker.lock().take(),
        }
    }

    /// How many writing transactions have committed.
    pub fn writes(&self) -> u64 {
        self.health.lock().writes
    }

    /// How long those transactions took in all.
    pub fn write_time(&self) -> Duration {
        self.health.lock().write_time
    }

    pub(crate) fn status(&self) -> (StoreStatus, Option<NodeId>) {
        let mut health = self.health.lock();
        // The worker cannot report a wait that it is still in.
        let is_overdue = |since: &mut Instant| since.elapsed() > SILENCE_LIMIT;
        if health.busy_since.take_if(is_overdue).is_some() {
            let error = StoreError::silent();
            let status = StoreStatus::Unavailable(error.clone());
            if health.status != status {
                warn!(database = %self.database, "{error}");
            }
            health.status = status;
        }
        (health.status.clone(), health.node)
    }
}

impl Drop for Store {
    /// Waits for the database to close, so that a successor in this process finds it free.
    fn drop(&mut self) {
        if let Runner::Thread(stopped) = &self.runner {
            self.jobs.send(None).ok();
            stopped.lock().recv_timeout(SILENCE_LIMIT).ok();
        }
    }
}

/// Runs a store's jobs in order.
pub(crate) struct Worker {
    pub session: Session,
    queue: mpsc::Receiver<Option<Job>>,
    reply: Option<Reply>,
}

impl Worker {
    /// Runs one job, if any is queued.
    pub fn run_next(&mut self) -> bool {
        let ran = self.run_next_without_reply();
        self.send_reply();
        ran
    }

    /// The same, but its caller learns the outcome only at the next call, as after a slow commit.
    pub fn run_next_without_reply(&mut self) -> bool {
        self.send_reply();
        let job = self.queue.try_recv().ok().flatten();
        self.reply = job.map(|job| job(&mut self.session));
        self.reply.is_some()
    }

    fn send_reply(&mut self) {
        if let Some(reply) = self.reply.take() {
            reply();
        }
    }

    fn run_until_closed(mut self) {
        while let Ok(Some(job)) = self.queue.recv() {
            job(&mut self.session)();
        }
    }
}

/// The outcome of a job, once it has run.
pub(crate) struct Pending<T>(Mutex<mpsc::Receiver<thread::Result<T>>>);

impl<T> Pending<T> {
    /// Takes the outcome out of `slot` if it has arrived, which leaves the slot free.
    pub fn poll(slot: &mut Option<Self>) -> Option<T> {
        let outcome = slot.as_mut()?.0.get_mut().try_recv().ok()?;
        *slot = None;
        Some(outcome.unwrap_or_else(|panic| panic::resume_unwind(panic)))
    }
}
