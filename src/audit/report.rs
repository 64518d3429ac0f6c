//! What an audit is given, and what it gives back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use crate::{
    player::PlayerId,
    pokemon::PokemonId,
    trade::{OfferId, Tickets},
};

/// What one player's durable save holds. As JSON, it is one line of a holdings file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SavedHoldings {
    /// Whose save it is.
    pub player: PlayerId,
    /// Every Pokemon in it: in the party, the PC or anywhere else.
    pub pokemon: Vec<PokemonId>,
    /// The tickets that were saved with them.
    #[serde(default)]
    pub tickets: Tickets,
    /// The ids of the offers over HTTP that were saved with them, each with the Pokemon that was offered.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub offers: BTreeMap<OfferId, PokemonId>,
    /// Pokemon that the game has destroyed on purpose, and that are not to be missed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub released: Vec<PokemonId>,
}

impl SavedHoldings {
    /// The holdings of a player who has released nothing.
    pub fn new(
        player: PlayerId,
        pokemon: impl IntoIterator<Item = PokemonId>,
        tickets: Tickets,
    ) -> Self {
        Self {
            player,
            pokemon: pokemon.into_iter().collect(),
            tickets,
            offers: BTreeMap::new(),
            released: Vec::new(),
        }
    }
}

/// What an audit saw.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// All that is wrong. A sound database has none.
    pub findings: Vec<Finding>,
    /// How many events were replayed.
    pub events: u64,
    /// How many earlier events the checkpoint stands for.
    pub pruned_events: u64,
    /// How many distinct Pokemon were found.
    pub pokemon: u64,
    /// How many tickets are queued or ready.
    pub live_tickets: u64,
    /// How many saves were counted. With none, only the plugin's side was checked.
    pub saves: u64,
}
