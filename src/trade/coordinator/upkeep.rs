//! Keeps each pool that has `generate` full, varied and fresh.

use std::{sync::Arc, time::Duration};

use tracing::error;

use super::{
    census::Census,
    components::PoolItem,
    decisions::{Decisions, Items},
    pool_index::PoolIndex,
    seeding::{self, Seeding},
};
use crate::{
    clock::Countdown,
    pokemon::{Name, Pokemon},
    text::Printable,
    trade::{Pool, RemovalReason, TradeEvent, active_rules::Rules, generator::Generator},
};

/// The most items of one pool that are added or replaced in a tick.
const CHANGES_PER_TICK: usize = 256;

/// How long a pool is left as it is after the game has failed to make a Pokemon for it.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(60);

pub(super) fn keep_pools_up(mut state: Seeding, items: Items) {
    let rules = state.p0().coordinator.rules.clone();
    for pool in rules.config.pools.iter().filter(|pool| pool.enabled) {
        if let (Some(generator), Some(generate)) = (rules.generators.get(&pool.id), &pool.generate)
        {
            let upkeep = Upkeep {
                rules: &rules,
                pool,
                generator,
                count: generate.count,
            };
            upkeep.run(&mut state, &items);
        }
    }
}

struct Upkeep<'a> {
    rules: &'a Rules,
    pool: &'a Pool,
    generator: &'a Generator,
    /// The size that the pool is filled to.
    count: usize,
}

impl Upkeep<'_> {
    fn run(&self, state: &mut Seeding, items: &Items) {
        if !self.take_census(&mut state.p1(), items) || self.is_paused(&mut state.p1()) {
            return;
        }
        let mut pokemon = Vec::new();
        let result = self.renew(state, items, &mut pokemon);
        let mut decisions = state.p1();
        if !pokemon.is_empty() {
            let (pool, seeds, generated) = (self.pool.id.clone(), false, true);
            decisions.link.stage(TradeEvent::PoolFilled {
                pool,
                pokemon,
                seeds,
                generated,
            });
        }
        let pause = Countdown::new(decisions.link.now(), PAUSE_AFTER_FAILURE);
        let index = self.index(&mut decisions);
        if let (Err(why), None) = (&result, index.pause) {
            let (id, why) = (&self.pool.id, Printable(why));
            error!("pool `{id}` cannot generate a Pokemon, and keeps the ones that it has: {why}");
        }
        index.pause = result.is_err().then_some(pause);
    }

    fn index<'a>(&self, decisions: &'a mut Decisions) -> &'a mut PoolIndex {
        (decisions.coordinator).pool(&mut decisions.commands, &self.pool.id)
    }

    fn is_paused(&self, decisions: &mut Decisions) -> bool {
        let now = decisions.link.now();
        let pause = &mut self.index(decisions).pause;
        *pause = pause.map(|pause| pause.corrected(now));
        let running = pause.filter(|pause| !pause.is_over(now));
        running
            .inspect(|pause| decisions.alarm.set(pause.ends_at()))
            .is_some()
    }

    /// Counts the new items by species, and tells whether all are counted now.
    fn take_census(&self, decisions: &mut Decisions, items: &Items) -> bool {
        let Some(limit) = self.pool.max_per_species else {
            return true;
        };
        let index = self.index(decisions);
        let allowance = index.items_per_tick();
        let new = || Census::new(limit, index.by_age.values().copied());
        let census = index.census.get_or_insert_with(new);
        for _ in 0..allowance {
            let Some(entity) = census.uncounted.pop_front() else {
                return true;
            };
            if let Ok(item) = items.get(entity) {
                census.count(entity, item.age(), &self.species_of(item.pokemon()));
            }
        }
        decisions.alarm.unfinished = true;
        false
    }

    /// Replaces the items that must go, and fills the pool. The new Pokemon are added to `made`.
    fn renew(
        &self,
        state: &mut Seeding,
        items: &Items,
        made: &mut Vec<Arc<Pokemon>>,
    ) -> Result<(), String> {
        for _ in 0..CHANGES_PER_TICK {
            let mut decisions = state.p1();
            let leaving = self.next_to_leave(&mut decisions, items);
            let index = self.index(&mut decisions);
            if leaving.is_none() && (index.by_age.len() >= self.count || index.is_out_of_species) {
                return Ok(());
            }
            // The new one comes first, so that a game that cannot make it loses nothing.
            let new = self.generate(state)?;
            let mut decisions = state.p1();
            self.index(&mut decisions).is_out_of_species = new.is_none();
            if let Some((item, reason)) = leaving {
                decisions.destroy(item, reason);
            }
            if let Some((pokemon, species)) = new {
                let (entity, item) = seeding::spawn(&mut decisions, &self.pool.id, &pokemon);
                if let Some(census) = &mut self.index(&mut decisions).census {
                    census.count(entity, item.age(), &species);
                }
                made.push(pokemon);
            }
        }
        state.p1().alarm.unfinished = true;
        Ok(())
    }

    fn next_to_leave<'a>(
        &self,
        decisions: &mut Decisions,
        items: &'a Items,
    ) -> Option<(&'a PoolItem, RemovalReason)> {
        let now = decisions.link.now();
        let index = self.index(decisions);
        if let Some(surplus) = index.census.as_ref().and_then(Census::surplus) {
            return Some((items.get(surplus).ok()?, RemovalReason::TooMany));
        }
        let (&(joined_at, _), &oldest) = index.by_age.first_key_value()?;
        let due = joined_at + self.pool.max_age?;
        if due > now || joined_at == now {
            decisions.alarm.set(due);
            return None;
        }
        Some((items.get(oldest).ok()?, RemovalReason::TooOld))
    }

    /// A new Pokemon and its base species, unless no species has room.
    fn generate(&self, state: &mut Seeding) -> Result<Option<(Arc<Pokemon>, Name)>, String> {
        let mut chance = state.p3().0.clone();
        let picked = {
            let mut decisions = state.p1();
            let census = self.index(&mut decisions).census.as_ref();
            self.generator.pick(&mut chance, |it| {
                census.is_none_or(|census| census.has_room(it))
            })
        };
        state.p3().0 = chance;
        let Some(properties) = picked else {
            return Ok(None);
        };
        let pokemon = seeding::create(state, &properties)?;
        let species = self.species_of(&pokemon);
        match &self.index(&mut state.p1()).census {
            // It would be replaced on every tick.
            Some(census) if !census.has_room(&species) => Err(format!(
                "the game made it a {}, of which the pool has enough",
                pokemon.species
            )),
            _ => Ok(Some((pokemon, species))),
        }
    }

    fn species_of(&self, pokemon: &Pokemon) -> Name {
        self.rules.species.traits(pokemon).base().clone()
    }
}
