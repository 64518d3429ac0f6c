//! The matchmaking plugin, on a virtual clock.

mod backfill;
mod clock;
mod cluster;
#[cfg(feature = "handoff")]
mod handoff;
#[cfg(feature = "sqlite")]
mod history;
mod ladders;
mod logs;
mod lookup;
mod operator;
#[cfg(feature = "signed_pings")]
mod pings;
mod plugin;
mod presence;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod races;
mod ratings;
mod ready_check;
mod rig;
#[cfg(feature = "postgres")]
#[path = "../support/schema.rs"]
mod schema;
mod scoring;
mod settings;
mod several_queues;
mod tickets;
