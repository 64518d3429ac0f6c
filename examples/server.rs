//! A headless trading server on `bevy_renet` to copy from, with chat commands, announcements and
//! Prometheus metrics. Ctrl-C and SIGTERM stop it cleanly.
//!
//! ```sh
//! cargo run --example server          # [DATABASE [PORT [METRICS_PORT]]]
//! cargo run --example client -- ash   # then type /party, or /wonder trade 1
//! curl 127.0.0.1:9464/metrics
//! ```
//!
//! It listens on loopback, and takes a client's word for its name. Before you open it to others,
//! use `ServerAuthentication::Secure`, with tokens from your login service.

use std::{
    env,
    net::{Ipv4Addr, UdpSocket},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, SystemTime},
};

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_asset::io::file::FileAssetReader;
use bevy_ecs::prelude::*;
use bevy_renet::{
    RenetServer, RenetServerEvent, RenetServerPlugin,
    netcode::{NetcodeServerPlugin, NetcodeServerTransport, ServerAuthentication, ServerConfig},
    renet::{ClientId, ConnectionConfig, DefaultChannel::ReliableOrdered, ServerEvent},
};
use bevy_time::{Fixed, Time};
use bevy_wonder::{
    Clock, Node,
    announce::{AnnouncePlugin, Announcement},
    prelude::*,
};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder};
use rand::seq::IndexedRandom;
use tracing::info;

const PROTOCOL: u64 = 1;
const TICK: Duration = Duration::from_millis(25);
const SPECIES: [&str; 6] = ["pidgey", "oddish", "psyduck", "abra", "dratini", "mew"];
/// Histogram buckets in seconds, for commits and search passes.
const WORK_BUCKETS: [f64; 9] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0];
/// Histogram buckets in seconds, for the time that players wait.
const WAIT_BUCKETS: [f64; 9] = [1.0, 5.0, 15.0, 30.0, 60.0, 120.0, 300.0, 900.0, 3600.0];

static STOPPING: AtomicBool = AtomicBool::new(false);

/// On a player's entity.
#[derive(Component)]
struct Connection(ClientId);

/// Serves until it is stopped.
pub fn main() -> Result<AppExit> {
    let argument = |index, default: &str| env::args().nth(index).unwrap_or(default.into());
    let database: Database = argument(1, "wonder.db").parse()?;
    tracing_subscriber::fmt().init();
    ctrlc::set_handler(|| STOPPING.store(true, Ordering::Relaxed))?;
    serve_metrics(argument(3, "9464").parse()?)?;
    let transport = listen(argument(2, "5000").parse()?)?;

    // A server reads the same files as `wonder check`. These two are optional.
    let is_there = |name| {
        FileAssetReader::new("assets")
            .root_path()
            .join(name)
            .exists()
    };
    let (mut trading, mut commands) = (TradePlugin::default(), CommandPlugin::default());
    if is_there("species.ron") {
        trading = trading.with_species_asset("species.ron");
    }
    if is_there("replies.ron") {
        commands = CommandPlugin::from_asset("replies.ron");
    }
    let announcements = AnnouncePlugin::default();
    #[cfg(feature = "discord")]
    let announcements = {
        let url = env::var("DISCORD_WEBHOOK").ok();
        announcements.with_discord(url.map(|url| url.parse()).transpose()?)
    };
    let exit = App::new()
        // Bevy's default runner would spin a core.
        .add_plugins(ScheduleRunnerPlugin::run_loop(TICK))
        .insert_resource(Time::<Fixed>::from_duration(TICK))
        .add_plugins((RenetServerPlugin, NetcodeServerPlugin))
        .insert_resource(RenetServer::new(ConnectionConfig::default()))
        .insert_resource(transport)
        .add_plugins(WonderPlugins.set(StorePlugin::new(database)).set(trading))
        .add_plugins((PartyPlugin::default(), commands, announcements))
        .add_observer(follow_connections)
        .add_observer(send_reply)
        .add_observer(|line: On<Announcement>, mut server: ResMut<RenetServer>| {
            server.broadcast_message(ReliableOrdered, line.text.clone());
        })
        .add_systems(Update, (welcome, read_chat, stop_when_asked).chain())
        .run();
    info!("stopped");
    Ok(exit)
}

fn listen(port: u16) -> Result<NetcodeServerTransport> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, port))?;
    info!("players connect to {}", socket.local_addr()?);
    let config = ServerConfig {
        current_time: SystemTime::UNIX_EPOCH.elapsed()?,
        max_clients: 256,
        protocol_id: PROTOCOL,
        public_addresses: vec![socket.local_addr()?],
        authentication: ServerAuthentication::Unsecure,
    };
    Ok(NetcodeServerTransport::new(config, socket)?)
}

fn serve_metrics(port: u16) -> Result {
    // Without buckets the exporter serves summaries, which cannot be added up over a cluster.
    let page = PrometheusBuilder::new()
        .set_buckets(&WORK_BUCKETS)?
        .set_buckets_for_metric(Matcher::Suffix("_wait_seconds".into()), &WAIT_BUCKETS)?
        .install_recorder()?;
    let http = tiny_http::Server::http((Ipv4Addr::LOCALHOST, port))?;
    info!("metrics are at {}", http.server_addr());
    thread::spawn(move || {
        loop {
            if let Ok(Some(request)) = http.recv_timeout(Duration::from_secs(5)) {
                _ = request.respond(tiny_http::Response::from_string(page.render()));
            }
            // Without this, histograms that nobody scrapes grow for ever.
            page.run_upkeep();
        }
    });
    Ok(())
}

fn follow_connections(
    event: On<RenetServerEvent>,
    mut commands: Commands,
    mut server: ResMut<RenetServer>,
    transport: Res<NetcodeServerTransport>,
    online: Query<(Entity, &Player, &Connection)>,
) {
    match event.0 {
        ServerEvent::ClientConnected { client_id } => {
            let Some(id) = transport.user_data(client_id).and_then(|data| name(&data)) else {
                return server.disconnect(client_id);
            };
            // A player who comes back after a crash need not wait for their old connection to end.
            for (entity, _, old) in online.iter().filter(|(_, player, _)| player.0 == id) {
                server.disconnect(old.0);
                commands.entity(entity).despawn();
            }
            info!("{id} joined");
            commands.spawn((Player(id), Connection(client_id)));
        }
        ServerEvent::ClientDisconnected { client_id, .. } => {
            for (entity, player, _) in online.iter().filter(|(.., it)| it.0 == client_id) {
                info!("{} left", player.0);
                commands.entity(entity).despawn();
            }
        }
    }
}

fn name(user_data: &[u8]) -> Option<PlayerId> {
    let name = str::from_utf8(user_data).ok()?;
    name.trim_end_matches('\0').to_lowercase().parse().ok()
}

/// Runs once a player's save has loaded. Only a new player has neither a Pokemon nor a ticket.
fn welcome(
    mut loaded: Query<(&mut Trainer, &Tickets, &Connection), Added<Trainer>>,
    mut server: ResMut<RenetServer>,
    (clock, mut node): (Res<Clock>, ResMut<Node>),
) -> Result {
    for (mut trainer, tickets, connection) in &mut loaded {
        if trainer.party().is_empty() && trainer.pc().is_empty() && tickets.is_empty() {
            for species in SPECIES.sample(&mut rand::rng(), 3) {
                let id = node
                    .fresh_id(clock.now())
                    .ok_or("a save loaded from no database")?;
                trainer.give(Pokemon::new(
                    id.into(),
                    *species,
                    rand::random_range(2..=60),
                ))?;
            }
        }
        server.send_message(
            connection.0,
            ReliableOrdered,
            "Welcome! Try /party and /wonder.",
        );
    }
    Ok(())
}

/// Takes one line a tick from each player, so that nobody can crowd the others out.
fn read_chat(
    mut server: ResMut<RenetServer>,
    players: Query<(Entity, &Trainer, &Connection)>,
    mut chat: MessageWriter<ChatLine>,
) {
    for (player, trainer, &Connection(client)) in &players {
        let Some(line) = server.receive_message(client, ReliableOrdered) else {
            continue;
        };
        match String::from_utf8_lossy(&line).trim() {
            "/party" => {
                let slots = (1..).zip(trainer.party());
                let slots = Vec::from_iter(slots.map(|(slot, it)| format!("{slot}. {it}")));
                server.send_message(
                    client,
                    ReliableOrdered,
                    format!("Party: {}", slots.join("; ")),
                );
            }
            line => drop(chat.write(ChatLine::new(player, line))),
        }
    }
}

fn send_reply(reply: On<Reply>, connections: Query<&Connection>, mut server: ResMut<RenetServer>) {
    if let Ok(connection) = connections.get(reply.player) {
        server.send_message(connection.0, ReliableOrdered, reply.text.clone());
    }
}

/// On `AppExit` the plugins save the players, commit what is decided and give up the lease.
fn stop_when_asked(mut exit: MessageWriter<AppExit>) {
    if STOPPING.load(Ordering::Relaxed) {
        exit.write(AppExit::Success);
    }
}
