//! Indexes of the coordinator's entities, which keep a tick's cost to what changed in it.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound::{Excluded, Unbounded},
};

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use rand::{Rng, RngExt, seq::IteratorRandom};
use smallvec::SmallVec;

use super::{
    by_player::EntriesByPlayer,
    components::{Age, QueueEntry},
};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    trade::{Band, ChannelId},
};

/// How many random items a draw tries before it looks through all of them.
const RANDOM_TRIES: usize = 16;

/// The entries of one channel.
pub(super) struct QueueIndex {
    pub channel: Entity,
    pub by_age: BTreeMap<Age, Entity>,
    per_player: HashMap<PlayerId, usize>,
    /// Entries that have no band yet.
    undecided: BTreeSet<Age>,
    last_retried: Age,
    /// Entries that have not looked for a partner yet.
    pub newcomers: BTreeSet<Age>,
    /// Entries that found no partner. No two in one band may meet.
    pub unpaired: HashMap<Band, EntriesByPlayer>,
    /// Entries that have not tried the pool yet.
    pub undrawn: BTreeSet<Age>,
    /// Entries that found nothing to draw, by the band that an item must have, if it must.
    pub unserved: HashMap<Option<Band>, EntriesByPlayer>,
    /// No unserved entry can draw an item whose number is below this.
    pub first_new_item: u64,
}

impl QueueIndex {
    pub fn new(channel: Entity) -> Self {
        Self {
            channel,
            by_age: BTreeMap::new(),
            per_player: HashMap::default(),
            undecided: BTreeSet::new(),
            last_retried: Age::default(),
            newcomers: BTreeSet::new(),
            unpaired: HashMap::default(),
            undrawn: BTreeSet::new(),
            unserved: HashMap::default(),
            first_new_item: 0,
        }
    }

    pub fn count_of(&self, player: &PlayerId) -> usize {
        self.per_player.get(player).copied().unwrap_or(0)
    }

    /// Up to `count` entries without a band. Each call goes on where the last one stopped.
    pub fn next_undecided(&mut self, count: usize) -> Vec<Entity> {
        let last = self.last_retried;
        let later = self.undecided.range((Excluded(last), Unbounded));
        let ages = Vec::from_iter(later.chain(self.undecided.range(..=last)).take(count));
        self.last_retried = ages.last().map_or(Age::default(), |age| **age);
        ages.iter().map(|age| self.by_age[age]).collect()
    }

    pub fn insert(&mut self, entity: Entity, entry: &QueueEntry) {
        let (age, player) = (entry.age(), entry.offer.player.clone());
        self.by_age.insert(age, entity);
        *self.per_player.entry(player).or_default() += 1;
        if entry.band.is_some() {
            self.newcomers.insert(age);
            self.undrawn.insert(age);
        } else {
            self.undecided.insert(age);
        }
    }

    pub fn remove(&mut self, entry: &QueueEntry) {
        let (age, player) = (entry.age(), &entry.offer.player);
        self.by_age.remove(&age);
        match self.per_player.get_mut(player) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.per_player.remove(player)),
        }
        let Some(band) = entry.band else {
            self.undecided.remove(&age);
            return;
        };
        if !self.newcomers.remove(&age) {
            EntriesByPlayer::remove_from(&mut self.unpaired, band, player, age);
        }
        if !self.undrawn.remove(&age) {
            EntriesByPlayer::remove_from(&mut self.unserved, None, player, age);
            EntriesByPlayer::remove_from(&mut self.unserved, Some(band), player, age);
        }
    }
}

/// The items of one pool. They are numbered in the order in which they joined.
pub(super) struct PoolIndex {
    pub pool: Entity,
    pub by_number: BTreeMap<u64, Entity>,
    pub next_number: u64,
    /// The items and their numbers in no order, for drawing at random.
    slots: Vec<(Entity, u64)>,
    slot_of: HashMap<Entity, usize>,
}

impl PoolIndex {
    pub fn new(pool: Entity) -> Self {
        Self {
            pool,
            by_number: BTreeMap::new(),
            next_number: 0,
            slots: Vec::new(),
            slot_of: HashMap::default(),
        }
    }

    pub fn insert(&mut self, item: Entity) {
        self.slot_of.insert(item, self.slots.len());
        self.slots.push((item, self.next_number));
        self.by_number.insert(self.next_number, item);
        self.next_number += 1;
    }

    pub fn remove(&mut self, item: Entity) {
        if let Some(slot) = self.slot_of.remove(&item) {
            self.by_number.remove(&self.slots.swap_remove(slot).1);
            let moved = self.slots.get(slot);
            self.slot_of.extend(moved.map(|(item, _)| (*item, slot)));
        }
    }

    /// One of the items from number `first` on that `fits`, uniformly at random.
    pub fn draw(
        &self,
        chance: &mut impl Rng,
        first: u64,
        fits: impl Fn(Entity) -> bool,
    ) -> Option<Entity> {
        let size = self.slots.len();
        let mut tries =
            (0..RANDOM_TRIES.min(size)).map(|_| self.slots[chance.random_range(..size)]);
        let found = tries.find(|&(item, number)| number >= first && fits(item));
        found.map(|(item, _)| item).or_else(|| {
            let items = self.by_number.range(first..).map(|(_, item)| *item);
            items.filter(|item| fits(*item)).choose(chance)
        })
    }
}

/// A cooldown's channel, end and entity.
type RunningCooldown = (ChannelId, Timestamp, Entity);

/// The running cooldowns of all channels.
#[derive(Default)]
pub(super) struct CooldownIndex {
    by_player: HashMap<PlayerId, SmallVec<[RunningCooldown; 1]>>,
    pub by_end: BTreeSet<(Timestamp, Entity)>,
    /// No cooldown began later than this.
    pub latest_start: Timestamp,
    /// Players whose cooldowns have changed on this tick.
    pub changed: Vec<PlayerId>,
}

impl CooldownIndex {
    pub fn of(&self, player: &PlayerId) -> impl Iterator<Item = &RunningCooldown> {
        self.by_player.get(player).into_iter().flatten()
    }

    pub fn insert(&mut self, player: &PlayerId, channel: &ChannelId, end: Timestamp, new: Entity) {
        let running = self.by_player.entry(player.clone()).or_default();
        running.push((channel.clone(), end, new));
        self.by_end.insert((end, new));
    }

    pub fn remove(&mut self, player: &PlayerId, channel: &ChannelId) -> Option<Entity> {
        let running = self.by_player.get_mut(player)?;
        let (_, end, entity) = running.remove(running.iter().position(|it| it.0 == *channel)?);
        if running.is_empty() {
            self.by_player.remove(player);
        }
        self.by_end.remove(&(end, entity));
        Some(entity)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_draw_among_new_items_looks_at_no_old_one() {
        let mut world = World::new();
        let mut pool = PoolIndex::new(world.spawn_empty().id());
        let items = Vec::from_iter((0..1000).map(|_| world.spawn_empty().id()));
        items.iter().for_each(|item| pool.insert(*item));
        pool.remove(items[999]);
        let looked_at_old = Cell::new(false);
        let drawn = pool.draw(&mut rand::rng(), 998, |item| {
            looked_at_old.set(looked_at_old.get() || item != items[998]);
            true
        });
        assert_eq!((drawn, looked_at_old.get()), (Some(items[998]), false));
    }
}
