//! The cooldowns of this node's players.

use std::mem;

use bevy_ecs::prelude::*;

use super::trader::Trader;
use crate::clock::{Clock, Timestamp};

/// Keeps each running cooldown within its own length when the clock is set back.
pub(in crate::trade) fn correct_cooldowns(
    clock: Res<Clock>,
    mut last_tick: Local<Timestamp>,
    mut traders: Query<&mut Trader>,
) {
    let now = clock.now();
    if now < mem::replace(&mut *last_tick, now) {
        for mut trader in &mut traders {
            for cooldown in trader.cooldowns.values_mut() {
                *cooldown = cooldown.corrected(now);
            }
        }
    }
}
