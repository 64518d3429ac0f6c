//! The indexes of one pool's items.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;

use super::{census::Census, components::Age, draw_index::DrawIndex};
use crate::{clock::Countdown, trade::ChannelId};

/// A pool is sorted or counted within this many ticks, and at least this many items in each.
const MAX_TICKS: usize = 32;
const MIN_PER_TICK: usize = 1024;

pub(super) struct PoolIndex {
    pub pool: Entity,
    pub by_age: BTreeMap<Age, Entity>,
    /// One for each open channel that draws from it.
    pub draws: BTreeMap<ChannelId, DrawIndex>,
    /// Present if it has `max_per_species`.
    pub census: Option<Census>,
    /// No species that it generates has room, and none will until an item leaves.
    pub is_out_of_species: bool,
    /// The game has failed to make a Pokemon for it, and is not asked again until this is over.
    pub pause: Option<Countdown>,
}

impl PoolIndex {
    pub fn new(pool: Entity) -> Self {
        Self {
            pool,
            by_age: BTreeMap::new(),
            draws: BTreeMap::new(),
            census: None,
            is_out_of_species: false,
            pause: None,
        }
    }

    /// Drops all that was worked out from the settings.
    pub fn forget_rules(&mut self) {
        let by_age = std::mem::take(&mut self.by_age);
        *self = Self {
            by_age,
            ..Self::new(self.pool)
        };
    }

    /// How many items may have their species looked up for one index in a tick.
    pub fn items_per_tick(&self) -> usize {
        MIN_PER_TICK.max(self.by_age.len() / MAX_TICKS)
    }

    pub fn insert(&mut self, item: Entity, age: Age) {
        self.by_age.insert(age, item);
        for draws in self.draws.values_mut() {
            draws.unsorted.push_back(item);
        }
        if let Some(census) = &mut self.census {
            census.uncounted.push_back(item);
        }
    }

    pub fn remove(&mut self, item: Entity, age: Age) {
        self.by_age.remove(&age);
        self.draws.values_mut().for_each(|draws| draws.remove(item));
        if let Some(census) = &mut self.census {
            census.remove(item, age);
        }
        self.is_out_of_species = false;
    }
}
