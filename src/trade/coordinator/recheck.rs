//! Checks waiting entries again when the rules change.

use std::{collections::VecDeque, mem, sync::Arc};

use bevy_ecs::prelude::*;

use super::{
    components::QueueEntry,
    decisions::{Decisions, Entries},
    pool_index::PoolIndex,
    state::{GameView, Recheck},
};
use crate::trade::{ActiveRules, Cause, ChannelModules, ReturnReason, validation::check_rules};

/// How many undecided entries of a channel are put to its rule on one tick.
const RETRIES_PER_TICK: usize = 16;

/// A recheck is spread over this many ticks at most, and takes this many entries a tick at least.
const MAX_TICKS: usize = 32;
const MIN_PER_TICK: usize = 64;

/// Starts a recheck after a takeover, a reload, a new rule module or an unlinking.
pub(super) fn begin(
    mut decisions: Decisions,
    entries: Entries,
    rules: If<Res<ActiveRules>>,
    modules: Res<ChannelModules>,
) {
    let (coordinator, current) = (&mut *decisions.coordinator, &rules.0.0);
    let has_same_rules = Arc::ptr_eq(&coordinator.rules, current) && !modules.is_changed();
    if has_same_rules && coordinator.recheck.has_begun {
        return;
    }
    let previous = mem::replace(&mut coordinator.rules, current.clone());
    coordinator.seeds_due = true;
    coordinator
        .index
        .pools
        .values_mut()
        .for_each(PoolIndex::forget_rules);
    let (mut left, mut removed) = (VecDeque::new(), Vec::new());
    for (id, queue) in &coordinator.index.queues {
        // A channel that this coordinator never knew may only be missing from its own file.
        if current.channels.contains_key(id) {
            left.extend(queue.by_age.values().copied());
        } else if previous.channels.contains_key(id) {
            removed.extend(queue.by_age.values().flat_map(|entry| entries.get(*entry)));
        }
    }
    // Rules that change faster than they are checked must not stop the matching for good.
    let least = match coordinator.recheck.left.is_empty() {
        true => MIN_PER_TICK,
        false => 2 * coordinator.recheck.per_tick,
    };
    coordinator.recheck = Recheck {
        has_begun: true,
        per_tick: least.max(left.len().div_ceil(MAX_TICKS)),
        left,
    };
    for entry in removed {
        decisions.send_back(entry, Cause::Return(ReturnReason::ChannelRemoved));
    }
}

/// Checks this tick's share of the recheck, and some entries that a rule has left undecided.
pub(super) fn advance(mut state: ParamSet<(GameView, Decisions)>, entries: Entries) {
    let mut decisions = state.p1();
    let coordinator = &mut *decisions.coordinator;
    let (rules, Recheck { left, per_tick, .. }) =
        (coordinator.rules.clone(), &mut coordinator.recheck);
    let mut due = Vec::from_iter(left.drain(..left.len().min(*per_tick)));
    if !left.is_empty() {
        decisions.alarm.unfinished = true;
    } else if due.is_empty() {
        let queues = coordinator.index.queues.iter_mut();
        let known = queues.filter(|(id, _)| rules.channels.contains_key(id));
        due.extend(known.flat_map(|(_, queue)| queue.next_undecided(RETRIES_PER_TICK)));
    }
    for entity in due {
        let Ok(entry) = entries.get(entity) else {
            continue;
        };
        let (offer, channel) = (&entry.offer, &rules.channels[&entry.offer.channel]);
        let result = check_rules(state.p0().world, &rules, channel, offer.offered());
        let mut decisions = state.p1();
        match result {
            Ok(None) if entry.band.is_none() => {}
            Ok(band) => {
                let (offer, since) = (offer.clone(), entry.since);
                let new = QueueEntry { offer, band, since };
                (decisions.coordinator).replace_entry(
                    &mut decisions.commands,
                    (entity, entry),
                    new,
                );
            }
            Err(why) => decisions.send_back(entry, Cause::Return(ReturnReason::RulesChanged(why))),
        }
    }
}
