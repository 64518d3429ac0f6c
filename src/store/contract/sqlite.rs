//! What can happen to a file.

#[cfg(unix)]
mod files;

use std::{fs, path::PathBuf, sync::mpsc};

use async_io::block_on;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, sqlite::SqliteConnectOptions};

use super::{LONG, NODE, NOTES, Site, add_note, change, eventually, formats::UPGRADE, notes};
use crate::store::{
    Access, Database, Pending, Session, Store, StoreError, StoreStatus,
    sql::{Sql, driver::Driver},
    sqlite,
};

impl Site {
    pub fn sqlite() -> Self {
        sqlite_file().0
    }
}

fn sqlite_file() -> (Site, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my wonder #1?.db");
    let options = SqliteConnectOptions::new().filename(&path);
    let sql = move |sql: &str| {
        let _kept_until_the_test_ends = &folder;
        let mut connection = block_on(options.clone().create_if_missing(true).connect()).unwrap();
        let rows = block_on(sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection));
        block_on(connection.close()).unwrap();
        rows.unwrap().len()
    };
    let (database, sql) = (Database::sqlite(&path), Box::new(sql));
    (Site { database, sql }, path)
}

#[test]
fn a_damaged_or_newer_file_is_left_byte_for_byte() {
    let (site, path) = sqlite_file();
    let fill =
        |c: &mut _| (0..999).for_each(|key| super::Changes::put(c, &NOTES, key, &"x".repeat(99)));
    change(&mut site.node(), fill).unwrap();
    let sound = fs::read(&path).unwrap();
    (site.sql)(UPGRADE);
    let newer = fs::read(&path).unwrap();
    let mut scribbled = sound.clone();
    scribbled[100..].fill(0xAB);
    let cut_short = sound[..sound.len() / 2].to_vec();

    for bytes in [b"channels: []\n".repeat(99), scribbled, cut_short, newer] {
        fs::write(&path, &bytes).unwrap();
        let error = add_note(&mut site.node(), "a").unwrap_err();
        assert!(
            matches!(
                error,
                StoreError::Corrupt(_) | StoreError::NewerFormat { .. }
            ),
            "{error}"
        );
        assert!(fs::read(&path).unwrap() == bytes, "changed after: {error}");
    }
}

#[test]
fn a_tool_makes_no_file() {
    let (site, path) = sqlite_file();
    let error = site
        .tool(Access::Write)
        .read(|tx| tx.stream("test"))
        .unwrap_err();
    assert!(error.to_string().ends_with("does not exist"), "{error}");
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 0);
}

#[test]
fn a_locked_file_is_an_outage_that_ends_by_itself() {
    let (site, path) = sqlite_file();
    site.node().node().unwrap();
    let mut other = sqlite::open(&path, Access::Write).unwrap();
    other.run("BEGIN IMMEDIATE", Vec::new()).unwrap();

    let store = Store::start(site.node(), false);
    let mut write = Some(store.run(|node| add_note(node, "a")));
    eventually(|| Pending::poll(&mut write).is_some());
    let locked = StoreError::Unavailable("database is locked".into());
    assert_eq!(store.status().0, StoreStatus::Unavailable(locked));

    drop(other);
    store.run(|node| add_note(node, "b"));
    eventually(|| {
        store.run(notes);
        store.status().0 == StoreStatus::Ready
    });
    assert_eq!(notes(&mut site.node()), ["b:1:note"]);
}

#[test]
fn a_full_disk_is_an_outage_that_small_successes_do_not_end() {
    let (site, path) = sqlite_file();
    let node = &mut site.node();
    node.probation = LONG;
    add_note(node, "a").unwrap();
    let mut cramped = sqlite::open(&path, NODE).unwrap();
    cramped
        .run("PRAGMA max_page_count = 1", Vec::new())
        .unwrap();
    node.backend = Some(Box::new(Sql::open(cramped, NODE).unwrap()));

    let grow = |node: &mut Session| {
        change(node, |c| {
            c.delete(&NOTES, "a", 1);
            c.put(&NOTES, "b", &"x".repeat(99_999));
        })
    };
    let full = StoreError::Unavailable("database or disk is full".into());
    assert_eq!(grow(node), Err(full.clone()));
    assert_eq!(notes(node), ["a:1:note"]);
    assert_eq!(node.health.lock().status, StoreStatus::Unavailable(full));
    assert_eq!(grow(node), Ok(()));
}

#[test]
fn no_statement_reads_a_whole_table() {
    let (site, path) = sqlite_file();
    let note = &"ash note".to_owned();
    let node = &mut site.node();
    change(node, |c| {
        (0..4000).for_each(|key| c.insert(&NOTES, key, 1, note))
    })
    .unwrap();

    let (tick, thousands_of_steps) = mpsc::channel();
    let mut watched = sqlite::open(&path, NODE).unwrap();
    let mut handle = block_on(watched.connection().lock_handle()).unwrap();
    handle.set_progress_handler(1000, move || tick.send(()).is_ok());
    drop(handle);
    node.backend = Some(Box::new(Sql::open(watched, NODE).unwrap()));
    for keys in [0..7, 7..14] {
        change(node, |c| {
            for key in keys.clone() {
                c.update(&NOTES, key, 1, note);
                c.delete(&NOTES, key + 100, 1);
                c.clear(&NOTES, key + 200);
                c.raise(&NOTES, key + 300, 2, note);
            }
        })
        .unwrap();
        node.read(|tx| tx.get(&NOTES, keys.clone())).unwrap();
        node.read(|tx| tx.owned_by(&NOTES, keys)).unwrap();
    }
    assert_eq!(thousands_of_steps.try_iter().count(), 0);
    notes(node);
    assert!(
        thousands_of_steps.try_iter().count() > 10,
        "a scan does show"
    );
}

#[test]
fn a_restored_file_gets_its_write_ahead_log_back() {
    let site = Site::sqlite();
    site.node().node().unwrap();
    (site.sql)("PRAGMA journal_mode = DELETE");
    site.node().node().unwrap();
    assert_eq!(
        (site.sql)("SELECT 1 FROM pragma_journal_mode WHERE journal_mode = 'wal'"),
        1
    );
}

#[test]
fn a_backup_holds_what_was_committed_and_replaces_nothing() {
    let (site, path) = sqlite_file();
    let copy = path.with_file_name("it's a copy.db");
    site.database.back_up(&copy).unwrap_err();
    let node = &mut site.node();
    add_note(node, "a").unwrap();
    let during_a_write = node.write(|tx| {
        let mut changes = super::Changes::default();
        changes.clear(&NOTES, "a");
        tx.apply(changes)?;
        site.database.back_up(&copy)
    });
    assert_eq!(during_a_write, Ok(()));
    for taken in [&copy, &path] {
        let error = site.database.back_up(taken).unwrap_err();
        assert!(error.to_string().ends_with("it exists already"), "{error}");
    }
    assert_eq!(
        notes(&mut Session::new(Database::sqlite(copy), NODE)),
        ["a:1:note"]
    );
}

#[test]
fn an_address_is_always_a_lasting_file() {
    for url in ["a.db", " sqlite:a.db\r\n", "SQLite://a.db"] {
        assert_eq!(
            url.parse::<Database>().unwrap().to_string(),
            "sqlite://a.db"
        );
    }
    for url in [
        "",
        "sqlite::memory:",
        "sqlite://a.db?mode=memory",
        "mysql://host/name",
    ] {
        assert!(
            matches!(url.parse::<Database>(), Err(StoreError::Address(_))),
            "{url}"
        );
    }
    let unnamed = Session::new(Database::sqlite(""), NODE).node();
    assert!(matches!(unnamed, Err(StoreError::Address(_))));
}
