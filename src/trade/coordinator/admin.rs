//! Carries out admins' actions, each as events that the audit can follow.

use std::{mem, slice, sync::Arc};

use super::{
    accounts, clearing,
    decisions::{Decisions, Entries, Items},
    seeding::{Seeding, fill},
    write_off,
};
use crate::{
    config::{ConfigStatus, ReloadConfig},
    player::PlayerId,
    pokemon::PokemonId,
    trade::{
        AdminAction, AdminReport, AdminRequest, Ban, Cause, ChannelId, PlayerRecords, Pool, PoolId,
        RemovalReason, ReturnReason, TradeEvent, active_rules::Rules, admin::Verdict,
        intake::Intake,
    },
};

pub(super) fn carry_out_requests(mut state: Seeding, entries: Entries, items: Items) {
    let is_loading = |status: &ConfigStatus| status.is_loading() || status.modules_loading;
    let is_loading = is_loading(state.p0().world.resource());
    if waits_for_reload(&mut state.p1(), is_loading) {
        return;
    }
    let (rules, now) = (state.p0().coordinator.rules.clone(), state.p1().link.now());
    let requests = next_requests(&mut state.p1().link.intake);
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
            AdminAction::Reload => reload_report(state.p0().world.resource(), is_loading),
            AdminAction::Ban(player, reason) => {
                let (player, by, reason) = (player.clone(), request.by.clone(), reason.clone());
                accounts::ban(
                    &mut state.p1(),
                    &entries,
                    Ban {
                        player,
                        by,
                        reason,
                        since: now,
                    },
                )
            }
            AdminAction::Unban(player) => accounts::unban(&mut state.p1(), player),
            AdminAction::Link(first, second) => {
                accounts::link(&mut state.p1(), &entries, [first, second])
            }
            AdminAction::Unlink(player) => accounts::unlink(&mut state.p1(), player),
            AdminAction::ClearPool(pool, filter) => {
                clearing::clear(&mut state.p1(), &items, pool, filter)
            }
            AdminAction::PreviewClearPool(pool, filter) => {
                clearing::preview(&state.p0().coordinator, &items, pool, filter)
            }
            AdminAction::AcceptRollback(_) => {
                write_off::accept_rollbacks(&mut state.p1(), &entries, players)
            }
        };
        let report = Arc::new(AdminReport { request, result });
        state.p1().link.stage(TradeEvent::Administered(report));
    }
}

/// Takes the admins' requests, up to one that must see an item that an earlier one adds. Only the next
/// run of the system can.
fn next_requests(intake: &mut Intake) -> Vec<(AdminRequest, Vec<PlayerRecords>)> {
    use AdminAction::*;
    let mut has_added = false;
    let first_left = intake.admin.iter().position(|(request, _)| {
        has_added |= matches!(request.action, AddToPool(..) | ReseedPool(_));
        has_added
            && matches!(
                request.action,
                RemoveFromPool(_) | ClearPool(..) | PreviewClearPool(..)
            )
    });
    intake
        .admin
        .drain(..first_left.unwrap_or(intake.admin.len()))
        .collect()
}

fn reload_report(status: &ConfigStatus, is_loading: bool) -> Verdict {
    match Vec::from_iter(status.errors().cloned()).join("; ") {
        _ if is_loading => {
            Ok("the coordinator is still reading its config: see `wonder status`".into())
        }
        errors if errors.is_empty() => Ok("every node reads its config again".into()),
        errors => Err(format!(
            "{errors}; the coordinator keeps its settings from that file"
        )),
    }
}

/// A reload is answered once the coordinator has read its own files, so that the report can name a
/// broken one.
fn waits_for_reload(decisions: &mut Decisions, is_loading: bool) -> bool {
    let is_overdue = decisions.link.is_intake_overdue();
    let intake = &mut decisions.link.intake;
    if !intake
        .admin
        .iter()
        .any(|it| it.0.action == AdminAction::Reload)
    {
        return false;
    }
    let has_begun = mem::replace(&mut intake.has_begun_reload, true);
    if !has_begun {
        decisions.commands.trigger(ReloadConfig);
    }
    !has_begun || (is_loading && !is_overdue)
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
    let (mut ended, accounts) = (Vec::new(), decisions.coordinator.accounts(player).to_vec());
    for channel in only.map_or_else(|| rules.channels.keys().collect(), |only| vec![only]) {
        for player in &accounts {
            if (decisions.coordinator).end_cooldown(&mut decisions.commands, player, channel) {
                ended.push(channel.as_str());
                let (player, channel) = (player.clone(), channel.clone());
                decisions
                    .link
                    .stage(TradeEvent::CooldownReset { player, channel });
            }
        }
    }
    ended.dedup();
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

fn remove_item(decisions: &mut Decisions, items: &Items, id: &PokemonId) -> Verdict {
    let holder = decisions.coordinator.index.pokemon.get(id);
    let item = holder.and_then(|holder| items.get(*holder).ok());
    let item = item.ok_or_else(|| format!("no pooled Pokemon has the id `{id}`"))?;
    decisions.destroy(item, RemovalReason::Admin);
    Ok(format!(
        "removed {} from pool `{}`",
        item.pokemon(),
        item.pool()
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
