//! A database of each storage format, as the release that introduced it wrote it, opens whole.
//!
//! A fixture never changes once it is released. For a new format, run a `this_build_writes` test
//! alone, with `WONDER_FIXTURE_DB` set to the URL of an empty database, and add the dump of that
//! database. The first line of each fixture says how it was dumped. `WONDER_FIXTURE_SAVE` likewise
//! names the file that the claim tickets of a save are written to.

#[path = "../support/bags.rs"]
mod bags;
#[path = "../support/client.rs"]
#[expect(dead_code, reason = "other suites use the rest")]
mod client;
mod completeness;
#[path = "../support/embedded_gateway.rs"]
mod embedded_gateway;
mod full_scene;
mod mishaps;
mod saved_tickets;
mod scene;
#[cfg(feature = "postgres")]
#[path = "../support/schema.rs"]
mod schema;
mod sql;
mod upgrade;

use std::{env, path::Path};

use bevy_wonder::{Database, Node, matchmaking::QueueStatus, testing::TestApp, trade::Trading};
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
fn the_full_scene_that_this_build_writes_opens_whole() {
    reopen(full_scene::write, full_scene::expect);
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

#[test]
fn format_2_on_sqlite_opens_whole() {
    open_dump(include_str!("2.sqlite.sql"), full_scene::expect);
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn format_2_on_postgres_opens_whole() {
    let url = schema::new_schema();
    schema::execute(&url, include_str!("2.postgres.sql"));
    full_scene::expect(url.parse().unwrap());
}

fn reopen(write: fn(&str), expect: fn(Database)) {
    if let Ok(url) = env::var("WONDER_FIXTURE_DB") {
        write(&url);
    }
    let folder = TempDir::new().unwrap();
    let url = sqlite_url(folder.path());
    write(&url);
    expect(url.parse().unwrap());
}

fn open_dump(dump: &str, expect: fn(Database)) {
    let folder = TempDir::new().unwrap();
    expect(restore_sqlite(folder.path(), dump).parse().unwrap());
}

/// Gives the URL of a new file.
fn restore_sqlite(folder: &Path, dump: &str) -> String {
    let url = sqlite_url(folder);
    sql::execute(&url, dump);
    url
}

fn sqlite_url(folder: &Path) -> String {
    format!("sqlite://{}", folder.join("wonder.db").display())
}

/// PostgreSQL notices a crashed node a moment later, and until then its leases are waited for.
fn settle_as_coordinator(app: &mut TestApp) {
    for _ in 0..6000 {
        app.settle();
        let (node, world) = (app.world().resource::<Node>().id(), app.world_mut());
        let of_trading = world.run_system_cached(|trading: Trading| trading.coordinator());
        let mut queues = world.query::<&QueueStatus>();
        if of_trading.unwrap() == node && queues.iter(world).all(|it| it.coordinator == node) {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("it never took the leases");
}
