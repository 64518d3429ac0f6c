//! The settings file that lists the queues.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use serde::{Deserialize, Deserializer};

use super::{InvalidQueue, Queue, QueueId, TeamShape, queue_warnings::warnings};
use crate::{
    ConfigError,
    config::{Config, Problem, Step, checked, locate_all, parse, place},
};

/// The queues in force. It is absent until a valid file has loaded, and a game may replace it.
#[derive(Resource, TypePath, Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Queues {
    #[serde(deserialize_with = "read_queues")]
    pub(super) queues: Vec<Arc<Queue>>,
}

fn read_queues<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Arc<Queue>>, D::Error> {
    Vec::deserialize(from).map(complete)
}

fn complete(queues: impl IntoIterator<Item = Queue>) -> Vec<Arc<Queue>> {
    let queues = queues.into_iter();
    queues.map(|queue| Arc::new(queue.with_maxima())).collect()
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
            queues: complete(queues),
        })
    }

    /// Reads and checks the bytes of a `queues.ron`.
    pub fn from_ron(bytes: impl AsRef<[u8]>) -> Result<Self, ConfigError> {
        parse(bytes.as_ref())
    }

    /// Like [`from_ron`](Self::from_ron), but it gives warnings of the settings that are unlikely to
    /// be meant, such as a skill window whose widest matches cost more than timing out.
    pub fn lint(bytes: &[u8]) -> Result<Vec<ConfigError>, ConfigError> {
        let queues = Self::from_ron(bytes)?;
        let problems = queues.iter().enumerate().flat_map(|(index, queue)| {
            warnings(queue)
                .into_iter()
                .map(move |it| problem(index, queue, &it))
        });
        Ok(locate_all(bytes, problems.collect()))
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
            check(queue, &self.queues[..index]).map_err(|it| problem(index, queue, &it))?;
        }
        Ok(())
    }
}

/// Places what is wrong with the queue at `index`.
fn problem(index: usize, queue: &Queue, invalid: &InvalidQueue) -> Problem {
    let step = |key: &str| {
        key.parse()
            .map_or_else(|_| Step::Field(key.to_owned().into()), Step::Index)
    };
    let mut place = place!["queues", index];
    place.extend(invalid.key.split('.').map(step));
    Problem::new(place, format!("queue `{}`: {invalid}", queue.id))
}

fn check(queue: &Queue, earlier: &[Arc<Queue>]) -> Result<(), InvalidQueue> {
    if earlier.iter().any(|other| other.id == queue.id) {
        return Err(InvalidQueue::new("id", "is used twice; rename one queue"));
    }
    let on_ladder = |other: &&Arc<Queue>| other.ladder_id() == queue.ladder_id();
    if let Some(other) = earlier
        .iter()
        .filter(on_ladder)
        .find(|it| it.rating != queue.rating)
    {
        let fix = format!(
            "differs from that of `{}`, which is on the same ladder; give both the same",
            other.id
        );
        return Err(InvalidQueue::new("rating", fix));
    }
    let has_roles = |team: TeamShape| !team.roles.is_empty();
    if queue.rating.per_role
        && queue.team_shapes().any(has_roles)
        && !queue.team_shapes().all(has_roles)
    {
        let fix = "needs roles on every side; give the side without any a role of its own";
        return Err(InvalidQueue::new("rating.per_role", fix));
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
