//! Gives each match a game server, and each of its players a token.

mod assignments;
mod lease_book;
mod plugin;
mod roster;
mod settings;

#[cfg(feature = "serve")]
pub(super) use self::assignments::{minter, without_token};
pub use self::{assignments::Assigned, plugin::HandoffPlugin};
pub(super) use self::{
    assignments::assign,
    roster::roster_of,
    settings::{AllocatorSettings, Retries},
};
