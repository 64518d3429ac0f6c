//! A headless game server that hosts one match at a time.

use std::{net::UdpSocket, sync::mpsc::Sender, thread, time::SystemTime};

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_renet::{
    RenetServer, RenetServerEvent, RenetServerPlugin,
    netcode::{NetcodeServerPlugin, NetcodeServerTransport, ServerAuthentication, ServerConfig},
    renet::{ClientId, ConnectionConfig, DefaultChannel::ReliableOrdered, ServerEvent},
};
use bevy_time::TimePlugin;
use bevy_wonder::{
    handoff::{DeskConfig, GameServer, RosterDesk, Seat, SharedKey},
    matchmaking::ReportResult,
};

use crate::{PROTOCOL, Post, TICK};

#[derive(Resource)]
struct Matchmaker(Sender<Post>);

#[derive(Component)]
struct Seated {
    client: ClientId,
    seat: Seat,
    throw: Option<u8>,
}

/// Runs one on a thread, and returns what the fleet needs to know of it.
pub fn start(region: &str, key: &SharedKey, matchmaker: Sender<Post>) -> Result<GameServer> {
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    let desk = RosterDesk::open(key, DeskConfig::default())?;
    let address = socket.local_addr()?;
    let server = GameServer::new(
        format!("{region}-1"),
        region.parse()?,
        address,
        desk.address(),
    );
    let config = ServerConfig {
        current_time: SystemTime::UNIX_EPOCH.elapsed()?,
        max_clients: 10,
        protocol_id: PROTOCOL,
        public_addresses: vec![address],
        authentication: ServerAuthentication::Secure {
            private_key: key.expose_bytes(),
        },
    };
    let transport = NetcodeServerTransport::new(config, socket)?;
    thread::spawn(move || {
        App::new()
            .add_plugins((ScheduleRunnerPlugin::run_loop(TICK), TimePlugin))
            .add_plugins((RenetServerPlugin, NetcodeServerPlugin))
            .insert_resource(RenetServer::new(ConnectionConfig::default()))
            .insert_resource(transport)
            .insert_resource(desk)
            .insert_resource(Matchmaker(matchmaker))
            .add_observer(admit)
            .add_systems(Update, (take_throws, finish).chain())
            .run()
    });
    Ok(server)
}

fn admit(
    event: On<RenetServerEvent>,
    mut commands: Commands,
    mut server: ResMut<RenetServer>,
    (transport, desk): (Res<NetcodeServerTransport>, Res<RosterDesk>),
) {
    let ServerEvent::ClientConnected { client_id: client } = event.0 else {
        return;
    };
    match transport
        .user_data(client)
        .and_then(|data| Seat::from_user_data(&data))
    {
        Some(seat) if desk.admit(&seat) => {
            println!("{:<7} connects, for team {}", seat.player, seat.team + 1);
            commands.spawn(Seated {
                client,
                seat,
                throw: None,
            });
        }
        _ => server.disconnect(client),
    }
}

fn take_throws(mut players: Query<&mut Seated>, mut server: ResMut<RenetServer>) {
    for mut player in players.iter_mut().filter(|player| player.throw.is_none()) {
        let message = server.receive_message(player.client, ReliableOrdered);
        player.throw = message.and_then(|bytes| bytes.first().copied());
    }
}

/// Once everyone on the roster has thrown, the higher total wins, and the first team wins a tie.
fn finish(
    mut commands: Commands,
    players: Query<(Entity, &Seated)>,
    (desk, matchmaker): (Res<RosterDesk>, Res<Matchmaker>),
) -> Result {
    let throws = || {
        players
            .iter()
            .filter_map(|(_, it)| Some((it.seat.team, it.throw?)))
    };
    let everyone_threw = |teams: &[Vec<_>]| teams.iter().flatten().count() == throws().count();
    let Some(roster) = desk.rosters().pop().filter(|it| everyone_threw(&it.teams)) else {
        return Ok(());
    };
    let total = |team| {
        throws()
            .filter(|it| it.0 == team)
            .map(|it| u32::from(it.1))
            .sum::<u32>()
    };
    println!(
        "\nTeam 1 throws {}, and team 2 throws {}",
        total(0),
        total(1)
    );
    let ranks = if total(0) >= total(1) { [1, 2] } else { [2, 1] };
    let report = ReportResult::new(roster.queue.parse()?, roster.match_id, ranks);
    matchmaker.0.send(Post::Result(report))?;
    desk.finish(roster.match_id);
    players
        .iter()
        .for_each(|(player, _)| commands.entity(player).despawn());
    Ok(())
}
