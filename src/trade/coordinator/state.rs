//! What the coordinator holds beside its entities.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

use bevy_ecs::{prelude::*, system::SystemParam};
use foldhash::HashMap;

use super::{
    components::{Cooldown, Group, MemberOf, PoolItem, QueueEntry},
    index::{CooldownIndex, PoolIndex, QueueIndex},
};
use crate::{
    player::PlayerId,
    pokemon::PokemonId,
    trade::{
        Band, ChannelId, ClaimTicketId, Offer, PoolId,
        active_rules::{ChannelRules, Rules},
        records::{CooldownRecord, Pooled},
    },
};

/// Present while this node holds trading's lease.
///
/// Its methods spawn and despawn the coordinator's entities. The indexes show each change at once,
/// and queries show it from the next system on.
#[derive(Resource)]
pub(crate) struct Coordinator {
    /// The settings that the entries are checked against.
    pub(super) rules: Arc<Rules>,
    pub(super) recheck: Recheck,
    pub(super) paused: BTreeSet<ChannelId>,
    pub(super) seeded: BTreeSet<PoolId>,
    /// Whether the settings have changed since the pools were last checked for missing seeds.
    pub(super) seeds_due: bool,
    /// Players who were last seen with a rolled-back save.
    pub(super) rolled_back: BTreeSet<PlayerId>,
    pub(super) last_order: u64,
    pub(super) index: Index,
}

/// The progress of checking the entries against new rules. Nothing is matched meanwhile.
#[derive(Default)]
pub(super) struct Recheck {
    pub has_begun: bool,
    pub left: VecDeque<Entity>,
    pub per_tick: usize,
}

#[derive(Default)]
pub(super) struct Index {
    pub queues: BTreeMap<ChannelId, QueueIndex>,
    pub pools: BTreeMap<PoolId, PoolIndex>,
    pub cooldowns: CooldownIndex,
    pub tickets: HashMap<ClaimTicketId, Entity>,
    /// The entry or the pool item that holds each Pokemon.
    pub pokemon: HashMap<PokemonId, Entity>,
}

impl Coordinator {
    /// Whether a Pokemon is queued or pooled.
    pub fn holds(&self, pokemon: &PokemonId) -> bool {
        self.index.pokemon.contains_key(pokemon)
    }

    pub(super) fn is_open(&self, channel: &ChannelRules) -> bool {
        channel.config.enabled && !self.paused.contains(&channel.config.id)
    }

    pub(super) fn spawn_entry(
        &mut self,
        commands: &mut Commands,
        offer: Arc<Offer>,
        band: Option<Band>,
    ) {
        let entry = || QueueEntry::new(offer.clone(), band);
        let queue = self.queue(commands, &offer.channel);

        let entity = commands.spawn((entry(), MemberOf(queue.channel))).id();
        queue.insert(entity, &entry());
        self.index.tickets.insert(offer.ticket, entity);
        self.index.pokemon.insert(offer.pokemon.id.clone(), entity);
    }

    /// Gives an entry another band or starting time. It then looks for a partner again.
    pub(super) fn replace_entry(
        &mut self,
        commands: &mut Commands,
        (entity, old): (Entity, &QueueEntry),
        new: QueueEntry,
    ) {
        let queue = self.queue(commands, &old.offer.channel);
        queue.remove(old);
        queue.insert(entity, &new);
        commands.entity(entity).try_insert(new);
    }

    pub(super) fn despawn_entry(&mut self, commands: &mut Commands, entry: &QueueEntry) {
        self.queue(commands, &entry.offer.channel).remove(entry);
        self.index.pokemon.remove(&entry.offer.pokemon.id);
        if let Some(entity) = self.index.tickets.remove(&entry.offer.ticket) {
            commands.entity(entity).try_despawn();
        }
    }

    pub(super) fn spawn_item(&mut self, commands: &mut Commands, item: Pooled) -> Entity {
        let new_pool = || PoolIndex::new(commands.spawn(Group::Pool(item.pool.clone())).id());
        let pool = self.index.pools.entry(item.pool.clone());
        let (pool, pokemon) = (pool.or_insert_with(new_pool), item.pokemon.id.clone());
        let entity = commands.spawn((PoolItem(item), MemberOf(pool.pool))).id();
        pool.insert(entity);
        self.index.pokemon.insert(pokemon, entity);
        entity
    }

    pub(super) fn despawn_item(&mut self, commands: &mut Commands, item: &Pooled) {
        if let Some(entity) = self.index.pokemon.remove(&item.pokemon.id)
            && let Some(pool) = self.index.pools.get_mut(&item.pool)
        {
            pool.remove(entity);
            commands.entity(entity).try_despawn();
        }
    }

    /// Starts a cooldown, in place of any that the player has in its channel.
    pub(super) fn start_cooldown(&mut self, commands: &mut Commands, record: CooldownRecord) {
        self.end_cooldown(commands, &record.player, &record.channel);
        let channel = MemberOf(self.queue(commands, &record.channel).channel);
        let entity = commands.spawn((Cooldown(record.clone()), channel)).id();
        let cooldowns = &mut self.index.cooldowns;
        cooldowns.insert(&record.player, &record.channel, record.ends_at, entity);
        cooldowns.latest_start = cooldowns.latest_start.max(record.started_at);
        cooldowns.changed.push(record.player);
    }

    /// Ends a cooldown, and tells whether there was one.
    pub(super) fn end_cooldown(
        &mut self,
        commands: &mut Commands,
        player: &PlayerId,
        channel: &ChannelId,
    ) -> bool {
        let ended = self.index.cooldowns.remove(player, channel);
        if let Some(entity) = ended {
            commands.entity(entity).try_despawn();
            self.index.cooldowns.changed.push(player.clone());
        }
        ended.is_some()
    }

    fn queue(&mut self, commands: &mut Commands, channel: &ChannelId) -> &mut QueueIndex {
        let new = || QueueIndex::new(commands.spawn(Group::Channel(channel.clone())).id());
        self.index.queues.entry(channel.clone()).or_insert_with(new)
    }
}

/// Reads the coordinator's state beside the whole world, which the game's own callbacks are given.
#[derive(SystemParam)]
pub(super) struct GameView<'w> {
    pub world: &'w World,
    pub coordinator: Res<'w, Coordinator>,
}
