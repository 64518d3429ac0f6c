//! Running cooldowns.

use std::{collections::BTreeMap, time::Duration};

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use foldhash::HashMap;

use super::{despawn, note_discard, now};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    trade::{
        ChannelId, TradeLink,
        records::{COOLDOWNS, CooldownRecord, cooldown_key},
    },
};

/// Checks go by the time and not by the entity, so a crowd of expiries can be spread over ticks.
const EXPIRIES_PER_TICK: usize = 1024;

/// Starts again each cooldown that began at a time that the clock has since been set back from.
pub(super) fn correct(world: &mut World) {
    let now = now(world);
    if world.resource::<Cooldowns>().latest_start <= now {
        return;
    }
    world.resource_mut::<Cooldowns>().latest_start = now;
    let mut all = world.query::<&Cooldown>();
    let records = all.iter(world).map(|Cooldown(record)| record);
    let ahead = Vec::from_iter(records.filter(|record| record.started_at > now).cloned());
    for mut record in ahead {
        (record.started_at, record.ends_at) = (now, record.countdown().corrected(now).ends_at());
        let key = cooldown_key(&record.player, &record.channel);
        let mut link = world.resource_mut::<TradeLink>();
        link.changes().put(&COOLDOWNS, key, &record);
        start(world, record);
    }
}

pub(super) fn expire(world: &mut World) {
    let now = now(world);
    let due = world.resource::<Cooldowns>().by_deadline.iter();
    let due = due
        .take_while(|((ends_at, _), _)| *ends_at <= now)
        .take(EXPIRIES_PER_TICK);
    let due: Vec<_> = due
        .map(|((_, entity), key)| (*entity, cooldown_key(&key.0, &key.1)))
        .collect();
    for (entity, key) in due {
        world
            .resource_mut::<TradeLink>()
            .changes()
            .clear(&COOLDOWNS, key);
        despawn(world, entity);
    }
}

/// Starts a cooldown, in place of any that the player has in its channel.
pub(super) fn start(world: &mut World, cooldown: CooldownRecord) {
    end(world, &cooldown.player, &cooldown.channel);
    world.spawn(Cooldown(cooldown));
}

/// Despawns a cooldown, and tells whether there was one.
pub(super) fn end(world: &mut World, player: &PlayerId, channel: &ChannelId) -> bool {
    let found = world.resource::<Cooldowns>().find(player, channel);
    found.map(|(_, entity)| despawn(world, entity)).is_some()
}

/// A player's wait before their next offer in a channel. These entities exist on the coordinator's
/// node; on any node, [`Trading`](crate::trade::Trading) tells the time left.
#[derive(Component, Debug)]
#[component(immutable, on_insert = Cooldowns::index, on_discard = Cooldowns::unindex)]
pub struct Cooldown(pub(super) CooldownRecord);

impl Cooldown {
    /// Who waits.
    pub fn player(&self) -> &PlayerId {
        &self.0.player
    }

    /// Where.
    pub fn channel(&self) -> &ChannelId {
        &self.0.channel
    }

    /// Until when.
    pub fn ends_at(&self) -> Timestamp {
        self.0.ends_at
    }
}

#[derive(Resource, Default)]
pub(super) struct Cooldowns {
    by_key: HashMap<(PlayerId, ChannelId), (Timestamp, Entity)>,
    by_deadline: BTreeMap<(Timestamp, Entity), (PlayerId, ChannelId)>,
    /// No cooldown began later than this.
    latest_start: Timestamp,
}

impl Cooldowns {
    pub fn left(&self, player: &PlayerId, channel: &ChannelId, now: Timestamp) -> Duration {
        self.find(player, channel)
            .map_or(Duration::ZERO, |(ends_at, _)| ends_at - now)
    }

    fn find(&self, player: &PlayerId, channel: &ChannelId) -> Option<(Timestamp, Entity)> {
        self.by_key.get(&(player.clone(), channel.clone())).copied()
    }

    fn index(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        let Some((key, ends_at)) = Self::read(&world, entity) else {
            return;
        };
        let started_at = world.get(entity).map(|Cooldown(record)| record.started_at);
        let mut cooldowns = world.resource_mut::<Self>();
        cooldowns.latest_start = cooldowns.latest_start.max(started_at.unwrap_or_default());
        cooldowns.by_key.insert(key.clone(), (ends_at, entity));
        cooldowns.by_deadline.insert((ends_at, entity), key);
    }

    fn unindex(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        note_discard(&mut world, entity);
        let Some((key, ends_at)) = Self::read(&world, entity) else {
            return;
        };
        let mut cooldowns = world.resource_mut::<Self>();
        cooldowns.by_key.remove(&key);
        cooldowns.by_deadline.remove(&(ends_at, entity));
    }

    fn read(world: &World, entity: Entity) -> Option<((PlayerId, ChannelId), Timestamp)> {
        let Cooldown(record) = world.get(entity)?;
        Some((
            (record.player.clone(), record.channel.clone()),
            record.ends_at,
        ))
    }
}
