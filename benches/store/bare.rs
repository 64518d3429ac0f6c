//! The yardstick: durable inserts through sqlx, with nothing of the plugin.
//!
//! Rows have 200 bytes and a random unique key. Each transaction is one statement of 1,000 rows,
//! the fastest way to send them.

use std::time::Instant;

use async_io::block_on;
use sqlx::{Connection, QueryBuilder, SqliteConnection};

use crate::site::Site;

const ROWS_PER_TRANSACTION: usize = 1_000;

/// Seconds for each of `rows` inserts.
pub fn insert_time(site: &Site, rows: usize) -> f64 {
    let keys = Vec::from_iter((0..rows).map(|_| format!("{:032x}", rand::random::<u128>())));
    let body = "x".repeat(200 - 32);
    let seconds = match site {
        Site::Sqlite(_) => block_on(sqlite(&site.url(), &keys, &body)),
        #[cfg(feature = "postgres")]
        Site::Postgres(_) => block_on(postgres(&site.url(), &keys, &body)),
    };
    seconds.unwrap() / rows as f64
}

async fn sqlite(url: &str, keys: &[String], body: &str) -> sqlx::Result<f64> {
    let mut connection = SqliteConnection::connect(&format!("{url}?mode=rwc")).await?;
    // The store's own settings.
    let setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 8000;
        CREATE TABLE bare (key TEXT PRIMARY KEY, body TEXT NOT NULL)";
    sqlx::raw_sql(setup).execute(&mut connection).await?;
    let start = Instant::now();
    for keys in keys.chunks(ROWS_PER_TRANSACTION) {
        let mut insert = QueryBuilder::new("INSERT INTO bare ");
        insert.push_values(keys, |mut row, key| {
            row.push_bind(key).push_bind(body);
        });
        insert.build().execute(&mut connection).await?;
    }
    let seconds = start.elapsed().as_secs_f64();
    connection.close().await.map(|()| seconds)
}

#[cfg(feature = "postgres")]
async fn postgres(url: &str, keys: &[String], body: &str) -> sqlx::Result<f64> {
    let mut connection = sqlx::PgConnection::connect(url).await?;
    let setup = r#"CREATE TABLE bare (key TEXT COLLATE "C" PRIMARY KEY, body TEXT NOT NULL)"#;
    sqlx::raw_sql(setup).execute(&mut connection).await?;
    let start = Instant::now();
    for keys in keys.chunks(ROWS_PER_TRANSACTION) {
        let insert = sqlx::query("INSERT INTO bare SELECT * FROM unnest($1, $2)");
        insert
            .bind(keys)
            .bind(vec![body; keys.len()])
            .execute(&mut connection)
            .await?;
    }
    Ok(start.elapsed().as_secs_f64())
}
