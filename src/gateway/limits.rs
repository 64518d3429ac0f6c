//! What the gateway takes from its callers.

use std::{num::NonZeroU32, time::Duration};

use serde::Deserialize;

/// The most bytes in a request's body.
pub(super) const MAX_BODY_BYTES: usize = 1 << 20;
/// The same with a player token, which sends one player at a time.
pub(super) const MAX_PLAYER_BODY_BYTES: usize = 32 << 10;
/// The most bytes in a request's first line and headers.
pub(super) const MAX_HEAD_BYTES: usize = 16 << 10;
/// How long a connection may take to send its next request's headers.
pub(super) const HEAD_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the body may take after that.
pub(super) const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a request waits for the tick and the database before the answer is 503.
pub(super) const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest `?wait`.
pub(super) const MAX_WAIT: Duration = Duration::from_secs(120);
/// The most requests that one player may have open on one node.
pub(super) const MAX_OPEN_REQUESTS_PER_PLAYER: usize = 8;
/// The most event streams that one node serves. Each reads the database for itself.
pub(super) const MAX_EVENT_STREAMS: usize = 64;

/// The limits of a [`GatewayPlugin`](super::GatewayPlugin) that can be set. Each holds for one node.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// The most open connections, 20,000 unless set. One more is answered with 503.
    pub max_connections: NonZeroU32,
    /// The most requests a second with the tokens of one player, 20 unless set. One more is
    /// answered with 429.
    pub player_requests_per_second: NonZeroU32,
    /// A ticket is paused once nobody has asked for it for this long, 30 unless set. It ends after
    /// its queue's `grace_seconds` more.
    pub ticket_idle_seconds: NonZeroU32,
}

impl Default for Limits {
    fn default() -> Self {
        const {
            Self {
                max_connections: NonZeroU32::new(20_000).unwrap(),
                player_requests_per_second: NonZeroU32::new(20).unwrap(),
                ticket_idle_seconds: NonZeroU32::new(30).unwrap(),
            }
        }
    }
}
