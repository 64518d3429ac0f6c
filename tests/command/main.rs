//! The `/wonder` chat commands, as a player and an admin type them.

mod admin;
#[path = "../support/bags.rs"]
mod bags;
mod chat;
mod confirming;
mod history;
mod limits;
mod news;
mod parsing;
mod players;
mod texts;
mod wishes;
