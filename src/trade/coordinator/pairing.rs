//! Pairs entries within their bands, oldest first.
//!
//! Each newcomer, in order of age, takes the oldest left-over entry that it may meet. That makes
//! the same pairs as letting the oldest choose first, without looking at anything twice.

use bevy_ecs::prelude::*;

use super::{
    Coordinator,
    queue::{Queues, Waiting},
    resolve, rules,
};
use crate::trade::{Cause, ChannelId, custom_rules::GameRules};

pub(super) fn pair(world: &mut World) {
    for (id, channel) in &rules(world).channels {
        if world.resource::<Coordinator>().is_open(channel) {
            while let Some(newcomer) = take_newcomer(world, id) {
                seat(world, id, &newcomer);
            }
        }
    }
}

fn take_newcomer(world: &mut World, channel: &ChannelId) -> Option<Waiting> {
    world
        .resource_mut::<Queues>()
        .channels
        .get_mut(channel)?
        .take_newcomer()
}

fn seat(world: &mut World, channel: &ChannelId, newcomer: &Waiting) {
    let queue = &world.resource::<Queues>().channels[channel];
    let partner = queue.partner_for(newcomer, |other| may_meet(world, other, newcomer));
    if let Some(partner) = partner.cloned() {
        for (entry, other) in [(&partner, newcomer), (newcomer, &partner)] {
            let partner = other.offer.player.clone();
            resolve(
                world,
                entry,
                other.offer.pokemon.clone(),
                Cause::PlayerTrade { partner },
            );
        }
    } else if let Some(queue) = world.resource_mut::<Queues>().channels.get_mut(channel) {
        queue.leave_over(newcomer);
    }
}

fn may_meet(world: &World, a: &Waiting, b: &Waiting) -> bool {
    let (older, younger) = if a.age() < b.age() { (a, b) } else { (b, a) };
    let mut rules = world.resource::<GameRules>().pair.iter();
    rules.all(|rule| rule(world, older.offer.offered(), younger.offer.offered()))
}
