//! The wording of every reply, which a game can replace.

use std::{collections::BTreeMap, fmt, iter, sync::LazyLock};

use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use serde::{Deserialize, Deserializer, de};

use crate::config::{self, Config, ConfigError, Problem};

static ENGLISH: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    ron::from_str(ReplyTexts::BUILT_IN_RON).expect("the built-in texts are valid")
});

/// Replacements for the English reply texts, by key. The resource holds those in force.
///
/// ```
/// # use bevy_wonder::command::ReplyTexts;
/// let mut texts = ReplyTexts::default();
/// texts.set("queued", "{pokemon} wartet in {channel}.")?;
/// assert!(texts.set("queued", "{pokemno} wartet.").is_err());
/// # Ok::<(), bevy_wonder::ConfigError>(())
/// ```
#[derive(Resource, TypePath, Clone, Debug, Default, PartialEq, Eq)]
pub struct ReplyTexts(BTreeMap<String, String>);

impl ReplyTexts {
    /// Every key with its English text, to start a translation from.
    pub const BUILT_IN_RON: &str = include_str!("../../assets/replies.ron");

    /// Reads a `replies.ron`.
    pub fn from_ron(bytes: impl AsRef<[u8]>) -> Result<Self, ConfigError> {
        config::parse(bytes.as_ref())
    }

    /// Replaces one text. It may use the placeholders of the English one. An empty one is not said.
    pub fn set(&mut self, key: &str, text: impl Into<String>) -> Result<(), ConfigError> {
        let (key, text) = (key.trim().to_lowercase(), text.into());
        let Some(english) = ENGLISH.get(&key) else {
            let nearest = crate::text::nearest(&key, ENGLISH.keys().map(String::as_str));
            let hint = nearest.map(|known| format!(": did you mean {known:?}?"));
            let message = format!("no text has the key {key:?}{}", hint.unwrap_or_default());
            return Err(ConfigError::new(message));
        };
        let is_known = |name: &&str| placeholders(english).any(|known| known == *name);
        if let Some(name) = placeholders(&text).find(|name| !is_known(name)) {
            let message = format!("{key:?} has no {{{name}}}: use the placeholders of {english:?}");
            return Err(ConfigError::new(message));
        }
        self.0.insert(key, text);
        Ok(())
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).or(ENGLISH.get(key)).map(String::as_str)
    }
}

impl Config for ReplyTexts {
    /// `set` lets nothing wrong in.
    fn validate(&self) -> Result<(), Problem> {
        Ok(())
    }
}

/// Checks each entry as it is read, which gives an error its line.
impl<'de> Deserialize<'de> for ReplyTexts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;

        impl<'de> de::Visitor<'de> for Entries {
            type Value = ReplyTexts;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map from keys to texts")
            }

            fn visit_map<M: de::MapAccess<'de>>(self, mut map: M) -> Result<ReplyTexts, M::Error> {
                let mut texts = ReplyTexts::default();
                while let Some((key, text)) = map.next_entry::<String, String>()? {
                    let before = texts.0.len();
                    texts.set(&key, text).map_err(de::Error::custom)?;
                    if texts.0.len() == before {
                        return Err(de::Error::custom(format!("{key:?} comes twice: keep one")));
                    }
                }
                Ok(texts)
            }
        }

        deserializer.deserialize_map(Entries)
    }
}

pub(super) enum Piece<'a> {
    Literal(&'a str),
    Placeholder(&'a str),
}

/// A word in braces is a placeholder. Any other brace stands for itself.
pub(super) fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    let in_name = |character: char| character.is_alphanumeric() || character == '_';
    iter::from_fn(move || {
        if let Some(inside) = text.strip_prefix('{')
            && let (name, after) = inside.split_at(inside.find(|c| !in_name(c)).unwrap_or(0))
            && let Some(rest) = after.strip_prefix('}').filter(|_| !name.is_empty())
        {
            text = rest;
            return Some(Piece::Placeholder(name));
        }
        let first = text.chars().next()?.len_utf8();
        let end = text[first..].find('{').map_or(text.len(), |at| first + at);
        let literal;
        (literal, text) = text.split_at(end);
        Some(Piece::Literal(literal))
    })
}

fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Placeholder(name) => Some(name),
        Piece::Literal(_) => None,
    })
}
