//! The settings file that lists the queues.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use serde::Deserialize;

use super::{InvalidQueue, Queue, QueueId};
use crate::{
    ConfigError,
    config::{Config, Problem, Step, checked, parse, place},
};

/// The queues in force. It is absent until a valid file has loaded, and a game may replace it.
#[derive(Resource, TypePath, Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Queues {
    pub(super) queues: Vec<Arc<Queue>>,
}

impl Queues {
    /// The text of a `queues.ron` to start from.
    pub const BUILT_IN_RON: &str = include_str!("../../assets/queues.ron");
    /// The most queues. Each has a lease of its own, which every node polls.
    pub const MAX_QUEUES: usize = 256;

    /// The queues of [`BUILT_IN_RON`](Self::BUILT_IN_RON).
    pub fn built_in() -> Self {
        Self::from_ron(Self::BUILT_IN_RON).expect("the built-in queues are valid")
    }

    /// Checks queues that were built in code.
    pub fn new(queues: impl IntoIterator<Item = Queue>) -> Result<Self, ConfigError> {
        checked(Self {
            queues: queues.into_iter().map(Arc::new).collect(),
        })
    }

    /// Reads and checks the bytes of a `queues.ron`.
    pub fn from_ron(bytes: impl AsRef<[u8]>) -> Result<Self, ConfigError> {
        parse(bytes.as_ref())
    }

    /// The queue with this id.
    pub fn get(&self, id: &QueueId) -> Option<&Queue> {
        self.iter().find(|queue| queue.id == *id)
    }

    /// The queues, as they were listed.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Queue> {
        self.queues.iter().map(Arc::as_ref)
    }
}

impl Config for Queues {
    fn validate(&self) -> Result<(), Problem> {
        if self.queues.len() > Self::MAX_QUEUES {
            let limit = format!("there can be at most {} queues", Self::MAX_QUEUES);
            return Err(Problem::new(place!["queues", Self::MAX_QUEUES], limit));
        }
        for (index, queue) in self.iter().enumerate() {
            check(queue, &self.queues[..index]).map_err(|invalid| {
                let mut place = place!["queues", index];
                let keys = invalid.key.split('.');
                place.extend(keys.map(|key| Step::Field(key.to_owned().into())));
                Problem::new(place, format!("queue `{}`: {invalid}", queue.id))
            })?;
        }
        Ok(())
    }
}

fn check(queue: &Queue, earlier: &[Arc<Queue>]) -> Result<(), InvalidQueue> {
    if earlier.iter().any(|other| other.id == queue.id) {
        return Err(InvalidQueue::new("id", "is used twice; rename one queue"));
    }
    let needs = |key, feature| {
        let fix = format!("needs the `{feature}` feature, which this build lacks");
        Err(InvalidQueue::new(key, fix))
    };
    if queue.rules.module.is_some() && !cfg!(feature = "wasm") {
        return needs("rules.module", "wasm");
    }
    if queue.signed_pings && !cfg!(feature = "signed_pings") {
        return needs("signed_pings", "signed_pings");
    }
    queue.validate()
}
