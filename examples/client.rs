//! A text client for the `server` example: it sends each line that you type, and prints each that it
//! gets. Ctrl-D leaves.
//!
//! `cargo run --example client -- NAME [PORT]`

use std::{
    env,
    error::Error,
    io,
    net::{Ipv4Addr, UdpSocket},
    process::ExitCode,
    sync::mpsc::{self, TryRecvError},
    thread,
    time::{Duration, Instant, SystemTime},
};

use bevy_renet::{
    netcode::{ClientAuthentication, NETCODE_USER_DATA_BYTES, NetcodeClientTransport},
    renet::{ConnectionConfig, DefaultChannel::ReliableOrdered, RenetClient},
};
use bevy_wonder::{PlayerId, Printable};

const PROTOCOL: u64 = 1;
const TICK: Duration = Duration::from_millis(25);

/// How long the client stays for replies once its input has ended.
const LINGER: Duration = Duration::from_secs(1);

/// Runs until the input or the connection ends.
pub fn main() -> Result<ExitCode, Box<dyn Error>> {
    let name: PlayerId = env::args()
        .nth(1)
        .ok_or("usage: client NAME [PORT]")?
        .parse()?;
    let port = env::args().nth(2).map_or(Ok(5000), |port| port.parse())?;
    let mut transport = connect(&name, port)?;
    let mut client = RenetClient::new(ConnectionConfig::default());

    let (keyboard, typed) = mpsc::channel();
    thread::spawn(move || {
        let mut lines = io::stdin().lines().map_while(Result::ok);
        lines.try_for_each(|line| keyboard.send(line))
    });

    let (mut last_tick, mut last_input) = (Instant::now(), Instant::now());
    while last_input.elapsed() < LINGER {
        thread::sleep(TICK);
        let elapsed = last_tick.elapsed();
        last_tick += elapsed;
        client.update(elapsed);
        let mut exchanged = transport.update(elapsed, &mut client);
        if client.is_connected() {
            exchanged = exchanged.and_then(|()| transport.send_packets(&mut client));
        }
        while let Some(line) = client.receive_message(ReliableOrdered) {
            println!("{}", Printable(&String::from_utf8_lossy(&line)));
        }
        if let Err(error) = exchanged {
            println!("The connection ended: {error}");
            return Ok(ExitCode::FAILURE);
        }
        if !client.is_connected() {
            last_input = last_tick;
            continue;
        }
        let input = typed.try_recv();
        if input != Err(TryRecvError::Disconnected) {
            last_input = last_tick;
        }
        if let Ok(line) = input {
            client.send_message(ReliableOrdered, line);
        }
    }
    transport.disconnect();
    Ok(ExitCode::SUCCESS)
}

fn connect(name: &PlayerId, port: u16) -> Result<NetcodeClientTransport, Box<dyn Error>> {
    let (name, mut user_data) = (name.as_str().as_bytes(), [0; NETCODE_USER_DATA_BYTES]);
    user_data[..name.len()].copy_from_slice(name);
    let authentication = ClientAuthentication::Unsecure {
        protocol_id: PROTOCOL,
        client_id: rand::random(),
        server_addr: (Ipv4Addr::LOCALHOST, port).into(),
        user_data: Some(user_data),
    };
    let (now, socket) = (
        SystemTime::UNIX_EPOCH.elapsed()?,
        UdpSocket::bind("127.0.0.1:0")?,
    );
    Ok(NetcodeClientTransport::new(now, authentication, socket)?)
}
