//! What the pools hold.

use std::sync::Arc;

use serde::Serialize;

use super::Inspector;
use crate::{
    player::PlayerId,
    pokemon::Pokemon,
    store::{StoreError, Transaction},
    trade::{PoolId, records::POOLED},
};

/// A Pokemon in a pool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PooledPokemon {
    /// The pool.
    pub pool: PoolId,
    /// The Pokemon.
    pub pokemon: Arc<Pokemon>,
    /// Who put it there. Nobody did if it is a seed or an admin's addition.
    pub depositor: Option<PlayerId>,
}

impl Inspector {
    /// What one pool holds, or all, by pool and then by id.
    pub fn pool(&mut self, only: Option<&PoolId>) -> Result<Vec<PooledPokemon>, StoreError> {
        self.session.read(|tx| pool(tx, only))
    }
}

pub(crate) fn pool(
    tx: &mut Transaction,
    only: Option<&PoolId>,
) -> Result<Vec<PooledPokemon>, StoreError> {
    let mut items = Vec::new();
    tx.scan(&POOLED, |row| {
        if only.is_none_or(|pool| *pool == row.value.pool) {
            items.push(PooledPokemon {
                pool: row.value.pool,
                pokemon: row.value.pokemon,
                depositor: row.value.depositor,
            });
        }
    })?;
    items.sort_by(|a, b| a.pool.cmp(&b.pool));
    Ok(items)
}
