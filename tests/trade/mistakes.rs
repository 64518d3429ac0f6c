//! What a developer is told about a mistake in setting trading up.

use std::{fs, sync::Arc, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_wonder::{
    Clock,
    prelude::*,
    testing::{TestApp, TestBed},
};

/// Every player has an Eevee, which `take` forgets to remove.
struct Forgetful;

impl PokemonStorage for Forgetful {
    fn find(&self, _: &World, _: Entity, id: &PokemonId) -> Option<Held> {
        Some(Held::new(Pokemon::new(id.clone(), "eevee", 5)))
    }

    fn take(&self, _: &mut World, _: Entity, _: &PokemonId) {}

    fn put(&self, _: &mut World, _: Entity, _: &Outcome) -> Result<(), PutError> {
        Ok(())
    }

    fn create(&self, _: &World, seed: Pokemon) -> Result<Pokemon, String> {
        Ok(seed)
    }
}

fn storage() -> TradeStoragePlugin {
    TradeStoragePlugin::new(Forgetful, |_, _, receipt| receipt.confirm())
}

fn log_of(play: impl FnOnce(&mut TestApp)) -> String {
    // With only one subscriber, `tracing` lets another test's thread switch a log line off for all.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let log = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().with_writer(Arc::new(log.reopen().unwrap()));
    tracing::subscriber::with_default(subscriber.finish(), || {
        play(&mut TestBed::default().start(|app| {
            app.add_plugins((TradePlugin::new(Channels::built_in()), storage()));
        }));
    });
    fs::read_to_string(log.path()).unwrap()
}

#[test]
#[should_panic = "`TradePlugin` needs `StorePlugin`"]
fn trading_without_a_store() {
    App::new().add_plugins(TradePlugin::default()).finish();
}

#[test]
#[should_panic = "`StorePlugin` needs `NodePlugin`: add that first"]
fn a_store_before_its_node() {
    let store = StorePlugin::new(Database::memory(Clock::default()));
    App::new().add_plugins((store, NodePlugin::new(Role::Worker)));
}

#[test]
#[should_panic = "`TradeStoragePlugin` needs `TradePlugin`"]
fn a_storage_without_trading() {
    App::new().add_plugins(storage()).finish();
}

#[test]
#[should_panic = "`CommandPlugin` needs `TradePlugin`"]
fn commands_without_trading() {
    App::new().add_plugins(CommandPlugin::default()).finish();
}

#[test]
#[should_panic = "add either `PartyPlugin` or one `TradeStoragePlugin`"]
fn two_storages() {
    App::new().add_plugins((storage(), PartyPlugin::default()));
}

#[test]
fn a_missing_component_and_a_take_that_takes_nothing_are_logged() {
    let log = log_of(|app| {
        let (nobody, ash) = (app.world_mut().spawn_empty().id(), app.join("ash"));
        for player in [nobody, ash, nobody, ash] {
            app.send(TradeRequest::submit(player, 1.into()));
        }
        app.advance(Duration::from_secs(11));
        app.world_mut().entity_mut(ash).insert(Tickets::default());
        app.send(TradeRequest::submit(ash, 7.into()));
    });
    for words in [
        "has no `Player`",
        "has no `Tickets`",
        "Pokemon 7 is held twice",
    ] {
        assert_eq!(log.matches(words).count(), 1, "{log}");
    }
}
