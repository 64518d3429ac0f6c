//! Requests that wait on the tick for something to happen.

use std::{collections::hash_map::Entry, hash::Hash};

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use smallvec::SmallVec;
use tokio::sync::oneshot;

/// The way back to a request's handler.
pub(super) struct Reply<T>(pub oneshot::Sender<T>);

impl<T> Reply<T> {
    /// Does nothing if the caller has hung up or has waited long enough.
    pub fn send(self, answer: T) {
        self.0.send(answer).ok();
    }

    pub fn is_awaited(&self) -> bool {
        !self.0.is_closed()
    }
}

type Waiter<Answer, Condition> = (Condition, Reply<Answer>);

/// Replies that are kept until a system has their answer, each under a key and with a `Condition`
/// that says which answer it wants.
#[derive(Resource)]
pub(super) struct Waiters<Key, Answer, Condition = ()> {
    by_key: HashMap<Key, SmallVec<[Waiter<Answer, Condition>; 1]>>,
    /// How many more may be added before those whose callers have gone are dropped.
    until_sweep: usize,
}

impl<Key, Answer, Condition> Default for Waiters<Key, Answer, Condition> {
    fn default() -> Self {
        Self {
            by_key: HashMap::default(),
            until_sweep: 0,
        }
    }
}

impl<Key: Eq + Hash + Clone, Answer: Clone> Waiters<Key, Answer> {
    pub fn add(&mut self, key: Key, reply: Reply<Answer>) {
        self.add_with(key, (), reply);
    }

    /// Answers everyone who waits under `key`.
    pub fn answer(&mut self, key: &Key, answer: &Answer) {
        self.answer_if(key, |()| true, || answer.clone());
    }
}

impl<Key: Eq + Hash + Clone, Answer, Condition> Waiters<Key, Answer, Condition> {
    pub fn add_with(&mut self, key: Key, condition: Condition, reply: Reply<Answer>) {
        if self.until_sweep == 0 {
            self.by_key.retain(|_, waiters| {
                waiters.retain(|waiter| waiter.1.is_awaited());
                !waiters.is_empty()
            });
            // A sweep visits the whole table, so this keeps its share of each addition constant.
            self.until_sweep = self.by_key.capacity().max(1024);
        }
        self.until_sweep -= 1;
        self.by_key.entry(key).or_default().push((condition, reply));
    }

    /// Answers those who wait under `key` and whose condition is met.
    pub fn answer_if(
        &mut self,
        key: &Key,
        is_met: impl Fn(&Condition) -> bool,
        answer: impl Fn() -> Answer,
    ) {
        if !self.by_key.contains_key(key) {
            return;
        }
        if let Entry::Occupied(mut entry) = self.by_key.entry(key.clone()) {
            for (condition, reply) in std::mem::take(entry.get_mut()) {
                if is_met(&condition) {
                    reply.send(answer());
                } else if reply.is_awaited() {
                    entry.get_mut().push((condition, reply));
                }
            }
            if entry.get().is_empty() {
                entry.remove();
            }
        }
    }

    /// Whether a caller still waits under `key`.
    pub fn is_awaited(&self, key: &Key) -> bool {
        let mut waiters = self.by_key.get(key).into_iter().flatten();
        waiters.any(|waiter| waiter.1.is_awaited())
    }
}
