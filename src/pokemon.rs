//! The Pokemon as the plugin sees it.

mod name;
mod pattern;
mod properties;
mod species;
pub(crate) mod spelling;
mod traits;

use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};
use bevy_reflect::TypePath;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub(crate) use self::{
    name::Name,
    pattern::{SpeciesPattern, SpeciesSet},
    traits::{Labels, Traits},
};
pub use self::{
    properties::{Properties, PropertiesError},
    species::Species,
};
use crate::text::{Printable, text_id};

text_id! {
    /// A Pokemon's stable id, chosen by the game. No two Pokemon may share one.
    PokemonId
}

/// What trading needs to know about a Pokemon. All else travels in its [`Payload`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TypePath)]
#[non_exhaustive]
pub struct Pokemon {
    /// Its stable id.
    pub id: PokemonId,
    /// Compared without case, spaces, punctuation, accents or the `cobblemon:` prefix.
    pub species: String,
    /// Its level.
    pub level: u32,
    /// A shiny Pokemon also has the aspect `shiny`.
    pub shiny: bool,
    /// The name that a player gave it.
    #[serde(default)]
    pub nickname: Option<String>,
    /// Its labels, such as `legendary`. Those of its species count too, and need not be repeated.
    pub labels: Vec<String>,
    /// Its aspects, such as `alolan` or `egg`.
    pub aspects: Vec<String>,
    /// Whether it may be offered at all.
    pub tradeable: bool,
    /// The game's own data.
    pub payload: Payload,
}

impl Pokemon {
    /// The most bytes in a payload.
    pub const MAX_PAYLOAD_BYTES: usize = 64 * 1024;
    /// The most bytes in a species name, nickname, label or aspect.
    pub const MAX_TEXT_BYTES: usize = 256;
    /// The most labels, and the most aspects.
    pub const MAX_TAGS: usize = 64;

    /// A plain, tradeable Pokemon with no payload.
    pub fn new(id: PokemonId, species: impl Into<String>, level: u32) -> Self {
        Self {
            id,
            species: species.into(),
            level,
            shiny: false,
            nickname: None,
            labels: Vec::new(),
            aspects: Vec::new(),
            tradeable: true,
            payload: Payload::default(),
        }
    }

    /// Attaches the game's own data, and the version of its format.
    #[must_use]
    pub fn with_payload(mut self, version: u32, bytes: impl Into<Vec<u8>>) -> Self {
        self.payload = Payload {
            version,
            bytes: bytes.into(),
        };
        self
    }

    pub(crate) fn is_within_limits(&self) -> bool {
        let tags = self.labels.iter().chain(&self.aspects);
        let mut texts = tags.chain(&self.nickname).chain([&self.species]);
        self.payload.bytes.len() <= Self::MAX_PAYLOAD_BYTES
            && self.labels.len().max(self.aspects.len()) <= Self::MAX_TAGS
            && texts.all(|text| text.len() <= Self::MAX_TEXT_BYTES)
    }
}

impl fmt::Display for Pokemon {
    /// Such as `Frost (shiny alolan vulpix, level 12)`, with control characters escaped.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let aspects = self.aspects.iter().map(String::as_str);
        let aspects = aspects.filter(|aspect| !(self.shiny && *aspect == "shiny"));
        let words = self.shiny.then_some("shiny").into_iter().chain(aspects);
        let kind = Vec::from_iter(words.chain([self.species.as_str()])).join(" ");
        let (kind, level) = (Printable(&kind), self.level);
        match &self.nickname {
            Some(nickname) => write!(f, "{} ({kind}, level {level})", Printable(nickname)),
            None => write!(f, "{kind} (level {level})"),
        }
    }
}

/// A game's own data about a Pokemon. The plugin never reads it, and returns it byte for byte.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Payload {
    /// The version of the game's format. A Pokemon can stay in a pool across many versions.
    pub version: u32,
    /// The data, of at most [`Pokemon::MAX_PAYLOAD_BYTES`].
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    pub bytes: Vec<u8>,
}

impl fmt::Debug for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Payload(version {}, {} bytes)",
            self.version,
            self.bytes.len()
        )
    }
}

pub(crate) fn to_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

pub(crate) fn from_base64<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    let text = String::deserialize(deserializer)?;
    BASE64_STANDARD.decode(text).map_err(de::Error::custom)
}
