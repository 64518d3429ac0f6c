//! The secrets that let a game's back end and its operators in.

use std::fmt;

/// The API key, for the game's back end, and the admin key, for operators. `Debug` shows neither.
///
/// The API key also signs player tokens, so a player can try guesses at it offline. Make both long
/// and random, and give every node the same two.
#[derive(Clone)]
pub struct Keys {
    api: String,
    /// Comparing two of these hashes takes the same time wherever they differ.
    api_hash: blake3::Hash,
    admin_hash: blake3::Hash,
}

/// Why two texts cannot be the [`Keys`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidKeys {
    /// One is empty, or holds something that a header cannot carry.
    #[error("a key must be one or more visible ASCII characters, with no space between them")]
    Characters,
    /// The back end would have an operator's rights.
    #[error("the API key and the admin key must differ")]
    Same,
}

impl Keys {
    /// Checks the keys. White space around them, such as the end of a file's line, is dropped.
    pub fn new(api: impl AsRef<str>, admin: impl AsRef<str>) -> Result<Self, InvalidKeys> {
        let (api, admin) = (api.as_ref().trim(), admin.as_ref().trim());
        let fits = |key: &str| !key.is_empty() && key.bytes().all(|it| it.is_ascii_graphic());
        if !fits(api) || !fits(admin) {
            return Err(InvalidKeys::Characters);
        }
        if api == admin {
            return Err(InvalidKeys::Same);
        }
        Ok(Self {
            api: api.into(),
            api_hash: blake3::hash(api.as_bytes()),
            admin_hash: blake3::hash(admin.as_bytes()),
        })
    }

    /// Which key this is, if it is one.
    pub(super) fn identify(&self, bearer: &str) -> Option<KeyKind> {
        match blake3::hash(bearer.as_bytes()) {
            hash if hash == self.api_hash => Some(KeyKind::Api),
            hash if hash == self.admin_hash => Some(KeyKind::Admin),
            _ => None,
        }
    }

    pub(super) fn token_secret(&self) -> &[u8] {
        self.api.as_bytes()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum KeyKind {
    Api,
    Admin,
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys").finish_non_exhaustive()
    }
}
