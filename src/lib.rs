//! Wonder trading and competitive matchmaking for headless Bevy servers.

#![forbid(unsafe_code)]

#[cfg(feature = "beacon")]
pub mod beacon;
mod clock;
#[cfg(feature = "handoff")]
pub mod handoff;
#[cfg(feature = "matchmaking")]
pub mod matchmaking;
mod player;
mod region;
#[cfg(feature = "wasm")]
pub mod rules;
mod text;

pub use clock::{Clock, Timestamp};
pub use player::{Permissions, Player, PlayerId, PlayerMeta, Players};
pub use region::RegionId;
pub use text::{InvalidId, MAX_ID_BYTES, Printable};
