//! Ends cooldowns on time.

use bevy_ecs::prelude::*;

use super::{components::Cooldown, state::Coordinator};
use crate::trade::{TradeLink, records::CooldownRecord};

/// Checks go by the time and not by the entity, so many expiries can be spread over ticks.
const EXPIRIES_PER_TICK: usize = 1024;

/// Restarts each cooldown that began in what is now the future, since the clock was set back.
pub(super) fn correct(
    mut commands: Commands,
    mut coordinator: ResMut<Coordinator>,
    link: Res<TradeLink>,
    cooldowns: Query<&Cooldown>,
) {
    let now = link.now();
    if coordinator.index.cooldowns.latest_start <= now {
        return;
    }
    coordinator.index.cooldowns.latest_start = now;
    for Cooldown(record) in cooldowns.iter().filter(|it| it.0.started_at > now) {
        let restarted = CooldownRecord {
            started_at: now,
            ends_at: record.countdown().corrected(now).ends_at(),
            ..record.clone()
        };
        coordinator.start_cooldown(&mut commands, restarted);
    }
}

pub(super) fn expire(
    mut commands: Commands,
    mut coordinator: ResMut<Coordinator>,
    link: Res<TradeLink>,
    cooldowns: Query<&Cooldown>,
) {
    for _ in 0..EXPIRIES_PER_TICK {
        let next = coordinator.index.cooldowns.by_end.first();
        let due = next.filter(|(end, _)| *end <= link.now());
        let Some(cooldown) = due.and_then(|(_, entity)| cooldowns.get(*entity).ok()) else {
            return;
        };
        coordinator.end_cooldown(&mut commands, cooldown.player(), cooldown.channel());
    }
}
