//! Work that is too slow for the tick, and whose outcome is collected later.

use std::time::{Duration, Instant};

use crate::store::{Pending, Session, Store, StoreError};

/// How long the store is left alone after a job has failed.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(250);

/// A kind of work that a system gives the store again and again, one run at a time.
///
/// A run works on a `Work` value, which comes back even after a failure, so that nothing is lost
/// and it can be tried again.
pub(crate) struct StoreJob<Work, Output> {
    running: Option<Pending<(Work, Result<Output, StoreError>)>>,
    last_start: Option<Instant>,
    failed: bool,
}

impl<Work, Output> Default for StoreJob<Work, Output> {
    fn default() -> Self {
        Self {
            running: None,
            last_start: None,
            failed: false,
        }
    }
}

impl<Work: Send + 'static, Output: Send + 'static> StoreJob<Work, Output> {
    /// Whether a run has started, and its outcome has not been taken.
    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Whether a run may start, given the least time from one start to the next. After a failure
    /// the pause is longer. In lockstep there is none, since nothing may wait on real time.
    pub fn is_due(&self, store: &Store, interval: Duration) -> bool {
        let pause = match self.failed {
            true => PAUSE_AFTER_FAILURE,
            false => interval,
        };
        let rested = self.last_start.is_none_or(|last| last.elapsed() >= pause);
        !self.is_running() && (rested || store.is_lockstep())
    }

    /// Starts a run, after all that the store was given before it.
    pub fn start(
        &mut self,
        store: &Store,
        mut work: Work,
        run: impl FnOnce(&mut Work, &mut Session) -> Result<Output, StoreError> + Send + 'static,
    ) {
        self.last_start = Some(Instant::now());
        self.running = Some(store.run(move |session| {
            let result = run(&mut work, session);
            (work, result)
        }));
    }

    /// Takes the outcome of the run, if it has ended.
    pub fn poll(&mut self) -> Option<(Work, Result<Output, StoreError>)> {
        let (work, result) = Pending::poll(&mut self.running)?;
        self.failed = result.is_err();
        Some((work, result))
    }
}

/// A closure on a thread of its own, or none. Dropping it drops the outcome.
///
/// Bevy's task pools will not do: without its `multi_threaded` feature they run on the tick.
#[cfg(feature = "matchmaking")]
#[derive(Default)]
pub(crate) enum ThreadJob<T> {
    #[default]
    Idle,
    Running(blocking::Task<T>),
    Done(parking_lot::Mutex<T>),
}

#[cfg(feature = "matchmaking")]
impl<T: Send + 'static> ThreadJob<T> {
    /// In lockstep the closure runs here and now, so that a run of the App can be repeated.
    pub fn start(lockstep: bool, work: impl FnOnce() -> T + Send + 'static) -> Self {
        match lockstep {
            true => Self::Done(work().into()),
            false => Self::Running(blocking::unblock(work)),
        }
    }

    pub fn is_idle(&self) -> bool {
        matches!(self, Self::Idle)
    }

    /// Whether [`Self::poll`] has an outcome to give.
    pub fn is_finished(&self) -> bool {
        match self {
            Self::Idle => false,
            Self::Running(task) => task.is_finished(),
            Self::Done(_) => true,
        }
    }

    /// Takes the outcome if there is one, which leaves the job idle.
    pub fn poll(&mut self) -> Option<T> {
        match self.is_finished().then(|| std::mem::take(self))? {
            Self::Idle => None,
            Self::Running(task) => Some(futures_lite::future::block_on(task)),
            Self::Done(outcome) => Some(outcome.into_inner()),
        }
    }
}
