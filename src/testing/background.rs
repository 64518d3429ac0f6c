//! A game's own I/O in a simulation.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use parking_lot::Mutex;

/// Stands in for a game's I/O thread. Each simulated node has this resource.
///
/// Jobs run in order but late, even after their node was killed, and some never do.
#[derive(Resource, Default)]
pub struct Background(Mutex<VecDeque<Job>>);

pub(super) type Job = Box<dyn FnOnce() -> Reply + Send>;
pub(super) type Reply = Box<dyn FnOnce(&mut World)>;

impl Background {
    /// Queues `write`. If it runs and its reply is not lost, `then` gets its result on the node.
    pub fn spawn<T: 'static>(
        &self,
        write: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(&mut World, T) + Send + 'static,
    ) {
        self.0.lock().push_back(Box::new(|| {
            let result = write();
            Box::new(|world| then(world, result))
        }));
    }

    pub(super) fn next(&self) -> Option<Job> {
        self.0.lock().pop_front()
    }
}
