//! A game whose saves a test can stall, restore from a backup and audit.

use bevy_ecs::prelude::*;
use bevy_wonder::{
    audit::{self, SavedHoldings},
    prelude::*,
    testing::TestApp,
};

/// All of a player's Pokemon.
#[derive(Component, Clone)]
pub struct Bag(pub Vec<Pokemon>);

/// While this is there, every save fails.
#[derive(Resource)]
pub struct BrokenDisk;

pub fn plugin() -> TradeStoragePlugin {
    TradeStoragePlugin::new(Bags, |world, _, receipt| {
        if !world.contains_resource::<BrokenDisk>() {
            receipt.confirm();
        }
    })
}

/// Loads a player from a save with one Pokemon, whose id is its species. Doing so again after they
/// have traded is a rollback.
pub fn load_first_save(app: &mut TestApp, name: &str, species: &str) -> Entity {
    let player = app.join(name);
    let bag = Bag(vec![Pokemon::new(species.parse().unwrap(), species, 5)]);
    let save = (bag, Tickets::default());
    app.world_mut().entity_mut(player).insert(save);
    app.settle();
    player
}

#[track_caller]
pub fn assert_audit_is_clean(app: &mut TestApp) {
    let mut saves = app.world_mut().query::<(&Player, &Bag, &Tickets)>();
    let saves = saves.iter(app.world()).map(|(player, bag, tickets)| {
        let ids = bag.0.iter().map(|pokemon| pokemon.id.clone());
        SavedHoldings::new(player.0.clone(), ids, tickets.clone())
    });
    let report = audit::check_with(app.bed().database(), saves).unwrap();
    assert_eq!(report.findings, []);
}

struct Bags;

impl PokemonStorage for Bags {
    fn find(&self, world: &World, player: Entity, id: &PokemonId) -> Option<Held> {
        let mut all = world.get::<Bag>(player)?.0.iter();
        all.find(|pokemon| pokemon.id == *id)
            .cloned()
            .map(Held::new)
    }

    fn take(&self, world: &mut World, player: Entity, id: &PokemonId) {
        let mut bag = world.get_mut::<Bag>(player).unwrap();
        bag.0.retain(|pokemon| pokemon.id != *id);
    }

    fn put(&self, world: &mut World, player: Entity, outcome: &Outcome) -> Result<(), PutError> {
        if outcome.received.species == "missingno" {
            return Err(PutError::Undecodable("no such species".into()));
        }
        let mut bag = world.get_mut::<Bag>(player).unwrap();
        bag.0.push(Pokemon::clone(&outcome.received));
        Ok(())
    }

    fn create(&self, _: &World, seed: Pokemon) -> Result<Pokemon, String> {
        Ok(seed)
    }
}
