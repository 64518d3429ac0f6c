//! How long entries and pool items have waited, and the entries that have waited too long.

use super::{
    components::{Age, QueueEntry},
    decisions::{Decisions, Entries, Items},
};
use crate::{
    clock::Timestamp,
    trade::{Cause, ReturnReason, channel::duration, records::Pooled},
};

/// Restarts each wait that began in what is now the future, since the clock was set back.
pub(super) fn correct(mut decisions: Decisions, entries: Entries, items: Items) {
    let now = decisions.link.now();
    let queues = decisions.coordinator.index.queues.values();
    let ahead = queues.flat_map(|it| it.by_age.iter().rev().take_while(|(age, _)| age.0 > now));
    for entity in Vec::from_iter(ahead.map(|(_, entity)| *entity)) {
        if let Ok(old) = entries.get(entity) {
            let mut new = QueueEntry::new(old.offer.clone(), old.band);
            new.since = now;
            (decisions.coordinator).replace_entry(&mut decisions.commands, (entity, old), new);
        }
    }
    let pools = decisions.coordinator.index.pools.values();
    let ahead = pools.flat_map(|it| it.by_age.iter().rev().take_while(|(age, _)| age.0 > now));
    let ahead = Vec::from_iter(ahead.flat_map(|(_, entity)| items.get(*entity)));
    for old in ahead.into_iter().rev() {
        let Decisions {
            coordinator,
            commands,
            ..
        } = &mut decisions;
        coordinator.despawn_item(commands, old);
        coordinator.spawn_item(
            commands,
            Pooled {
                joined_at: now,
                ..old.record.clone()
            },
        );
    }
}

pub(super) fn return_overdue(mut decisions: Decisions, entries: Entries) {
    let now = decisions.link.now();
    for (id, channel) in &decisions.coordinator.rules.clone().channels {
        while let Some(limit) = channel.config.max_wait_seconds
            && let Some(queue) = decisions.coordinator.index.queues.get(id)
            && let Some((&age, &oldest)) = queue.by_age.first_key_value()
            && let Ok(entry) = entries.get(oldest)
        {
            if let Some(due) = waits_until(age, limit, now) {
                decisions.alarm.set(due);
                break;
            }
            decisions.send_back(entry, Cause::Return(ReturnReason::WaitedTooLong));
        }
    }
}

/// Sets the alarm for the opening of each closed channel in which entries wait.
pub(super) fn await_openings(mut decisions: Decisions) {
    let Decisions {
        coordinator,
        link,
        alarm,
        ..
    } = &mut decisions;
    for (id, queue) in &coordinator.index.queues {
        if let Some(channel) = coordinator.rules.channels.get(id)
            && !queue.by_age.is_empty()
            && !channel.hours.is_open(link.now())
            && let Some(opening) = channel.hours.next_change(link.now())
        {
            alarm.set(opening);
        }
    }
}

/// When an entry will have waited this long, unless it has already.
pub(super) fn waits_until((since, _): Age, seconds: f64, now: Timestamp) -> Option<Timestamp> {
    let wait = duration(seconds);
    Some(since + wait).filter(|due| !wait.is_zero() && *due > now)
}
