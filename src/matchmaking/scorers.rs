//! Which scorer each queue uses.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use parking_lot::Mutex;

use super::{QueueId, Scorer};

/// The [`Scorer`] of each queue. A change takes effect with the next pass, and no ticket is dropped.
///
/// Set a scorer on every node that can coordinate its queue.
#[derive(Resource, Default)]
pub struct Scorers(HashMap<QueueId, Arc<InstalledScorer>>);

/// A pass keeps its own handle, so a swap never waits for one.
pub(super) struct InstalledScorer {
    pub label: Arc<str>,
    pub scorer: Mutex<Box<dyn Scorer>>,
}

impl Scorers {
    /// Has `scorer` judge the queue's groupings. Each match that it scores records `label`.
    pub fn set(
        &mut self,
        queue: QueueId,
        label: impl Into<Arc<str>>,
        scorer: impl Scorer + 'static,
    ) {
        let installed = InstalledScorer {
            label: label.into(),
            scorer: Mutex::new(Box::new(scorer)),
        };
        self.0.insert(queue, Arc::new(installed));
    }

    /// Leaves the queue to the built-in cost.
    pub fn remove(&mut self, queue: &QueueId) {
        self.0.remove(queue);
    }

    /// The label of the queue's scorer.
    pub fn label(&self, queue: &QueueId) -> Option<&str> {
        self.0.get(queue).map(|installed| &*installed.label)
    }

    pub(super) fn get(&self, queue: &QueueId) -> Option<&Arc<InstalledScorer>> {
        self.0.get(queue)
    }
}
