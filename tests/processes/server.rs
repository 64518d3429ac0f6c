//! The server that a test starts as a child process: the real plugin and the bundled game layer,
//! with players who come, go, trade, cancel and claim as fast as they can.
//!
//! It reads `drain` or `exit` on standard input, and reports on standard output.

use std::{
    env, io,
    process::exit,
    sync::mpsc::{self, TryRecvError},
    thread,
    time::Duration,
};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_wonder::{
    Node,
    prelude::*,
    trade::{Delivery, Pool, TraderStatus},
};
use rand::{random, random_bool, random_range, seq::IndexedRandom};

pub const LEASE: Duration = Duration::from_secs(2);
pub const PLAYERS: u64 = 60;
pub const SEEDS: [&str; 3] = ["ditto", "eevee shiny", "magikarp"];
const CHANNELS: [&str; 2] = ["players", "pooled"];

pub type Build = fn(Database, Role) -> App;

/// In a child process, serves until told to stop and never returns.
pub fn serve_if_child(build: Build) {
    let (Ok(url), Ok(role)) = (env::var("CHILD_DATABASE"), env::var("CHILD_ROLE")) else {
        return;
    };
    let roles = [Role::Local, Role::Orchestrator, Role::Worker];
    let role = roles.into_iter().find(|known| format!("{known:?}") == role);
    let mut app = build(url.parse().unwrap(), role.unwrap());
    let (orders, inbox) = mpsc::channel();
    thread::spawn(move || {
        io::stdin()
            .lines()
            .try_for_each(|line| orders.send(line.unwrap()))
    });
    loop {
        match inbox.try_recv().as_deref() {
            Ok("drain") => drop(app.insert_resource(Draining)),
            Err(TryRecvError::Empty) => {}
            // Also when the test has died, so that no server outlives it.
            _ => break,
        }
        app.update();
        thread::sleep(Duration::from_millis(8));
    }
    app.world_mut().write_message(AppExit::Success);
    app.update();
    drop(app);
    exit(0);
}

pub fn build(database: Database, role: Role) -> App {
    let [mut players, mut pooled] = CHANNELS.map(|id| Channel::new(id.parse().unwrap()));
    players.cooldown_seconds = 0.0;
    pooled.cooldown_seconds = 0.1;
    pooled.pool_id = Some("pool".parse().unwrap());
    pooled.delivery = Delivery::OnClaim;
    let channels = Channels::default()
        .with_channel(players)
        .with_channel(pooled)
        .with_pool(Pool::new("pool".parse().unwrap(), SEEDS));
    let plugins = WonderPlugins
        .set(NodePlugin::new(role).with_lease(LEASE))
        .set(StorePlugin::new(database))
        .set(TradePlugin::new(channels));

    let mut app = App::new();
    app.add_plugins((plugins, PartyPlugin::default()))
        .add_systems(
            FixedPreUpdate,
            (
                (come_and_go, play)
                    .chain()
                    .run_if(not(resource_exists::<Draining>)),
                drain.run_if(resource_exists::<Draining>),
            ),
        )
        .add_systems(FixedPostUpdate, report)
        .add_observer(|_: On<TradeDelivered>| println!("@delivered"));
    app.finish();
    app.cleanup();
    app
}

#[derive(Resource)]
struct Draining;

/// Every server draws from the same players, so some are on two at once.
fn come_and_go(players: Res<Players>, mut commands: Commands) {
    let id = PlayerId::from(random_range(0..PLAYERS));
    match players.get(&id) {
        None => drop(commands.spawn(Player(id))),
        Some(player) => commands.entity(player).despawn(),
    }
}

fn play(
    mut trainers: Query<(Entity, &mut Trainer, &Tickets)>,
    mut requests: MessageWriter<TradeRequest>,
) {
    for (player, mut trainer, tickets) in &mut trainers {
        if trainer.party().len() + tickets.len() < 3 {
            let pokemon = Pokemon::new(random::<u64>().into(), "pikachu", 5);
            trainer
                .give(pokemon.with_payload(1, random::<[u8; 32]>()))
                .unwrap();
        }
        if let Some(pokemon) = trainer.party().first().filter(|_| random_bool(0.5)) {
            let channel = CHANNELS.choose(&mut rand::rng()).unwrap().parse().unwrap();
            requests.write(TradeRequest::submit(player, pokemon.id.clone()).in_channel(channel));
        }
        requests.write_batch(random_bool(0.05).then(|| TradeRequest::cancel(player)));
        requests.write_batch(random_bool(0.3).then(|| TradeRequest::claim(player)));
    }
}

/// Brings every player here, and ends all of their tickets.
fn drain(
    players: Res<Players>,
    trading: Trading,
    tickets: Query<&Tickets>,
    mut requests: MessageWriter<TradeRequest>,
    mut commands: Commands,
) {
    let mut is_drained = true;
    for id in (0..PLAYERS).map(PlayerId::from) {
        let player = players
            .get(&id)
            .unwrap_or_else(|| commands.spawn(Player(id)).id());
        let is_loaded = trading.status(player) == TraderStatus::Ready;
        if !is_loaded || tickets.get(player).is_ok_and(|tickets| !tickets.is_empty()) {
            requests.write_batch([
                TradeRequest::cancel(player),
                TradeRequest::claim_all(player),
            ]);
            is_drained = false;
        }
    }
    if is_drained {
        println!("@drained");
    }
}

fn report(
    node: Res<Node>,
    trading: Trading,
    status: Res<StoreStatus>,
    mut last: Local<&'static str>,
) {
    let state = match *status {
        StoreStatus::Ready if trading.coordinator() == node.id() => "leading",
        StoreStatus::Ready => "following",
        StoreStatus::Connecting => "connecting",
        StoreStatus::Unavailable(_) => "unavailable",
        _ => panic!("{status:?}"),
    };
    if std::mem::replace(&mut *last, state) != state {
        println!("@{state}");
    }
}
