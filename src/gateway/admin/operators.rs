//! Runs an operator's slow work: a long read, or a write and the wait for a coordinator.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::{
    gateway::{problem::Problem, state::Gateway},
    inspect::Operator,
};

/// The most at one time. Each takes a thread and a connection.
const MAX_OPERATORS: usize = 8;

#[derive(Clone)]
pub(super) struct Operators(Arc<Semaphore>);

impl Default for Operators {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_OPERATORS)))
    }
}

impl Operators {
    /// The gateway's readers are not used, since a slow job would keep them from players' requests.
    pub async fn run<T: Send + 'static>(
        &self,
        gateway: &Gateway,
        job: impl FnOnce(&mut Operator) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let busy = |_| Problem::unavailable("too many admin requests are under way");
        let permit = self.0.clone().try_acquire_owned().map_err(busy)?;
        let mut operator = Operator::new(gateway.database.clone());
        let running = tokio::task::spawn_blocking(move || {
            let answer = job(&mut operator);
            drop((operator, permit));
            answer
        });
        running.await.map_err(Problem::unavailable)?
    }
}
