//! Connect tokens that a game server in any language can check.

use std::time::Duration;

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde::Serialize;
use uuid::Uuid;

use super::{GameServer, MintError, Seat, SharedKey, Token, TokenMinter};
use crate::{Clock, PlayerId};

/// Mints JSON Web Tokens, signed by `HS256` with the 32 bytes of the key.
///
/// | Claim | Value |
/// |---|---|
/// | `sub` | The player |
/// | `aud` | The game server's name |
/// | `match_id` | The match |
/// | `team` | The index of the player's team in the roster |
/// | `exp` | When it is too late to connect, in Unix seconds |
#[derive(Clone, Debug)]
pub struct JwtMinter {
    key: SharedKey,
    lifetime: Duration,
    clock: Clock,
}

/// There is no `iat`, since some libraries refuse one that is a second ahead of their own clock.
#[derive(Serialize)]
struct Claims<'a> {
    sub: &'a PlayerId,
    aud: &'a str,
    match_id: Uuid,
    team: u16,
    exp: u64,
}

impl JwtMinter {
    /// Mints for servers that have this key.
    pub fn new(key: &SharedKey) -> Self {
        Self {
            key: key.clone(),
            lifetime: Duration::from_secs(60),
            clock: Clock::default(),
        }
    }

    /// Gives a player this long to connect, in place of a minute.
    #[must_use]
    pub fn with_lifetime(self, lifetime: Duration) -> Self {
        Self { lifetime, ..self }
    }

    /// Reads the time from this clock, in place of the system's.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }
}

impl TokenMinter for JwtMinter {
    fn mint(&self, seat: &Seat, server: &GameServer) -> Result<Token, MintError> {
        let claims = Claims {
            sub: &seat.player,
            aud: &server.name,
            match_id: seat.match_id,
            team: seat.team,
            exp: (self.clock.now() + self.lifetime)
                .as_millis()
                .div_ceil(1000),
        };
        let key = EncodingKey::from_secret(&self.key.expose_bytes());
        let token = jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &key)?;
        Ok(Token::from_text(token))
    }
}
