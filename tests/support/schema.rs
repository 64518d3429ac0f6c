//! Schemas of their own on the PostgreSQL server that `.ci/postgres` starts.

use std::env;

use async_io::block_on;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

/// Creates an empty schema, and gives its URL.
pub fn new_schema() -> String {
    let server = env::var("WONDER_TEST_POSTGRES").expect("run this through .ci/postgres");
    let name = format!("test_{}", rand::random::<u64>());
    execute(&server, &format!("CREATE SCHEMA {name}"));
    let joint = if server.contains('?') { '&' } else { '?' };
    format!("{server}{joint}options[search_path]={name}")
}

pub fn execute(url: &str, sql: &str) {
    let mut connection = block_on(PgConnection::connect(url)).unwrap();
    block_on(sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection)).unwrap();
}
