//! The secret that the matchmaker shares with its game servers.

use std::{fmt, str::FromStr};

use base64::prelude::*;

/// Seals connect tokens, and authenticates rosters and webhooks. `Debug` shows nothing of it.
///
/// Its text is 32 bytes in standard Base64, so a game server in any language can read it.
#[derive(Clone)]
pub struct SharedKey([u8; 32]);

impl SharedKey {
    /// A new random key.
    pub fn generate() -> Self {
        Self(rand::random())
    }

    /// The secret, as a netcode server's `private_key`.
    pub fn expose_bytes(&self) -> [u8; 32] {
        self.0
    }

    /// The secret as one line of text, which `parse` reads.
    pub fn expose_text(&self) -> String {
        BASE64_STANDARD.encode(self.0)
    }
}

impl From<[u8; 32]> for SharedKey {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }
}

impl FromStr for SharedKey {
    type Err = InvalidSharedKey;

    fn from_str(text: &str) -> Result<Self, InvalidSharedKey> {
        let text = text.trim_start_matches('\u{feff}').trim();
        // Standard Webhooks writes its keys with this prefix.
        let bytes = BASE64_STANDARD.decode(text.strip_prefix("whsec_").unwrap_or(text));
        let key = bytes.ok().and_then(|bytes| bytes.try_into().ok());
        key.map(Self).ok_or(InvalidSharedKey)
    }
}

impl fmt::Debug for SharedKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SharedKey").finish_non_exhaustive()
    }
}

/// A text is not a [`SharedKey`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a shared key is 32 bytes in Base64, as `wonder keys shared` writes it")]
#[non_exhaustive]
pub struct InvalidSharedKey;
