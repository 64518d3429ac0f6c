//! What becomes of an entry that finds no partner: a trade with the pool, or the way home.

use std::time::Duration;

use bevy_ecs::prelude::*;
use foldhash::HashSet;

use super::{
    Coordinator, despawn, handle, now,
    pool::{PoolItem, Pools},
    queue::{Age, QueueEntry, Queues, Waiting},
    resolve, rules, send_back,
};
use crate::{
    clock::Alarm,
    node::Chance,
    trade::{
        Cause, ChannelId, ChannelModules, PoolId, ReturnReason,
        channel::duration,
        records::Pooled,
        rulebook::{ChannelRules, Rules},
        validation::band_of,
    },
};

/// Starts again each wait that began at a time that the clock has since been set back from.
pub(super) fn correct_waits(world: &mut World) {
    let now = now(world);
    let queues = world.resource::<Queues>().channels.values();
    let ahead = Vec::from_iter(queues.flat_map(|queue| queue.later_than(now)).cloned());
    for Waiting {
        entity,
        offer,
        band,
        ..
    } in ahead
    {
        handle(world, entity, |mut entity| {
            entity.insert(QueueEntry {
                offer,
                band,
                since: now,
            });
        });
    }
}

pub(super) fn trade_with_pools(world: &mut World) {
    let rules = rules(world);
    for channel in rules.channels.values() {
        let mut pools = rules.config.pools.iter().filter(|pool| pool.enabled);
        if let Some(pool) = pools.find(|pool| Some(&pool.id) == channel.config.pool_id.as_ref())
            && world.resource::<Coordinator>().is_open(channel)
        {
            trade_with_pool(world, &rules, channel, &pool.id);
        }
    }
}

pub(super) fn return_overdue(world: &mut World) {
    for (id, channel) in &rules(world).channels {
        if let Some(limit) = channel.config.max_wait_seconds.map(duration) {
            while let Some(entry) = next_overdue(world, id, None, limit) {
                send_back(world, &entry, Cause::Return(ReturnReason::WaitedTooLong));
            }
        }
    }
}

/// An entry that finds nothing to draw is not looked at again until the pool has a new item.
fn trade_with_pool(
    world: &mut World,
    rules: &Rules,
    channel: &ChannelRules,
    pool: &PoolId,
) -> Option<()> {
    let (id, narrowing) = (&channel.config.id, channel.config.pool_draw);
    let version = world.resource::<Pools>().stock(pool)?.version;
    let queue = world.resource::<Queues>().channels.get(id)?;
    let mut tried = queue.pool_tried.filter(|_| queue.pool_version == version);
    let mut hopeless = HashSet::default();
    while let Some(entry) =
        next_overdue(world, id, tried, duration(channel.config.pool_wait_seconds))
    {
        let before = tried.replace(entry.age());
        let kind = (
            narrowing.same_band.then_some(entry.band),
            narrowing.not_own.then(|| entry.offer.player.clone()),
        );
        if entry.band.is_none() || hopeless.contains(&kind) {
            continue;
        }
        if let Some((item_entity, item)) = draw(world, rules, channel, pool, &entry) {
            swap(world, &entry, item_entity, item);
        } else if world
            .resource::<ChannelModules>()
            .0
            .get(id)
            .is_some_and(|it| it.is_behind())
        {
            // Its rule has not seen the whole pool yet, so the entry draws again on the next tick.
            tried = before;
            break;
        } else {
            hopeless.insert(kind);
        }
    }
    let mut queues = world.resource_mut::<Queues>();
    let queue = queues.channels.get_mut(id)?;
    (queue.pool_tried, queue.pool_version) = (tried, version);
    Some(())
}

/// The oldest entry after `age`, if it has waited for `wait`.
fn next_overdue(
    world: &mut World,
    channel: &ChannelId,
    age: Option<Age>,
    wait: Duration,
) -> Option<Waiting> {
    let entry = world
        .resource::<Queues>()
        .channels
        .get(channel)?
        .after(age)?;
    let deadline = entry.since + wait;
    if wait.is_zero() || deadline <= now(world) {
        return Some(entry.clone());
    }
    world.resource_mut::<Alarm>().set(deadline);
    None
}

fn draw(
    world: &mut World,
    rules: &Rules,
    channel: &ChannelRules,
    pool: &PoolId,
    entry: &Waiting,
) -> Option<(Entity, Pooled)> {
    let narrowing = channel.config.pool_draw;
    world.resource_scope(|world, mut chance: Mut<Chance>| {
        let fits = |item: &Pooled| {
            if narrowing.not_own && item.depositor.as_ref() == Some(&entry.offer.player) {
                return false;
            }
            if !narrowing.same_band && !narrowing.channel_rules {
                return true;
            }
            let traits = rules.species.traits(&item.pokemon);
            let band = band_of(world, channel, &item.pokemon, &traits)
                .ok()
                .flatten();
            (!narrowing.same_band || band == entry.band)
                && (!narrowing.channel_rules || (band.is_some() && channel.check(&traits).is_ok()))
        };
        world
            .resource::<Pools>()
            .stock(pool)?
            .draw(&mut chance.0, fits)
            .cloned()
    })
}

/// The item leaves before the offer joins, so the pool keeps its size and nobody draws their offer.
fn swap(world: &mut World, entry: &Waiting, item_entity: Entity, item: Pooled) {
    let cause = Cause::PoolTrade {
        pool: item.pool.clone(),
        depositor: item.depositor,
    };
    despawn(world, item_entity);
    resolve(world, entry, item.pokemon, cause);
    world.spawn(PoolItem(Pooled {
        pool: item.pool,
        pokemon: entry.offer.pokemon.clone(),
        depositor: Some(entry.offer.player.clone()),
    }));
}
