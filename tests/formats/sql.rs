//! Runs SQL on either database, past the crate's own store.

use async_io::block_on;
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

pub fn is_sqlite(url: &str) -> bool {
    url.starts_with("sqlite://")
}

/// It creates a SQLite file that is not there.
pub fn execute(url: &str, sql: &str) {
    #[cfg(feature = "postgres")]
    if !is_sqlite(url) {
        return crate::schema::execute(url, sql);
    }
    let mut connection = block_on(SqliteConnection::connect(&format!("{url}?mode=rwc"))).unwrap();
    block_on(sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection)).unwrap();
    block_on(connection.close()).unwrap();
}

/// How many rows of requests wait for trading's coordinator.
pub fn trade_request_rows(url: &str) -> i64 {
    const COUNT: &str = "SELECT count(*) FROM wonder_requests WHERE stream = 'trade'";
    #[cfg(feature = "postgres")]
    if !is_sqlite(url) {
        let mut connection = block_on(sqlx::PgConnection::connect(url)).unwrap();
        return block_on(sqlx::query_scalar(COUNT).fetch_one(&mut connection)).unwrap();
    }
    let mut connection = block_on(SqliteConnection::connect(url)).unwrap();
    let rows = block_on(sqlx::query_scalar(COUNT).fetch_one(&mut connection)).unwrap();
    block_on(connection.close()).unwrap();
    rows
}
