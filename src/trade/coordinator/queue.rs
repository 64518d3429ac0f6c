//! Queue entries, and the indexes that keep a tick's cost to what changed in it.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound,
    sync::Arc,
};

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use foldhash::HashMap;

use super::{lane::Lane, note_discard};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    pokemon::PokemonId,
    trade::{Band, ChannelId, ClaimTicketId, Offer},
};

/// An offer that waits for a partner. These entities exist on the coordinator's node.
///
/// Despawning one loses nothing: the coordinator loads them all again.
#[derive(Component, Debug)]
#[component(immutable, on_insert = Queues::index, on_discard = Queues::unindex)]
pub struct QueueEntry {
    pub(super) offer: Arc<Offer>,
    pub(super) band: Option<Band>,
    /// What its waits count from: when it was queued, unless the clock was then set back from that.
    pub(super) since: Timestamp,
}

impl QueueEntry {
    /// Who offers what, where and since when.
    pub fn offer(&self) -> &Offer {
        &self.offer
    }

    /// Its band. It has none while its channel is unknown, or the channel's rule is undecided.
    pub fn band(&self) -> Option<Band> {
        self.band
    }

    pub(super) fn unjudged(offer: Arc<Offer>) -> Self {
        Self {
            since: offer.queued_at,
            offer,
            band: None,
        }
    }
}

/// Sorts the oldest entry first.
pub(super) type Age = (Timestamp, u64);

/// An entry as the indexes hold it.
#[derive(Clone)]
pub(super) struct Waiting {
    pub entity: Entity,
    pub offer: Arc<Offer>,
    pub band: Option<Band>,
    pub since: Timestamp,
}

impl Waiting {
    pub fn age(&self) -> Age {
        (self.since, self.offer.order)
    }
}

#[derive(Resource, Default)]
pub(super) struct Queues {
    pub channels: BTreeMap<ChannelId, Queue>,
    by_ticket: HashMap<ClaimTicketId, Waiting>,
    by_pokemon: HashMap<PokemonId, ClaimTicketId>,
}

impl Queues {
    pub fn by_ticket(&self, ticket: ClaimTicketId) -> Option<&Waiting> {
        self.by_ticket.get(&ticket)
    }

    pub fn by_pokemon(&self, pokemon: &PokemonId) -> Option<&Waiting> {
        self.by_ticket(*self.by_pokemon.get(pokemon)?)
    }

    pub fn depths(&self) -> BTreeMap<ChannelId, usize> {
        let queues = self.channels.iter();
        queues
            .map(|(id, queue)| (id.clone(), queue.len()))
            .collect()
    }

    fn index(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        let Some(entry) = Self::read(&world, entity) else {
            return;
        };
        let queues = world.resource_mut::<Self>().into_inner();
        queues
            .by_pokemon
            .insert(entry.offer.pokemon.id.clone(), entry.offer.ticket);
        queues.by_ticket.insert(entry.offer.ticket, entry.clone());
        queues
            .channels
            .entry(entry.offer.channel.clone())
            .or_default()
            .insert(entry);
    }

    fn unindex(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        note_discard(&mut world, entity);
        let Some(entry) = Self::read(&world, entity) else {
            return;
        };
        let queues = world.resource_mut::<Self>().into_inner();
        queues.by_pokemon.remove(&entry.offer.pokemon.id);
        queues.by_ticket.remove(&entry.offer.ticket);
        if let Some(queue) = queues.channels.get_mut(&entry.offer.channel) {
            queue.remove(&entry);
        }
    }

    fn read(world: &World, entity: Entity) -> Option<Waiting> {
        let QueueEntry { offer, band, since } = world.get(entity)?;
        Some(Waiting {
            entity,
            offer: offer.clone(),
            band: *band,
            since: *since,
        })
    }
}

/// One channel's entries. Each is undecided, a newcomer, or left over in its band's lane.
#[derive(Default)]
pub(super) struct Queue {
    by_age: BTreeMap<Age, Waiting>,
    per_player: HashMap<PlayerId, usize>,
    undecided: BTreeSet<Age>,
    last_retried: Age,
    newcomers: BTreeSet<Age>,
    lanes: HashMap<Band, Lane>,
    /// Entries up to this one found nothing to draw from the pool at `pool_version`.
    pub pool_tried: Option<Age>,
    pub pool_version: u64,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.by_age.len()
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &Waiting> {
        self.by_age.values()
    }

    pub fn count_of(&self, player: &PlayerId) -> usize {
        self.per_player.get(player).copied().unwrap_or(0)
    }

    /// The oldest entry, or the oldest that is younger than `age`.
    pub fn after(&self, age: Option<Age>) -> Option<&Waiting> {
        let start = age.map_or(Bound::Unbounded, Bound::Excluded);
        self.by_age
            .range((start, Bound::Unbounded))
            .next()
            .map(|(_, entry)| entry)
    }

    /// The entries whose waits begin after `time`.
    pub fn later_than(&self, time: Timestamp) -> impl Iterator<Item = &Waiting> {
        let later = self.by_age.values().rev();
        later.take_while(move |entry| entry.since > time)
    }

    /// Up to `count` entries without a band. Calls take them in turn, so that none is starved.
    pub fn take_turn_of_undecided(&mut self, count: usize) -> Vec<Waiting> {
        let later = self
            .undecided
            .range((Bound::Excluded(self.last_retried), Bound::Unbounded));
        let ages = later
            .chain(self.undecided.range(..=self.last_retried))
            .take(count);
        let entries: Vec<_> = ages.map(|age| self.by_age[age].clone()).collect();
        self.last_retried = entries.last().map(Waiting::age).unwrap_or_default();
        entries
    }

    /// The oldest entry that has not looked for a partner yet.
    pub fn take_newcomer(&mut self) -> Option<Waiting> {
        self.by_age.get(&self.newcomers.pop_first()?).cloned()
    }

    /// The oldest left-over entry of another player in the newcomer's band that `may_meet` it.
    pub fn partner_for(
        &self,
        newcomer: &Waiting,
        may_meet: impl Fn(&Waiting) -> bool,
    ) -> Option<&Waiting> {
        let lane = self.lanes.get(&newcomer.band?)?;
        let age = lane.oldest(&newcomer.offer.player, |age| may_meet(&self.by_age[&age]))?;
        self.by_age.get(&age)
    }

    /// Lets a newcomer that found no partner wait for later ones.
    pub fn leave_over(&mut self, entry: &Waiting) {
        if let Some(band) = entry.band {
            self.lanes
                .entry(band)
                .or_default()
                .insert(&entry.offer.player, entry.age());
        }
    }

    fn insert(&mut self, entry: Waiting) {
        let age = entry.age();
        *self
            .per_player
            .entry(entry.offer.player.clone())
            .or_default() += 1;
        match entry.band {
            Some(_) => self.newcomers.insert(age),
            None => self.undecided.insert(age),
        };
        self.pool_tried.take_if(|tried| age <= *tried);
        self.by_age.insert(age, entry);
    }

    fn remove(&mut self, entry: &Waiting) {
        let (age, player) = (entry.age(), &entry.offer.player);
        self.by_age.remove(&age);
        self.newcomers.remove(&age);
        self.undecided.remove(&age);
        match self.per_player.get_mut(player) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.per_player.remove(player)),
        }
        if let Some(band) = entry.band
            && let Some(lane) = self.lanes.get_mut(&band)
        {
            lane.remove(player, age);
            if lane.is_empty() {
                self.lanes.remove(&band);
            }
        }
    }
}
