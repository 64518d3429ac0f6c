use std::{net::UdpSocket, thread, time::Duration};

use bevy_app::prelude::*;
use bevy_renet::{
    RenetClient, RenetClientPlugin, RenetServer, RenetServerPlugin,
    netcode::{
        ClientAuthentication, ConnectToken, NetcodeClientPlugin, NetcodeClientTransport,
        NetcodeServerPlugin, NetcodeServerTransport, ServerAuthentication, ServerConfig,
    },
    renet::ConnectionConfig,
};
use bevy_time::TimePlugin;
use bevy_wonder::{Clock, Timestamp, handoff::*};

use crate::{eu, fleet_of, key, open_desk, seat};

const PROTOCOL: u64 = 7;
const NOW: Duration = Duration::from_secs(1_700_000_000);

/// A headless `bevy_renet` server and the clients that try it.
struct Game {
    listing: GameServer,
    server: App,
    clients: Vec<App>,
}

impl Game {
    fn start() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        let address = socket.local_addr().unwrap();
        let config = ServerConfig {
            current_time: NOW,
            max_clients: 8,
            protocol_id: PROTOCOL,
            public_addresses: vec![address],
            authentication: ServerAuthentication::Secure {
                private_key: key().expose_bytes(),
            },
        };
        let mut server = App::new();
        server
            .add_plugins((TimePlugin, RenetServerPlugin, NetcodeServerPlugin))
            .insert_resource(RenetServer::new(ConnectionConfig::default()))
            .insert_resource(NetcodeServerTransport::new(config, socket).unwrap());
        Self {
            listing: GameServer::new("eu-1", eu(), address, address),
            server,
            clients: Vec::new(),
        }
    }

    /// The client comes here whichever server its token names, and lets the server judge expiry.
    fn knock(&mut self, token: &Token) {
        let mut connect_token = ConnectToken::read(&mut token.expose_bytes()).unwrap();
        connect_token.server_addresses[0] = Some(self.listing.address);
        let now = Duration::from_secs(connect_token.create_timestamp);
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        let transport = NetcodeClientTransport::new(
            now,
            ClientAuthentication::Secure { connect_token },
            socket,
        );
        let mut client = App::new();
        client
            .add_plugins((TimePlugin, RenetClientPlugin, NetcodeClientPlugin))
            .insert_resource(RenetClient::new(ConnectionConfig::default()))
            .insert_resource(transport.unwrap());
        self.clients.push(client);
    }

    /// Who is connected once a last, good client has got in behind the others.
    fn seats_after_gary_joins(mut self) -> Vec<Seat> {
        self.knock(&minter(0).mint(&seat(1, "gary"), &self.listing).unwrap());
        for _ in 0..5_000 {
            self.clients.iter_mut().for_each(App::update);
            self.server.update();
            if self
                .clients
                .last()
                .unwrap()
                .world()
                .resource::<RenetClient>()
                .is_connected()
            {
                break;
            }
            thread::sleep(Duration::from_millis(2));
        }
        let transport = self.server.world().resource::<NetcodeServerTransport>();
        let mut seats: Vec<_> = (self
            .server
            .world()
            .resource::<RenetServer>()
            .clients_id_iter())
        .map(|client| Seat::from_user_data(&transport.user_data(client).unwrap()).unwrap())
        .collect();
        seats.sort_by_key(|seat| seat.player.clone());
        seats
    }
}

fn minter(seconds_ago: u64) -> NetcodeMinter {
    let then = Timestamp::default() + (NOW - Duration::from_secs(seconds_ago));
    NetcodeMinter::new(&key(), PROTOCOL).with_clock(Clock::manual(then))
}

/// Whether Ash gets in with a token from `minter`, made out to this server or another.
fn connects(minter: NetcodeMinter, for_another: bool) -> bool {
    let (mut game, another) = (Game::start(), Game::start());
    let listing = if for_another {
        &another.listing
    } else {
        &game.listing
    };
    let token = minter.mint(&seat(1, "ash"), listing).unwrap();
    game.knock(&token);
    let mut seats = game.seats_after_gary_joins();
    assert_eq!(seats.pop(), Some(seat(1, "gary")));
    !seats.is_empty()
}

#[test]
fn good_tokens_connect_once_a_player_and_carry_match_and_team() {
    let mut game = Game::start();
    for player in ["ash", "ash", "brock"] {
        game.knock(&minter(0).mint(&seat(9, player), &game.listing).unwrap());
    }
    let seats = game.seats_after_gary_joins();
    let told = seats
        .iter()
        .map(|seat| (seat.match_id.as_u128(), seat.team, seat.player.as_str()));
    assert_eq!(
        Vec::from_iter(told),
        [(9, 0, "ash"), (9, 1, "brock"), (1, 1, "gary")]
    );
}

#[test]
fn a_token_for_another_server_is_refused() {
    assert!(connects(minter(0), false));
    assert!(!connects(minter(0), true));
}

#[test]
fn an_expired_token_is_refused() {
    assert!(!connects(minter(60), false));
    assert!(connects(minter(60).with_lifetime(Duration::MAX), false));
}

#[test]
fn a_token_under_another_key_is_refused() {
    let clock = Clock::manual(Timestamp::default() + NOW);
    assert!(!connects(
        NetcodeMinter::new(&SharedKey::generate(), PROTOCOL).with_clock(clock),
        false
    ));
}

#[test]
fn debug_shows_no_key_and_no_token() {
    let (desk, server) = open_desk(DeskConfig::default());
    let token = minter(0).mint(&seat(1, "ash"), &server).unwrap();
    assert_eq!(format!("{:?} {token:?}", key()), "SharedKey(..) Token(..)");
    let shown = format!("{:?} {:?} {desk:?}", minter(0), fleet_of(&server, 1));
    assert!(
        !shown.contains("7, 7") && !shown.contains(&key().expose_text()),
        "{shown}"
    );
}

#[test]
fn a_netcode_token_is_base64_as_text_and_needs_an_ip_address() {
    use base64::prelude::*;

    let mint = |address| {
        let server = GameServer::without_desk("eu-1", eu(), address);
        NetcodeMinter::new(&key(), PROTOCOL).mint(&seat(1, "ash"), &server)
    };
    let token = mint("127.0.0.1:7000").unwrap();
    let decoded = BASE64_STANDARD.decode(token.expose_text()).unwrap();
    assert_eq!(decoded, token.expose_bytes());
    assert_eq!(
        mint("eu-1.example:7000").unwrap_err().to_string(),
        r#"netcode needs an IP address and a port, not "eu-1.example:7000""#
    );
}
