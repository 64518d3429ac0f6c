//! Connects trainers to trading.

use std::{collections::BTreeMap, sync::Arc};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{saving, trainer::Trainer};
use crate::{
    pokemon::{Pokemon, PokemonId},
    trade::{Held, Outcome, PokemonStorage, PutError, Slot, TradeStoragePlugin},
};

/// Gives each [`Player`](crate::Player) a [`Trainer`] and their tickets, loaded from the database
/// and saved to it after every change.
#[derive(Clone)]
pub struct PartyPlugin {
    pc_capacity: usize,
    on_receive: Arc<OnReceive>,
}

type OnReceive = dyn Fn(&mut Pokemon, &Outcome) + Send + Sync;

impl Default for PartyPlugin {
    fn default() -> Self {
        Self {
            pc_capacity: 900,
            on_receive: Arc::new(|_, _| {}),
        }
    }
}

impl PartyPlugin {
    /// How many Pokemon a PC takes. It is 900 unless set. Lowering it removes none.
    #[must_use]
    pub fn with_pc_capacity(mut self, capacity: usize) -> Self {
        self.pc_capacity = capacity;
        self
    }

    /// Changes a Pokemon in the step that delivers it, as for a trade evolution. It keeps its id.
    #[must_use]
    pub fn on_receive(
        mut self,
        change: impl Fn(&mut Pokemon, &Outcome) + Send + Sync + 'static,
    ) -> Self {
        self.on_receive = Arc::new(change);
        self
    }
}

impl Plugin for PartyPlugin {
    fn build(&self, app: &mut App) {
        let storage = Trainers(self.on_receive.clone());
        app.add_plugins(TradeStoragePlugin::new(storage, saving::save_with));
        saving::register(app, self.pc_capacity);
    }
}

struct Trainers(Arc<OnReceive>);

impl PokemonStorage for Trainers {
    fn find(&self, world: &World, player: Entity, id: &PokemonId) -> Option<Held> {
        let trainer = world.get::<Trainer>(player)?;
        let last = trainer.is_last_in_party(id);
        let held = Held::new(trainer.find(id)?.clone());
        Some(held.busy(trainer.is_busy(id)).last_in_party(last))
    }

    fn take(&self, world: &mut World, player: Entity, id: &PokemonId) {
        if let Some(mut trainer) = world.get_mut::<Trainer>(player) {
            trainer.remove(id, true);
        }
    }

    fn put(&self, world: &mut World, player: Entity, outcome: &Outcome) -> Result<(), PutError> {
        let trainer = world
            .get_mut::<Trainer>(player)
            .filter(|trainer| trainer.has_room());
        let mut trainer = trainer.ok_or(PutError::NoRoom)?;
        let mut pokemon = Pokemon::clone(&outcome.received);
        self.0(&mut pokemon, outcome);
        pokemon.id = outcome.received.id.clone();
        trainer.receive(pokemon, &outcome.sent.id)
    }

    /// This layer stores plain `Pokemon` with no data of its own, so a seed is used unchanged.
    fn create(&self, _: &World, seed: Pokemon) -> Result<Pokemon, String> {
        Ok(seed)
    }

    /// The keys become the payload, as a JSON object with version 0.
    fn create_with(
        &self,
        _: &World,
        seed: Pokemon,
        keys: &BTreeMap<String, String>,
    ) -> Result<Pokemon, String> {
        let json = serde_json::to_vec(keys).map_err(|error| error.to_string())?;
        Ok(seed.with_payload(0, json))
    }

    fn slot(&self, world: &World, player: Entity, slot: Slot) -> Option<PokemonId> {
        let trainer = world.get::<Trainer>(player)?;
        let pokemon = match slot {
            Slot::Party(index) => trainer.party().get(index),
            Slot::Pc(index) => trainer.pc().get(index),
        };
        pokemon.map(|pokemon| pokemon.id.clone())
    }
}
