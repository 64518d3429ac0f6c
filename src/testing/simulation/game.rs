//! How a game's own storage and saves take part in a simulation.

use std::collections::VecDeque;

use bevy_app::App;
use bevy_ecs::prelude::*;
use parking_lot::Mutex;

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

/// Stands in for a game's I/O thread. Each simulated node has this resource.
///
/// Jobs run in order but late, even after their node was killed, and some never do.
#[derive(Resource, Default)]
pub struct Background(Mutex<VecDeque<Job>>);

pub(super) type Job = Box<dyn FnOnce() -> Reply + Send>;
pub(super) type Reply = Box<dyn FnOnce(&mut World)>;

impl Background {
    /// Queues `write`. If it runs and its reply is not lost, `then` gets its result on the node.
    pub fn spawn<T: 'static>(
        &self,
        write: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(&mut World, T) + Send + 'static,
    ) {
        self.0.lock().push_back(Box::new(|| {
            let result = write();
            Box::new(|world| then(world, result))
        }));
    }

    pub(super) fn next(&self) -> Option<Job> {
        self.0.lock().pop_front()
    }
}
