//! What a remote game's offer is known by.

use bevy_reflect::TypePath;
use serde::{Deserialize, Serialize};

use crate::text::text_id;

text_id! {
    /// Names one offer over HTTP for ever. The game chooses it, and keeps it in the player's save in
    /// place of the Pokemon.
    OfferId
}

/// What the events and records of a remote game's ticket carry beyond those of any other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TypePath)]
pub(crate) struct RemoteKey {
    pub id: OfferId,
    pub digest: OfferDigest,
    /// Whether the id was withdrawn before the offer came, which was therefore never queued.
    #[serde(default)]
    pub withdrawn: bool,
}

/// A hash that tells a repeat of an offer from another offer with the same id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct OfferDigest(pub(super) String);
