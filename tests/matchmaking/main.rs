//! The matchmaking plugin, on a virtual clock.

mod cluster;
#[cfg(feature = "handoff")]
mod handoff;
#[cfg(feature = "signed_pings")]
mod pings;
mod plugin;
mod presence;
mod ratings;
mod ready_check;
mod rig;
mod scoring;
mod settings;
mod tickets;
