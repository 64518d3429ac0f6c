//! Poolers, replication and restricted roles.

use std::{env, process::Command};

use sqlx::Row;

use super::{node_at, query, schema, server, server_with};
use crate::store::{
    Access, Session,
    contract::{add_note, formats, notes},
};
use crate::stream::contract::ledger::Peer;

const FORMAT_1: &str = include_str!("../../../../tests/formats/1.postgres.sql");

fn reader_at(url: &str) -> Session {
    Session::new(url.parse().unwrap(), Access::Read)
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn format_1_waits_for_a_server() {
    formats::an_older_format_waits_for_a_server(&schema().0, FORMAT_1);
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_new_or_older_database_works_with_a_publication() {
    for tables in ["", FORMAT_1] {
        let name = format!("test_{}", rand::random::<u64>());
        query(&server(), &format!("CREATE DATABASE {name}"));
        let url = server_with(&format!("dbname={name}"));
        query(&url, "CREATE PUBLICATION everything FOR ALL TABLES");
        query(&url, tables);
        add_note(&mut node_at(&url), "a").unwrap();
        let without_key = "SELECT 1 FROM pg_tables WHERE tablename LIKE 'wonder%' EXCEPT ALL
            SELECT 1 FROM pg_constraint WHERE conrelid::regclass::text LIKE 'wonder%' AND contype = 'p'";
        assert_eq!(query(&url, without_key).len(), 0);
    }
}

#[test]
#[ignore = "needs WONDER_TEST_PGBOUNCER_PORT"]
fn a_node_works_through_pgbouncer_in_a_schema_of_its_own() {
    let port = env::var("WONDER_TEST_PGBOUNCER_PORT").expect("run this through .ci/postgres");
    let (mut site, url) = schema();
    site.database = format!("{url}&port={port}").parse().unwrap();
    let mut leader = Peer::coordinator(&site);
    leader.send(1);
    leader.rounds(3);
    assert_eq!(leader.seen, [1]);
    add_note(&mut site.node(), "a").unwrap();
    assert_eq!(notes(&mut reader_at(&url)), ["a:1:note"]);
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_role_that_may_only_select_reads() {
    let (site, url) = schema();
    add_note(&mut site.node(), "a").unwrap();
    let name: String = query(&url, "SELECT current_schema()::text")[0].get(0);
    (site.sql)(&format!(
        "CREATE ROLE {name} LOGIN PASSWORD 'reader'; GRANT USAGE ON SCHEMA {name} TO {name};
         GRANT SELECT ON ALL TABLES IN SCHEMA {name} TO {name}"
    ));
    let reader = &mut reader_at(&format!("{url}&user={name}&password=reader"));
    assert_eq!(notes(reader), ["a:1:note"]);
}

#[test]
#[ignore = "needs WONDER_TEST_START_STANDBY"]
fn a_hot_standby_is_read() {
    let (site, url) = schema();
    add_note(&mut site.node(), "a").unwrap();
    let start = env::var("WONDER_TEST_START_STANDBY").expect("run this through .ci/postgres");
    let started = Command::new(start).output().unwrap();
    assert!(started.status.success(), "{started:?}");
    let url = format!(
        "{url}&host={}",
        String::from_utf8_lossy(&started.stdout).trim()
    );
    assert_eq!(query(&url, "SELECT 1 WHERE pg_is_in_recovery()").len(), 1);
    assert_eq!(notes(&mut reader_at(&url)), ["a:1:note"]);
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_commit_waits_for_a_synchronous_standby() {
    let (site, url) = schema();
    site.node().node().unwrap();
    (site.sql)(
        "ALTER TABLE wonder_records ADD level TEXT DEFAULT current_setting('synchronous_commit')",
    );
    for (asked, used) in [
        ("off", "on"),
        ("local", "on"),
        ("remote_write", "on"),
        ("remote_apply", "remote_apply"),
    ] {
        let node = &mut node_at(&format!("{url}&options[synchronous_commit]={asked}"));
        add_note(node, asked).unwrap();
        let row =
            format!("SELECT 1 FROM wonder_records WHERE key = '{asked}' AND level = '{used}'");
        assert_eq!((site.sql)(&row), 1, "{asked}");
    }
}
