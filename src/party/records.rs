//! What the bundled game layer keeps in the store.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    store::{NodeId, StoreError, Table, Transaction},
    trade::Tickets,
};

/// By player. Each write raises the version.
pub(crate) const SAVES: Table<Save> = Table::new("party.saves");
/// The same records, read no further than who wrote them.
pub(super) const WRITERS: Table<SaveWriter> = Table::new("party.saves");

/// Each Pokemon that the game has created or destroyed, written with the save that first shows it.
pub(crate) const LEDGER: Table<(PlayerId, LedgerEntry)> = Table::new("party.ledger");

/// The revision of the tickets in a player's save, if they have a save here.
pub(crate) fn saved_revision(
    tx: &mut Transaction,
    player: &PlayerId,
) -> Result<Option<u64>, StoreError> {
    let save = tx.get(&SAVES, [player])?.pop();
    Ok(save.map(|row| row.value.tickets.revision()))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Save {
    pub writer: Writer,
    pub party: Vec<Pokemon>,
    pub pc: Arc<Vec<Pokemon>>,
    pub tickets: Tickets,
}

#[derive(Deserialize)]
pub(super) struct SaveWriter {
    pub writer: Writer,
}

/// One loading of a save on one node. It lets a writer know its own commit after a lost reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Writer(pub NodeId, pub u64);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LedgerEntry {
    Created(PokemonId),
    Released(PokemonId),
}
