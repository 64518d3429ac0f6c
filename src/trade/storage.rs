//! How the plugin reaches the Pokemon that the game owns.

use std::sync::Arc;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{TradePlugin, desk::Receipt, event::Outcome, ticket::Tickets};
use crate::{
    node::require_plugin,
    player::Player,
    pokemon::{Pokemon, PokemonId},
};

/// A game's party and PC. `player` is the entity with the [`Player`] and [`Tickets`] components.
///
/// The plugin changes the tickets in the same step as each `take` and `put`. Do not save or despawn
/// the player from within them.
pub trait PokemonStorage: Send + Sync + 'static {
    /// Describes one of the player's Pokemon, with all of the game's own data in its payload.
    fn find(&self, world: &World, player: Entity, id: &PokemonId) -> Option<Held>;

    /// Removes a Pokemon that `find` has just described.
    fn take(&self, world: &mut World, player: Entity, id: &PokemonId);

    /// Adds `outcome.received` to the party, else the PC, or fails and changes nothing.
    ///
    /// This is the place for a trade evolution, which no crash can then skip or repeat.
    fn put(&self, world: &mut World, player: Entity, outcome: &Outcome) -> Result<(), PutError>;

    /// Completes a new pool item, which has a fresh id and no payload yet. Attach the payload
    /// that `put` expects: a seed is stored once, and a later version of this does not change it.
    ///
    /// It runs on the coordinator, and an error is shown to the operator.
    fn create(&self, world: &World, seed: Pokemon) -> Result<Pokemon, String>;

    /// The Pokemon in a slot, for chat commands. Without this, players name Pokemon by id.
    fn slot(&self, _world: &World, _player: Entity, _slot: Slot) -> Option<PokemonId> {
        None
    }
}

/// A Pokemon in a player's storage, and what may keep it there.
#[derive(Clone, Debug)]
pub struct Held {
    pub(super) pokemon: Pokemon,
    pub(super) busy: bool,
    pub(super) last_in_party: bool,
}

impl Held {
    /// A Pokemon that is free to go.
    pub fn new(pokemon: Pokemon) -> Self {
        Self {
            pokemon,
            busy: false,
            last_in_party: false,
        }
    }

    /// Says whether it is in a battle, or otherwise taken up.
    #[must_use]
    pub fn busy(mut self, busy: bool) -> Self {
        self.busy = busy;
        self
    }

    /// Says whether the party would be empty without it.
    #[must_use]
    pub fn last_in_party(mut self, last: bool) -> Self {
        self.last_in_party = last;
        self
    }
}

/// Why a result cannot be delivered yet. It waits, and is tried again each second.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PutError {
    /// The party and the PC are full.
    #[error("there is no room")]
    NoRoom,
    /// The game cannot read the payload, for this reason. The operator is told.
    #[error("the payload cannot be decoded: {0}")]
    Undecodable(String),
}

/// A place in a player's storage, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slot {
    /// In the party.
    Party(usize),
    /// In the PC.
    Pc(usize),
}

/// Connects trading to a game's own [`PokemonStorage`] and saves.
///
/// Add it on every node, also on one without players: the coordinator creates pool seeds with it.
pub struct TradeStoragePlugin(Storage);

impl TradeStoragePlugin {
    /// The plugin calls `save` whenever a player's tickets have changed.
    ///
    /// It must write the player's Pokemon and [`Receipt::tickets`] as they are now, in one atomic
    /// write, and [confirm](Receipt::confirm) the receipt once that is durable. It can hand both to
    /// another thread.
    pub fn new(
        storage: impl PokemonStorage,
        save: impl Fn(&mut World, Entity, Receipt) + Send + Sync + 'static,
    ) -> Self {
        Self(Storage {
            pokemon: Arc::new(storage),
            save: Some(Arc::new(save)),
        })
    }

    /// For a game that does not save [`Tickets`]. **A crash, or a quick move to another node, can
    /// then lose or copy a Pokemon.**
    ///
    /// Each player gets their tickets back from the plugin's database when they join.
    pub fn without_saves(storage: impl PokemonStorage) -> Self {
        Self(Storage {
            pokemon: Arc::new(storage),
            save: None,
        })
    }
}

impl Plugin for TradeStoragePlugin {
    fn build(&self, app: &mut App) {
        assert!(
            !app.world().contains_resource::<Storage>(),
            "trading has a storage already: add either `PartyPlugin` or one `TradeStoragePlugin`"
        );
        if self.0.save.is_none() {
            app.register_required_components::<Player, Tickets>();
        }
        app.insert_resource(self.0.clone());
    }

    fn finish(&self, app: &mut App) {
        require_plugin::<TradePlugin>(app, self);
    }

    /// Bevy's own complaint would not say that `PartyPlugin` holds one.
    fn is_unique(&self) -> bool {
        false
    }
}

#[derive(Resource, Clone)]
pub(crate) struct Storage {
    pub pokemon: Arc<dyn PokemonStorage>,
    pub(super) save: Option<Arc<Save>>,
}

type Save = dyn Fn(&mut World, Entity, Receipt) + Send + Sync;

impl Storage {
    /// A handle of one's own, which leaves the world free to change.
    pub fn of(world: &World) -> Option<Arc<dyn PokemonStorage>> {
        world
            .get_resource::<Self>()
            .map(|storage| storage.pokemon.clone())
    }

    pub(super) fn is_unsaved(world: &World) -> bool {
        world
            .get_resource::<Self>()
            .is_some_and(|storage| storage.save.is_none())
    }
}
