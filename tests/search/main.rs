//! The search for matches, driven directly and through `wonder match`.
#![cfg(feature = "matchmaking")]

mod backfill;
mod brute_force;
mod checker;
mod hard_rules;
mod lobby;
mod long_queues;
mod objective;
mod outlook;
#[cfg(feature = "cli")]
mod replay;
mod scenarios;
mod scorers;
mod settings;
mod shapes;
mod stranding;
