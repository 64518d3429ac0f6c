//! What every handler has: the ways to the tick and to the database.

use std::{mem, ops::Deref, sync::Arc, time::Duration};

use bevy_ecs::prelude::*;
use parking_lot::{Mutex, RwLock};
use tokio::{
    sync::{Semaphore, oneshot},
    time::timeout,
};

use super::{
    Keys, Limits, limits::ANSWER_TIMEOUT, player_limits::PlayerLimits, player_token::PlayerTokens,
    problem::Problem, waiters::Reply,
};
use crate::{
    Clock, Database, StoreError, handoff::TokenMinter, inspect::Inspector, matchmaking::remote,
    store::Store,
};

/// The most jobs that wait for the tick, which fills up only if the tick stands still.
const MAX_JOBS: usize = 1 << 16;
/// The most connections on which the gateway reads the database.
const READERS: usize = 4;

/// The gateway's steps in `FixedUpdate`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum GatewaySystems {
    /// Before the domains run, so that a request is sent in the tick in which it is taken.
    Ask,
    /// After the domains have run, the event streams are woken if there is news.
    Wake,
    /// Then what the domains have told is passed to the requests that wait.
    Answer,
}

type Job = Box<dyn FnOnce(&mut World) + Send>;

/// It is both axum's state and a resource. Clones are the same gateway.
#[derive(Resource, Clone)]
pub(super) struct Gateway(Arc<Shared>);

pub(super) struct Shared {
    pub keys: Keys,
    pub limits: Limits,
    pub player_tokens: PlayerTokens,
    pub player_limits: PlayerLimits,
    pub database: Database,
    pub clock: Clock,
    /// What makes the connect tokens, if there is a hand-off.
    pub minter: Option<Arc<dyn TokenMinter>>,
    /// Why the node cannot serve, while it cannot.
    pub outage: RwLock<Option<Problem>>,
    jobs: Mutex<Vec<Job>>,
    idle_readers: Mutex<Vec<Inspector>>,
    reader_permits: Arc<Semaphore>,
}

impl Deref for Gateway {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Gateway {
    pub fn new(keys: Keys, limits: Limits, world: &World) -> Self {
        Self(Arc::new(Shared {
            player_tokens: PlayerTokens::new(&keys),
            player_limits: PlayerLimits::new(limits.player_requests_per_second),
            keys,
            limits,
            database: world.resource::<Store>().database().clone(),
            clock: world.resource::<Clock>().clone(),
            minter: remote::minter(world),
            outage: RwLock::new(Some(Problem::unavailable("the node is starting"))),
            jobs: Mutex::default(),
            idle_readers: Mutex::default(),
            reader_permits: Arc::new(Semaphore::new(READERS)),
        }))
    }

    pub fn check_ready(&self) -> Result<(), Problem> {
        self.outage.read().clone().map_or(Ok(()), Err)
    }

    /// Runs `job` on the next fixed tick, even in an outage.
    pub async fn on_tick<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut World) -> T + Send + 'static,
    ) -> Result<T, Problem> {
        let answer = self.send(|world, reply| reply.send(job(world)))?;
        wait_for(ANSWER_TIMEOUT, answer).await?.ok_or_else(late)
    }

    /// Runs `job` on the next fixed tick, and waits until it or a later system has used the reply.
    /// In an outage it is refused at once.
    pub async fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut World, Reply<T>) + Send + 'static,
    ) -> Result<T, Problem> {
        self.ask_within(ANSWER_TIMEOUT, job).await?.ok_or_else(late)
    }

    /// As [`ask`](Self::ask), but it gives `None` if there is no answer within `wait`.
    pub async fn ask_within<T: Send + 'static>(
        &self,
        wait: Duration,
        job: impl FnOnce(&mut World, Reply<T>) + Send + 'static,
    ) -> Result<Option<T>, Problem> {
        self.check_ready()?;
        wait_for(wait, self.send(job)?).await
    }

    /// Reads the database on a thread and a connection of its own, which the node does not wait for.
    pub async fn read<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Inspector) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Problem> {
        let permit = timeout(ANSWER_TIMEOUT, self.reader_permits.clone().acquire_owned()).await;
        let (permit, gateway) = (permit.map_err(|_| late())?, self.clone());
        let read = tokio::task::spawn_blocking(move || {
            let idle = gateway.idle_readers.lock().pop();
            let mut reader = idle.unwrap_or_else(|| Inspector::new(gateway.database.clone()));
            // A reader that has failed may have stopped for good, so it is not kept.
            let answer = job(&mut reader)?;
            gateway.idle_readers.lock().push(reader);
            drop(permit);
            Ok(answer)
        });
        read.await.map_err(|_| stopping())?
    }

    fn send<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut World, Reply<T>) + Send + 'static,
    ) -> Result<oneshot::Receiver<T>, Problem> {
        let (sender, receiver) = oneshot::channel();
        let job = Box::new(move |world: &mut World| {
            // A caller who has been told to try again must not have this run much later as well.
            if !sender.is_closed() {
                job(world, Reply(sender));
            }
        });
        let mut jobs = self.jobs.lock();
        if jobs.len() >= MAX_JOBS {
            return Err(Problem::unavailable("the node is overloaded"));
        }
        jobs.push(job);
        Ok(receiver)
    }
}

async fn wait_for<T>(wait: Duration, answer: oneshot::Receiver<T>) -> Result<Option<T>, Problem> {
    let answer = timeout(wait, answer).await.ok();
    answer.transpose().map_err(|_| stopping())
}

pub(super) fn late() -> Problem {
    Problem::unavailable("there was no answer in time; send the request again")
}

pub(super) fn stopping() -> Problem {
    Problem::unavailable("the node is stopping")
}

/// It takes the whole world, since each job brings its own work.
pub(super) fn run_jobs(world: &mut World) {
    let jobs = mem::take(&mut *world.resource::<Gateway>().jobs.lock());
    jobs.into_iter().for_each(|job| job(world));
}
