//! Takes a match to a game server: allocation, the roster, and connect tokens.
//!
//! The matchmaker asks an [`Allocator`] for a server, has it confirm the [`Roster`], and only then
//! lets a [`TokenMinter`] make each player's [`Token`]. The game server runs a [`RosterDesk`],
//! which acknowledges rosters and says who may join. An allocator's calls block, so make
//! them off the tick.
//!
//! A game server in another language needs no desk. It gets its roster through the game's own back
//! end (`WebhookAllocator`) or from Agones (`Agones::without_desk`), and checks the tokens of a
//! `JwtMinter`.
//!
//! ```
//! use bevy_wonder::{PlayerId, RegionId, Uuid, handoff::*};
//!
//! let key = SharedKey::generate();
//! let desk = RosterDesk::open(&key, DeskConfig::default())?;
//!
//! let region = RegionId::new("eu")?;
//! let server = GameServer::new("eu-1", region.clone(), "127.0.0.1:5000".parse()?, desk.address());
//! let fleet = Fleet::new(&key, [(server, 1)])?;
//!
//! let (ash, misty) = (PlayerId::new("ash")?, PlayerId::new("misty")?);
//! let roster = Roster::new(Uuid::from_u128(1), "duel", vec![vec![ash.clone()], vec![misty]]);
//! let server = fleet.allocate(&roster, &region, &[])?;
//! fleet.confirm(&roster, &server)?;
//!
//! let seat = roster.seat(&ash).unwrap();
//! let token = NetcodeMinter::new(&key, 7).mint(&seat, &server)?;
//! assert!(desk.admit(&seat));
//! # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
//! ```

#[cfg(feature = "agones")]
mod agones;
mod allocator;
mod desk_protocol;
mod fleet;
#[cfg(any(feature = "agones", feature = "webhook"))]
mod http;
#[cfg(feature = "jwt")]
mod jwt;
mod key;
mod lease_book;
mod roster;
mod roster_desk;
mod token;
#[cfg(feature = "webhook")]
mod webhook;

#[cfg(feature = "agones")]
pub use agones::{Agones, AgonesCluster, DeskAddress, InvalidCluster};
pub use allocator::{AllocationError, Allocator, GameServer};
pub use fleet::{DuplicateServer, Fleet};
#[cfg(feature = "jwt")]
pub use jwt::JwtMinter;
pub use key::{InvalidSharedKey, SharedKey};
pub use lease_book::{LeaseBook, LeasePage, MemoryLeaseBook};
pub use roster::{EmptySeat, Roster, Seat};
pub use roster_desk::{DeskConfig, RosterDesk};
pub use token::{MintError, NetcodeMinter, Token, TokenMinter};
#[cfg(feature = "webhook")]
pub use webhook::{InvalidWebhookAllocator, WebhookAllocator};
