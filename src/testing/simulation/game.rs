//! How a game's own storage and saves take part in a simulation.

use bevy_app::App;
use bevy_ecs::prelude::*;

use crate::{
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    trade::Tickets,
};

/// A game's storage and saves, as a [`Simulation`](super::Simulation) drives them.
pub trait GameLayer: 'static {
    /// Adds the game's [`TradeStoragePlugin`](crate::trade::TradeStoragePlugin) to a node, and
    /// whatever loads a save when a [`Player`](crate::Player) is spawned.
    fn build(&self, app: &mut App);

    /// Writes a player's first save, with these Pokemon and no tickets.
    fn create_save(&self, player: &PlayerId, pokemon: Vec<Pokemon>);

    /// Reads what a player's durable save holds now.
    fn read_save(&self, player: &PlayerId) -> (Vec<PokemonId>, Tickets);

    /// Does something of the game's own for a player, such as a gift. It is called at random.
    fn play(&self, _world: &mut World, _player: Entity) {}
}
