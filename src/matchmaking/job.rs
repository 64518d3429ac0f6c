//! Work that is too slow for the tick.

use std::mem;

use blocking::Task;
use futures_lite::future::block_on;
use parking_lot::Mutex;

use crate::store::Store;

/// A closure on a thread of its own, or none. Dropping it drops the outcome.
///
/// Bevy's task pools will not do: without its `multi_threaded` feature they run on the tick.
#[derive(Default)]
pub(super) enum Job<T> {
    #[default]
    Idle,
    Running(Task<T>),
    Done(Mutex<T>),
}

impl<T: Send + 'static> Job<T> {
    /// Beside a lockstep store it runs here and now, so that a run repeats.
    pub fn start(store: &Store, work: impl FnOnce() -> T + Send + 'static) -> Self {
        if store.is_lockstep() {
            Self::Done(Mutex::new(work()))
        } else {
            Self::Running(blocking::unblock(work))
        }
    }

    pub fn is_idle(&self) -> bool {
        matches!(self, Self::Idle)
    }

    /// Takes the outcome if there is one, which leaves the job idle.
    pub fn poll(&mut self) -> Option<T> {
        match mem::take(self) {
            Self::Done(outcome) => Some(outcome.into_inner()),
            Self::Running(task) if task.is_finished() => Some(block_on(task)),
            unfinished => {
                *self = unfinished;
                None
            }
        }
    }
}
