//! Counts a pool's items by species, for its `max_per_species`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use foldhash::HashMap;

use super::components::Age;
use crate::pokemon::Name;

pub(super) struct Census {
    limit: usize,
    /// Items whose species has not been looked up. Some may have left the pool.
    pub uncounted: VecDeque<Entity>,
    by_species: HashMap<Name, BTreeMap<Age, Entity>>,
    species_of: EntityHashMap<Name>,
    /// The species that are past the limit.
    crowded: BTreeSet<Name>,
}

impl Census {
    pub fn new(limit: usize, items: impl Iterator<Item = Entity>) -> Self {
        Self {
            limit,
            uncounted: items.collect(),
            by_species: HashMap::default(),
            species_of: EntityHashMap::default(),
            crowded: BTreeSet::new(),
        }
    }

    pub fn has_room(&self, species: &Name) -> bool {
        self.by_species.get(species).map_or(0, BTreeMap::len) < self.limit
    }

    /// The newest item of a species that is past the limit. A flood cannot push the older ones out.
    pub fn surplus(&self) -> Option<Entity> {
        let items = self.by_species.get(self.crowded.first()?)?;
        items.last_key_value().map(|(_, item)| *item)
    }

    /// Counting an item again changes nothing.
    pub fn count(&mut self, item: Entity, age: Age, species: &Name) {
        let items = self.by_species.entry(species.clone()).or_default();
        items.insert(age, item);
        if items.len() > self.limit {
            self.crowded.insert(species.clone());
        }
        self.species_of.insert(item, species.clone());
    }

    pub fn remove(&mut self, item: Entity, age: Age) {
        if let Some(species) = self.species_of.remove(&item)
            && let Some(items) = self.by_species.get_mut(&species)
        {
            items.remove(&age);
            if items.len() <= self.limit {
                self.crowded.remove(&species);
            }
            if items.is_empty() {
                self.by_species.remove(&species);
            }
        }
    }
}
