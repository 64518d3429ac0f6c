//! What a remote game asks of the coordinator.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::id::{OfferDigest, OfferId};
use crate::{
    player::{Permissions, PlayerId, PlayerMeta},
    pokemon::Pokemon,
    trade::{
        channel::ChannelId,
        refusal::Refusal,
        stored,
        wish::{Wish, WishError},
    },
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RemoteRequest {
    pub id: OfferId,
    pub action: RemoteAction,
}

/// A request can arrive late. So `Reveal` and `Settle` may be sent only for an offer that was seen to
/// be ready for them, or they would take effect on a result that the game has not seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RemoteAction {
    Submit(Arc<RemoteOffer>),
    /// Takes a queued offer back, or withdraws an id whose offer has not come.
    Cancel,
    /// The player claims a hidden result.
    Reveal,
    /// The result is in the player's save.
    Settle,
}

/// An offer as the game sent it. The coordinator runs every check, so that any refusal is on record.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct RemoteOffer {
    pub player: PlayerId,
    pub channel: ChannelId,
    #[serde(with = "stored")]
    pub pokemon: Arc<Pokemon>,
    /// As the player typed it.
    pub wish: Option<String>,
    pub meta: BTreeMap<String, String>,
    pub permissions: Vec<String>,
}

impl RemoteOffer {
    /// Records hold it for ever, so it must never be worked out otherwise. It leaves out the meta and
    /// the permissions, which may have changed by the time that the game repeats the offer.
    pub fn digest(&self) -> OfferDigest {
        let it = &*self.pokemon;
        let traits = (&it.species, it.level, it.shiny, &it.nickname, it.tradeable);
        let pokemon = (&it.id, traits, &it.labels, &it.aspects, it.payload.version);
        let all = serde_json::to_vec(&(&self.player, &self.channel, &self.wish, pokemon));
        let mut hasher = blake3::Hasher::new();
        hasher.update(&all.expect("these are plain values"));
        hasher.update(&it.payload.bytes);
        OfferDigest(hasher.finalize().to_hex()[..16].into())
    }

    pub fn wish(&self) -> Result<Option<Wish>, Refusal> {
        let wish = self.wish.as_deref().map(str::parse).transpose();
        wish.map_err(|why: WishError| Refusal::Wish(why.to_string()))
    }

    pub fn meta(&self) -> PlayerMeta {
        let mut meta = PlayerMeta::default();
        for (key, value) in &self.meta {
            meta.set(key, value);
        }
        meta
    }

    pub fn permissions(&self) -> Permissions {
        let mut granted = Permissions::default();
        self.permissions.iter().for_each(|it| granted.grant(it));
        granted
    }
}
