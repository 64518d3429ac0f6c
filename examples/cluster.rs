//! An orchestrator and two workers on one database. Ash offers on one worker and leaves, Misty
//! offers on the other, and Ash collects his result there.
//!
//! `cargo run --example cluster` shares a temporary SQLite file. With `--features postgres`, pass a
//! URL. Each node is an App of its own, and would be a process of its own in a real cluster.

use std::{
    env,
    error::Error,
    thread,
    time::{Duration, Instant},
};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_wonder::prelude::*;

const EAST: usize = 1;
const WEST: usize = 2;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let database = match env::args().nth(1) {
        Some(url) => url.parse()?,
        None => Database::sqlite(folder.path().join("cluster.db")),
    };
    let mut cluster = Cluster([
        node("orchestrator", Role::Orchestrator, &database),
        node("east", Role::Worker, &database),
        node("west", Role::Worker, &database),
    ]);

    let ash = cluster.offer(EAST, "ash", "pikachu")?;
    cluster.0[EAST].world_mut().despawn(ash);
    println!("east: ash leaves");

    let misty = cluster.offer(WEST, "misty", "staryu")?;
    let ash = cluster.join(WEST, "ash")?;
    cluster.run_until(WEST, |world| {
        let has_collected = |player| world.get(player).is_some_and(Tickets::is_empty);
        has_collected(ash) && has_collected(misty)
    })?;

    // A clean exit saves what is left, and frees the lease for the next orchestrator.
    for app in cluster.0.iter_mut().rev() {
        app.world_mut().write_message(AppExit::Success);
        app.update();
    }
    Ok(())
}

/// All that differs from a single server is the role and the shared database.
fn node(name: &'static str, role: Role, database: &Database) -> App {
    let mut channel = Channel::new("main".parse().expect("a valid id"));
    channel.cooldown_seconds = 0.0;
    let plugins = WonderPlugins
        .set(NodePlugin::new(role))
        .set(StorePlugin::new(database.clone()))
        .set(TradePlugin::new(Channels::default().with_channel(channel)));

    let mut app = App::new();
    app.add_plugins((plugins, PartyPlugin::default()))
        .add_observer(move |queued: On<TradeQueued>| {
            println!(
                "{name}: {} offers {}",
                queued.offer.player, queued.offer.pokemon
            );
        })
        .add_observer(move |refused: On<TradeRefused>| println!("{name}: {}", refused.reason))
        .add_observer(move |delivered: On<TradeDelivered>| {
            let Outcome {
                player, received, ..
            } = &*delivered.outcome;
            println!("{name}: {player} receives {received}");
        });
    app.finish();
    app.cleanup();
    app
}

struct Cluster([App; 3]);

impl Cluster {
    fn join(&mut self, node: usize, name: &str) -> Result<Entity, Box<dyn Error>> {
        let player = self.0[node].world_mut().spawn(Player(name.parse()?)).id();
        self.run_until(node, |world| {
            world.entity(player).contains::<Trainer>()
                && *world.resource::<StoreStatus>() == StoreStatus::Ready
        })?;
        Ok(player)
    }

    fn offer(&mut self, node: usize, name: &str, species: &str) -> Result<Entity, Box<dyn Error>> {
        let player = self.join(node, name)?;
        let id = PokemonId::new(format!("{species}-{:x}", rand::random::<u64>()))?;
        let world = self.0[node].world_mut();
        let mut trainer = world.get_mut::<Trainer>(player).ok_or("no trainer")?;
        trainer.give(Pokemon::new(id.clone(), species, 12))?;
        world.write_message(TradeRequest::submit(player, id));
        self.run_until(node, |world| {
            !world.resource::<Messages<TradeQueued>>().is_empty()
        })?;
        Ok(player)
    }

    /// Runs every node until something holds on one of them.
    fn run_until(&mut self, node: usize, holds: impl Fn(&mut World) -> bool) -> Result<(), String> {
        let start = Instant::now();
        while !holds(self.0[node].world_mut()) {
            if start.elapsed() > Duration::from_secs(30) {
                let status = self.0[node].world().resource::<StoreStatus>();
                return Err(format!("gave up waiting; the store is {status:?}"));
            }
            self.0.iter_mut().for_each(App::update);
            thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }
}
