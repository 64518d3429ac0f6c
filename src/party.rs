//! A ready-made game layer: a party of six, a PC and durable saves.
//!
//! It is also the reference for keeping the claim ticket's promises. It reaches trading through the
//! public interface alone, and keeps its saves in the same database, in transactions of its own.

mod batch;
mod plugin;
pub(crate) mod records;
mod saving;
mod trainer;

pub use self::{plugin::PartyPlugin, trainer::Trainer};
