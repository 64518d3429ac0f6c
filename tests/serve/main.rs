//! `wonder serve` as its callers meet it: a real process, on a loopback port of its own.

mod admin;
#[path = "../support/bags.rs"]
#[expect(dead_code, reason = "it is shared with other tests")]
mod bags;
mod bevy_game;
mod callers;
#[path = "../support/client.rs"]
mod client;
#[path = "../support/damage.rs"]
#[expect(dead_code, reason = "only its runner is needed here")]
mod damage;
mod dashboard;
#[path = "../support/embedded_gateway.rs"]
mod embedded_gateway;
mod events;
mod example;
mod fuzz;
mod handoff;
mod limits;
mod matches;
mod offers;
mod relay;
#[cfg(feature = "postgres")]
#[path = "../support/schema.rs"]
mod schema;
mod service;
mod service_file;
mod settings;
mod tickets;
mod trading;
