//! Trades the entries that have found no partner with their channels' pools.
//!
//! An entry looks through the pool once. If it finds nothing to draw, it is *unserved*. From then
//! on each fresh item looks for an unserved entry, so that a swap costs the same however many wait.

use std::cmp::Reverse;

use bevy_ecs::{entity::EntityHashMap, prelude::*, system::SystemParam};
use rand::Rng;

use super::{
    components::{PoolItem, QueueEntry},
    decisions::{Decisions, Entries},
    draw_index::{Among, Class, DrawIndex},
    state::GameView,
    waits::waits_until,
};
use crate::{
    clock::Timestamp,
    node::Chance,
    trade::{
        Band, Cause, ChannelModules, Drawable, Offered, Pool,
        active_rules::{ChannelRules, Rules},
        custom_rules::GameRules,
        records::Pooled,
        validation::band_of,
    },
};

#[derive(SystemParam)]
pub(super) struct PoolItems<'w, 's> {
    spawned: Query<'w, 's, &'static PoolItem>,
    /// The offers that have joined during this run of the system, which the query cannot see yet.
    joining: Local<'s, EntityHashMap<PoolItem>>,
    modules: Res<'w, ChannelModules>,
}

impl PoolItems<'_, '_> {
    fn get(&self, item: Entity) -> Option<&PoolItem> {
        self.spawned
            .get(item)
            .ok()
            .or_else(|| self.joining.get(&item))
    }
}

pub(super) fn trade_with_pools(
    mut state: ParamSet<(GameView, Decisions, ResMut<Chance>)>,
    entries: Entries,
    mut items: PoolItems,
) {
    let (rules, now) = (state.p0().coordinator.rules.clone(), state.p1().link.now());
    let mut chance = state.p2().0.clone();
    for channel in rules.channels.values() {
        let mut pools = rules.config.pools.iter().filter(|pool| pool.enabled);
        let Some(pool) = pools.find(|pool| Some(&pool.id) == channel.config.pool_id.as_ref())
        else {
            continue;
        };
        let draws = Draws {
            rules: &rules,
            channel,
            pool,
            now,
        };
        let Some(mut allowance) = draws.begin(&mut state.p1()) else {
            continue;
        };
        while draws
            .sort(&mut state.p1(), &items, &mut allowance)
            .is_some()
            && let Some(step) = draws.next_step(&state.p0(), &entries, &items, &mut chance)
            && draws.take(step, &mut state.p1(), &mut items).is_some()
        {
            // A deposit that replaces a drawn item is sorted on top of the allowance.
            allowance += 1;
        }
    }
    state.p2().0 = chance;
    items.joining.clear();
}

enum Step<'a> {
    Swap(&'a QueueEntry, Entity),
    /// No unserved entry can draw the first fresh item.
    PassItem,
    /// The oldest undrawn entry can draw nothing.
    PassEntry(&'a QueueEntry),
    /// Nothing more can be drawn until this time.
    WaitUntil(Timestamp),
}

/// One channel's draws from its pool, on one tick.
struct Draws<'a> {
    rules: &'a Rules,
    channel: &'a ChannelRules,
    pool: &'a Pool,
    now: Timestamp,
}

impl Draws<'_> {
    /// Readies the channel's index if it is open, and tells how many items it may sort on this tick.
    fn begin(&self, decisions: &mut Decisions) -> Option<usize> {
        let id = &self.channel.config.id;
        let is_open = decisions.coordinator.is_open(id, self.now);
        let pool = decisions.coordinator.index.pools.get_mut(&self.pool.id)?;
        if !is_open {
            pool.draws.remove(id);
            return None;
        }
        let new = || DrawIndex::new(pool.by_age.values().copied());
        let index = pool.draws.entry(id.clone()).or_insert_with(new);
        while let Some(&Reverse((until, item))) = index.resting.peek()
            && until <= self.now
        {
            index.resting.pop();
            index.unsorted.push_back(item);
        }
        Some(pool.items_per_tick())
    }

    /// Gives each new item its class. It gives `None` if some are left for a later tick, since a draw
    /// must be among them all.
    fn sort(
        &self,
        decisions: &mut Decisions,
        items: &PoolItems,
        allowance: &mut usize,
    ) -> Option<()> {
        let (id, all) = (&self.channel.config.id, &mut decisions.coordinator.index);
        let pool = all.pools.get_mut(&self.pool.id)?;
        let index = pool.draws.get_mut(id)?;
        while let Some(&entity) = index.unsorted.front() {
            let item = items
                .get(entity)
                .filter(|it| pool.by_age.contains_key(&it.age()));
            let is_joining = items.joining.contains_key(&entity);
            if let Some(until) = item.and_then(|item| self.rests_until(item, is_joining)) {
                index.resting.push(Reverse((until, entity)));
            } else if let Some(item) = item {
                let class = self.class_of(&items.modules, item);
                let is_behind = || items.modules.0.get(id).is_some_and(|it| it.is_behind());
                if *allowance == 0 || (class.is_none() && is_behind()) {
                    decisions.alarm.unfinished = true;
                    return None;
                }
                *allowance -= 1;
                class
                    .into_iter()
                    .for_each(|class| index.insert(entity, class));
            }
            index.unsorted.pop_front();
        }
        if all.queues.get(id).is_none_or(|it| it.unserved.is_empty()) {
            index.fresh.clear();
        } else if let Some(&Reverse((until, _))) = index.resting.peek() {
            decisions.alarm.set(until);
        }
        Some(())
    }

    /// A deposit rests for the pool's `min_age`, and until `max_per_species` has been applied to it.
    fn rests_until(&self, item: &PoolItem, is_joining: bool) -> Option<Timestamp> {
        let until = item.joined_at() + self.pool.min_age.unwrap_or_default();
        let is_uncounted = is_joining && self.pool.max_per_species.is_some();
        (item.depositor().is_some() && (until > self.now || is_uncounted)).then_some(until)
    }

    /// `None` means that the channel's entries cannot draw the item.
    fn class_of(&self, modules: &ChannelModules, item: &PoolItem) -> Option<Class> {
        let (config, limits) = (&self.channel.config, self.channel.config.pool_draw);
        let is_narrowed = limits.same_band || limits.channel_rules;
        let mut class = Class {
            band: None,
            weight: 1.0,
            is_lucky: false,
        };
        if !is_narrowed && config.pool_odds.is_empty() && config.pity.is_none() {
            return Some(class);
        }
        let traits = self.rules.species.traits(item.pokemon());
        if is_narrowed {
            let band = band_of(modules, self.channel, item.pokemon(), &traits).ok()??;
            class.band = limits.same_band.then_some(band);
        }
        class.weight = self.channel.draw_weight(&traits);
        class.is_lucky = traits.has_any(&self.channel.pity);
        let passes = !limits.channel_rules || self.channel.check(&traits).is_ok();
        (passes && class.weight > 0.0).then_some(class)
    }

    fn next_step<'a>(
        &self,
        view: &GameView,
        entries: &'a Entries,
        items: &PoolItems,
        chance: &mut impl Rng,
    ) -> Option<Step<'a>> {
        let (config, all) = (&self.channel.config, &view.coordinator.index);
        let queue = all.queues.get(&config.id)?;
        let index = all.pools.get(&self.pool.id)?.draws.get(&config.id)?;
        let entry = |age| entries.get(*queue.by_age.get(&age)?).ok();
        let share = |entry: &QueueEntry, item| {
            items
                .get(item)
                .map_or(0.0, |it| self.share(view, entry, it))
        };
        let mut draw = |entry: &'a QueueEntry, only_fresh| {
            let unlucky = all
                .tallies
                .counts(&entry.offer.player, &config.id)
                .unlucky_draws;
            let is_pitied = config
                .pity
                .as_ref()
                .is_some_and(|pity| unlucky >= pity.after);
            let mut draw = |only_lucky| {
                let among = Among {
                    band: self.band_needed(entry),
                    only_lucky,
                    only_fresh,
                };
                index.draw(chance, among, |item| share(entry, item))
            };
            let item = is_pitied
                .then(|| draw(true))
                .flatten()
                .or_else(|| draw(false));
            item.map(|item| Step::Swap(entry, item))
        };

        if let Some(&fresh) = index.fresh.front() {
            let unserved = index
                .class_of(fresh)
                .and_then(|it| queue.unserved.get(&it.band));
            let owner = items.get(fresh).and_then(PoolItem::depositor);
            let owner = owner.filter(|_| config.pool_draw.not_own);
            let fits = |age| entry(age).is_some_and(|entry| share(entry, fresh) > 0.0);
            let served = unserved
                .and_then(|it| it.oldest(owner, fits))
                .and_then(entry);
            return Some(
                served
                    .and_then(|entry| draw(entry, true))
                    .unwrap_or(Step::PassItem),
            );
        }
        let next = entry(*queue.undrawn.first()?)?;
        if let Some(due) = waits_until(next.age(), config.pool_wait_seconds, self.now) {
            return Some(Step::WaitUntil(due));
        }
        // Only the game's rules can tell one player's entries apart.
        let game = view.world.resource::<GameRules>();
        let unserved = queue.unserved.get(&self.band_needed(next));
        let must_fail = game.pair.is_empty()
            && game.draw.is_empty()
            && unserved.is_some_and(|it| it.contains(&next.offer.player));
        let swap = if must_fail { None } else { draw(next, false) };
        Some(swap.unwrap_or(Step::PassEntry(next)))
    }

    fn band_needed(&self, entry: &QueueEntry) -> Option<Band> {
        entry
            .band
            .filter(|_| self.channel.config.pool_draw.same_band)
    }

    /// From 0 to 1: how much of its weight an item has for this entry.
    fn share(&self, view: &GameView, entry: &QueueEntry, item: &PoolItem) -> f64 {
        let (game, offer) = (view.world.resource::<GameRules>(), entry.offer.offered());
        let (pokemon, depositor) = (item.pokemon(), item.depositor());
        if let Some(player) = depositor {
            let is_barred = match player == offer.player {
                true => self.channel.config.pool_draw.not_own,
                false => view.coordinator.accounts(offer.player).contains(player),
            };
            let deposit = Offered {
                player,
                pokemon,
                ..offer
            };
            if is_barred
                || !game
                    .pair
                    .iter()
                    .all(|rule| rule(view.world, deposit, offer))
            {
                return 0.0;
            }
        }
        let item = Drawable { pokemon, depositor };
        game.draw
            .iter()
            .map(|rule| rule(view.world, offer, item))
            .product()
    }

    /// Gives `None` if it is the last step of this tick.
    fn take(&self, step: Step, decisions: &mut Decisions, items: &mut PoolItems) -> Option<()> {
        let (id, all) = (&self.channel.config.id, &mut decisions.coordinator.index);
        let index = all.pools.get_mut(&self.pool.id)?.draws.get_mut(id)?;
        match step {
            Step::Swap(entry, item) => {
                let is_lucky = index.class_of(item)?.is_lucky;
                if self.channel.config.pity.is_some() {
                    let commands = &mut decisions.commands;
                    (decisions.coordinator).change_tally(commands, &entry.offer.player, id, |it| {
                        it.unlucky_draws = if is_lucky {
                            0
                        } else {
                            it.unlucky_draws.saturating_add(1)
                        };
                    });
                }
                let (entity, deposit) = swap(decisions, entry, items.get(item)?);
                items.joining.insert(entity, deposit);
            }
            Step::PassItem => drop(index.fresh.pop_front()),
            Step::PassEntry(entry) => {
                let queue = all.queues.get_mut(id)?;
                queue.undrawn.pop_first();
                let unserved = queue.unserved.entry(self.band_needed(entry)).or_default();
                unserved.insert(&entry.offer.player, entry.age());
            }
            Step::WaitUntil(due) => {
                decisions.alarm.set(due);
                return None;
            }
        }
        Some(())
    }
}

/// The item leaves before the offer joins, so the pool keeps its size and nobody draws their offer.
fn swap(decisions: &mut Decisions, entry: &QueueEntry, item: &PoolItem) -> (Entity, PoolItem) {
    (decisions.coordinator).despawn_item(&mut decisions.commands, item);
    let Pooled {
        pool,
        pokemon,
        depositor,
        ..
    } = item.record.clone();
    let deposit = Pooled {
        pool: pool.clone(),
        pokemon: entry.offer.pokemon.clone(),
        depositor: Some(entry.offer.player.clone()),
        joined_at: decisions.link.now(),
    };
    decisions.resolve(entry, pokemon, Cause::PoolTrade { pool, depositor });
    (decisions.coordinator).spawn_item(&mut decisions.commands, deposit)
}
