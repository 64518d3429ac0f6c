//! A game with its own storage and a save server, which can be made to break each of its promises.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use bevy_app::App;
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_wonder::{
    prelude::*,
    testing::{Background, GameLayer},
    trade::SaveRejected,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    /// The Pokemon and the tickets are written one after the other.
    TornSave,
    /// The receipt is confirmed when the save is queued.
    EarlyReceipt,
    /// Whoever writes last wins.
    NoCompareAndSet,
    /// A gift is handed over before its removal is saved.
    EarlyGift,
}

#[derive(Resource, Clone, Default)]
pub struct OwnGame {
    saves: Arc<Mutex<BTreeMap<PlayerId, Save>>>,
    flaw: Option<Flaw>,
    is_single_server: bool,
}

/// On a single server, what this process has last queued for each player. A load starts from it.
#[derive(Resource, Default)]
struct LatestSaves(BTreeMap<PlayerId, Save>);

#[derive(Clone, Default)]
struct Save {
    version: u64,
    pokemon: Vec<Pokemon>,
    tickets: Tickets,
}

#[derive(Component, Default)]
pub struct Bag {
    pub pokemon: Vec<Pokemon>,
    /// Of the save that this descends from. Each load has its own, which its saves move on.
    version: Arc<AtomicU64>,
}

impl OwnGame {
    pub fn new(flaw: Option<Flaw>) -> Self {
        Self {
            flaw,
            ..Self::default()
        }
    }

    /// Its one process is the only writer, so it writes its saves in order and compares nothing.
    pub fn single_server() -> Self {
        Self {
            is_single_server: true,
            ..Self::new(Some(Flaw::NoCompareAndSet))
        }
    }

    fn load(mut world: DeferredWorld, entity: Entity) {
        let Some(Player(player)) = world.get(entity) else {
            return;
        };
        let stored = || world.resource::<Self>().saves.lock().unwrap()[player].clone();
        let save = world
            .resource::<LatestSaves>()
            .0
            .get(player)
            .cloned()
            .unwrap_or_else(stored);
        let bag = Bag {
            pokemon: save.pokemon,
            version: Arc::new(save.version.into()),
        };
        world
            .commands()
            .entity(entity)
            .try_insert((bag, save.tickets));
    }

    fn save(world: &mut World, entity: Entity, receipt: Receipt) {
        let Self {
            saves,
            flaw,
            is_single_server,
        } = world.resource::<Self>().clone();
        let (Player(player), bag) = (
            world.get(entity).cloned().unwrap(),
            world.get::<Bag>(entity).unwrap(),
        );
        let (version, pokemon, tickets) = (
            bag.version.clone(),
            bag.pokemon.clone(),
            receipt.tickets().clone(),
        );
        if is_single_server {
            let (pokemon, tickets) = (pokemon.clone(), tickets.clone());
            let latest = Save {
                version: 0,
                pokemon,
                tickets,
            };
            world
                .resource_mut::<LatestSaves>()
                .0
                .insert(player.clone(), latest);
        }
        let background = world.resource::<Background>();
        if flaw == Some(Flaw::TornSave) {
            let (saves, player, pokemon) = (saves.clone(), player.clone(), pokemon.clone());
            background.spawn(
                move || saves.lock().unwrap().get_mut(&player).unwrap().pokemon = pokemon,
                |_, ()| {},
            );
        }
        let mut receipt = Some(receipt);
        if let Some(receipt) = receipt.take_if(|_| flaw == Some(Flaw::EarlyReceipt)) {
            receipt.confirm();
        }
        let write = move || {
            let mut saves = saves.lock().unwrap();
            let stored = saves.get_mut(&player).unwrap();
            let won =
                stored.version == version.load(Relaxed) || flaw == Some(Flaw::NoCompareAndSet);
            if won {
                *stored = Save {
                    version: stored.version + 1,
                    pokemon,
                    tickets,
                };
                version.store(stored.version, Relaxed);
            }
            won
        };
        background.spawn(write, move |world, won| {
            if won {
                receipt.into_iter().for_each(Receipt::confirm);
            } else {
                Self::load(world.into(), entity);
                world.flush();
            }
        });
    }
}

impl GameLayer for OwnGame {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.clone())
            .init_resource::<LatestSaves>()
            .add_plugins(TradeStoragePlugin::new(Bags, Self::save))
            .add_observer(|join: On<Add<Player>>, world: DeferredWorld| {
                Self::load(world, join.entity)
            })
            .add_observer(|stale: On<SaveRejected>, world: DeferredWorld| {
                Self::load(world, stale.player)
            });
    }

    fn create_save(&self, player: &PlayerId, pokemon: Vec<Pokemon>) {
        self.saves.lock().unwrap().insert(
            player.clone(),
            Save {
                pokemon,
                ..Save::default()
            },
        );
    }

    fn read_save(&self, player: &PlayerId) -> (Vec<PokemonId>, Tickets) {
        let save = &self.saves.lock().unwrap()[player];
        (
            save.pokemon
                .iter()
                .map(|pokemon| pokemon.id.clone())
                .collect(),
            save.tickets.clone(),
        )
    }

    fn play(&self, world: &mut World, player: Entity) {
        let friend = world
            .query_filtered::<Entity, With<Bag>>()
            .iter(world)
            .find(|other| *other != player);
        if let (Some(Flaw::EarlyGift), Some(friend)) = (self.flaw, friend)
            && let Some(gift) = world.get_mut::<Bag>(player).unwrap().pokemon.pop()
        {
            world.get_mut::<Bag>(friend).unwrap().pokemon.push(gift);
            let receipt = Receipt::new(world.entity(friend)).unwrap();
            Self::save(world, friend, receipt);
        }
    }
}

/// Takes any payload but one of version 99.
pub struct Bags;

impl PokemonStorage for Bags {
    fn find(&self, world: &World, player: Entity, id: &PokemonId) -> Option<Held> {
        let pokemon = world
            .get::<Bag>(player)?
            .pokemon
            .iter()
            .find(|pokemon| pokemon.id == *id);
        pokemon.cloned().map(Held::new)
    }

    fn take(&self, world: &mut World, player: Entity, id: &PokemonId) {
        world
            .get_mut::<Bag>(player)
            .unwrap()
            .pokemon
            .retain(|pokemon| pokemon.id != *id);
    }

    fn put(&self, world: &mut World, player: Entity, outcome: &Outcome) -> Result<(), PutError> {
        if outcome.received.payload.version == 99 && !world.contains_resource::<Upgraded>() {
            return Err(PutError::Undecodable(
                "version 99 is from the future".into(),
            ));
        }
        world
            .get_mut::<Bag>(player)
            .unwrap()
            .pokemon
            .push(Pokemon::clone(&outcome.received));
        Ok(())
    }

    fn create(&self, _: &World, seed: Pokemon) -> Result<Pokemon, String> {
        Ok(seed.with_payload(1, "made by the game"))
    }
}

/// The game has learnt to read version 99.
#[derive(Resource)]
pub struct Upgraded;
