//! A database of each storage format, as the release that introduced it wrote it, opens whole.
//!
//! A fixture never changes once it is released. For a new format, run the first test with
//! `WONDER_FIXTURE_DB` set to an empty database, and add the dump of that database.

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
fn what_this_build_writes_opens_whole() {
    if let Ok(url) = env::var("WONDER_FIXTURE_DB") {
        scene::write(url.parse().unwrap());
    }
    let folder = TempDir::new().unwrap();
    let database = Database::sqlite(folder.path().join("wonder.db"));
    scene::write(database.clone());
    scene::expect(database);
}

#[test]
fn format_1_on_sqlite_opens_whole() {
    let folder = TempDir::new().unwrap();
    let url = format!("sqlite://{}", folder.path().join("wonder.db").display());
    let mut connection = block_on(SqliteConnection::connect(&format!("{url}?mode=rwc"))).unwrap();
    block_on(sqlx::raw_sql(include_str!("1.sqlite.sql")).execute(&mut connection)).unwrap();
    block_on(connection.close()).unwrap();
    scene::expect(url.parse().unwrap());
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn format_1_on_postgres_opens_whole() {
    let url = schema::new_schema();
    schema::execute(&url, include_str!("1.postgres.sql"));
    scene::expect(url.parse().unwrap());
}
