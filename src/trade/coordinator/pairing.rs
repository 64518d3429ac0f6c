//! Pairs entries within their bands, oldest first.
//!
//! Each newcomer, in order of age, takes the oldest unpaired entry that it may meet. That makes
//! the same pairs as letting the oldest choose first, without looking at anything twice.

use bevy_ecs::prelude::*;

use super::{
    components::{Age, QueueEntry},
    decisions::{Decisions, Entries},
    state::GameView,
};
use crate::trade::{Cause, ChannelId, custom_rules::GameRules};

pub(super) fn pair(mut state: ParamSet<(GameView, Decisions)>, entries: Entries) {
    let rules = state.p0().coordinator.rules.clone();
    for (id, channel) in &rules.channels {
        if !state.p0().coordinator.is_open(channel) {
            continue;
        }
        while let Some((newcomer, partner)) = next_newcomer(&state.p0(), &entries, id) {
            let mut decisions = state.p1();
            if let Some(partner) = partner {
                for (entry, other) in [(partner, newcomer), (newcomer, partner)] {
                    let (partner, received) = (other.offer.player.clone(), &other.offer.pokemon);
                    decisions.resolve(entry, received.clone(), Cause::PlayerTrade { partner });
                }
            } else if let Some(queue) = decisions.coordinator.index.queues.get_mut(id) {
                queue.newcomers.pop_first();
                if let Some(band) = newcomer.band {
                    let unpaired = queue.unpaired.entry(band).or_default();
                    unpaired.insert(&newcomer.offer.player, newcomer.age());
                }
            }
        }
    }
}

/// The oldest entry that has not looked for a partner yet, and the partner that it finds.
fn next_newcomer<'a>(
    view: &GameView,
    entries: &'a Entries,
    channel: &ChannelId,
) -> Option<(&'a QueueEntry, Option<&'a QueueEntry>)> {
    let queue = view.coordinator.index.queues.get(channel)?;
    let entry = |age: Age| entries.get(*queue.by_age.get(&age)?).ok();
    let newcomer = entry(*queue.newcomers.first()?)?;
    let fits = |age| entry(age).is_some_and(|other| may_meet(view.world, other, newcomer));
    let unpaired = queue.unpaired.get(&newcomer.band?);
    let partner = unpaired.and_then(|it| it.oldest(Some(&newcomer.offer.player), fits));
    Some((newcomer, partner.and_then(entry)))
}

fn may_meet(world: &World, a: &QueueEntry, b: &QueueEntry) -> bool {
    let (older, younger) = if a.age() < b.age() { (a, b) } else { (b, a) };
    let mut rules = world.resource::<GameRules>().pair.iter();
    rules.all(|rule| rule(world, older.offer.offered(), younger.offer.offered()))
}
