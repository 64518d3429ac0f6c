//! What a game sends.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    PlayerId, PokemonId,
    gateway::{
        problem::Problem,
        schema::{Id, Name},
    },
    pokemon::{self, from_base64, to_base64},
    trade::{ChannelId, remote::request::RemoteOffer},
};

/// Two of these are the same offer if they differ only in `meta` and `permissions`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "player": "ash",
    "channel": "main",
    "pokemon": {"id": "p1", "species": "pikachu", "level": 12},
})))]
pub(super) struct NewOffer {
    #[schema(value_type = Id)]
    player: PlayerId,
    #[schema(value_type = Name)]
    channel: ChannelId,
    pokemon: Pokemon,
    /// What the player wants in return, in a channel that has `wishes`.
    #[schema(examples("eevee level=10-30"))]
    wish: Option<String>,
    /// The player's values from the game's permission system, such as `wonder.cooldown`.
    #[serde(default)]
    meta: BTreeMap<String, String>,
    /// What the game has granted the player. A channel can ask for one.
    #[serde(default)]
    permissions: Vec<String>,
}

impl From<NewOffer> for RemoteOffer {
    fn from(offer: NewOffer) -> Self {
        Self {
            player: offer.player,
            channel: offer.channel,
            pokemon: Arc::new(offer.pokemon.into()),
            wish: offer.wish,
            meta: offer.meta,
            permissions: offer.permissions,
        }
    }
}

/// A text can have 256 bytes, a list 64 texts, and a payload 64 KiB. The offer of a larger Pokemon is
/// recorded, as refused with the reason `too_large`.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Pokemon {
    /// No two Pokemon may share one.
    #[schema(value_type = Id)]
    id: PokemonId,
    #[schema(examples("pikachu"))]
    species: String,
    #[schema(format = Int64, maximum = 4_294_967_295_u32)]
    level: u32,
    #[serde(default)]
    shiny: bool,
    nickname: Option<String>,
    /// Such as `legendary`. Those of its species count too.
    #[serde(default)]
    labels: Vec<String>,
    /// Such as `alolan` or `egg`.
    #[serde(default)]
    aspects: Vec<String>,
    #[serde(default = "yes")]
    #[schema(default = true)]
    tradeable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload: Option<Payload>,
}

/// The game's own data about a Pokemon, which comes back byte for byte.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Payload {
    /// The version of the game's format. A Pokemon can stay in a pool across many.
    #[serde(default)]
    #[schema(format = Int64, maximum = 4_294_967_295_u32)]
    version: u32,
    /// In Base64, with padding.
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    #[schema(
        value_type = String,
        pattern = "^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/][AQgw]==|[A-Za-z0-9+/]{2}[AEIMQUYcgkosw048]=)?$"
    )]
    bytes: Vec<u8>,
}

fn yes() -> bool {
    true
}

impl Pokemon {
    pub fn with_payload(whole: &pokemon::Pokemon) -> Self {
        let has_payload = whole.payload != pokemon::Payload::default();
        let payload = has_payload.then(|| Payload {
            version: whole.payload.version,
            bytes: whole.payload.bytes.clone(),
        });
        Self {
            payload,
            ..Self::without_payload(whole)
        }
    }

    pub fn without_payload(whole: &pokemon::Pokemon) -> Self {
        Self {
            id: whole.id.clone(),
            species: whole.species.clone(),
            level: whole.level,
            shiny: whole.shiny,
            nickname: whole.nickname.clone(),
            labels: whole.labels.clone(),
            aspects: whole.aspects.clone(),
            tradeable: whole.tradeable,
            payload: None,
        }
    }
}

impl From<Pokemon> for pokemon::Pokemon {
    fn from(sent: Pokemon) -> Self {
        let payload = |Payload { version, bytes }| pokemon::Payload { version, bytes };
        Self {
            id: sent.id,
            species: sent.species,
            level: sent.level,
            shiny: sent.shiny,
            nickname: sent.nickname,
            labels: sent.labels,
            aspects: sent.aspects,
            tradeable: sent.tradeable,
            payload: sent.payload.map(payload).unwrap_or_default(),
        }
    }
}

/// Which part of a list to give.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Page {
    /// How many to pass over.
    #[param(format = Int64, maximum = 4_294_967_295_u32, nullable = false)]
    skip: Option<u32>,
    /// How many to give.
    #[param(minimum = 1, maximum = 100, default = 20, nullable = false)]
    limit: Option<u32>,
}

impl Page {
    pub fn skip_and_limit(&self) -> Result<(usize, usize), Problem> {
        match self.limit.unwrap_or(20) {
            limit @ 1..=100 => Ok((self.skip.unwrap_or(0) as usize, limit as usize)),
            _ => Err(Problem::invalid("`limit` must be from 1 to 100")),
        }
    }
}
