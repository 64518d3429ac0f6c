//! A game with its own Pokemon type and its own save files. Two players trade, and it exits.
//!
//! It uses a temporary folder. Give it one to keep, and each run trades the two back:
//! `cargo run --example custom_storage -- saves`

use std::{
    env,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_wonder::prelude::*;
use serde::{Deserialize, Serialize};

/// The game's own type. The plugin carries it as a payload, and never looks inside.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Creature {
    id: PokemonId,
    species: String,
    level: u32,
    moves: Vec<String>,
}

const CREATURE_FORMAT: u32 = 1;

impl Creature {
    fn describe(&self) -> Pokemon {
        let payload = serde_json::to_vec(self).expect("a creature is plain data");
        Pokemon::new(self.id.clone(), &self.species, self.level)
            .with_payload(CREATURE_FORMAT, payload)
    }

    fn wild(id: PokemonId, species: &str, level: u32) -> Self {
        let (species, moves) = (species.into(), vec!["tackle".into()]);
        Self {
            id,
            species,
            level,
            moves,
        }
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Team(Vec<Creature>);

/// All that trading needs to know about the game's storage.
struct Teams;

impl PokemonStorage for Teams {
    fn find(&self, world: &World, player: Entity, id: &PokemonId) -> Option<Held> {
        let Team(team) = world.get(player)?;
        let creature = team.iter().find(|creature| creature.id == *id)?;
        Some(Held::new(creature.describe()).last_in_party(team.len() == 1))
    }

    fn take(&self, world: &mut World, player: Entity, id: &PokemonId) {
        if let Some(mut team) = world.get_mut::<Team>(player) {
            team.0.retain(|creature| creature.id != *id);
        }
    }

    fn put(&self, world: &mut World, player: Entity, outcome: &Outcome) -> Result<(), PutError> {
        let mut creature: Creature = serde_json::from_slice(&outcome.received.payload.bytes)
            .map_err(|error| PutError::Undecodable(error.to_string()))?;
        if outcome.cause.is_trade() && creature.species == "kadabra" {
            creature.species = "alakazam".into();
        }
        let team = world
            .get_mut::<Team>(player)
            .filter(|team| team.0.len() < 6);
        team.ok_or(PutError::NoRoom)?.0.push(creature);
        Ok(())
    }

    fn create(&self, _: &World, seed: Pokemon) -> Result<Pokemon, String> {
        Ok(Creature::wild(seed.id, &seed.species, seed.level).describe())
    }
}

/// The team and the tickets go into one file, so that no crash can part them.
#[derive(Serialize, Deserialize)]
struct Save {
    team: Team,
    tickets: Tickets,
}

#[derive(Component)]
struct SavePath(PathBuf);

/// A game with many players would hand the snapshot and the receipt to a thread.
fn save(world: &mut World, player: Entity, receipt: Receipt) {
    let Some((SavePath(path), team)) = world.get(player).zip(world.get::<Team>(player)) else {
        return;
    };
    let (team, tickets) = (team.clone(), receipt.tickets().clone());
    match write_durably(path, &Save { team, tickets }) {
        Ok(()) => receipt.confirm(),
        // The dropped receipt makes the plugin ask again.
        Err(error) => eprintln!("cannot save {}: {error}", path.display()),
    }
}

fn write_durably(path: &Path, save: &Save) -> io::Result<()> {
    let draft = path.with_extension("draft");
    let mut file = File::create(&draft)?;
    file.write_all(&serde_json::to_vec(save)?)?;
    file.sync_all()?;
    fs::rename(draft, path)?;
    // On Unix, a rename is durable only once its folder is.
    #[cfg(unix)]
    File::open(path.with_file_name("."))?.sync_all()?;
    Ok(())
}

/// Spawning the player with their saved tickets is all that recovery takes.
fn join(world: &mut World, folder: &Path, name: &str, starter: &str) -> Result {
    let path = folder.join(name).with_extension("json");
    if !path.try_exists()? {
        let team = Team(vec![Creature::wild(
            format!("{name}-1").parse()?,
            starter,
            20,
        )]);
        write_durably(
            &path,
            &Save {
                team,
                tickets: Tickets::default(),
            },
        )?;
    }
    let Save { team, tickets } = serde_json::from_slice(&fs::read(&path)?)?;
    let offer = team.0.first().map(|creature| creature.id.clone());
    let player = world
        .spawn((Player(name.parse()?), team, tickets, SavePath(path)))
        .id();
    world.write_message_batch(offer.map(|id| TradeRequest::submit(player, id)));
    Ok(())
}

fn main() -> Result<AppExit> {
    let scratch = tempfile::tempdir()?;
    let folder = env::args_os()
        .nth(1)
        .map_or(scratch.path().into(), PathBuf::from);
    fs::create_dir_all(&folder)?;
    let mut channel = Channel::new("main".parse()?);
    channel.cooldown_seconds = 0.0;
    let wonder = WonderPlugins
        .set(TradePlugin::new(Channels::default().with_channel(channel)))
        .set(StorePlugin::new(Database::sqlite(folder.join("wonder.db"))));

    let mut app = App::new();
    app.add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(10)))
        .add_plugins((wonder, TradeStoragePlugin::new(Teams, save)))
        .add_observer(report)
        .add_observer(|refused: On<TradeRefused>, mut commands: Commands| {
            eprintln!("{}", refused.reason);
            commands.write_message(AppExit::error());
        });
    join(app.world_mut(), &folder, "sabrina", "kadabra")?;
    join(app.world_mut(), &folder, "bruno", "hitmonlee")?;
    Ok(app.run())
}

fn report(delivery: On<TradeDelivered>, teams: Query<&Team>, mut commands: Commands) -> Result {
    println!(
        "{} now has {:?}",
        delivery.outcome.player,
        teams.get(delivery.player)?.0
    );
    if teams.iter().all(|team| !team.0.is_empty()) {
        commands.write_message(AppExit::Success);
    }
    Ok(())
}
