//! A ticket's whole life on loopback: ten clients probe three regions' beacons and sign their pings,
//! a 5v5 match is made in the nearest region, all ten connect to its `bevy_renet` game server, and
//! the result moves their ratings. Then it exits.
//!
//! `cargo run --example find_match --features signed_pings,handoff`
//!
//! Each client and game server is a thread. Channels stand in for the game's own lobby connections,
//! which must be encrypted, since tokens travel on them.

mod client;
mod game_server;

use std::{
    collections::BTreeMap,
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::{Duration, Instant},
};

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_wonder::{
    Clock, Database, NodePlugin, PlayerId, StorePlugin,
    beacon::{Beacon, BeaconConfig, DeviceKey, PingVerifier, PlatformKey, Site},
    handoff::{Fleet, NetcodeMinter, SharedKey, Token},
    matchmaking::*,
};

use self::client::Client;

const QUEUES: &str = r#"(queues: [(
    id: "5v5", teams: 2, team_size: 5, signed_pings: true, timeout_seconds: 60,
    skill_window: (start: 100, per_second: 10, max: 800),
    max_rtt: (start: 60, per_second: 20, max: 400),
    rtt_disparity: (start: 25, per_second: 20, max: 200),
    weights: (skill: 1, wait: 4, latency: 1),
)])"#;

/// Each beacon holds its answers back this many milliseconds, as distance would.
const REGIONS: [(&str, u64); 3] = [("ap-south", 180), ("eu-west", 15), ("us-east", 90)];
const NEAREST: &str = "eu-west";
const PLAYERS: [&str; 10] = [
    "ash", "misty", "brock", "gary", "may", "dawn", "iris", "cilan", "serena", "lillie",
];

const PROTOCOL: u64 = 2;
const TICK: Duration = Duration::from_millis(10);
const PATIENCE: Duration = Duration::from_secs(90);

/// What clients and game servers send to the matchmaker.
enum Post {
    FindMatch {
        player: PlayerId,
        signed_pings: Vec<u8>,
        reply: Sender<Token>,
    },
    Result(ReportResult),
}

/// Where each player's token goes.
#[derive(Resource, Default)]
struct Lobby(BTreeMap<PlayerId, Sender<Token>>);

fn main() -> Result<AppExit> {
    let (platform, key, clock) = (
        PlatformKey::generate(),
        SharedKey::generate(),
        Clock::default(),
    );
    let (matchmaker, inbox) = mpsc::channel();

    let (mut beacons, mut sites, mut servers) = (Vec::new(), Vec::new(), Vec::new());
    for (region, delay) in REGIONS {
        let beacon =
            Beacon::start(BeaconConfig::default().with_delay(Duration::from_millis(delay)))?;
        sites.push(Site::region(region.parse()?, beacon.address()));
        beacons.push(beacon);
        servers.push((game_server::start(region, &key, matchmaker.clone())?, 1));
    }

    for name in PLAYERS {
        // The login service does this, for a device key that never leaves the client.
        let device = DeviceKey::generate();
        let expires = clock.now() + Duration::from_secs(3600);
        let certificate = platform.certify(name.parse()?, &device.public(), expires);
        let (sites, matchmaker) = (sites.clone(), matchmaker.clone());
        let client = Client {
            device,
            certificate,
            sites,
            matchmaker,
        };
        thread::spawn(move || {
            client
                .play()
                .unwrap_or_else(|error| eprintln!("{name}: {error}"))
        });
    }

    let verifier = PingVerifier::new([platform.public()]);
    let deadline = Instant::now() + PATIENCE;
    let exit = App::new()
        .add_plugins((
            ScheduleRunnerPlugin::run_loop(TICK),
            NodePlugin::default(),
            StorePlugin::new(Database::memory(clock)),
            MatchmakingPlugin::new(Queues::from_ron(QUEUES)?).with_verifier(verifier),
            HandoffPlugin::new(
                Fleet::new(&key, servers)?,
                NetcodeMinter::new(&key, PROTOCOL),
            ),
        ))
        .insert_non_send(inbox)
        .init_resource::<Lobby>()
        .add_systems(Update, read_posts)
        .add_systems(Update, move || -> Result {
            let in_time = Instant::now() < deadline;
            Ok(in_time.then_some(()).ok_or("no result came in time")?)
        })
        .add_observer(check_ticket)
        .add_observer(check_match)
        .add_observer(send_token)
        .add_observer(show_ratings)
        .run();
    Ok(exit)
}

fn read_posts(
    inbox: NonSend<Receiver<Post>>,
    mut lobby: ResMut<Lobby>,
    mut commands: Commands,
) -> Result {
    for post in inbox.try_iter() {
        match post {
            Post::FindMatch {
                player,
                signed_pings,
                reply,
            } => {
                let party = Party::new([Member::with_stored_rating(player.clone())]);
                let ticket = SubmitTicket::new(player.as_str().parse()?, "5v5".parse()?, party);
                commands.trigger(ticket.with_signed_pings(&player, signed_pings));
                lobby.0.insert(player, reply);
            }
            Post::Result(report) => commands.trigger(report),
        }
    }
    Ok(())
}

fn check_ticket(change: On<TicketChanged>) -> Result {
    match change.ticket.status() {
        status @ (TicketStatus::Refused(_) | TicketStatus::Ended(_)) => {
            Err(format!("the ticket of {}: {status:?}", change.ticket.id()).into())
        }
        _ => Ok(()),
    }
}

fn check_match(found: On<MatchFound>) -> Result {
    let region = &found.game.region;
    println!("\nA match in {region}");
    for (number, team) in (1..).zip(&found.game.teams) {
        let names = Vec::from_iter(team.players().map(|player| player.id.as_str()));
        println!("  team {number}: {}", names.join(", "));
    }
    let nearest = region.as_str() == NEAREST;
    Ok(nearest
        .then_some(())
        .ok_or("that is not the nearest region")?)
}

fn send_token(assigned: On<Assigned>, lobby: Res<Lobby>) -> Result {
    let client = lobby
        .0
        .get(&assigned.seat.player)
        .ok_or("a stranger got a token")?;
    Ok(client.send(assigned.token.clone())?)
}

fn show_ratings(rated: On<MatchRated>, mut exit: MessageWriter<AppExit>) {
    println!("\nNew ratings");
    for RatingChange {
        player,
        before,
        after,
        ..
    } in &rated.changes
    {
        println!("  {player:<7} {:.0} -> {:.0}", before.mu, after.mu);
    }
    let moved = rated
        .changes
        .iter()
        .filter(|it| it.before.mu != it.after.mu);
    exit.write(AppExit::from_code((moved.count() != PLAYERS.len()).into()));
}
