//! A headless server on SQLite that plays five scenes and exits: a player match, a banded match, a
//! pool trade, a refusal and a cancel.
//!
//! It uses a temporary database. Give it a path to keep one from run to run:
//! `cargo run --example trade -- wonder.db`

use std::{env, path::PathBuf, time::Duration};

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_wonder::{Clock, Node, Properties, prelude::*};

const CHANNELS: &str = r#"(
    channels: [
        (id: "main", cooldown_seconds: 0, blocked_species: ["Magikarp"]),
        (id: "rare", cooldown_seconds: 0, banding: Rarity),
        (id: "solo", cooldown_seconds: 0, pool_id: "wild", pool_wait_seconds: 0.5),
    ],
    pools: [(id: "wild", seeds: ["pikachu level=12", "eevee level=5 shiny"])],
)"#;

enum Line {
    Scene(&'static str),
    /// A player, a Pokemon and a channel.
    Offer(&'static str, &'static str, &'static str),
    Cancel(&'static str),
    /// Waits for this many notifications.
    Await(usize),
}

const SCRIPT: &[Line] = &[
    Line::Scene("Two players meet"),
    Line::Offer("ash", "pidgey level=9", "main"),
    Line::Offer("misty", "staryu level=14", "main"),
    Line::Await(4),
    Line::Scene("Legendary meets legendary, and passes over the Rattata"),
    Line::Offer("ash", "rattata level=3", "rare"),
    Line::Offer("misty", "articuno level=50", "rare"),
    Line::Offer("brock", "zapdos level=50", "rare"),
    Line::Await(5),
    Line::Scene("The Rattata's owner takes it back"),
    Line::Cancel("ash"),
    Line::Await(1),
    Line::Scene("With nobody else there, the pool trades"),
    Line::Offer("brock", "geodude level=11 nickname=Rocky", "solo"),
    Line::Await(2),
    Line::Scene("A refused Pokemon never leaves its slot"),
    Line::Offer("misty", "magikarp level=5", "main"),
    Line::Await(1),
];

fn main() -> Result<AppExit> {
    let scratch = tempfile::tempdir()?;
    let path = env::args_os()
        .nth(1)
        .map_or(scratch.path().join("wonder.db"), PathBuf::from);
    let wonder = WonderPlugins
        .set(TradePlugin::new(Channels::from_ron(CHANNELS)?))
        .set(StorePlugin::new(Database::sqlite(path)));

    let mut app = App::new();
    app.add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(10)))
        .add_plugins((wonder, PartyPlugin::default().with_pc_capacity(usize::MAX)))
        .init_resource::<Stage>()
        .add_systems(
            Update,
            (stop_on_failure, act.run_if(all_have_loaded), narrate).chain(),
        );
    for name in ["ash", "misty", "brock"] {
        app.world_mut().spawn(Player(name.parse()?));
    }
    Ok(app.run())
}

#[derive(Resource, Default)]
struct Stage {
    line: usize,
    /// Notifications since the last wait ended.
    heard: usize,
}

fn all_have_loaded(loading: Query<(), (With<Player>, Without<Trainer>)>) -> bool {
    loading.is_empty()
}

fn act(
    mut stage: ResMut<Stage>,
    mut trainers: Query<&mut Trainer>,
    mut requests: MessageWriter<TradeRequest>,
    mut exit: MessageWriter<AppExit>,
    (players, clock, mut node): (Res<Players>, Res<Clock>, ResMut<Node>),
) -> Result {
    let find =
        |name: &str| -> Result<Entity> { Ok(players.get(&name.parse()?).ok_or("no such player")?) };
    match SCRIPT.get(stage.line) {
        Some(Line::Scene(title)) => println!("\n{title}"),
        Some(Line::Offer(name, properties, channel)) => {
            let id = PokemonId::from(node.fresh_id(clock.now()).ok_or("not connected")?);
            let player = find(name)?;
            trainers
                .get_mut(player)?
                .give(properties.parse::<Properties>()?.create(id.clone()))?;
            requests.write(TradeRequest::submit(player, id).in_channel(channel.parse()?));
        }
        Some(Line::Cancel(name)) => drop(requests.write(TradeRequest::cancel(find(name)?))),
        Some(Line::Await(count)) if stage.heard < *count => return Ok(()),
        Some(Line::Await(_)) => stage.heard = 0,
        None => drop(exit.write(AppExit::Success)),
    }
    stage.line += 1;
    Ok(())
}

fn narrate(
    mut stage: ResMut<Stage>,
    players: Query<&Player>,
    mut queued: MessageReader<TradeQueued>,
    mut refused: MessageReader<TradeRefused>,
    mut delivered: MessageReader<TradeDelivered>,
) -> Result {
    stage.heard += queued.len() + refused.len() + delivered.len();
    for TradeQueued { offer, .. } in queued.read() {
        println!(
            "  {} offers {} in {}",
            offer.player, offer.pokemon, offer.channel
        );
    }
    for TradeRefused { player, reason, .. } in refused.read() {
        println!(
            "  {} is refused ({}): {reason}",
            players.get(*player)?.0,
            reason.code()
        );
    }
    for TradeDelivered { outcome, .. } in delivered.read() {
        let (player, received) = (&outcome.player, &outcome.received);
        match &outcome.cause {
            Cause::PlayerTrade { partner, .. } => {
                println!("  {player} gets {received} from {partner}")
            }
            Cause::PoolTrade { pool, .. } => {
                println!("  {player} gets {received} from the {pool} pool")
            }
            _ => println!("  {player} gets {received} back"),
        }
    }
    Ok(())
}

/// A real server would wait for its database to come back.
fn stop_on_failure(status: Res<StoreStatus>, mut exit: MessageWriter<AppExit>) {
    if let StoreStatus::Unavailable(error) | StoreStatus::Halted(error) = &*status {
        eprintln!("{error}");
        exit.write(AppExit::error());
    }
}
