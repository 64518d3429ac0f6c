//! Commands that read the database. They take turns, and a long one takes several, so that trading
//! never waits for more than one short read.

use std::{collections::VecDeque, time::Duration};

use bevy_ecs::prelude::*;
use foldhash::HashMap;

use super::{
    chat::say,
    grammar::Lookup,
    listing::Listing,
    phrase::{Phrase, phrase},
};
use crate::{
    clock::{Alarm, Clock, Timestamp},
    player::{Player, PlayerId},
    store::{Store, StoreStatus},
    stream::StoreJob,
};

/// A player has `BURST` lookups at once, and earns one back each `REFILL`.
const BURST: u32 = 5;
const REFILL: Duration = Duration::from_secs(2);
const MAX_WAITING: usize = 256;

#[derive(Resource, Default)]
pub(super) struct Lookups {
    waiting: VecDeque<(Entity, Listing)>,
    /// It gives no lines while the listing has more to read.
    job: StoreJob<(Entity, Listing), Option<Vec<Phrase>>>,
    /// When each player who has asked lately has their whole burst again. It outlasts a logout.
    refilled_at: HashMap<PlayerId, Timestamp>,
}

impl Lookups {
    fn admit(&mut self, player: PlayerId, now: Timestamp) -> bool {
        if self.waiting.len() >= MAX_WAITING {
            return false;
        }
        if self.refilled_at.len() == self.refilled_at.capacity() {
            self.refilled_at.retain(|_, refilled_at| *refilled_at > now);
        }
        let refilled_at = self.refilled_at.entry(player).or_default();
        // A debt beyond the burst only means that the clock was set back, and is forgiven.
        let debt = Some(*refilled_at - now).filter(|debt| *debt <= REFILL * BURST);
        let debt = debt.unwrap_or_default();
        let admitted = debt + REFILL <= REFILL * BURST;
        *refilled_at = now + debt + REFILL * u32::from(admitted);
        admitted
    }
}

/// Counts a costly command against its player's allowance. If that is spent, they are told so.
pub(super) fn admit(world: &mut World, player: Entity) -> bool {
    let Some(Player(id)) = world.get(player).cloned() else {
        return false;
    };
    let now = world.resource::<Clock>().now();
    let is_admitted = world.resource_mut::<Lookups>().admit(id, now);
    if !is_admitted {
        say(world, player, phrase!("error.slow_down"));
    }
    is_admitted
}

pub(super) fn enqueue(world: &mut World, player: Entity, lookup: Lookup) {
    if *world.resource::<StoreStatus>() != StoreStatus::Ready {
        say(world, player, phrase!("error.unreadable"));
    } else if admit(world, player) {
        let waiting = &mut world.resource_mut::<Lookups>().waiting;
        waiting.push_back((player, Listing::new(lookup)));
    }
}

/// Answers the lookup that has ended, and starts the next.
pub(super) fn advance(world: &mut World) {
    match world.resource_mut::<Lookups>().job.poll() {
        None => {}
        Some(((player, _), Err(_))) => say(world, player, phrase!("error.unreadable")),
        Some(((player, _), Ok(Some(lines)))) => {
            lines.into_iter().for_each(|line| say(world, player, line));
        }
        Some(((player, listing), Ok(None))) => {
            let mut lookups = world.resource_mut::<Lookups>();
            lookups.waiting.push_back((player, listing));
            world.resource_mut::<Alarm>().unfinished = true;
        }
    }
    let now = world.resource::<Clock>().now();
    world.resource_scope(|world, mut lookups: Mut<Lookups>| {
        if !lookups.job.is_running()
            && let Some(next) = lookups.waiting.pop_front()
        {
            lookups.job.start(
                world.resource::<Store>(),
                next,
                move |(_, listing), session| session.read(|tx| listing.read_next_step(tx, now)),
            );
        }
    });
}
