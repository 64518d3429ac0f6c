//! When a node waits for a server, and when it gives up.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Instant,
};

use async_io::block_on;
use sqlx::{Connection, Executor, PgConnection, postgres::PgConnectOptions};

use super::{OTHER_CONNECTIONS, node_at, schema, server};
use crate::store::{
    StoreError,
    contract::{add_note, eventually, notes},
    error::SILENCE_LIMIT,
};

/// Passes connections on to the test server.
#[derive(Default)]
struct Proxy {
    connections: AtomicUsize,
    /// The replies are dropped on this many of the first connections.
    silenced: AtomicUsize,
}

impl Proxy {
    /// Gives `url` as it reads through the proxy.
    fn start(url: &str) -> (Arc<Self>, String) {
        let target: PgConnectOptions = server().parse().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!(
            "{url}&host=127.0.0.1&port={}",
            listener.local_addr().unwrap().port()
        );
        let proxy = Arc::new(Self::default());
        let shared = proxy.clone();
        thread::spawn(move || {
            for client in listener.incoming() {
                let server = TcpStream::connect((target.get_host(), target.get_port()));
                let (proxy, client, server) = (shared.clone(), client.unwrap(), server.unwrap());
                thread::spawn(move || proxy.relay(&client, &server));
            }
        });
        (proxy, url)
    }

    fn relay(&self, mut client: &TcpStream, mut server: &TcpStream) {
        let number = self.connections.fetch_add(1, SeqCst);
        thread::scope(|scope| {
            scope.spawn(move || {
                io::copy(&mut client, &mut server).ok();
                server.shutdown(Shutdown::Both).ok();
            });
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = server.read(&mut buffer) {
                if number >= self.silenced.load(SeqCst) {
                    client.write_all(&buffer[..length]).ok();
                }
            }
        });
    }
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_silent_connection_is_given_up_and_replaced() {
    // Either the one connection is lost, or the whole server is.
    for silenced in [1, usize::MAX] {
        let (proxy, url) = Proxy::start(&schema().1);
        let node = &mut node_at(&url);
        add_note(node, "a").unwrap();
        proxy.silenced.store(silenced, SeqCst);
        let started = Instant::now();
        assert_eq!(add_note(node, "b"), Err(StoreError::silent()));
        println!("given up after {:?}", started.elapsed());
        assert!(started.elapsed() >= SILENCE_LIMIT);
        proxy.silenced.store(0, SeqCst);
        assert_eq!(notes(node), ["a:1:note"]);
    }
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_long_statement_is_not_taken_for_silence() {
    let (site, _) = schema();
    let node = &mut site.node();
    node.node().unwrap();
    (site.sql)("ALTER TABLE wonder_records ADD CHECK (pg_sleep(7)::text = '')");
    assert_eq!(add_note(node, "a"), Ok(()));
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_locked_table_leaves_no_server_process_waiting() {
    let (site, url) = schema();
    let node = &mut site.node();
    node.node().unwrap();
    let mut other = block_on(PgConnection::connect(&url)).unwrap();
    block_on(other.execute("BEGIN; LOCK TABLE wonder_records")).unwrap();
    let error = add_note(node, "a").unwrap_err();
    assert!(matches!(&error, StoreError::Unavailable(why) if why.contains("lock timeout")));
    let waiting = format!("SELECT 1 FROM {OTHER_CONNECTIONS} AND wait_event_type = 'Lock'");
    assert_eq!((site.sql)(&waiting), 0);
    block_on(other.execute("COMMIT")).unwrap();
    assert_eq!(add_note(node, "a"), Ok(()));
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_refused_login_is_repeated_slowly_until_it_is_allowed() {
    let (site, url) = schema();
    let role = format!("test_{}", rand::random::<u64>());
    let (proxy, url) = Proxy::start(&format!("{url}&user={role}&password=late"));
    let (node, started) = (&mut node_at(&url), Instant::now());
    for _ in 0..50 {
        let error = node.node().unwrap_err();
        assert!(
            error.to_string().contains("authentication failed"),
            "{error}"
        );
    }
    let logins = proxy.connections.load(SeqCst) as u64;
    assert!(logins <= 1 + started.elapsed().as_secs(), "{logins}");
    (site.sql)(&format!(
        "CREATE ROLE {role} SUPERUSER LOGIN PASSWORD 'late'"
    ));
    eventually(|| node.node().is_ok());
}
