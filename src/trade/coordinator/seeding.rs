//! New Pokemon for the pools: the only ones that the plugin creates.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
};

use bevy_ecs::prelude::*;
use tracing::error;

use super::{components::PoolItem, decisions::Decisions, state::GameView};
use crate::{
    node::{Chance, Node},
    pokemon::{Pokemon, Properties},
    store::to_json,
    text::Printable,
    trade::{PoolId, Storage, TradeEvent, records::Pooled, remote::ServesRemoteGame},
};

/// The node gives a new Pokemon its id, the game completes it, and the coordinator pools it.
pub(super) type Seeding<'w, 's> = ParamSet<
    'w,
    's,
    (
        GameView<'static>,
        Decisions<'static, 'static>,
        ResMut<'static, Node>,
        ResMut<'static, Chance>,
    ),
>;

pub(super) fn seed_new_pools(mut state: Seeding) {
    if !mem::take(&mut state.p1().coordinator.seeds_due) {
        return;
    }
    let rules = state.p0().coordinator.rules.clone();
    for pool in rules.config.pools.iter().filter(|it| !it.seeds.is_empty()) {
        let is_seeded = state.p0().coordinator.seeded.contains(&pool.id);
        if !is_seeded && let Err(why) = fill(&mut state, &pool.id, &pool.seeds, true) {
            error!("pool `{}` was not seeded: {}", pool.id, Printable(&why));
        }
    }
}

/// Adds a Pokemon to the pool for each property string, or none if any cannot be made.
pub(super) fn fill(
    state: &mut Seeding,
    pool: &PoolId,
    descriptions: &[String],
    seeds: bool,
) -> Result<(), String> {
    let (mut ids, mut pokemon) = (BTreeSet::new(), Vec::new());
    let rules = state.p0().coordinator.rules.clone();
    for description in descriptions {
        let properties = rules.config.seed(description);
        let new = properties.and_then(|properties| create(state, &properties));
        let new = new.map_err(|why| format!("{description:?}: {why}"))?;
        if !ids.insert(new.id.clone()) {
            return Err(format!("{description:?}: {}", taken(&new)));
        }
        pokemon.push(new);
    }
    let mut decisions = state.p1();
    for pokemon in &pokemon {
        spawn(&mut decisions, pool, pokemon);
    }
    let pool = pool.clone();
    decisions
        .coordinator
        .seeded
        .extend(seeds.then(|| pool.clone()));
    decisions.link.stage(TradeEvent::PoolFilled {
        pool,
        pokemon,
        seeds,
        generated: false,
    });
    Ok(())
}

/// Puts a new Pokemon into a pool. The caller stages the event that records it.
pub(super) fn spawn(
    decisions: &mut Decisions,
    pool: &PoolId,
    new: &Arc<Pokemon>,
) -> (Entity, PoolItem) {
    let item = Pooled {
        pool: pool.clone(),
        pokemon: new.clone(),
        depositor: None,
        joined_at: decisions.link.now(),
    };
    (decisions.coordinator).spawn_item(&mut decisions.commands, item)
}

pub(super) fn create(state: &mut Seeding, properties: &Properties) -> Result<Arc<Pokemon>, String> {
    let now = state.p1().link.now();
    let id = state
        .p2()
        .fresh_id(now)
        .ok_or("the node has no number yet")?;
    let (seed, keys) = (properties.create(id.into()), properties.game_keys());
    let pokemon = complete(state.p0().world, seed, keys)?;
    if !pokemon.is_within_limits() {
        Err("the game made it larger than a Pokemon may be".into())
    } else if state.p0().coordinator.holds(&pokemon.id) {
        Err(taken(&pokemon))
    } else {
        Ok(pokemon.into())
    }
}

/// Has the game attach its payload. A remote game cannot be asked, so it gets its own keys as a JSON
/// object, and builds the rest on delivery.
fn complete(
    world: &World,
    seed: Pokemon,
    keys: &BTreeMap<String, String>,
) -> Result<Pokemon, String> {
    match Storage::of(world) {
        Some(storage) if keys.is_empty() => storage.create(world, seed),
        Some(storage) => storage.create_with(world, seed, keys),
        None if !world.contains_resource::<ServesRemoteGame>() => Err(
            "the coordinator needs `TradeStoragePlugin` or `PartyPlugin` to create Pokemon".into(),
        ),
        None if keys.is_empty() => Ok(seed),
        None => Ok(seed.with_payload(0, to_json(keys))),
    }
}

fn taken(pokemon: &Pokemon) -> String {
    format!("the game gave it the id `{}`, which is taken", pokemon.id)
}
