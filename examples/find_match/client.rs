//! A player's machine.

use std::{
    net::UdpSocket,
    sync::mpsc::{self, Sender},
    thread,
    time::{Duration, SystemTime},
};

use bevy_ecs::error::Result;
use bevy_renet::{
    netcode::{ClientAuthentication, ConnectToken, NetcodeClientTransport},
    renet::{ConnectionConfig, DefaultChannel::ReliableOrdered, RenetClient},
};
use bevy_wonder::{
    Clock,
    beacon::{DeviceCertificate, DeviceKey, Prober, Site},
    handoff::Token,
};

use crate::{Post, TICK};

pub struct Client {
    pub device: DeviceKey,
    pub certificate: DeviceCertificate,
    pub sites: Vec<Site>,
    pub matchmaker: Sender<Post>,
}

impl Client {
    pub fn play(self) -> Result {
        let player = self.certificate.player().clone();
        let pings = Prober::default().probe(&self.sites)?;
        let shown = pings
            .iter()
            .map(|(region, ping)| format!("{region} {:.0} ms", ping.rtt_ms()));
        println!("{player:<7} measures {}", Vec::from_iter(shown).join(", "));

        let expires = Clock::default().now() + Duration::from_secs(60);
        let signed_pings = self.device.sign(&self.certificate, &pings, expires);
        let (reply, token) = mpsc::channel();
        self.matchmaker.send(Post::FindMatch {
            player,
            signed_pings,
            reply,
        })?;
        join(&token.recv()?)
    }
}

/// The token names the server. The whole game is one throw of a die.
fn join(token: &Token) -> Result {
    let connect_token = ConnectToken::read(&mut token.expose_bytes())?;
    let mut transport = NetcodeClientTransport::new(
        SystemTime::UNIX_EPOCH.elapsed()?,
        ClientAuthentication::Secure { connect_token },
        UdpSocket::bind("127.0.0.1:0")?,
    )?;
    let mut client = RenetClient::new(ConnectionConfig::default());
    client.send_message(ReliableOrdered, vec![rand::random_range(1..=6_u8)]);
    while !client.is_disconnected() {
        thread::sleep(TICK);
        client.update(TICK);
        transport.update(TICK, &mut client)?;
        if client.is_connected() {
            transport.send_packets(&mut client)?;
        }
    }
    Ok(())
}
