//! What the coordinator holds beside its entities.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    slice,
    sync::Arc,
};

use bevy_ecs::{prelude::*, system::SystemParam};
use foldhash::HashMap;

use super::{
    components::{Cooldown, Group, MemberOf, PoolItem, QueueEntry, Tally},
    index::{CooldownIndex, QueueIndex},
    pool_index::PoolIndex,
    tally_index::TallyIndex,
};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    pokemon::PokemonId,
    trade::{
        Ban, Band, ChannelId, ClaimTicketId, DailyUse, Offer, PoolId,
        active_rules::Rules,
        records::{CooldownRecord, Counts, Pooled, TallyRecord},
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
    pub(super) bans: HashMap<PlayerId, Ban>,
    /// For each linked account, all of that person's accounts, in order.
    pub(super) people: HashMap<PlayerId, Arc<[PlayerId]>>,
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
    pub tallies: TallyIndex,
    pub tickets: HashMap<ClaimTicketId, Entity>,
    /// The entry or the pool item that holds each Pokemon.
    pub pokemon: HashMap<PokemonId, Entity>,
}

impl Coordinator {
    /// Whether a Pokemon is queued or pooled.
    pub fn holds(&self, pokemon: &PokemonId) -> bool {
        self.index.pokemon.contains_key(pokemon)
    }

    pub(super) fn is_open(&self, channel: &ChannelId, now: Timestamp) -> bool {
        self.rules.is_open(channel, &self.paused, now)
    }

    /// A player's own account, and those that are linked with it.
    pub(super) fn accounts<'a>(&'a self, player: &'a PlayerId) -> &'a [PlayerId] {
        self.people
            .get(player)
            .map_or(slice::from_ref(player), |all| all)
    }

    /// Makes these accounts one person, or a single one a person of its own.
    pub(super) fn link(&mut self, accounts: &[PlayerId]) {
        let person = Arc::<[PlayerId]>::from(accounts);
        match accounts {
            [alone] => drop(self.people.remove(alone)),
            _ => self
                .people
                .extend(accounts.iter().map(|it| (it.clone(), person.clone()))),
        }
    }

    pub(super) fn daily_use(
        &self,
        player: &PlayerId,
        channel: &ChannelId,
        now: Timestamp,
    ) -> Option<DailyUse> {
        let today = self.index.tallies.counts(player, channel).today;
        today.filter(|today| today.is_current(now))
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

    /// Gives the new entity, and a copy of its component.
    pub(super) fn spawn_item(
        &mut self,
        commands: &mut Commands,
        record: Pooled,
    ) -> (Entity, PoolItem) {
        self.last_order += 1;
        let item = PoolItem {
            record,
            order: self.last_order,
        };
        let pool = self.pool(commands, item.pool());
        let entity = commands.spawn((item.copy(), MemberOf(pool.pool))).id();
        pool.insert(entity, item.age());
        self.index.pokemon.insert(item.pokemon().id.clone(), entity);
        (entity, item)
    }

    pub(super) fn despawn_item(&mut self, commands: &mut Commands, item: &PoolItem) {
        if let Some(entity) = self.index.pokemon.remove(&item.pokemon().id)
            && let Some(pool) = self.index.pools.get_mut(item.pool())
        {
            pool.remove(entity, item.age());
            commands.entity(entity).try_despawn();
        }
    }

    /// Changes a player's counts in a channel. Their tally exists only while they are not all zero.
    pub(super) fn change_tally(
        &mut self,
        commands: &mut Commands,
        player: &PlayerId,
        channel: &ChannelId,
        change: impl FnOnce(&mut Counts),
    ) {
        let mut counts = self.index.tallies.counts(player, channel);
        change(&mut counts);
        counts.today.take_if(|today| today.offers == 0);
        let old = self.index.tallies.remove(player, channel);
        if counts != Counts::default() {
            let group = MemberOf(self.queue(commands, channel).channel);
            let entity = old.unwrap_or_else(|| commands.spawn(group).id());
            let record = TallyRecord {
                player: player.clone(),
                channel: channel.clone(),
                counts,
            };
            commands.entity(entity).try_insert(Tally(record));
            self.index.tallies.insert(player, channel, counts, entity);
        } else if let Some(old) = old {
            commands.entity(old).try_despawn();
        }
        self.index.tallies.changed.push(player.clone());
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

    pub(super) fn pool(&mut self, commands: &mut Commands, pool: &PoolId) -> &mut PoolIndex {
        let new = || PoolIndex::new(commands.spawn(Group::Pool(pool.clone())).id());
        self.index.pools.entry(pool.clone()).or_insert_with(new)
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
