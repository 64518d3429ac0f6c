//! `wonder serve` as its callers meet it: a real process, on a loopback port of its own.

mod admin;
mod callers;
mod events;
mod handoff;
mod limits;
mod matches;
#[cfg(feature = "postgres")]
#[path = "../support/schema.rs"]
mod schema;
mod service;
mod service_file;
mod settings;
mod tickets;
