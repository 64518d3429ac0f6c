//! How long a player's cooldowns are.

use std::{mem, time::Duration};

use bevy_ecs::prelude::*;
use tracing::warn;

use super::{trader::Trader, worklist::Worklist};
use crate::{
    clock::{Clock, Timestamp},
    player::PlayerMeta,
    trade::{Channel, channel::duration},
};

/// Each unusable value is logged once, up to this many, so that no player can flood the log.
const MAX_WARNINGS: usize = 256;

/// The first usable of: the player's meta for this channel, their meta for all, the channel's own.
pub(super) fn length(world: &mut World, player: Entity, channel: &Channel) -> Duration {
    if world
        .get::<PlayerMeta>(player)
        .is_none_or(PlayerMeta::is_empty)
    {
        return duration(channel.cooldown_seconds);
    }
    let channel_key = channel
        .cooldown_meta_channel_key_format
        .replace("{channel}", channel.id.as_str());
    for key in [&channel_key, &channel.cooldown_meta_global_key] {
        let Some(value) = world
            .get::<PlayerMeta>(player)
            .and_then(|meta| meta.get(key))
        else {
            continue;
        };
        match value.trim().parse::<f64>() {
            Ok(seconds) if seconds.is_finite() && seconds >= 0.0 => return duration(seconds),
            _ => {
                let value: String = value.chars().take(64).collect();
                let told = &mut world.resource_mut::<Worklist>().into_inner().bad_meta;
                if told.len() < MAX_WARNINGS && told.insert((key.clone(), value.clone())) {
                    warn!(
                        "the meta value {value:?} under {key:?} is not a number of seconds, and is passed over"
                    );
                }
            }
        }
    }
    duration(channel.cooldown_seconds)
}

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
