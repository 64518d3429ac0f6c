//! Carries out admins' actions, each as events that the audit can follow.

use std::{mem, slice, sync::Arc};

use bevy_ecs::prelude::*;

use super::{
    components::PoolItem,
    decisions::{Decisions, Entries},
    seeding::{Seeding, fill},
    write_off,
};
use crate::{
    player::PlayerId,
    pokemon::PokemonId,
    trade::{
        AdminAction, AdminReport, Cause, ChannelId, Pool, PoolId, ReturnReason, TradeEvent,
        active_rules::Rules, admin::Verdict,
    },
};

pub(super) fn carry_out_requests(mut state: Seeding, entries: Entries, items: Query<&PoolItem>) {
    let rules = state.p0().coordinator.rules.clone();
    let requests = mem::take(&mut state.p1().link.intake.admin);
    for (request, players) in requests {
        let result = match &request.action {
            AdminAction::ReturnEntry(pokemon) => return_entry(&mut state.p1(), &entries, pokemon),
            AdminAction::ResetCooldown(player, channel) => {
                reset_cooldown(&mut state.p1(), &rules, player, channel.as_ref())
            }
            AdminAction::AddToPool(pool, typed) => add_item(&mut state, &rules, pool, typed),
            AdminAction::RemoveFromPool(pokemon) => remove_item(&mut state.p1(), &items, pokemon),
            AdminAction::ReseedPool(pool) => {
                known_pool(&rules, pool).and_then(|pool| reseed(&mut state, pool))
            }
            AdminAction::Pause(channel) if !rules.channels.contains_key(channel) => {
                Err(format!("there is no channel `{channel}`"))
            }
            AdminAction::Pause(channel) => pause(&mut state.p1(), channel, true),
            AdminAction::Resume(channel) => pause(&mut state.p1(), channel, false),
            AdminAction::RemovePlayer(_) => {
                write_off::remove_player(&mut state.p1(), &entries, players)
            }
            AdminAction::Reload => Ok("every node reads its config again".into()),
            AdminAction::AcceptRollback(_) => {
                write_off::accept_rollbacks(&mut state.p1(), &entries, players)
            }
        };
        let report = Arc::new(AdminReport { request, result });
        state.p1().link.stage(TradeEvent::Administered(report));
    }
}

fn return_entry(decisions: &mut Decisions, entries: &Entries, pokemon: &PokemonId) -> Verdict {
    let holder = decisions.coordinator.index.pokemon.get(pokemon);
    let entry = holder.and_then(|holder| entries.get(*holder).ok());
    let entry = entry.ok_or_else(|| format!("no queued Pokemon has the id `{pokemon}`"))?;
    decisions.send_back(entry, Cause::Return(ReturnReason::Admin));
    let offer = &entry.offer;
    Ok(format!("returned {} to {}", offer.pokemon, offer.player))
}

fn reset_cooldown(
    decisions: &mut Decisions,
    rules: &Rules,
    player: &PlayerId,
    only: Option<&ChannelId>,
) -> Verdict {
    let mut ended = Vec::new();
    for channel in only.map_or_else(|| rules.channels.keys().collect(), |only| vec![only]) {
        if (decisions.coordinator).end_cooldown(&mut decisions.commands, player, channel) {
            ended.push(channel.as_str());
            let (player, channel) = (player.clone(), channel.clone());
            decisions
                .link
                .stage(TradeEvent::CooldownReset { player, channel });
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

fn add_item(state: &mut Seeding, rules: &Rules, pool: &PoolId, typed: &str) -> Verdict {
    known_pool(rules, pool)?;
    let seed = rules.admins_seed(typed)?;
    fill(state, pool, slice::from_ref(&seed), false)?;
    Ok(format!("added {seed} to pool `{pool}`"))
}

fn reseed(state: &mut Seeding, Pool { id, seeds, .. }: &Pool) -> Verdict {
    if seeds.is_empty() {
        return Err(format!("pool `{id}` has no seeds"));
    }
    fill(state, id, seeds, true)?;
    Ok(format!("added {} seeds to pool `{id}`", seeds.len()))
}

fn remove_item(decisions: &mut Decisions, items: &Query<&PoolItem>, id: &PokemonId) -> Verdict {
    let holder = decisions.coordinator.index.pokemon.get(id);
    let item = holder.and_then(|holder| items.get(*holder).ok());
    let PoolItem(item) = item.ok_or_else(|| format!("no pooled Pokemon has the id `{id}`"))?;
    (decisions.coordinator).despawn_item(&mut decisions.commands, item);
    let (pool, pokemon) = (item.pool.clone(), id.clone());
    decisions
        .link
        .stage(TradeEvent::PoolItemRemoved { pool, pokemon });
    Ok(format!(
        "removed {} from pool `{}`",
        item.pokemon, item.pool
    ))
}

fn pause(decisions: &mut Decisions, id: &ChannelId, paused: bool) -> Verdict {
    let all = &mut decisions.coordinator.paused;
    let (changed, state, done) = match paused {
        true => (all.insert(id.clone()), "paused", "paused"),
        false => (all.remove(id), "not paused", "resumed"),
    };
    if !changed {
        return Err(format!("channel `{id}` is {state}"));
    }
    let channel = id.clone();
    decisions.link.stage(TradeEvent::Paused { channel, paused });
    Ok(format!("{done} channel `{id}`"))
}
