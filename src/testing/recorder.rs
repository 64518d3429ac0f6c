//! Keeps notifications for a test to look at.

use std::{mem, sync::Arc};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use parking_lot::Mutex;

/// Collects every event of one type, across restarts. Clones share the collection.
pub struct Recorder<E>(Arc<Mutex<Vec<E>>>);

impl<E: Event + Clone> Recorder<E> {
    /// What has happened since the last call, oldest first.
    pub fn take(&self) -> Vec<E> {
        mem::take(&mut self.0.lock())
    }

    pub(super) fn new() -> Self {
        Self(Arc::default())
    }

    pub(super) fn attach(&self, app: &mut App) {
        let seen = self.0.clone();
        app.add_observer(move |event: On<E>| seen.lock().push(event.event().clone()));
    }
}

impl<E> Clone for Recorder<E> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
