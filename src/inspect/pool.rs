//! What the pools hold.

use std::sync::Arc;

use serde::Serialize;

use super::{Inspector, Scan, scan::Step};
use crate::{
    player::PlayerId,
    pokemon::Pokemon,
    store::{StoreError, Transaction},
    trade::{
        PoolId,
        records::{POOLED, Pooled},
    },
};

/// A Pokemon in a pool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PooledPokemon {
    /// The pool.
    pub pool: PoolId,
    /// The Pokemon.
    pub pokemon: Arc<Pokemon>,
    /// Who put it there. Nobody did if the pool made it or an admin added it.
    pub depositor: Option<PlayerId>,
}

impl Inspector {
    /// What one pool holds, or all, by pool and then by id.
    pub fn pool(&mut self, only: Option<&PoolId>) -> Result<Vec<PooledPokemon>, StoreError> {
        self.session
            .read(|tx| Scan::run(|scan| pool(tx, scan, only)))
    }
}

pub(crate) fn pool(
    tx: &mut Transaction,
    scan: &mut Scan<PooledPokemon>,
    only: Option<&PoolId>,
) -> Step<PooledPokemon> {
    let select = |item: Pooled| {
        let wanted = only.is_none_or(|pool| *pool == item.pool);
        wanted.then_some(PooledPokemon {
            pool: item.pool,
            pokemon: item.pokemon,
            depositor: item.depositor,
        })
    };
    scan.step(tx, &POOLED, select, |item| item.pool.clone())
}
