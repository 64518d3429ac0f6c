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
mod upgrade;

use std::{env, path::Path};

use async_io::block_on;
use bevy_wonder::{Database, Node, matchmaking::QueueStatus, testing::TestApp};
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};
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

fn open_dump(dump: &str, expect: fn(Database)) {
    let folder = TempDir::new().unwrap();
    expect(restore_sqlite(folder.path(), dump.into()).parse().unwrap());
}

/// Gives the URL of a new file.
fn restore_sqlite(folder: &Path, dump: String) -> String {
    let url = format!("sqlite://{}", folder.join("wonder.db").display());
    let mut connection = block_on(SqliteConnection::connect(&format!("{url}?mode=rwc"))).unwrap();
    block_on(sqlx::raw_sql(AssertSqlSafe(dump)).execute(&mut connection)).unwrap();
    block_on(connection.close()).unwrap();
    url
}

/// PostgreSQL notices a crashed node a moment later, and until then its leases are waited for.
fn settle_as_coordinator(app: &mut TestApp) {
    for _ in 0..6000 {
        app.settle();
        let (node, world) = (app.world().resource::<Node>().id(), app.world_mut());
        let mut queues = world.query::<&QueueStatus>();
        if queues.iter(world).all(|queue| queue.coordinator == node) {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("it never took the leases");
}
