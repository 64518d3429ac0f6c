//! A database of each storage format, as the release that introduced it wrote it, opens whole.
//!
//! A fixture never changes once it is released. For a new format, run each `this_build_writes` test
//! alone, with `WONDER_FIXTURE_DB` set to an empty database, and add the dump of that database.

#[path = "../support/bags.rs"]
#[expect(dead_code, reason = "other suites use the rest")]
mod bags;
mod mishaps;
mod scene;
#[cfg(feature = "postgres")]
#[path = "../support/schema.rs"]
mod schema;

use std::env;

use async_io::block_on;
use bevy_wonder::Database;
use sqlx::{Connection, SqliteConnection};
use tempfile::TempDir;

#[test]
fn the_scene_that_this_build_writes_opens_whole() {
    reopen(scene::write, scene::expect);
}

#[test]
fn the_mishaps_that_this_build_writes_open_whole() {
    reopen(mishaps::write, mishaps::expect);
}

#[test]
fn format_1_on_sqlite_opens_whole() {
    open_dump(include_str!("1.sqlite.sql"), scene::expect);
    open_dump(include_str!("1.mishaps.sqlite.sql"), mishaps::expect);
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn format_1_on_postgres_opens_whole() {
    let url = schema::new_schema();
    schema::execute(&url, include_str!("1.postgres.sql"));
    scene::expect(url.parse().unwrap());
}

fn reopen(write: fn(Database), expect: fn(Database)) {
    if let Ok(url) = env::var("WONDER_FIXTURE_DB") {
        write(url.parse().unwrap());
    }
    let folder = TempDir::new().unwrap();
    let database = Database::sqlite(folder.path().join("wonder.db"));
    write(database.clone());
    expect(database);
}

fn open_dump(dump: &'static str, expect: fn(Database)) {
    let folder = TempDir::new().unwrap();
    let url = format!("sqlite://{}", folder.path().join("wonder.db").display());
    let mut connection = block_on(SqliteConnection::connect(&format!("{url}?mode=rwc"))).unwrap();
    block_on(sqlx::raw_sql(dump).execute(&mut connection)).unwrap();
    block_on(connection.close()).unwrap();
    expect(url.parse().unwrap());
}
