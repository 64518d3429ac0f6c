//! The allocator that asks the game's own back end for servers, over HTTP.

mod reply;
mod signature;

use std::{fmt, time::Duration};

use serde::Serialize;
use ureq::{
    Agent,
    http::{StatusCode, Uri},
    tls::RootCerts,
};
use uuid::Uuid;

use super::{AllocationError, Allocator, GameServer, Roster, SharedKey, http};
use crate::{Clock, RegionId};

/// Posts each match to a URL of the game's own, and takes a server's address back.
///
/// Requests are signed by the Standard Webhooks scheme. Whatever answers them gives the roster to
/// the game server, so that needs no [`RosterDesk`](super::RosterDesk). `docs/handoff.md` has the
/// requests and their replies.
pub struct WebhookAllocator {
    url: Uri,
    agent: Agent,
    key: SharedKey,
    timeout: Duration,
    clock: Clock,
}

/// The body of a request. It has no time, so that a repeated request is the same to the byte.
#[derive(Serialize)]
#[serde(tag = "type", content = "data")]
enum Request<'a> {
    #[serde(rename = "match.allocate")]
    Allocate {
        region: &'a RegionId,
        roster: &'a Roster,
        /// Empty under the `HandoffPlugin`, which gives up only on a server that fails to confirm.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        failed: Vec<Server<'a>>,
    },
    #[serde(rename = "match.update")]
    Update {
        server: Server<'a>,
        roster: &'a Roster,
    },
    #[serde(rename = "match.release")]
    Release { server: Server<'a>, match_id: Uuid },
}

#[derive(Serialize)]
struct Server<'a> {
    name: &'a str,
    region: &'a RegionId,
    address: String,
}

impl<'a> From<&'a GameServer> for Server<'a> {
    fn from(server: &'a GameServer) -> Self {
        Self {
            name: &server.name,
            region: &server.region,
            address: server.address_text(),
        }
    }
}

impl WebhookAllocator {
    /// Posts to `url`, and signs with `key`. Give it another key than the connect tokens have, so
    /// that a game server cannot sign requests.
    ///
    /// Replies are not signed, so an `http://` URL is only for a network that you trust.
    pub fn new(url: &str, key: &SharedKey) -> Result<Self, InvalidWebhookAllocator> {
        Ok(Self {
            url: Self::parse_url(url)?,
            agent: http::agent(RootCerts::WebPki, None),
            key: key.clone(),
            timeout: Duration::from_secs(5),
            clock: Clock::default(),
        })
    }

    pub(crate) fn parse_url(url: &str) -> Result<Uri, InvalidWebhookAllocator> {
        http::plain_url(url.trim(), &["https", "http"]).ok_or(InvalidWebhookAllocator::Url)
    }

    /// Trusts only the authorities in this PEM file, in place of the public ones.
    pub fn with_authority(self, pem: &[u8]) -> Result<Self, InvalidWebhookAllocator> {
        let roots = http::certificates(pem).ok_or(InvalidWebhookAllocator::Authority)?;
        let agent = http::agent(RootCerts::new_with_certs(&roots), None);
        Ok(Self { agent, ..self })
    }

    /// Waits this long for a reply, in place of 5 seconds.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Reads the time from this clock, in place of the system's.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    fn post(&self, request: &Request) -> Result<(StatusCode, Vec<u8>), AllocationError> {
        let body = crate::store::to_json(request);
        let headers = signature::headers(&self.key, &body, self.clock.now());
        let mut post = self.agent.post(&self.url);
        for (name, value) in headers {
            post = post.header(name, value);
        }
        http::post(post, &body, self.timeout)
            .map_err(|error| http::request_error("the webhook", &error))
    }
}

impl Allocator for WebhookAllocator {
    fn allocate(
        &self,
        roster: &Roster,
        region: &RegionId,
        failed: &[GameServer],
    ) -> Result<GameServer, AllocationError> {
        let failed = failed.iter().map(Server::from).collect();
        match self.post(&Request::Allocate {
            region,
            roster,
            failed,
        })? {
            (StatusCode::UNPROCESSABLE_ENTITY, _) => Err(AllocationError::UnknownRegion),
            (status, body) if status.is_success() => reply::server(&body, region),
            (status, body) => Err(reply::error(status, &body)),
        }
    }

    fn confirm(&self, roster: &Roster, server: &GameServer) -> Result<(), AllocationError> {
        // The reply that named the server has acknowledged the first roster.
        if roster.revision == 0 {
            return Ok(());
        }
        let server = server.into();
        match self.post(&Request::Update { server, roster })? {
            (StatusCode::CONFLICT, _) => Err(AllocationError::RosterRefused),
            (status, _) if status.is_success() => Ok(()),
            (status, body) => Err(reply::error(status, &body)),
        }
    }

    fn release(&self, match_id: Uuid, server: &GameServer) -> Result<(), AllocationError> {
        let server = server.into();
        match self.post(&Request::Release { server, match_id })? {
            (status, _) if status.is_success() => Ok(()),
            (status, body) => Err(reply::error(status, &body)),
        }
    }
}

/// Some hosts of functions put a key into the URL's query, so only the host is shown.
impl fmt::Debug for WebhookAllocator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebhookAllocator")
            .field("host", &self.url.host().unwrap_or_default())
            .finish_non_exhaustive()
    }
}

/// Which setting of a [`WebhookAllocator`] is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidWebhookAllocator {
    /// The URL.
    #[error("the URL must start with https:// or http://, and have a host and no password")]
    Url,
    /// The authority.
    #[error("the authority is not a PEM certificate")]
    Authority,
}
