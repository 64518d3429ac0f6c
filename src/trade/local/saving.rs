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
    trade::{Storage, Tickets, TradeLink},
};

/// Asks the game to save players whose tickets have changed, for as long as the budget allows.
pub(in crate::trade) fn ask_for_saves(world: &mut World) {
    let mut slice = world.resource::<TradeLink>().driver.budget.begin();
    ask_within(world, &mut slice);
    world.resource_mut::<TradeLink>().driver.budget.end(slice);
}

/// An exit has no later tick to leave a save to.
pub(in crate::trade) fn ask_for_all_saves(world: &mut World) {
    let Worklist {
        saving, unsaved, ..
    } = world.resource_mut::<Worklist>().into_inner();
    while let Some(player) = saving.pop() {
        unsaved.insert(player);
    }
    ask_within(world, &mut Budget::default().begin());
}

fn ask_within(world: &mut World, slice: &mut Slice) -> Option<()> {
    let save = world.get_resource::<Storage>()?.save.clone();
    let now = world.resource::<TradeLink>().now();
    while let Some(player) = world.resource::<Worklist>().unsaved.first() {
        let need = need_of(world.get(player), world.get(player), now);
        if need == Need::Save && !slice.step() {
            world.resource_mut::<Alarm>().unfinished = true;
            break;
        }
        let mut worklist = world.resource_mut::<Worklist>();
        worklist.unsaved.pop();
        worklist.saving.insert(player);
        if need == Need::Save
            && let Some(receipt) = Receipt::new(world.entity(player))
        {
            match &save {
                Some(save) => save(world, player, receipt),
                None => receipt.confirm(),
            }
        }
    }
    Some(())
}

/// What a player's tickets need. Each player has one save under way at a time.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Nothing,
    Save,
    Receipt,
    /// The last save failed, and the next is asked for at this time.
    Retry(Timestamp),
}

fn need_of(trader: Option<&Trader>, tickets: Option<&Tickets>, now: Timestamp) -> Need {
    let (Some(trader), Some(tickets)) = (trader, tickets) else {
        return Need::Nothing;
    };
    let mut progress = trader.progress.lock();
    if progress.is_durable(tickets) {
        progress.wanted_since = None;
        return Need::Nothing;
    }
    // The clock may have been set back since.
    progress.wanted_since = Some(progress.wanted_since.map_or(now, |since| since.min(now)));
    if progress.is_overdue(now) && !mem::replace(&mut progress.warned, true) {
        warn!(
            "the game has not confirmed a save of {} in {OVERDUE:?}; their trades wait for it",
            progress.player
        );
    }
    // A retry time far ahead means that the clock was set back.
    if now < progress.retry_at && progress.retry_at <= now + RETRY {
        Need::Retry(progress.retry_at)
    } else if progress.receipts_out > 0 {
        Need::Receipt
    } else {
        Need::Save
    }
}

/// Takes in the receipts that have come back, and finds the players who then need another save.
pub(in crate::trade) fn collect_receipts(
    mut worklist: ResMut<Worklist>,
    mut link: ResMut<TradeLink>,
    mut alarm: ResMut<Alarm>,
    players: Query<(&Trader, &Tickets)>,
) {
    let returned = mem::take(&mut *worklist.returned.lock());
    for (progress, saved) in returned {
        progress.lock().receipts_out -= 1;
        match saved {
            Some(tickets) => report_saved(&progress, &tickets, &mut link),
            None => progress.lock().retry_at = link.now() + RETRY,
        }
    }
    let Worklist {
        saving, unsaved, ..
    } = &mut *worklist;
    saving.retain(|player| {
        let (trader, tickets) = players.get(player).ok().unzip();
        let need = need_of(trader, tickets, link.now());
        match need {
            Need::Save => {
                unsaved.insert(player);
                alarm.unfinished = true;
            }
            Need::Retry(at) => alarm.set(at),
            Need::Nothing | Need::Receipt => {}
        }
        matches!(need, Need::Receipt | Need::Retry(_))
    });
}
