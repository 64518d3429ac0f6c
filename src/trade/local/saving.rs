//! Asks the game to save players, and takes in its receipts.

use std::mem;

use bevy_ecs::prelude::*;
use tracing::warn;

use super::{
    receipt::Receipt,
    save_progress::{OVERDUE, report_saved},
    trader::Trader,
    worklist::{RETRY, Worklist},
};
use crate::{
    clock::{Alarm, Timestamp},
    stream::{Budget, Slice},
    trade::{Storage, TradeLink},
};

/// Asks the game to save players whose tickets have changed, for as long as the budget allows.
pub(in crate::trade) fn ask_for_saves(world: &mut World) {
    let mut slice = world.resource::<TradeLink>().driver.budget.begin();
    ask_within(world, &mut slice);
    world.resource_mut::<TradeLink>().driver.budget.end(slice);
}

/// An exit has no later tick to leave a save to.
pub(in crate::trade) fn ask_for_all_saves(world: &mut World) {
    ask_within(world, &mut Budget::default().begin());
}

fn ask_within(world: &mut World, slice: &mut Slice) -> Option<()> {
    let save = world.get_resource::<Storage>()?.save.clone();
    let now = world.resource::<TradeLink>().now();
    for _ in 0..world.resource::<Worklist>().unsaved.len() {
        let player = world.resource::<Worklist>().unsaved.first()?;
        let is_due = is_save_due(world, player, now);
        if is_due == Some(true) && !slice.step() {
            world.resource_mut::<Alarm>().unfinished = true;
            break;
        }
        let unsaved = &mut world.resource_mut::<Worklist>().into_inner().unsaved;
        unsaved.pop();
        let Some(is_due) = is_due else { continue };
        unsaved.insert(player);
        if is_due && let Some(receipt) = Receipt::new(world.entity(player)) {
            match &save {
                Some(save) => save(world, player, receipt),
                None => receipt.confirm(),
            }
        }
    }
    Some(())
}

/// Whether to ask for a player's save now, or `None` if they need none. Each has one at a time.
fn is_save_due(world: &mut World, player: Entity, now: Timestamp) -> Option<bool> {
    let mut progress = world.get::<Trader>(player)?.progress.lock();
    if progress.is_durable(world.get(player)?) {
        progress.wanted_since = None;
        return None;
    }
    // The clock may have been set back since.
    progress.wanted_since = Some(progress.wanted_since.map_or(now, |since| since.min(now)));
    if progress.is_overdue(now) && !mem::replace(&mut progress.warned, true) {
        warn!(
            "the game has not confirmed a save of {} in {OVERDUE:?}; their trades wait for it",
            progress.player
        );
    }
    let (is_idle, retry_at) = (progress.receipts_out == 0, progress.retry_at);
    drop(progress);
    // A retry time far ahead means that the clock was set back.
    let must_wait = now < retry_at && retry_at <= now + RETRY;
    if must_wait {
        world.resource_mut::<Alarm>().set(retry_at);
    }
    Some(is_idle && !must_wait)
}

pub(in crate::trade) fn collect_receipts(worklist: Res<Worklist>, mut link: ResMut<TradeLink>) {
    let returned = mem::take(&mut *worklist.returned.lock());
    for (progress, saved) in returned {
        progress.lock().receipts_out -= 1;
        match saved {
            Some(tickets) => report_saved(&progress, &tickets, &mut link),
            None => progress.lock().retry_at = link.now() + RETRY,
        }
    }
}
