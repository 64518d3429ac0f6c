//! How the plugin reaches the Pokemon that the game owns.

use std::{collections::BTreeMap, sync::Arc};

use bevy_ecs::prelude::*;

use super::{event::Outcome, local::Receipt};
use crate::pokemon::{Pokemon, PokemonId};

/// A game's party and PC. `player` is the entity with the [`Player`](crate::Player) and
/// [`Tickets`](super::Tickets) components.
///
/// The plugin changes the tickets in the same step as each `take` and `put`. Do not save or despawn
/// the player from within them.
pub trait PokemonStorage: Send + Sync + 'static {
    /// Describes one of the player's Pokemon, with all of the game's own data in its payload.
    fn find(&self, world: &World, player: Entity, id: &PokemonId) -> Option<Held>;

    /// Removes a Pokemon that `find` has just described.
    fn take(&self, world: &mut World, player: Entity, id: &PokemonId);

    /// Adds `outcome.received` to the party, else the PC, or fails and changes nothing. An offer
    /// that comes back untraded should get its slot again, since players repeat their commands.
    ///
    /// This is the place for a trade evolution, which no crash can then skip or repeat. The plugin
    /// reads the Pokemon back with `find`, so deliveries and announcements tell what it became.
    fn put(&self, world: &mut World, player: Entity, outcome: &Outcome) -> Result<(), PutError>;

    /// Completes a new pool item, which has a fresh id and no payload yet. Attach the payload
    /// that `put` expects: a seed is stored once, and a later version of this does not change it.
    ///
    /// It runs on the coordinator, and an error is shown to the operator.
    fn create(&self, world: &World, seed: Pokemon) -> Result<Pokemon, String>;

    /// Completes a new pool item whose seed carries keys of the game's own, such as `nature=timid`.
    /// It is called in place of `create`. The keys are in lower case, and each is among the
    /// config's [`seed_keys`](super::Channels::seed_keys).
    fn create_with(
        &self,
        _world: &World,
        _seed: Pokemon,
        _keys: &BTreeMap<String, String>,
    ) -> Result<Pokemon, String> {
        Err("the game reads no `seed_keys`: it must implement `PokemonStorage::create_with`".into())
    }

    /// The Pokemon in a slot, for chat commands. Without this, players name Pokemon by id.
    fn slot(&self, _world: &World, _player: Entity, _slot: Slot) -> Option<PokemonId> {
        None
    }
}

/// A Pokemon in a player's storage, and what may keep it there.
#[derive(Clone, Debug)]
pub struct Held {
    pub(crate) pokemon: Pokemon,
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

    /// Says whether the party would be empty without it, or have nothing but eggs.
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

#[derive(Resource, Clone)]
pub(crate) struct Storage {
    pub pokemon: Arc<dyn PokemonStorage>,
    pub(super) save: Option<Arc<Save>>,
}

type Save = dyn Fn(&mut World, Entity, Receipt) + Send + Sync;

impl Storage {
    /// Clones the handle, so that the caller can go on to change the world.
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
