//! The `/wonder` chat commands, as a player and an admin type them.

mod admin;
#[path = "../support/bags.rs"]
mod bags;
mod chat;
mod history;
mod news;
mod parsing;
mod players;
mod texts;
