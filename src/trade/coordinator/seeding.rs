//! New Pokemon for the pools: the only ones that the plugin creates.

use std::{collections::BTreeSet, mem, sync::Arc};

use bevy_ecs::prelude::*;
use tracing::error;

use super::{decisions::Decisions, state::GameView};
use crate::{
    node::Node,
    pokemon::Pokemon,
    text::Printable,
    trade::{PoolId, Storage, TradeEvent, records::Pooled},
};

/// The node gives a new Pokemon its id, the game completes it, and the coordinator pools it.
pub(super) type Seeding<'w, 's> = ParamSet<
    'w,
    's,
    (
        GameView<'static>,
        Decisions<'static, 'static>,
        ResMut<'static, Node>,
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
    for description in descriptions {
        let new = create(state, description).map_err(|why| format!("{description:?}: {why}"))?;
        let id = &new.id;
        if state.p0().coordinator.holds(id) || !ids.insert(id.clone()) {
            return Err(format!(
                "the game gave {description:?} the id `{id}`, which is taken"
            ));
        }
        pokemon.push(Arc::new(new));
    }
    let mut decisions = state.p1();
    for pokemon in &pokemon {
        let item = Pooled {
            pool: pool.clone(),
            pokemon: pokemon.clone(),
            depositor: None,
        };
        (decisions.coordinator).spawn_item(&mut decisions.commands, item);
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
    });
    Ok(())
}

fn create(state: &mut Seeding, description: &str) -> Result<Pokemon, String> {
    let properties = state.p0().coordinator.rules.config.seed(description)?;
    let storage = Storage::of(state.p0().world)
        .ok_or("the coordinator needs `TradeStoragePlugin` or `PartyPlugin` to create Pokemon")?;
    let now = state.p1().link.now();
    let id = state
        .p2()
        .fresh_id(now)
        .ok_or("the node has no number yet")?;
    let (seed, keys) = (properties.create(id.into()), properties.game_keys());
    let pokemon = if keys.is_empty() {
        storage.create(state.p0().world, seed)?
    } else {
        storage.create_with(state.p0().world, seed, keys)?
    };
    if pokemon.is_within_limits() {
        Ok(pokemon)
    } else {
        Err("the game made it larger than a Pokemon may be".into())
    }
}
