//! What a ticket says of its players, as plain data.

mod attributes;
mod interner;
mod partial_match;
mod roles;
mod round_trips;
mod validation;

use serde::{Deserialize, Serialize};

pub use self::{
    attributes::Attributes,
    roles::Roles,
    round_trips::{RoundTrip, RoundTrips},
    validation::InvalidParty,
};
pub(super) use self::{
    partial_match::PartialMatch,
    roles::assign_roles,
    round_trips::{PackedRoundTrip, RegionList},
};
use super::{queue::PlayerRole, tags::Tags};
use crate::PlayerId;

/// The players of one ticket, who stay on one team, and what they ask of the whole match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Party {
    /// At least one, and no more than fit a team.
    pub players: Box<[Member]>,
    /// Players who may not be in the match, on any team.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub avoid: Box<[PlayerId]>,
    /// Players who may be in the match only at a cost, which is `weights.avoid`.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub avoid_softly: Box<[PlayerId]>,
    /// Players who may be in the match only on another team.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub avoid_as_teammates: Box<[PlayerId]>,
    /// The most players that any other party in the match may have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_party_size: Option<u8>,
    /// Whether everyone in the match must have one input device. Having none counts as a kind.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub same_input_only: bool,
    /// Whether everyone in the match must be on one platform. Having none counts as a kind.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub same_platform_only: bool,
}

impl Party {
    /// A party that makes no demands.
    pub fn new(players: impl IntoIterator<Item = Member>) -> Self {
        Self {
            players: players.into_iter().collect(),
            avoid: Box::default(),
            avoid_softly: Box::default(),
            avoid_as_teammates: Box::default(),
            max_party_size: None,
            same_input_only: false,
            same_platform_only: false,
        }
    }

    /// The mean `mu` of its players. It is the ticket's rating, unless the queue has another
    /// [`PartyRating`](super::PartyRating).
    pub fn rating(&self) -> f64 {
        self.players.iter().map(|player| player.mu).sum::<f64>() / self.players.len() as f64
    }
}

/// One player of a [`Party`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Who it is.
    pub id: PlayerId,
    /// The rating.
    pub mu: f64,
    /// The rating's uncertainty.
    pub sigma: f64,
    /// The games behind the rating.
    #[serde(default)]
    pub games: u32,
    /// Whether the queue replaces `mu`, `sigma` and `games` with what it has stored.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stored_rating: bool,
    /// What they play on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub platform: Option<Platform>,
    /// What they play with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<InputDevice>,
    /// Their connection to each region.
    #[serde(default)]
    pub rtts: RoundTrips,
    /// The game's own numbers.
    #[serde(default, skip_serializing_if = "Attributes::is_empty")]
    pub attributes: Attributes,
    /// The roles that they will play, best first. A queue without roles ignores them.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub roles: Roles,
    /// Their `mu` in each role where it is not `mu`, by the role's name.
    #[serde(default, skip_serializing_if = "Attributes::is_empty")]
    pub role_mus: Attributes,
    /// The game's own texts.
    #[serde(default, skip_serializing_if = "Tags::is_empty")]
    pub tags: Tags,
}

impl Member {
    /// A player of whom only the rating is known.
    pub fn new(id: PlayerId, mu: f64, sigma: f64) -> Self {
        Self {
            id,
            mu,
            sigma,
            games: 0,
            stored_rating: false,
            platform: None,
            input: None,
            rtts: RoundTrips::default(),
            attributes: Attributes::default(),
            roles: Roles::default(),
            role_mus: Attributes::default(),
            tags: Tags::default(),
        }
    }

    /// Their rating when they play `role`.
    pub fn mu_as(&self, role: Option<&PlayerRole>) -> f64 {
        let in_role = role.and_then(|role| self.role_mus.get(role.as_str()));
        in_role.unwrap_or(self.mu)
    }

    /// A player who takes the rating that the queue has stored, or else its starting one.
    pub fn with_stored_rating(id: PlayerId) -> Self {
        Self {
            stored_rating: true,
            ..Self::new(id, 0.0, 0.0)
        }
    }
}

interner::interned_name! {
    /// What a player plays on, such as `pc`. It is kept in lower case.
    Platform
}

interner::interned_name! {
    /// What a player plays with, such as `pad`. It is kept in lower case.
    InputDevice
}
