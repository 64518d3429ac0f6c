//! The search for matches, driven directly.
#![cfg(feature = "matchmaking")]

mod checker;
mod hard_rules;
mod lobby;
mod objective;
mod outlook;
mod scenarios;
mod scorers;
