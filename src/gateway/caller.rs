//! Who is calling. A route takes one of these extractors first, and is then closed to the rest.

use axum::{
    extract::FromRequestParts,
    http::{header, request::Parts},
};

use super::{
    extract::BodyLimit, keys::KeyKind, limits::MAX_PLAYER_BODY_BYTES, player_limits::OpenRequest,
    player_token::PlayerClaims, problem::Problem, state::Gateway,
};
use crate::PlayerId;

/// Anyone with a key or a player token.
pub(super) enum Caller {
    Key(KeyKind),
    Player {
        claims: PlayerClaims,
        _open: OpenRequest,
    },
}

impl Caller {
    /// The one player whom the caller may act for, if it may not act for all.
    pub fn player(&self) -> Option<&PlayerId> {
        match self {
            Self::Key(_) => None,
            Self::Player { claims, .. } => Some(&claims.player),
        }
    }

    pub fn may_act_for(&self, player: &PlayerId) -> bool {
        self.player().is_none_or(|own| own == player)
    }

    fn of(parts: &mut Parts, gateway: &Gateway) -> Result<Self, Problem> {
        let header = parts.headers.get(header::AUTHORIZATION);
        let bearer = header
            .and_then(|value| value.to_str().ok()?.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, bearer)| bearer.trim())
            .ok_or_else(|| Problem::unauthorized("send the header `Authorization: Bearer KEY`"))?;
        if let Some(kind) = gateway.keys.identify(bearer) {
            return Ok(Self::Key(kind));
        }
        let claims = gateway.player_tokens.check(bearer)?;
        let _open = gateway.player_limits.admit(&claims.player)?;
        parts.extensions.insert(BodyLimit(MAX_PLAYER_BODY_BYTES));
        Ok(Self::Player { claims, _open })
    }
}

impl FromRequestParts<Gateway> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, Problem> {
        Self::of(parts, gateway)
    }
}

/// The game's back end, or an operator.
pub(super) struct Backend;

impl FromRequestParts<Gateway> for Backend {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, Problem> {
        match Caller::of(parts, gateway)? {
            Caller::Key(_) => Ok(Self),
            Caller::Player { .. } => Err(Problem::forbidden("this route needs the API key")),
        }
    }
}

/// An operator.
pub(super) struct Admin;

impl FromRequestParts<Gateway> for Admin {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, Problem> {
        match Caller::of(parts, gateway)? {
            Caller::Key(KeyKind::Admin) => Ok(Self),
            _ => Err(Problem::forbidden("this route needs the admin key")),
        }
    }
}
