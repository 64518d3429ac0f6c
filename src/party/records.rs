//! What the bundled game layer keeps in the store.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::gaps::Gaps;
use crate::{
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    store::{NodeId, StoreError, Table, Transaction},
    trade::Tickets,
};

/// Each player's save, by player id. Each write raises the record's version.
pub(crate) const SAVES: Table<Save> = Table::new("party.saves");
/// The same records, with only the `writer` field decoded.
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
    #[serde(default, skip_serializing_if = "Gaps::is_empty")]
    pub party_gaps: Gaps,
    #[serde(default, skip_serializing_if = "Gaps::is_empty")]
    pub pc_gaps: Gaps,
}

#[derive(Deserialize)]
pub(super) struct SaveWriter {
    pub writer: Writer,
}

/// Identifies one load of a save on one node. If the reply to a commit is lost, the node can tell
/// from this whether the stored save is its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Writer(pub NodeId, pub u64);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LedgerEntry {
    Created(PokemonId),
    Released(PokemonId),
}
