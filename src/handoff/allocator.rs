//! What the matchmaker needs of whatever owns the game servers.

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
};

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
    /// Where players connect. It is `0.0.0.0:0` if only an [`address_text`](Self::address_text) is
    /// known.
    pub address: SocketAddr,
    /// Where its [`RosterDesk`](super::RosterDesk) listens. It is `0.0.0.0:0` if it has none.
    pub desk: SocketAddr,
    /// Where players connect, if that is not an IP address and a port.
    #[serde(default)]
    named_address: Option<String>,
    #[serde(default)]
    tags: BTreeMap<String, String>,
}

impl GameServer {
    /// Stands for an address that a server does not have.
    pub(super) const NO_ADDRESS: SocketAddr =
        SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::UNSPECIFIED), 0);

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
            named_address: None,
            tags: BTreeMap::new(),
        }
    }

    /// A server that gets its rosters in another way than at a desk. Its address is whatever the
    /// game's clients understand: an IP address or a host name with a port, a URL, or a join code.
    pub fn without_desk(name: impl Into<String>, region: RegionId, address: &str) -> Self {
        let parsed = address.parse().ok();
        Self {
            named_address: parsed.is_none().then(|| address.into()),
            ..Self::new(
                name,
                region,
                parsed.unwrap_or(Self::NO_ADDRESS),
                Self::NO_ADDRESS,
            )
        }
    }

    /// Has a [`Fleet`](super::Fleet) give it only matches with this
    /// [value of a tag](Roster::tag_value), such as the build.
    #[must_use]
    pub fn with_tag(mut self, tag: impl Into<String>, value: impl Into<String>) -> Self {
        self.tags.insert(tag.into(), value.into());
        self
    }

    /// Where players connect, as they should be told it.
    pub fn address_text(&self) -> String {
        (self.named_address.clone()).unwrap_or_else(|| self.address.to_string())
    }

    pub(super) fn fits(&self, roster: &Roster) -> bool {
        let mut tags = self.tags.iter();
        tags.all(|(tag, value)| roster.tag_value(tag) == Some(value))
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
