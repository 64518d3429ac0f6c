//! The `wonder` binary's console and operator commands, each run in an empty folder.

#![cfg(feature = "cli")]

mod admin;
#[path = "../support/bags.rs"]
mod bags;
mod files;
mod limits;
mod matchmaking;
mod pings;
mod play;
mod reading;
mod shell;
mod upkeep;
