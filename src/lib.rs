//! Wonder trading and competitive matchmaking for headless Bevy servers.

#![forbid(unsafe_code)]

#[cfg(feature = "beacon")]
pub mod beacon;
mod clock;
mod config;
#[cfg(feature = "handoff")]
pub mod handoff;
#[cfg(feature = "matchmaking")]
pub mod matchmaking;
mod node;
mod notify;
mod player;
mod region;
#[cfg(feature = "wasm")]
pub mod rules;
mod store;
mod text;

pub use clock::{Clock, Timestamp};
pub use config::{ConfigError, ConfigLoaded, MAX_CONFIG_BYTES, ReloadConfig};
pub use node::{Node, NodeId, NodePlugin, Role};
pub use player::{Permissions, Player, PlayerId, PlayerMeta, Players};
pub use region::RegionId;
pub use store::{Database, StoreError, StorePlugin, StoreStatus};
pub use text::{InvalidId, MAX_ID_BYTES, Printable};
