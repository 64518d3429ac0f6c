//! New Pokemon for the pools: the only ones that the plugin creates.

use std::{collections::BTreeSet, mem, sync::Arc};

use bevy_ecs::prelude::*;
use tracing::error;

use super::{Coordinator, holds, now, pool::PoolItem, rules, stage};
use crate::{
    node::Node,
    pokemon::{Pokemon, Properties},
    text::Printable,
    trade::{PoolId, Storage, TradeEvent, records::Pooled},
};

pub(super) fn seed_new_pools(world: &mut World) {
    if !mem::take(&mut world.resource_mut::<Coordinator>().seeds_due) {
        return;
    }
    for pool in &rules(world).config.pools {
        if !pool.seeds.is_empty()
            && !world.resource::<Coordinator>().seeded.contains(&pool.id)
            && let Err(why) = fill(world, &pool.id, &pool.seeds, true)
        {
            error!("pool `{}` was not seeded: {}", pool.id, Printable(&why));
        }
    }
}

/// Adds a Pokemon to the pool for each property string, or none if any cannot be made.
pub(super) fn fill(
    world: &mut World,
    pool: &PoolId,
    descriptions: &[String],
    seeds: bool,
) -> Result<(), String> {
    let mut ids = BTreeSet::new();
    let mut pokemon = Vec::new();
    for description in descriptions {
        let new = create(world, description).map_err(|why| format!("{description:?}: {why}"))?;
        if holds(world, &new.id) || !ids.insert(new.id.clone()) {
            return Err(format!(
                "the game gave {description:?} the id `{}`, which is taken",
                new.id
            ));
        }
        pokemon.push(Arc::new(new));
    }
    for pokemon in &pokemon {
        world.spawn(PoolItem(Pooled {
            pool: pool.clone(),
            pokemon: pokemon.clone(),
            depositor: None,
        }));
    }
    if seeds {
        world
            .resource_mut::<Coordinator>()
            .seeded
            .insert(pool.clone());
    }
    let pool = pool.clone();
    stage(
        world,
        TradeEvent::PoolFilled {
            pool,
            pokemon,
            seeds,
        },
    );
    Ok(())
}

fn create(world: &mut World, description: &str) -> Result<Pokemon, String> {
    let properties = description
        .parse::<Properties>()
        .map_err(|error| error.to_string())?;
    let storage = Storage::of(world)
        .ok_or("the coordinator needs `TradeStoragePlugin` or `PartyPlugin` to create Pokemon")?;
    let now = now(world);
    let id = world
        .resource_mut::<Node>()
        .fresh_id(now)
        .ok_or("the node has no number yet")?;
    let pokemon = storage.create(world, properties.create(id.into()))?;
    if pokemon.is_within_limits() {
        Ok(pokemon)
    } else {
        Err("the game made it larger than a Pokemon may be".into())
    }
}
