//! What can happen between a node and a server.

mod address;
mod deployments;
mod waits;

use std::{env, fs, sync::Arc, time::Duration};

use async_io::block_on;
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row, postgres::PgRow};

use super::{LONG, NODE, NOTES, Site, add_note, change, eventually, notes};
use crate::store::{Access, Database, Session, StoreError, backend::Mode};
use crate::stream::contract::ledger::{Peer, STREAM};

impl Site {
    pub fn postgres() -> Self {
        schema().0
    }
}

fn server() -> String {
    env::var("WONDER_TEST_POSTGRES").expect("run this through .ci/postgres")
}

fn query(url: &str, sql: &str) -> Vec<PgRow> {
    let mut connection = block_on(PgConnection::connect(url)).unwrap();
    block_on(sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection)).unwrap()
}

/// The test server with more parameters, which override those that it has.
fn server_with(parameters: &str) -> String {
    let joint = if server().contains('?') { '&' } else { '?' };
    format!("{}{joint}{parameters}", server())
}

/// A new schema and its URL. Its connections bear its name.
fn schema() -> (Site, String) {
    let name = format!("test_{}", rand::random::<u64>());
    query(&server(), &format!("CREATE SCHEMA {name}"));
    let url = server_with(&format!(
        "options[search_path]={name}&application_name={name}"
    ));
    let (database, own) = (url.parse().unwrap(), url.clone());
    let sql = Box::new(move |sql: &str| query(&own, sql).len());
    (Site { database, sql }, url)
}

const OTHER_CONNECTIONS: &str = "pg_stat_activity JOIN pg_stat_ssl USING (pid)
    WHERE application_name = current_schema() AND pid <> pg_backend_pid()";

fn node_at(url: &str) -> Session {
    Session::new(url.parse().unwrap(), NODE)
}

/// Everything that `work` logs at any level, followed by the text that it returns.
fn output_of(work: impl FnOnce() -> String) -> String {
    let log = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE);
    let subscriber = subscriber
        .with_writer(Arc::new(log.reopen().unwrap()))
        .finish();
    let text = tracing::subscriber::with_default(subscriber, work);
    fs::read_to_string(log.path()).unwrap() + &text
}

#[test]
fn no_way_of_writing_a_password_shows_it() {
    for url in [
        "postgres://ash:4242secret@127.0.0.1/game",
        "POSTGRESQL://ash:4242@secret@127.0.0.1/game",
        "postgres://ash:4242/secret@127.0.0.1/game",
        "postgres://ash:4242?secret@127.0.0.1/game",
        "postgres://ash:4242#secret@127.0.0.1/game",
        "postgres://127.0.0.1/game?password=secret",
        "postgres://127.0.0.1/game?pasword=secret",
        "postgres://127.0.0.1/game?sslmode=secret",
        "postgres:ash:secret@127.0.0.1/game",
        "postgre://ash:secret@127.0.0.1/game",
        "host=127.0.0.1 password=secret",
    ] {
        let output = output_of(|| format!("{:?}", url.parse::<Database>()));
        assert!(
            !output.contains("secret") && !output.contains("4242"),
            "{output}"
        );
    }
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_refused_password_is_logged_without_it() {
    let output = output_of(|| format!("{:?}", node_at(&server_with("password=secret")).node()));
    assert!(output.contains("authentication failed"), "{output}");
    assert!(
        output.contains("trying again") && !output.contains("secret"),
        "{output}"
    );
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn tls_connects_and_checks_the_certificate() {
    let (site, url) = schema();
    let stranger = node_at(&format!("{url}&sslmode=verify-full")).node();
    assert!(stranger.unwrap_err().to_string().contains("certificate"));

    let root = tempfile::NamedTempFile::new().unwrap();
    let rows = query(
        &url,
        "SELECT pg_read_file(current_setting('ssl_cert_file'))",
    );
    fs::write(&root, rows[0].get::<String, _>(0)).unwrap();
    let root = root.path().display();
    // The certificate does not bear this name, which only `verify-full` minds.
    let misnamed = format!("{url}&host=localhost&hostaddr=127.0.0.1&sslrootcert={root}");
    node_at(&format!("{misnamed}&sslmode=verify-full"))
        .node()
        .unwrap_err();
    node_at(&format!(
        "{misnamed}&sslmode=verify-ca&application_name=other"
    ))
    .node()
    .unwrap();
    let node = &mut node_at(&format!("{url}&sslmode=verify-full&sslrootcert={root}"));
    change(node, |c| c.put(&NOTES, "a", &"x".repeat(999_999))).unwrap();
    assert_eq!(notes(node).len(), 1);
    assert_eq!(
        (site.sql)(&format!("SELECT 1 FROM {OTHER_CONNECTIONS} AND ssl")),
        1
    );
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_cut_connection_comes_back() {
    let site = Site::postgres();
    let mut leader = Peer::coordinator(&site);
    leader.send(1);
    leader.round();
    (site.sql)(&format!(
        "SELECT pg_terminate_backend(pid, 9000) FROM {OTHER_CONNECTIONS}"
    ));
    leader.rounds(4);
    assert_eq!((leader.losses, leader.seen), (1, vec![1]));
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_frozen_lock_holder_is_cut_off_and_cannot_commit() {
    let site = Site::postgres();
    let mut successor = Peer::start(&site, None);
    let (coordinates, lease, first) = (true, Duration::from_secs(2), true);
    let mut frozen = site.tool(Access::Node {
        coordinates,
        lease,
        first,
    });
    let late = frozen.transact_on(Mode::Write, STREAM, |_, _| {
        successor.term = Some(LONG);
        eventually(|| {
            successor.round();
            successor.is_coordinator()
        });
        Ok(())
    });
    assert!(matches!(late, Err(StoreError::Unavailable(_))), "{late:?}");
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_narrow_encoding_is_refused() {
    let name = format!("test_{}", rand::random::<u64>());
    let create = format!("CREATE DATABASE {name} TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'");
    query(&server(), &create);
    let refused = add_note(&mut node_at(&server_with(&format!("dbname={name}"))), "a");
    assert_eq!(
        refused,
        Err(StoreError::Address("its encoding must be UTF8".into()))
    );
}
