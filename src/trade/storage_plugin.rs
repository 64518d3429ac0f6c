//! Connects trading to a game's own storage.

use std::sync::Arc;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{
    local::Receipt,
    plugin::TradePlugin,
    storage::{PokemonStorage, Storage},
    ticket::Tickets,
};
use crate::{node::require_plugin, player::Player};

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
