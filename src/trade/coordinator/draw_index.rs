//! The items that one channel can draw from its pool, sorted so that a draw costs the same however
//! many there are.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
};

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use foldhash::HashMap;
use rand::{
    Rng, RngExt,
    distr::{Distribution, weighted::WeightedIndex},
    seq::IndexedRandom,
};

use crate::{clock::Timestamp, trade::Band};

/// What a channel's settings make of an item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Class {
    /// The band that an entry must have to draw it, if it must.
    pub band: Option<Band>,
    /// Above 0.
    pub weight: f64,
    /// Whether it has a label of the channel's `pity`.
    pub is_lucky: bool,
}

/// Which of the items a draw is among.
#[derive(Clone, Copy)]
pub(super) struct Among {
    pub band: Option<Band>,
    pub only_lucky: bool,
    /// The entry has found nothing before, so only the fresh items can fit it.
    pub only_fresh: bool,
}

/// The three queues can still name items that have left the pool.
#[derive(Default)]
pub(super) struct DrawIndex {
    /// Items that have no class yet.
    pub unsorted: VecDeque<Entity>,
    /// Deposits that cannot be drawn yet, each with the time from which it can.
    pub resting: BinaryHeap<Reverse<(Timestamp, Entity)>>,
    /// Items with a class that the unserved entries have not been shown yet.
    pub fresh: VecDeque<Entity>,
    by_band: HashMap<Option<Band>, Vec<(Class, Vec<Entity>)>>,
    places: EntityHashMap<Place>,
}

#[derive(Clone, Copy)]
struct Place {
    band: Option<Band>,
    class: u32,
    slot: u32,
}

impl DrawIndex {
    pub fn new(items: impl Iterator<Item = Entity>) -> Self {
        let unsorted = items.collect();
        Self {
            unsorted,
            ..Self::default()
        }
    }

    pub fn insert(&mut self, item: Entity, class: Class) {
        let classes = self.by_band.entry(class.band).or_default();
        let index = classes
            .iter()
            .position(|it| it.0 == class)
            .unwrap_or(classes.len());
        if index == classes.len() {
            classes.push((class, Vec::new()));
        }
        let items = &mut classes[index].1;
        let (band, class, slot) = (class.band, index as u32, items.len() as u32);
        self.places.insert(item, Place { band, class, slot });
        items.push(item);
        self.fresh.push_back(item);
    }

    pub fn remove(&mut self, item: Entity) {
        if let Some(place) = self.places.remove(&item)
            && let Some(classes) = self.by_band.get_mut(&place.band)
        {
            let items = &mut classes[place.class as usize].1;
            items.swap_remove(place.slot as usize);
            let moved = items.get(place.slot as usize);
            self.places.extend(moved.map(|moved| (*moved, place)));
        }
    }

    pub fn class_of(&self, item: Entity) -> Option<Class> {
        let place = self.places.get(&item)?;
        Some(self.by_band[&place.band][place.class as usize].0)
    }

    /// A random item, with a chance in proportion to its class's weight times its `share`, which is
    /// from 0 to 1.
    ///
    /// It picks by class alone, and keeps the pick with the chance of its share. Only when that has
    /// failed as often as there are items does it weigh them all.
    pub fn draw(
        &self,
        chance: &mut impl Rng,
        among: Among,
        share: impl Fn(Entity) -> f64,
    ) -> Option<Entity> {
        let is_among =
            |class: &Class| class.band == among.band && (class.is_lucky || !among.only_lucky);
        let classes = self.by_band.get(&among.band)?.iter();
        let classes =
            Vec::from_iter(classes.filter(|(class, items)| is_among(class) && !items.is_empty()));
        let weights = classes
            .iter()
            .map(|(class, items)| class.weight * items.len() as f64);
        let weights = WeightedIndex::new(weights).ok()?;
        let count = match among.only_fresh {
            true => self.fresh.len(),
            false => classes.iter().map(|(_, items)| items.len()).sum(),
        };
        for _ in 0..count {
            let class = if classes.len() > 1 {
                weights.sample(chance)
            } else {
                0
            };
            let items = &classes[class].1;
            let item = items[chance.random_range(..items.len())];
            let share = share(item);
            if share >= 1.0 || chance.random::<f64>() < share {
                return Some(item);
            }
        }
        let weigh = |&item: &Entity| {
            Some((
                item,
                self.class_of(item).filter(is_among)?.weight * share(item),
            ))
        };
        let weighed: Vec<_> = match among.only_fresh {
            true => self.fresh.iter().filter_map(weigh).collect(),
            false => classes
                .iter()
                .flat_map(|(_, items)| items)
                .filter_map(weigh)
                .collect(),
        };
        Some(weighed.choose_weighted(chance, |it| it.1).ok()?.0)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use rand::{SeedableRng, rngs::StdRng};

    use super::*;

    const ANY: Among = Among {
        band: None,
        only_lucky: false,
        only_fresh: false,
    };

    fn index_of(weights: impl IntoIterator<Item = f64>) -> (DrawIndex, Vec<Entity>) {
        let (mut world, mut index) = (World::new(), DrawIndex::default());
        let insert = |weight| {
            let item = world.spawn_empty().id();
            index.insert(
                item,
                Class {
                    band: None,
                    weight,
                    is_lucky: false,
                },
            );
            item
        };
        let items = weights.into_iter().map(insert).collect();
        (index, items)
    }

    #[test]
    fn weights_and_shares_multiply() {
        let (mut index, items) = index_of([1.0, 4.0, 1.0, 4.0, 1.0]);
        index.remove(items[0]);
        let position = |item| items.iter().position(|it| *it == item).unwrap();
        // Shares this small make most draws weigh every item.
        for scale in [1.0, 0.01] {
            let (mut chance, mut drawn) = (StdRng::seed_from_u64(0), [0u32; 5]);
            let share = |item| scale * [1.0, 1.0, 1.0, 0.5, 0.0][position(item)];
            for _ in 0..7000 {
                drawn[position(index.draw(&mut chance, ANY, share).unwrap())] += 1;
            }
            assert_eq!(drawn.map(|count| (count + 250) / 500), [0, 8, 2, 4, 0]);
        }
    }

    #[test]
    fn a_draw_among_fresh_items_costs_what_is_fresh() {
        let (mut index, items) = index_of([1.0; 1000]);
        index.fresh.drain(..998);
        index.remove(items[999]);
        let (looks, among) = (
            Cell::new(0),
            Among {
                only_fresh: true,
                ..ANY
            },
        );
        let drawn = index.draw(&mut rand::rng(), among, |item| {
            looks.set(looks.get() + 1);
            (item == items[998]).into()
        });
        assert_eq!((drawn, looks.get() <= 3), (Some(items[998]), true));
    }
}
