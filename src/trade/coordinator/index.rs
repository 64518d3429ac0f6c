//! Indexes of the coordinator's entries and cooldowns, which keep a tick's cost to what changed in it.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound::{Excluded, Unbounded},
};

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::{
    by_player::EntriesByPlayer,
    components::{Age, QueueEntry},
    wish_index::WishIndex,
};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    trade::{Band, ChannelId},
};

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
    /// Those are here instead, if the channel has wishes.
    pub wishing: WishIndex,
    /// Entries without a wish that have not tried the pool yet.
    pub undrawn: BTreeSet<Age>,
    /// Entries that found nothing to draw, by the band that an item must have, if it must.
    pub unserved: HashMap<Option<Band>, EntriesByPlayer>,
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
            wishing: WishIndex::default(),
            undrawn: BTreeSet::new(),
            unserved: HashMap::default(),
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
            self.undrawn
                .extend(entry.offer.wish.is_none().then_some(age));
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
        if !self.newcomers.remove(&age) && !self.wishing.remove(age) {
            EntriesByPlayer::remove_from(&mut self.unpaired, band, player, age);
        }
        if !self.undrawn.remove(&age) {
            EntriesByPlayer::remove_from(&mut self.unserved, None, player, age);
            EntriesByPlayer::remove_from(&mut self.unserved, Some(band), player, age);
        }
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
