//! What matchmaking costs through the plugin, in real time at 64 ticks a second.
//!
//! Run it with `.ci/postgres cargo bench --features postgres --bench matchmaking`. Without a server
//! it measures SQLite alone. Name `lives`, `crowd`, `overload`, `leaderboard`, `cluster` or
//! `takeover` after `--` to run only that. `WONDER_RATE` replaces the 5,000 tickets that arrive a
//! second. The feature `serve` adds `http` and `clients`.

mod cluster;
#[cfg(feature = "serve")]
mod http;
#[cfg(feature = "serve")]
mod http_batches;
#[cfg(feature = "serve")]
mod http_clients;
mod leaderboard;
#[path = "../support/measure.rs"]
mod measure;
mod overload;
mod server;
#[path = "../support/site.rs"]
mod site;
mod steady;

use std::env;

use self::site::Site;

/// As in the `wonder` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    #[cfg(feature = "serve")]
    http_clients::run_if_asked();
    Site::run_parts(&[
        ("lives", "sqlite", steady::measure_lives),
        ("crowd", "sqlite", steady::measure_crowd),
        ("overload", "sqlite", overload::measure),
        ("leaderboard", "sqlite", leaderboard::measure),
        #[cfg(feature = "serve")]
        ("http", "sqlite", http::measure_cost),
        #[cfg(feature = "serve")]
        ("clients", "sqlite", http::measure_waiting_clients),
        ("cluster", "postgres", cluster::measure_three_nodes),
        ("takeover", "postgres", cluster::measure_takeover),
    ]);
}

fn arrivals_a_second() -> f64 {
    let rate = env::var("WONDER_RATE").map(|rate| rate.parse().expect("a number"));
    rate.unwrap_or(5_000.0)
}
