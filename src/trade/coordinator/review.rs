//! Judges waiting entries again when the rules change.

use std::{collections::VecDeque, mem, sync::Arc};

use bevy_ecs::prelude::*;

use super::{
    Coordinator, handle,
    queue::{QueueEntry, Queues, Waiting},
    rules, send_back,
};
use crate::{
    clock::Alarm,
    trade::{
        Cause, ClaimTicketId, ReturnReason,
        custom_rules::ChannelModules,
        rulebook::{Rulebook, Rules},
        validation::judge,
    },
};

/// How many undecided entries of a channel are put to its rule on one tick.
const RETRIES_PER_TICK: usize = 16;

/// A review is spread over this many ticks at most, and takes this many entries a tick at least.
const MAX_TICKS: usize = 32;
const MIN_PACE: usize = 64;

/// The entries that have not been judged by the rules in force. Nothing is matched meanwhile.
#[derive(Default)]
pub(super) struct Review {
    left: VecDeque<ClaimTicketId>,
    pace: usize,
}

pub(super) fn is_done(coordinator: Option<Res<Coordinator>>) -> bool {
    coordinator.is_some_and(|coordinator| coordinator.review.left.is_empty())
}

/// Starts a review after a takeover, a reload or a new rule module.
pub(super) fn begin(world: &mut World) {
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
    let (mut left, mut homeless) = (VecDeque::new(), Vec::new());
    for (id, queue) in &world.resource::<Queues>().channels {
        // A channel that this coordinator never knew may only be missing from its own file.
        if current.channels.contains_key(id) {
            left.extend(queue.iter().map(|entry| entry.offer.ticket));
        } else if previous.channels.contains_key(id) {
            homeless.extend(queue.iter().cloned());
        }
    }
    for entry in homeless {
        send_back(world, &entry, Cause::Return(ReturnReason::ChannelRemoved));
    }
    let review = &mut world.resource_mut::<Coordinator>().into_inner().review;
    // Rules that change faster than they are reviewed must not stop the matching for good.
    let least = match review.left.is_empty() {
        true => MIN_PACE,
        false => 2 * review.pace,
    };
    let pace = least.max(left.len().div_ceil(MAX_TICKS));
    *review = Review { left, pace };
}

pub(super) fn advance(world: &mut World) {
    let Review { left, pace } = &mut world.resource_mut::<Coordinator>().into_inner().review;
    let turn: Vec<_> = left.drain(..left.len().min(*pace)).collect();
    if !left.is_empty() {
        world.resource_mut::<Alarm>().unfinished = true;
    }
    let rules = rules(world);
    for ticket in turn {
        if let Some(entry) = world.resource::<Queues>().by_ticket(ticket).cloned() {
            judge_again(world, &rules, &entry);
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
            entity.insert(QueueEntry {
                offer,
                band,
                since: entry.since,
            });
        }),
        Err(refusal) => send_back(
            world,
            entry,
            Cause::Return(ReturnReason::RulesChanged(refusal)),
        ),
    }
}
