//! What the matchmaker needs of whatever owns the game servers.

use std::{net::SocketAddr, sync::Arc};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{lease_book::LeaseBook, roster::Roster};
use crate::RegionId;

/// Finds game servers for matches.
///
/// Each call blocks for a bounded time and tries once, so the caller retries. Each can be
/// repeated, even by another process, since a coordinator may die before it records the outcome.
pub trait Allocator: Send + Sync + 'static {
    /// Claims a server in `region`. Asked again for the same match, it gives the same server.
    ///
    /// `failed` lists the servers that this match has given up on, which are not offered again.
    fn allocate(
        &self,
        roster: &Roster,
        region: &RegionId,
        failed: &[GameServer],
    ) -> Result<GameServer, AllocationError>;

    /// Gives the server the roster and waits for its acknowledgement. No token may be handed out
    /// before this succeeds.
    ///
    /// A backfill calls it again while the match is played, with a higher [`Roster::revision`].
    fn confirm(&self, roster: &Roster, server: &GameServer) -> Result<(), AllocationError>;

    /// Frees the server of a match that is over or was given up. Other matches are untouched.
    fn release(&self, match_id: Uuid, server: &GameServer) -> Result<(), AllocationError>;

    /// Offers durable storage that all coordinators share, before any other call. An allocator
    /// with no state of its own ignores it.
    fn use_book(&mut self, _book: Arc<dyn LeaseBook>) {}
}

/// A game server. It holds no secret, so it can be stored and logged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GameServer {
    /// Its name, unique to its allocator.
    pub name: String,
    /// Where it runs.
    pub region: RegionId,
    /// Where players connect.
    pub address: SocketAddr,
    /// Where its [`RosterDesk`](super::RosterDesk) listens.
    pub desk: SocketAddr,
}

impl GameServer {
    /// A server that takes players at `address` and rosters at `desk`.
    pub fn new(
        name: impl Into<String>,
        region: RegionId,
        address: SocketAddr,
        desk: SocketAddr,
    ) -> Self {
        Self {
            name: name.into(),
            region,
            address,
            desk,
        }
    }
}

/// Why an [`Allocator`] could not do what was asked. Its text is safe to log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AllocationError {
    /// The allocator has no servers in that region at all.
    #[error("no game servers are set up in the region")]
    UnknownRegion,
    /// Every server in the region is taken.
    #[error("no game server is free")]
    NoCapacity,
    /// Other allocations kept taking the chosen server first.
    #[error("too many allocations at once")]
    Contended,
    /// The game server answered that it is full.
    #[error("the game server refused the roster")]
    RosterRefused,
    /// No answer came in time. The request may still have taken effect.
    #[error("no answer in time")]
    TimedOut,
    /// The other side could not be reached, or its answer made no sense.
    #[error("unavailable: {0}")]
    Unavailable(String),
    /// The setup is wrong, and the same request will fail until the operator mends it.
    #[error("misconfigured: {0}")]
    Misconfigured(String),
}

impl AllocationError {
    /// Whether another try in the same region could succeed.
    pub fn is_transient(&self) -> bool {
        !matches!(self, Self::UnknownRegion | Self::Misconfigured(_))
    }
}
