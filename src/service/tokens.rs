//! The section `handoff.tokens`.

use serde::Deserialize;

use super::seconds::{Seconds, apply};
use crate::{
    config::{Problem, place},
    handoff::{Allocator, JwtMinter, NetcodeMinter, SharedKey},
    matchmaking::HandoffPlugin,
};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Tokens {
    pub format: TokenFormat,
    lifetime_seconds: Option<Seconds>,
    protocol_id: Option<u64>,
    connection_timeout_seconds: Option<Seconds>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub(super) enum TokenFormat {
    #[default]
    #[serde(alias = "JWT", alias = "jwt")]
    Jwt,
    #[serde(alias = "netcode")]
    Netcode,
}

impl Tokens {
    pub fn validate(&self) -> Result<(), Problem> {
        let (key, message) = match self.format {
            TokenFormat::Netcode if self.protocol_id.is_none() => {
                ("format", "needs the `protocol_id` of the game servers")
            }
            TokenFormat::Jwt if self.protocol_id.is_some() => {
                ("protocol_id", "is only for `format: Netcode`")
            }
            TokenFormat::Jwt if self.connection_timeout_seconds.is_some() => (
                "connection_timeout_seconds",
                "is only for `format: Netcode`",
            ),
            _ => return Ok(()),
        };
        let message = format!("this `{key}` {message}");
        Err(Problem::new(place!["handoff", "tokens", key], message))
    }

    /// A hand-off that mints these tokens.
    pub fn plugin(&self, allocator: impl Allocator, key: &SharedKey) -> HandoffPlugin {
        let lifetime = self.lifetime_seconds;
        match self.format {
            TokenFormat::Jwt => {
                let minter = apply(JwtMinter::new(key), lifetime, JwtMinter::with_lifetime);
                HandoffPlugin::new(allocator, minter)
            }
            TokenFormat::Netcode => {
                let minter = NetcodeMinter::new(key, self.protocol_id.unwrap_or_default());
                let minter = apply(minter, lifetime, NetcodeMinter::with_lifetime);
                let timeout = self.connection_timeout_seconds;
                let minter = apply(minter, timeout, NetcodeMinter::with_connection_timeout);
                HandoffPlugin::new(allocator, minter)
            }
        }
    }
}
