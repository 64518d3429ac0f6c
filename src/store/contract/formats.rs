//! SQL databases that other programs and other releases have touched.

use super::{NOTES, Site, add_note, contract, notes};
use crate::store::{Access, Fault, StoreError, StoreStatus, sql::driver::FORMAT};

contract! { sql:
    the_games_tables_and_migrations_are_left_alone,
    a_newer_format_halts_running_and_starting_nodes,
    an_unreadable_record_is_named_and_kept,
    tools_create_nothing_and_readers_change_nothing,
    tables_that_vanish_are_not_made_again,
}

pub const UPGRADE: &str = "UPDATE wonder_migrations SET version = 99 WHERE version = 1";

fn the_games_tables_and_migrations_are_left_alone(site: &Site) {
    (site.sql)(
        "CREATE TABLE _sqlx_migrations (version BIGINT); INSERT INTO _sqlx_migrations VALUES (40);
         CREATE TABLE events (name TEXT); INSERT INTO events VALUES ('halloween')",
    );
    let node = &mut site.node();
    add_note(node, "a").unwrap();
    (site.sql)("INSERT INTO events VALUES ('easter')");
    add_note(node, "b").unwrap();
    assert_eq!((site.sql)("SELECT * FROM events, _sqlx_migrations"), 2);
}

fn a_newer_format_halts_running_and_starting_nodes(site: &Site) {
    let mut running = site.node();
    add_note(&mut running, "a").unwrap();
    (site.sql)(UPGRADE);
    let error = StoreError::NewerFormat {
        found: 99,
        known: FORMAT,
    };
    for session in [
        &mut running,
        &mut site.node(),
        &mut site.tool(Access::Write),
    ] {
        assert_eq!(add_note(session, "b"), Err(error.clone()));
        assert_eq!(
            session.health.lock().status,
            StoreStatus::Halted(error.clone())
        );
    }
    (site.sql)("UPDATE wonder_migrations SET version = 1 WHERE version = 99");
    assert_eq!(add_note(&mut running, "b"), Err(error));
    assert_eq!(notes(&mut site.node()), ["a:1:note"]);
}

fn an_unreadable_record_is_named_and_kept(site: &Site) {
    let node = &mut site.node();
    add_note(node, "torn").unwrap();
    (site.sql)("UPDATE wonder_records SET body = '{'");
    let error = node.read(|tx| tx.all(&NOTES)).unwrap_err();
    assert!(matches!(&error, StoreError::Corrupt(why) if why.contains("test.notes `torn`")));
    assert_eq!(add_note(node, "next"), Err(error));
    assert_eq!((site.sql)("SELECT 1 FROM wonder_records"), 1);
}

fn tools_create_nothing_and_readers_change_nothing(site: &Site) {
    (site.sql)("CREATE TABLE game (name TEXT)");
    for access in [Access::Read, Access::Write] {
        let result = site.tool(access).read(|tx| tx.stream("test"));
        assert!(matches!(result, Err(StoreError::Address(_))), "{result:?}");
    }
    site.node().node().unwrap();
    add_note(&mut site.tool(Access::Write), "a").unwrap();
    add_note(&mut site.tool(Access::Read), "b").unwrap_err();
    assert_eq!(notes(&mut site.tool(Access::Read)), ["a:1:note"]);
}

fn tables_that_vanish_are_not_made_again(site: &Site) {
    let node = &mut site.node();
    node.fault = Some(Fault::BeforeCommit);
    add_note(node, "a").unwrap_err();
    (site.sql)("ALTER TABLE wonder_migrations RENAME TO away");
    let gone = StoreError::Unavailable("its tables are gone".into());
    assert_eq!(add_note(node, "a"), Err(gone));
    (site.sql)("ALTER TABLE away RENAME TO wonder_migrations");
    assert_eq!(add_note(node, "a"), Ok(()));
}

pub fn an_older_format_waits_for_a_server(site: &Site, dump: &str) {
    (site.sql)(dump);
    for access in [Access::Read, Access::Write] {
        let error = site.tool(access).read(|tx| tx.stream("test")).unwrap_err();
        let advice = "it has format 1, and a server must upgrade it";
        assert!(error.to_string().contains(advice), "{error}");
    }
    add_note(&mut site.node(), "a").unwrap();
    assert_eq!(notes(&mut site.tool(Access::Read)), ["a:1:note"]);
}
