//! The `server` and `client` examples, as processes that talk over real sockets.
//!
//! They are compiled into this binary, which starts itself as each, so it never meets a stale build.

#[path = "../../examples/client.rs"]
mod client;
mod process;
#[path = "../../examples/server.rs"]
mod server;

use std::{
    env,
    io::{Read, Write},
    net::TcpStream,
    path::Path,
    process::{ExitCode, Termination},
    thread,
    time::Duration,
};

use bevy_wonder::{Database, audit};
use process::{EXAMPLE, Process};

fn main() -> ExitCode {
    match env::var(EXAMPLE).as_deref() {
        Ok("server") => return server::main().report(),
        Ok("client") => return client::main().report(),
        _ if cfg!(unix) => a_result_waits_for_a_client_who_left(),
        _ => {}
    }
    ExitCode::SUCCESS
}

fn a_result_waits_for_a_client_who_left() {
    let folder = tempfile::tempdir().unwrap();
    let database = folder.path().join("wonder.db");
    let server = Server::start(&database);
    server.process.read_after("loaded species.ron");

    // `rare` has no pool that could step in, and bands only part a Mew from the rest.
    let (mut ash, mut ashs) = server.join("ash");
    let from_ash = offer(&mut ash, &mut ashs);
    assert!(ash.finish().success());
    server.process.read_after("ash left");

    let (mut misty, mut mistys) = server.join("misty");
    let from_misty = offer(&mut misty, &mut mistys);
    mistys.push(from_ash);
    expect_party(&mut misty, &mistys);
    let matches = r#"wonder_trade_matches_total{channel="rare",kind="player_trade"} 1"#;
    let metrics = server.metrics();
    assert!(metrics.contains(matches));
    assert!(metrics.contains("# TYPE wonder_store_commit_seconds histogram"));
    assert!(metrics.contains(r#"kind="player_trade",le="3600"} 2"#));

    server.stop("-TERM");
    misty.read_after("The connection ended: ");

    let server = Server::start(&database);
    server.process.read_after("loaded replies.ron");
    let (mut ash, _) = server.join("ash");
    ashs.push(from_misty);
    expect_party(&mut ash, &ashs);
    server.stop("-INT");

    let report = audit::check(&Database::sqlite(database)).unwrap();
    assert!(report.findings.is_empty(), "{report:?}");
    println!("two clients traded over real sockets");
}

/// Offers a Pokemon of the standard band, and waits for everyone to be told.
fn offer(client: &mut Process, party: &mut Vec<String>) -> String {
    let slot = party.iter().position(|it| !it.starts_with("mew")).unwrap();
    client.type_line(&format!("/wonder trade {} rare", slot + 1));
    client.read_after("put a Pokemon into Rare Trade.");
    party.remove(slot)
}

fn party(client: &mut Process) -> Vec<String> {
    client.type_line("/party");
    let slots = client.read_after("Party: ");
    slots.split("; ").map(|slot| slot[3..].to_owned()).collect()
}

fn expect_party(client: &mut Process, expected: &[String]) {
    for _ in 0..300 {
        let party = party(client);
        if party.len() == expected.len() {
            return assert_eq!(party, expected);
        }
        thread::sleep(Duration::from_millis(50));
    }
    panic!("the result never came");
}

struct Server {
    process: Process,
    port: String,
    metrics: String,
}

impl Server {
    fn start(database: &Path) -> Self {
        let process = Process::start("server", &[database.to_str().unwrap(), "0", "0"]);
        let metrics = process.read_after("metrics are at ");
        let port = process.read_after("players connect to 127.0.0.1:");
        Self {
            process,
            port,
            metrics,
        }
    }

    /// A client, and the party that it starts with.
    fn join(&self, name: &str) -> (Process, Vec<String>) {
        let mut client = Process::start("client", &[name, &self.port]);
        client.read_after("Welcome!");
        let party = party(&mut client);
        (client, party)
    }

    fn metrics(&self) -> String {
        let (mut stream, mut page) = (TcpStream::connect(&self.metrics).unwrap(), String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut page).unwrap();
        page
    }

    fn stop(mut self, signal: &str) {
        self.process.signal(signal);
        self.process.read_after("stopped");
        assert!(self.process.finish().success());
    }
}
