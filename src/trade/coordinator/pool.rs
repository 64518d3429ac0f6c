//! Pool items, and drawing one.

use std::collections::BTreeMap;

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use foldhash::HashMap;
use rand::{Rng, RngExt, seq::IteratorRandom};

use super::note_discard;
use crate::{
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    trade::{PoolId, records::Pooled},
};

/// How many blind picks a draw makes before it looks through the whole pool.
const BLIND_PICKS: usize = 16;

/// A Pokemon in a pool. These entities exist on the coordinator's node.
#[derive(Component, Debug)]
#[component(immutable, on_insert = Pools::index, on_discard = Pools::unindex)]
pub struct PoolItem(pub(super) Pooled);

impl PoolItem {
    /// Its pool.
    pub fn pool(&self) -> &PoolId {
        &self.0.pool
    }

    /// The Pokemon.
    pub fn pokemon(&self) -> &Pokemon {
        &self.0.pokemon
    }

    /// Who traded it in. Nobody did if it is a seed or an admin's addition.
    pub fn depositor(&self) -> Option<&PlayerId> {
        self.0.depositor.as_ref()
    }
}

#[derive(Resource, Default)]
pub(super) struct Pools {
    pools: BTreeMap<PoolId, Stock>,
    by_pokemon: HashMap<PokemonId, (PoolId, usize)>,
}

#[derive(Default)]
pub(super) struct Stock {
    items: Vec<(Entity, Pooled)>,
    /// Raised by each item that joins.
    pub version: u64,
}

impl Stock {
    /// One of the items that `fits`, uniformly at random.
    pub fn draw(
        &self,
        chance: &mut impl Rng,
        fits: impl Fn(&Pooled) -> bool,
    ) -> Option<&(Entity, Pooled)> {
        let picks =
            (0..BLIND_PICKS.min(self.items.len())).map(|_| chance.random_range(..self.items.len()));
        let lucky = picks
            .map(|index| &self.items[index])
            .find(|(_, item)| fits(item));
        lucky.or_else(|| {
            self.items
                .iter()
                .filter(|(_, item)| fits(item))
                .choose(chance)
        })
    }
}

impl Pools {
    /// A pool's items, if it has any.
    pub fn stock(&self, pool: &PoolId) -> Option<&Stock> {
        self.pools.get(pool).filter(|stock| !stock.items.is_empty())
    }

    pub fn find(&self, pokemon: &PokemonId) -> Option<&(Entity, Pooled)> {
        let (pool, index) = self.by_pokemon.get(pokemon)?;
        self.pools.get(pool)?.items.get(*index)
    }

    pub fn sizes(&self) -> BTreeMap<PoolId, usize> {
        let pools = self.pools.iter();
        pools
            .map(|(id, stock)| (id.clone(), stock.items.len()))
            .collect()
    }

    fn index(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        let Some(item) = world.get(entity).map(|PoolItem(item)| item.clone()) else {
            return;
        };
        let pools = world.resource_mut::<Self>().into_inner();
        let stock = pools.pools.entry(item.pool.clone()).or_default();
        pools.by_pokemon.insert(
            item.pokemon.id.clone(),
            (item.pool.clone(), stock.items.len()),
        );
        stock.items.push((entity, item));
        stock.version += 1;
    }

    fn unindex(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        note_discard(&mut world, entity);
        let Some(id) = world
            .get(entity)
            .map(|PoolItem(item)| item.pokemon.id.clone())
        else {
            return;
        };
        let pools = world.resource_mut::<Self>().into_inner();
        if let Some((pool, index)) = pools.by_pokemon.remove(&id)
            && let Some(stock) = pools.pools.get_mut(&pool)
        {
            stock.items.swap_remove(index);
            if let Some((_, moved)) = stock.items.get(index) {
                pools
                    .by_pokemon
                    .insert(moved.pokemon.id.clone(), (pool, index));
            }
        }
    }
}
