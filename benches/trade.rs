//! How trading's cost grows: not at all with what waits, and in step with what is deposited.
//!
//! It uses the memory store in lockstep, so each figure includes the store's work and no disk.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use bevy_app::FixedUpdate;
use bevy_ecs::prelude::*;
use bevy_wonder::{
    prelude::*,
    testing::{TestApp, TestBed},
    trade::{Cooldown, QueueEntry},
};

const CHANNELS: &str = r#"(
    max_queued_per_player_per_channel: 1000000,
    channels: [
        (id: "main", queue_capacity: 1000000, cooldown_seconds: 0),
        (id: "slow", queue_capacity: 1000000, cooldown_seconds: 3600),
        (id: "lonely", queue_capacity: 1000000, cooldown_seconds: 0, max_wait_seconds: 7200,
         pool_id: "common", banding: Rarity, pool_draw: (same_band: true)),
    ],
    pools: [(id: "common", seeds: ["mew"])],
)"#;

const PER_TICK: usize = 500;
const ROUNDS: usize = 5;

fn main() {
    idle();
    scaling("each player makes one deposit", |_| None);
    scaling("one player owns nine tenths of the queue", |deposits| {
        Some(deposits * 9 / 10)
    });
}

fn idle() {
    let (mut empty, mut full) = (Server::start(), Server::start());
    let players = full.join(100_000);
    full.deposit(&players, "slow");
    full.deposit(&[players[0]; 100_000], "lonely");
    assert_eq!(
        (full.count::<QueueEntry>(), full.count::<Cooldown>()),
        (100_000, 100_000)
    );

    let time = |server: &mut Server| {
        timed(|| (0..1000).for_each(|_| server.app.world_mut().run_schedule(FixedUpdate))) / 1000
    };
    let rounds = Vec::from_iter((0..50).map(|_| [time(&mut empty), time(&mut full)]));
    report(
        "an idle tick with nothing, and with 100,000 entries, cooldowns and players",
        &rounds,
    );
}

/// `hoard` says how many of the deposits one player makes before anybody else.
fn scaling(title: &str, hoard: fn(usize) -> Option<usize>) {
    let time = |deposits: usize| {
        let mut server = Server::start();
        let hoard = hoard(deposits).unwrap_or(1);
        let mut players = server.join(deposits - hoard + 1);
        players.splice(..1, vec![players[0]; hoard]);
        let time = timed(|| server.deposit(&players, "main"));
        assert_eq!(
            server.count::<QueueEntry>(),
            hoard.saturating_sub(deposits - hoard)
        );
        time
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(|_| [time(10_000), time(100_000)]));
    report(
        &format!("10,000 and 100,000 deposits, when {title}"),
        &rounds,
    );
}

/// The fastest round of each is the one that other work disturbed least.
fn report(title: &str, rounds: &[[Duration; 2]]) {
    let [small, large] = [0, 1].map(|side| rounds.iter().map(|round| round[side]).min().unwrap());
    println!(
        "{title}\n  {small:.1?} and {large:.1?}: {:.2} times",
        large.div_duration_f64(small)
    );
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

struct Server {
    app: TestApp,
    next_id: u64,
}

impl Server {
    fn start() -> Self {
        let app = TestBed::default().start(|app| {
            app.add_plugins(TradePlugin::new(Channels::from_ron(CHANNELS).unwrap()))
                .add_plugins(TradeStoragePlugin::new(Bags, |_, _, receipt| {
                    receipt.confirm()
                }));
        });
        Self { app, next_id: 0 }
    }

    fn join(&mut self, count: usize) -> Vec<Entity> {
        let player = |id: usize| {
            (
                Player((id as u64).into()),
                Bag::default(),
                Tickets::default(),
            )
        };
        let players = self
            .app
            .world_mut()
            .spawn_batch((0..count).map(player))
            .collect();
        self.app.settle();
        players
    }

    /// Each of `players` makes one deposit, which then lives as much of its life as it can.
    fn deposit(&mut self, players: &[Entity], channel: &str) {
        for batch in players.chunks(PER_TICK) {
            let world = self.app.world_mut();
            for &player in batch {
                self.next_id += 1;
                let id = PokemonId::from(self.next_id);
                world.get_mut::<Bag>(player).unwrap().0.insert(id.clone());
                world.write_message(
                    TradeRequest::submit(player, id).in_channel(channel.parse().unwrap()),
                );
            }
            self.app.update();
        }
        self.app.settle();
    }

    fn count<C: Component>(&mut self) -> usize {
        let world = self.app.world_mut();
        world.query::<&C>().iter(world).len()
    }
}

#[derive(Component, Default)]
struct Bag(HashSet<PokemonId>);

struct Bags;

impl PokemonStorage for Bags {
    fn find(&self, world: &World, player: Entity, id: &PokemonId) -> Option<Held> {
        let id = world.get::<Bag>(player)?.0.get(id)?;
        Some(Held::new(Pokemon::new(id.clone(), "pidgey", 5)))
    }

    fn take(&self, world: &mut World, player: Entity, id: &PokemonId) {
        world.get_mut::<Bag>(player).unwrap().0.remove(id);
    }

    fn put(&self, world: &mut World, player: Entity, outcome: &Outcome) -> Result<(), PutError> {
        world
            .get_mut::<Bag>(player)
            .unwrap()
            .0
            .insert(outcome.received.id.clone());
        Ok(())
    }

    fn create(&self, _: &World, seed: Pokemon) -> Result<Pokemon, String> {
        Ok(seed)
    }
}
