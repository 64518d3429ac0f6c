//! What becomes of an entry that finds no partner: it trades with the pool, or it is returned.
//!
//! An entry looks through the pool once. If it finds nothing to draw, it is *unserved*. From then
//! on each new item looks for an unserved entry, so that a swap costs the same however many wait.

use bevy_ecs::{entity::EntityHashMap, prelude::*, system::SystemParam};

use super::{
    components::{Age, PoolItem, QueueEntry},
    decisions::{Decisions, Entries},
};
use crate::{
    node::Chance,
    trade::{
        Band, Cause, ChannelModules, PoolId, ReturnReason,
        active_rules::{ChannelRules, Rules},
        channel::duration,
        records::Pooled,
        validation::band_of,
    },
};

/// Restarts each wait that began in what is now the future, since the clock was set back.
pub(super) fn correct_waits(mut decisions: Decisions, entries: Entries) {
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
}

pub(super) fn return_overdue(mut decisions: Decisions, entries: Entries) {
    for (id, channel) in &decisions.coordinator.rules.clone().channels {
        while let Some(limit) = channel.config.max_wait_seconds
            && let Some(queue) = decisions.coordinator.index.queues.get(id)
            && let Some((&age, &oldest)) = queue.by_age.first_key_value()
            && has_waited(&mut decisions, age, limit)
            && let Ok(entry) = entries.get(oldest)
        {
            decisions.send_back(entry, Cause::Return(ReturnReason::WaitedTooLong));
        }
    }
}

/// Whether an entry has waited this long. If not, the alarm is set for when it will have.
fn has_waited(decisions: &mut Decisions, (since, _): Age, seconds: f64) -> bool {
    let wait = duration(seconds);
    let has_waited = wait.is_zero() || since + wait <= decisions.link.now();
    if !has_waited {
        decisions.alarm.set(since + wait);
    }
    has_waited
}

#[derive(SystemParam)]
pub(super) struct PoolItems<'w, 's> {
    spawned: Query<'w, 's, &'static PoolItem>,
    /// The offers that have joined during this run of the system, which the query cannot see yet.
    joining: Local<'s, EntityHashMap<Pooled>>,
    modules: Res<'w, ChannelModules>,
}

pub(super) fn trade_with_pools(
    mut decisions: Decisions,
    entries: Entries,
    mut items: PoolItems,
    mut chance: ResMut<Chance>,
) {
    let rules = decisions.coordinator.rules.clone();
    for channel in rules.channels.values() {
        let mut pools = rules.config.pools.iter().filter(|pool| pool.enabled);
        if let Some(pool) = pools.find(|pool| Some(&pool.id) == channel.config.pool_id.as_ref())
            && decisions.coordinator.is_open(channel)
        {
            let (rules, pool) = (&*rules, &pool.id);
            let draws = Draws {
                rules,
                channel,
                pool,
            };
            while let Some((entry, item)) =
                draws.next(&mut decisions, &entries, &items, &mut chance)
            {
                swap(&mut decisions, &mut items, entry, item);
            }
        }
    }
    items.joining.clear();
}

impl PoolItems<'_, '_> {
    fn get(&self, item: Entity) -> Option<&Pooled> {
        let spawned = self.spawned.get(item).map(|item| &item.0);
        spawned.ok().or_else(|| self.joining.get(&item))
    }
}

/// One channel's draws from its pool.
struct Draws<'a> {
    rules: &'a Rules,
    channel: &'a ChannelRules,
    pool: &'a PoolId,
}

impl Draws<'_> {
    /// The next entry that trades with the pool, and the item that it draws.
    fn next<'a>(
        &self,
        decisions: &mut Decisions,
        entries: &'a Entries,
        items: &PoolItems,
        chance: &mut Chance,
    ) -> Option<(&'a QueueEntry, Pooled)> {
        let (config, limits) = (&self.channel.config, self.channel.config.pool_draw);
        // A rule that is out of time has not seen every item, so the next tick tries again.
        let is_behind = || (items.modules.0.get(&config.id)).is_some_and(|it| it.is_behind());
        let fits = |entry: &QueueEntry, item: Entity| {
            items.get(item).is_some_and(|item| {
                !(limits.not_own && item.depositor.as_ref() == Some(&entry.offer.player))
                    && self.drawn_by(items, item) == Some(entry.band.filter(|_| limits.same_band))
            })
        };
        loop {
            let index = &mut decisions.coordinator.index;
            let (queue, pool) = (
                index.queues.get_mut(&config.id)?,
                index.pools.get(self.pool)?,
            );
            while !queue.unserved.is_empty()
                && let Some((&number, &item)) = pool.by_number.range(queue.first_new_item..).next()
            {
                let item = items.get(item)?;
                let unserved =
                    (self.drawn_by(items, item)).and_then(|band| queue.unserved.get(&band));
                let excluded = item.depositor.as_ref().filter(|_| limits.not_own);
                if let Some(age) = unserved.and_then(|unserved| unserved.oldest(excluded, |_| true))
                {
                    let entry = entries.get(*queue.by_age.get(&age)?).ok()?;
                    let drawn = pool.draw(&mut chance.0, number, |item| fits(entry, item))?;
                    return Some((entry, items.get(drawn)?.clone()));
                } else if is_behind() {
                    return None;
                }
                queue.first_new_item = number + 1;
            }
            queue.first_new_item = pool.next_number;

            let age = *queue.undrawn.first()?;
            let entry = entries.get(*queue.by_age.get(&age)?).ok()?;
            if !has_waited(decisions, age, config.pool_wait_seconds) {
                return None;
            }
            let index = &mut decisions.coordinator.index;
            let (queue, pool) = (
                index.queues.get_mut(&config.id)?,
                index.pools.get(self.pool)?,
            );
            let (player, band) = (&entry.offer.player, entry.band.filter(|_| limits.same_band));
            // An item has one depositor, so if two players of a band are unserved, nobody can draw.
            let must_fail = queue.unserved.get(&band).is_some_and(|unserved| {
                !limits.not_own || unserved.players() > 1 || unserved.contains(player)
            });
            if !must_fail {
                match pool.draw(&mut chance.0, 0, |item| fits(entry, item)) {
                    Some(drawn) => return Some((entry, items.get(drawn)?.clone())),
                    None if is_behind() => return None,
                    None => {}
                }
            }
            queue.undrawn.pop_first();
            queue.unserved.entry(band).or_default().insert(player, age);
        }
    }

    /// Whether the channel's entries may draw an item, and if so which band they need, if any.
    fn drawn_by(&self, items: &PoolItems, item: &Pooled) -> Option<Option<Band>> {
        let limits = self.channel.config.pool_draw;
        if !limits.same_band && !limits.channel_rules {
            return Some(None);
        }
        let traits = self.rules.species.traits(&item.pokemon);
        let band = band_of(&items.modules, self.channel, &item.pokemon, &traits).ok()??;
        let passes = !limits.channel_rules || self.channel.check(&traits).is_ok();
        passes.then_some(limits.same_band.then_some(band))
    }
}

/// The item leaves before the offer joins, so the pool keeps its size and nobody draws their offer.
fn swap(decisions: &mut Decisions, items: &mut PoolItems, entry: &QueueEntry, item: Pooled) {
    (decisions.coordinator).despawn_item(&mut decisions.commands, &item);
    let deposit = Pooled {
        pool: item.pool.clone(),
        pokemon: entry.offer.pokemon.clone(),
        depositor: Some(entry.offer.player.clone()),
    };
    let (pool, depositor) = (item.pool, item.depositor);
    decisions.resolve(entry, item.pokemon, Cause::PoolTrade { pool, depositor });
    let entity = (decisions.coordinator).spawn_item(&mut decisions.commands, deposit.clone());
    items.joining.insert(entity, deposit);
}
