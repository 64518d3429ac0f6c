//! The JWT with which one player's client calls the gateway.

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde::{Deserialize, Serialize};

use super::{Keys, problem::Problem};
use crate::{
    PlayerId,
    matchmaking::{Attributes, Tags},
};

/// What the back end says of a player. A token may have other claims too.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PlayerClaims {
    #[serde(rename = "sub")]
    pub player: PlayerId,
    /// Seconds since 1970, which the standard lets have a fraction.
    #[serde(rename = "exp")]
    pub expires_at: serde_json::Number,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attributes: Option<Attributes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tags: Option<Tags>,
}

/// Signs and checks player tokens, with HS256 and the API key.
pub(super) struct PlayerTokens {
    signing: EncodingKey,
    checking: DecodingKey,
    validation: Validation,
}

impl PlayerTokens {
    pub fn new(keys: &Keys) -> Self {
        let mut validation = Validation::new(Algorithm::HS256);
        (validation.leeway, validation.validate_nbf) = (1, true);
        Self {
            signing: EncodingKey::from_secret(keys.token_secret()),
            checking: DecodingKey::from_secret(keys.token_secret()),
            validation,
        }
    }

    pub fn sign(&self, claims: &PlayerClaims) -> Result<String, Problem> {
        jsonwebtoken::encode(&Header::default(), claims, &self.signing).map_err(Problem::invalid)
    }

    pub fn check(&self, token: &str) -> Result<PlayerClaims, Problem> {
        let checked = jsonwebtoken::decode(token, &self.checking, &self.validation);
        checked.map(|it| it.claims).map_err(|error| {
            Problem::unauthorized(match error.kind() {
                ErrorKind::ExpiredSignature => "the player token has expired",
                ErrorKind::ImmatureSignature => "the player token is not valid yet",
                ErrorKind::InvalidAudience => "a player token cannot have `aud`",
                _ => {
                    "this is neither a key nor a player token, which is a JWT with `sub` and \
                     `exp`, signed with HS256 and the API key"
                }
            })
        })
    }
}
