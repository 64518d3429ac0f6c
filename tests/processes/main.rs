//! Real servers in real processes, killed, frozen and cut off. Each test ends with a clean audit.
//!
//! `WONDER_TEST_KILLS=200` makes the full run. The PostgreSQL tests need `.ci/postgres`.

#![cfg(target_os = "linux")]

mod fleet;
#[cfg(all(feature = "postgres", feature = "matchmaking"))]
mod matchmaking;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "postgres")]
#[path = "../support/schema.rs"]
mod schema;
mod server;
mod sqlite;
