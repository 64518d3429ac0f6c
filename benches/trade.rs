//! How trading's cost grows: not at all with what waits, and in step with what is deposited.
//!
//! It uses the memory store in lockstep, so each figure includes the store's work and no disk. Name
//! `idle`, `scaling`, `wishes` or `draws` after `--` to run only that.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use bevy_app::FixedUpdate;
use bevy_ecs::prelude::*;
use bevy_wonder::{
    prelude::*,
    testing::{TestApp, TestBed},
    trade::{Cooldown, PoolItem, QueueEntry, Wish},
};

const CHANNELS: &str = r#"(
    max_queued_per_player_per_channel: 1000000,
    channels: [
        (id: "main", queue_capacity: 1000000, cooldown_seconds: 0),
        (id: "slow", queue_capacity: 1000000, cooldown_seconds: 3600),
        (id: "lonely", queue_capacity: 1000000, cooldown_seconds: 0, max_wait_seconds: 7200,
         pool_id: "common", banding: Rarity, pool_draw: (same_band: true)),
        (id: "gts", queue_capacity: 1000000, cooldown_seconds: 0, wishes: true),
    ],
    pools: [(id: "common", seeds: ["mew"])],
)"#;

const PER_TICK: usize = 500;
const ROUNDS: usize = 5;

/// Every kind of odds and filter, on a pool of `COUNT`.
const POOLED_CHANNELS: &str = r#"(
    max_queued_per_player_per_channel: 1000,
    channels: [(
        id: "main", cooldown_seconds: 0, pool_id: "wild", banding: Labels(["legendary"]), max_level: 20,
        pool_draw: (same_band: true, channel_rules: true, not_own: true),
        pool_odds: {"shiny": 4, "paradox": 3}, pity: (labels: ["shiny"], after: 20),
    )],
    pools: [(id: "wild", generate: (count: COUNT, levels: (5, 30), shiny_odds: 128))],
)"#;

const SPECIES: [&str; 8] = [
    "abra", "eevee", "gastly", "magikarp", "onix", "rattata", "vulpix", "zubat",
];

fn main() {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let is_wanted = |part: &str| words.is_empty() || words.iter().any(|word| word == part);
    if is_wanted("idle") {
        idle();
    }
    if is_wanted("scaling") {
        scaling("each player makes one deposit", |_| None);
        scaling("one player owns nine tenths of the queue", |deposits| {
            Some(deposits * 9 / 10)
        });
    }
    if is_wanted("wishes") {
        wishes();
    }
    if is_wanted("draws") {
        draws();
    }
}

/// Every entry offers a Pidgey and wants another species, so none can meet.
fn wishes() {
    let wish = |index: usize| {
        let (species, level) = (SPECIES[index % SPECIES.len()], index % 97);
        format!("{species} level={level}+").parse().ok()
    };
    let [mut empty, mut few, mut full] = [0, 1000, 100_000].map(|waiting| {
        let mut server = Server::start(CHANNELS);
        let players = server.join(waiting);
        server.deposit_wanting(&players, "gts", wish);
        assert_eq!(server.count::<QueueEntry>(), waiting);
        server.time_step(
            TradeSystems::Validation,
            TradeSystems::Pairing,
            TradeSystems::PoolFallback,
        );
        server
    });
    let rounds = Vec::from_iter((0..50).map(|_| [empty.idle_tick(), full.idle_tick()]));
    report(
        "an idle tick with nothing, and with 100,000 waiting wishes",
        &rounds,
    );

    let time = |server: &mut Server| server.time_each("gts", wish);
    let rounds = Vec::from_iter((0..20).map(|_| [time(&mut few), time(&mut full)]));
    report("pairing a new wish among 1,000 and among 100,000", &rounds);
}

fn draws() {
    let [mut small, mut large] = [1000, 100_000].map(|count| {
        let mut server = Server::start(&POOLED_CHANNELS.replace("COUNT", &count.to_string()));
        assert_eq!(server.count::<PoolItem>(), count);
        server.time_step(
            TradeSystems::Pairing,
            TradeSystems::PoolFallback,
            TradeSystems::Persistence,
        );
        server
    });
    let time = |server: &mut Server| server.time_each("main", |_| None);
    let rounds = Vec::from_iter((0..50).map(|_| [time(&mut small), time(&mut large)]));
    assert_eq!(
        (small.count::<QueueEntry>(), large.count::<QueueEntry>()),
        (0, 0)
    );
    report(
        "a draw with odds and filters from 1,000 and from 100,000",
        &rounds,
    );
}

fn idle() {
    let (mut empty, mut full) = (Server::start(CHANNELS), Server::start(CHANNELS));
    let players = full.join(100_000);
    full.deposit(&players, "slow");
    full.deposit(&[players[0]; 100_000], "lonely");
    assert_eq!(
        (full.count::<QueueEntry>(), full.count::<Cooldown>()),
        (100_000, 100_000)
    );

    let rounds = Vec::from_iter((0..50).map(|_| [empty.idle_tick(), full.idle_tick()]));
    report(
        "an idle tick with nothing, and with 100,000 entries, cooldowns and players",
        &rounds,
    );
}

/// `hoard` says how many of the deposits one player makes before anybody else.
fn scaling(title: &str, hoard: fn(usize) -> Option<usize>) {
    let time = |deposits: usize| {
        let mut server = Server::start(CHANNELS);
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

#[derive(Resource, Default)]
struct StepTimer {
    started: Option<Instant>,
    longest: Duration,
}

struct Server {
    app: TestApp,
    next_id: u64,
}

impl Server {
    fn start(channels: &str) -> Self {
        let channels = Channels::from_ron(channels).unwrap();
        let app = TestBed::default().start(move |app| {
            app.add_plugins(TradePlugin::new(channels.clone()))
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
        self.deposit_wanting(players, channel, |_| None);
    }

    /// `wish` gives each deposit's wish from its number.
    fn deposit_wanting(
        &mut self,
        players: &[Entity],
        channel: &str,
        wish: fn(usize) -> Option<Wish>,
    ) {
        for batch in players.chunks(PER_TICK) {
            let world = self.app.world_mut();
            for &player in batch {
                self.next_id += 1;
                let id = PokemonId::from(self.next_id);
                world.get_mut::<Bag>(player).unwrap().0.insert(id.clone());
                let mut request = TradeRequest::submit(player, id);
                request.wish = wish(self.next_id as usize);
                world.write_message(request.in_channel(channel.parse().unwrap()));
            }
            self.app.update();
        }
        self.app.settle();
    }

    fn idle_tick(&mut self) -> Duration {
        timed(|| (0..1000).for_each(|_| self.app.world_mut().run_schedule(FixedUpdate))) / 1000
    }

    /// From now on, keeps the longest time that the step between two others has taken in a tick.
    fn time_step(&mut self, before: TradeSystems, step: TradeSystems, after: TradeSystems) {
        let start = |mut timer: ResMut<StepTimer>| timer.started = Some(Instant::now());
        let stop = |mut timer: ResMut<StepTimer>| {
            timer.longest = timer.longest.max(timer.started.unwrap().elapsed());
        };
        // As exclusive systems these wait for the commands of those before them.
        let flush = |_: &mut World| {};
        let systems = (
            (flush, start).chain().after(before).before(step),
            (flush, stop).chain().after(step).before(after),
        );
        self.app
            .init_resource::<StepTimer>()
            .add_systems(FixedUpdate, systems);
    }

    /// What each of a new player's 50 deposits in one tick costs in the timed step.
    fn time_each(&mut self, channel: &str, wish: fn(usize) -> Option<Wish>) -> Duration {
        const DEPOSITS: usize = 50;
        let id = rand::random::<u64>().into();
        let player = (Player(id), Bag::default(), Tickets::default());
        let player = self.app.world_mut().spawn(player).id();
        self.app.settle();
        self.app.insert_resource(StepTimer::default());
        self.deposit_wanting(&[player; DEPOSITS], channel, wish);
        self.app.world().resource::<StepTimer>().longest / DEPOSITS as u32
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
