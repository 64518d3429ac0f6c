//! Carries out admins' actions, each as events that the audit can follow.

use std::{slice, sync::Arc};

use bevy_ecs::prelude::*;

use super::{
    Coordinator, cooldown, despawn, pool::Pools, queue::Queues, rules, seeding, send_back, stage,
    write_off,
};
use crate::{
    player::PlayerId,
    pokemon::PokemonId,
    trade::{
        AdminAction, AdminReport, AdminRequest, Cause, ChannelId, Dossier, Pool, PoolId,
        ReturnReason, TradeEvent, rulebook::Rules,
    },
};

/// What was done, or why nothing was.
pub(super) type Verdict = Result<String, String>;

pub(super) fn act(world: &mut World, request: AdminRequest, dossiers: Vec<Dossier>) {
    let rules = rules(world);
    let result = match &request.action {
        AdminAction::ReturnEntry(pokemon) => return_entry(world, pokemon),
        AdminAction::ResetCooldown(player, channel) => {
            reset_cooldown(world, &rules, player, channel.as_ref())
        }
        AdminAction::AddToPool(pool, description) => known_pool(&rules, pool)
            .and_then(|_| seeding::fill(world, pool, slice::from_ref(description), false))
            .map(|()| format!("added {description} to pool `{pool}`")),
        AdminAction::RemoveFromPool(pokemon) => remove_from_pool(world, pokemon),
        AdminAction::ReseedPool(pool) => {
            known_pool(&rules, pool).and_then(|pool| reseed(world, pool))
        }
        AdminAction::Pause(channel) if !rules.channels.contains_key(channel) => {
            Err(format!("there is no channel `{channel}`"))
        }
        AdminAction::Pause(channel) => pause(world, channel, true),
        AdminAction::Resume(channel) => pause(world, channel, false),
        AdminAction::RemovePlayer(_) => write_off::remove_player(world, dossiers),
        AdminAction::Reload => Ok("every node reads its config again".into()),
        AdminAction::AcceptRollback(_) => write_off::accept_rollbacks(world, dossiers),
    };
    stage(
        world,
        TradeEvent::Administered(Arc::new(AdminReport { request, result })),
    );
}

fn return_entry(world: &mut World, pokemon: &PokemonId) -> Verdict {
    let entry = world.resource::<Queues>().by_pokemon(pokemon).cloned();
    let entry = entry.ok_or_else(|| format!("no queued Pokemon has the id `{pokemon}`"))?;
    send_back(world, &entry, Cause::Return(ReturnReason::Admin));
    Ok(format!(
        "returned {} to {}",
        entry.offer.pokemon, entry.offer.player
    ))
}

fn reset_cooldown(
    world: &mut World,
    rules: &Rules,
    player: &PlayerId,
    only: Option<&ChannelId>,
) -> Verdict {
    let mut ended = Vec::new();
    for channel in only.map_or_else(|| rules.channels.keys().collect(), |only| vec![only]) {
        if cooldown::end(world, player, channel) {
            ended.push(channel.as_str());
            let (player, channel) = (player.clone(), channel.clone());
            stage(world, TradeEvent::CooldownReset { player, channel });
        }
    }
    if ended.is_empty() {
        return Err(format!("{player} has no such cooldown running"));
    }
    Ok(format!("ended {player}'s cooldown in {}", ended.join(", ")))
}

fn known_pool<'a>(rules: &'a Rules, id: &PoolId) -> Result<&'a Pool, String> {
    let pool = rules.config.pools.iter().find(|pool| pool.id == *id);
    pool.ok_or_else(|| format!("there is no pool `{id}`"))
}

fn reseed(world: &mut World, pool: &Pool) -> Verdict {
    if pool.seeds.is_empty() {
        return Err(format!("pool `{}` has no seeds", pool.id));
    }
    seeding::fill(world, &pool.id, &pool.seeds, true)?;
    Ok(format!(
        "added {} seeds to pool `{}`",
        pool.seeds.len(),
        pool.id
    ))
}

fn remove_from_pool(world: &mut World, pokemon: &PokemonId) -> Verdict {
    let item = world.resource::<Pools>().find(pokemon).cloned();
    let (entity, item) = item.ok_or_else(|| format!("no pooled Pokemon has the id `{pokemon}`"))?;
    despawn(world, entity);
    let done = format!("removed {} from pool `{}`", item.pokemon, item.pool);
    let (pool, pokemon) = (item.pool, pokemon.clone());
    stage(world, TradeEvent::PoolItemRemoved { pool, pokemon });
    Ok(done)
}

fn pause(world: &mut World, channel: &ChannelId, paused: bool) -> Verdict {
    let all = &mut world.resource_mut::<Coordinator>().into_inner().paused;
    let changed = if paused {
        all.insert(channel.clone())
    } else {
        all.remove(channel)
    };
    let state = if paused { "paused" } else { "not paused" };
    if !changed {
        return Err(format!("channel `{channel}` is {state}"));
    }
    stage(
        world,
        TradeEvent::Paused {
            channel: channel.clone(),
            paused,
        },
    );
    Ok(format!(
        "{} channel `{channel}`",
        if paused { "paused" } else { "resumed" }
    ))
}
