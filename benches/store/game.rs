//! A server whose players take turns to offer the one Pokemon that each of them has.

use std::{collections::VecDeque, thread, time::Instant};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimeUpdateStrategy;
use bevy_wonder::{
    prelude::*,
    trade::{QueueEntry, TradeEvent, TradeRecorded},
};

use crate::measure::TICK;

const PLAYERS: usize = 50_000;
const PAYLOAD_BYTES: usize = 100;
/// The most deposits that are under way at once.
const WINDOW: usize = 16_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Saves {
    /// Confirmed at once, so that only the plugin's own cost is left.
    Free,
    Bundled,
}

pub struct Game(App);

#[derive(Resource, Default)]
struct Turns {
    idle: VecDeque<(Entity, PokemonId)>,
    settled: usize,
}

impl Game {
    pub fn start(database: &Database, saves: Saves) -> Self {
        let mut channel = Channel::new("main".parse().unwrap());
        // Over before a player's next turn, but written and removed like any other.
        (channel.cooldown_seconds, channel.queue_capacity) = (0.25, 1_000_000);
        let mut channels = Channels::default().with_channel(channel);
        channels.max_queued_per_player_per_channel = 1_000_000;
        let plugins = WonderPlugins
            .set(StorePlugin::new(database.clone()))
            .set(TradePlugin::new(channels));

        let mut app = App::new();
        app.add_plugins(plugins)
            .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .insert_resource(Turns::default())
            .add_observer(|refused: On<TradeRefused>| -> () { panic!("{:?}", refused.reason) })
            .add_observer(|delivered: On<TradeDelivered>, mut turns: ResMut<Turns>| {
                turns
                    .idle
                    .push_back((delivered.player, delivered.outcome.received.id.clone()));
            })
            .add_observer(|recorded: On<TradeRecorded>, mut turns: ResMut<Turns>| {
                turns.settled += usize::from(matches!(recorded.event, TradeEvent::Claimed { .. }));
            });
        match saves {
            Saves::Bundled => app.add_plugins(PartyPlugin::default()),
            Saves::Free => app
                .add_plugins(TradeStoragePlugin::new(Pockets, |_, _, receipt| {
                    receipt.confirm()
                }))
                .register_required_components::<Player, Pocket>()
                .register_required_components::<Player, Tickets>(),
        };
        app.finish();
        app.cleanup();
        Self(app)
    }

    pub fn populate(&mut self) {
        let players = Vec::from_iter((0..PLAYERS).map(|_| self.join()));
        self.run_until(|world| {
            players
                .iter()
                .all(|&player| world.entity(player).contains::<Tickets>())
        });
        for player in players {
            let pokemon = self.give(player);
            self.0
                .world_mut()
                .resource_mut::<Turns>()
                .idle
                .push_back((player, pokemon));
        }
        // Once these have ended, everything before them is loaded and saved.
        self.trade(2);
    }

    /// Runs until this many more deposits have settled.
    pub fn trade(&mut self, deposits: usize) {
        let (mut offered, goal) = (self.settled(), self.settled() + deposits);
        while self.settled() < goal {
            offered += self.offer(goal.min(self.settled() + WINDOW) - offered);
            self.run_once();
        }
    }

    /// Leaves entries that cannot pair, since one player owns them all, and exits.
    pub fn hoard(mut self, entries: usize) {
        let player = self.join();
        self.0
            .world_mut()
            .get_mut::<PlayerMeta>(player)
            .unwrap()
            .set("wonder.cooldown", "0");
        for _ in 0..entries {
            let request = TradeRequest::submit(player, self.give(player));
            self.0.world_mut().write_message(request);
        }
        self.run_until_waiting(entries);
        self.0.world_mut().write_message(AppExit::Success);
        self.update();
    }

    pub fn run_until_waiting(&mut self, entries: usize) {
        self.run_until(|world| world.query::<&QueueEntry>().iter(world).len() == entries);
    }

    /// Tells how many of the offers found a player to make them.
    pub fn offer(&mut self, most: usize) -> usize {
        let idle = &mut self.0.world_mut().resource_mut::<Turns>().into_inner().idle;
        let turns = idle.drain(..most.min(idle.len()));
        let requests = Vec::from_iter(turns.map(|(player, id)| TradeRequest::submit(player, id)));
        self.0
            .world_mut()
            .write_message_batch(requests)
            .unwrap()
            .len()
    }

    pub fn settled(&self) -> usize {
        self.0.world().resource::<Turns>().settled
    }

    pub fn update(&mut self) {
        self.0.update();
    }

    fn join(&mut self) -> Entity {
        self.0
            .world_mut()
            .spawn(Player(rand::random::<u64>().into()))
            .id()
    }

    fn give(&mut self, player: Entity) -> PokemonId {
        let id = PokemonId::from(rand::random::<u64>());
        let payload = rand::random::<[u8; PAYLOAD_BYTES]>();
        let pokemon = Pokemon::new(id.clone(), "pikachu", 12).with_payload(1, payload);
        let mut player = self.0.world_mut().entity_mut(player);
        match player.get_mut::<Trainer>() {
            Some(mut trainer) => trainer.give(pokemon).unwrap(),
            None => drop(
                player
                    .get_mut::<Pocket>()
                    .unwrap()
                    .0
                    .insert(id.clone(), pokemon),
            ),
        }
        id
    }

    fn run_until(&mut self, holds: impl Fn(&mut World) -> bool) {
        while !holds(self.0.world_mut()) {
            self.run_once();
        }
    }

    fn run_once(&mut self) {
        let start = Instant::now();
        self.update();
        thread::sleep(TICK.saturating_sub(start.elapsed()));
    }
}

#[derive(Component, Default)]
struct Pocket(foldhash::HashMap<PokemonId, Pokemon>);

struct Pockets;

impl PokemonStorage for Pockets {
    fn find(&self, world: &World, player: Entity, id: &PokemonId) -> Option<Held> {
        world
            .get::<Pocket>(player)?
            .0
            .get(id)
            .cloned()
            .map(Held::new)
    }

    fn take(&self, world: &mut World, player: Entity, id: &PokemonId) {
        world.get_mut::<Pocket>(player).unwrap().0.remove(id);
    }

    fn put(&self, world: &mut World, player: Entity, outcome: &Outcome) -> Result<(), PutError> {
        let pokemon = Pokemon::clone(&outcome.received);
        world
            .get_mut::<Pocket>(player)
            .unwrap()
            .0
            .insert(pokemon.id.clone(), pokemon);
        Ok(())
    }

    fn create(&self, _: &World, seed: Pokemon) -> Result<Pokemon, String> {
        Ok(seed)
    }
}
