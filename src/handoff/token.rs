//! Connect tokens, each of which lets one player into one game server.

use std::{error::Error, fmt, time::Duration};

use base64::prelude::*;
use renetcode::ConnectToken;

use super::{GameServer, Seat, SharedKey};
use crate::Clock;

/// Makes tokens in the format of the game's network library.
pub trait TokenMinter: Send + Sync + 'static {
    /// A fresh token that lets one player into one server. A player who asks again gets another,
    /// so no token needs to be stored.
    fn mint(&self, seat: &Seat, server: &GameServer) -> Result<Token, MintError>;
}

/// Why no token could be made. Its text is logged, so it must not hold a key.
pub type MintError = Box<dyn Error + Send + Sync>;

/// A connect token. Only its own player may see it, because whoever has it can take their seat.
///
/// So that it reaches no log or store by accident, it has no `Serialize` and `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct Token(Contents);

#[derive(Clone, PartialEq, Eq)]
enum Contents {
    Bytes(Box<[u8]>),
    Text(Box<str>),
}

impl Token {
    /// Wraps a minter's bytes.
    pub fn new(bytes: impl Into<Box<[u8]>>) -> Self {
        Self(Contents::Bytes(bytes.into()))
    }

    /// Wraps a minter's text.
    pub fn from_text(text: impl Into<Box<str>>) -> Self {
        Self(Contents::Text(text.into()))
    }

    /// The bytes to send to the player, over an encrypted connection.
    pub fn expose_bytes(&self) -> &[u8] {
        match &self.0 {
            Contents::Bytes(bytes) => bytes,
            Contents::Text(text) => text.as_bytes(),
        }
    }

    /// The same for a message in JSON: a minter's text as it is, or its bytes in standard Base64.
    pub fn expose_text(&self) -> String {
        match &self.0 {
            Contents::Bytes(bytes) => BASE64_STANDARD.encode(bytes),
            Contents::Text(text) => text.to_string(),
        }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Token").finish_non_exhaustive()
    }
}

/// Mints what a `bevy_renet` netcode server accepts.
///
/// The client reads the bytes with `ConnectToken::read`. The server reads the player's
/// [`Seat`] with [`Seat::from_user_data`].
#[derive(Clone, Debug)]
pub struct NetcodeMinter {
    key: SharedKey,
    protocol_id: u64,
    lifetime: Duration,
    connection_timeout: Duration,
    clock: Clock,
}

impl NetcodeMinter {
    /// Mints for servers that have this key and protocol id.
    pub fn new(key: &SharedKey, protocol_id: u64) -> Self {
        Self {
            key: key.clone(),
            protocol_id,
            lifetime: Duration::from_secs(60),
            connection_timeout: Duration::from_secs(15),
            clock: Clock::default(),
        }
    }

    /// Gives a player this long to connect, in place of a minute.
    pub fn with_lifetime(self, lifetime: Duration) -> Self {
        Self { lifetime, ..self }
    }

    /// Ends a connection after this much silence, in place of 15 seconds.
    pub fn with_connection_timeout(self, connection_timeout: Duration) -> Self {
        Self {
            connection_timeout,
            ..self
        }
    }

    /// Reads the time from this clock, in place of the system's.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }
}

impl TokenMinter for NetcodeMinter {
    fn mint(&self, seat: &Seat, server: &GameServer) -> Result<Token, MintError> {
        if server.address == GameServer::NO_ADDRESS {
            let address = server.address_text();
            return Err(format!("netcode needs an IP address and a port, not {address:?}").into());
        }
        let user_data = seat.to_user_data();
        // One seat always has one client id, so two tokens cannot connect a player twice.
        let mut client_id = [0; 8];
        blake3::Hasher::new()
            .update(&user_data)
            .finalize_xof()
            .fill(&mut client_id);

        let token = ConnectToken::generate(
            Duration::from_millis(self.clock.now().as_millis()),
            self.protocol_id,
            whole_seconds(self.lifetime).unsigned_abs().into(),
            u64::from_le_bytes(client_id),
            whole_seconds(self.connection_timeout),
            vec![server.address],
            Some(&user_data),
            &self.key.expose_bytes(),
        )?;
        let mut bytes = Vec::new();
        token.write(&mut bytes)?;
        Ok(Token::new(bytes))
    }
}

/// Rounds up, because netcode takes zero seconds as already expired or as no time-out at all.
fn whole_seconds(duration: Duration) -> i32 {
    (duration.as_secs_f64().ceil() as i32).max(1)
}
