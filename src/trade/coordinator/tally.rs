//! Ends daily counts with their days.

use bevy_ecs::prelude::*;

use super::{components::Tally, decisions::Decisions};

/// Checks go by the time and not by the entity, so a day's end can be spread over ticks.
const EXPIRIES_PER_TICK: usize = 256;

pub(super) fn end_days(mut decisions: Decisions, tallies: Query<&Tally>) {
    let now = decisions.link.now();
    for _ in 0..EXPIRIES_PER_TICK {
        // The last is out of date if the clock was set back.
        let by_day_end = &decisions.coordinator.index.tallies.by_day_end;
        let ends = by_day_end.first().into_iter().chain(by_day_end.last());
        let mut ends = ends.flat_map(|(_, entity)| tallies.get(*entity));
        let Some(Tally(ended)) = ends.find(|it| {
            it.0.counts
                .today
                .is_some_and(|today| !today.is_current(now))
        }) else {
            return;
        };
        let commands = &mut decisions.commands;
        (decisions.coordinator).change_tally(commands, &ended.player, &ended.channel, |counts| {
            counts.today = None
        });
    }
}
