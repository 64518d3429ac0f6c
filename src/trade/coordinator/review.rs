//! Judges waiting entries again when the rules change.

use std::{mem, sync::Arc};

use bevy_ecs::prelude::*;

use super::{
    Coordinator, handle,
    queue::{QueueEntry, Queues, Waiting},
    rules, send_back,
};
use crate::trade::{
    Cause, ReturnReason,
    custom_rules::ChannelModules,
    rulebook::{Rulebook, Rules},
    validation::judge,
};

/// How many undecided entries of a channel are put to its rule on one tick.
const RETRIES_PER_TICK: usize = 16;

/// Runs through every entry after a takeover, a reload or a new rule module.
pub(super) fn review(world: &mut World) {
    let Some(current) = Rulebook::of(world) else {
        return;
    };
    let other_reason =
        world.is_resource_added::<Coordinator>() || world.is_resource_changed::<ChannelModules>();
    let mut coordinator = world.resource_mut::<Coordinator>();
    if Arc::ptr_eq(&coordinator.rules, &current) && !other_reason {
        return;
    }
    let previous = mem::replace(&mut coordinator.rules, current.clone());
    coordinator.seeds_due = true;
    let entries: Vec<_> = world.resource::<Queues>().iter().cloned().collect();
    for entry in entries {
        // A channel that this coordinator never knew may only be missing from its own file.
        if current.channels.contains_key(&entry.offer.channel) {
            judge_again(world, &current, &entry);
        } else if previous.channels.contains_key(&entry.offer.channel) {
            send_back(world, &entry, Cause::Return(ReturnReason::ChannelRemoved));
        }
    }
}

pub(super) fn retry_undecided(world: &mut World) {
    let rules = rules(world);
    for id in rules.channels.keys() {
        let queue = world
            .resource_mut::<Queues>()
            .into_inner()
            .channels
            .get_mut(id);
        let turn = queue.map(|queue| queue.take_turn_of_undecided(RETRIES_PER_TICK));
        for entry in turn.unwrap_or_default() {
            judge_again(world, &rules, &entry);
        }
    }
}

/// An entry that still passes becomes a newcomer again, in the band that it has now.
fn judge_again(world: &mut World, rules: &Rules, entry: &Waiting) {
    let offer = entry.offer.clone();
    match judge(
        world,
        rules,
        &rules.channels[&offer.channel],
        offer.offered(),
    ) {
        Ok(None) if entry.band.is_none() => {}
        Ok(band) => handle(world, entry.entity, |mut entity| {
            entity.insert(QueueEntry { offer, band });
        }),
        Err(refusal) => send_back(
            world,
            entry,
            Cause::Return(ReturnReason::RulesChanged(refusal)),
        ),
    }
}
