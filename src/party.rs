//! A ready-made game layer: a party of six, a PC and durable saves.
//!
//! It also shows how a game does what `docs/guarantee.md` requires of its saves. It reaches trading
//! through the public interface alone, and keeps its saves in the same database, in transactions of
//! its own.

mod batch;
mod gaps;
mod plugin;
pub(crate) mod records;
mod saving;
mod trainer;

pub use self::{plugin::PartyPlugin, trainer::Trainer};
