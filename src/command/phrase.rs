//! What is to be said, before it is put into any language.

use std::time::Duration;

use smol_str::SmolStr;

use super::texts::{Piece, ReplyTexts, pieces};
use crate::{
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    text::Printable,
    trade::{ChannelId, Refusal, Wish},
};

#[derive(Clone, Debug)]
pub(super) enum Phrase {
    /// A name or a number. It is never searched for placeholders.
    Verbatim(String),
    /// A player, who is shown by their id unless the game knows a name.
    Player(PlayerId),
    /// The text of this key, with a value for each of its placeholders.
    Keyed(SmolStr, Vec<(&'static str, Phrase)>),
}

/// `phrase!("key", name = value)`, for any values that have a [`Wording`].
macro_rules! phrase {
    ($key:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::command::phrase::Phrase::Keyed(
            $key.into(),
            vec![$((stringify!($name), $value.wording())),*],
        )
    };
}
pub(super) use phrase;

impl Phrase {
    pub fn key(&self) -> &str {
        match self {
            Self::Verbatim(_) | Self::Player(_) => "",
            Self::Keyed(key, _) => key,
        }
    }

    /// Adds what an offer wants to a line about it.
    pub fn with_wish(self, wish: Option<&Wish>) -> Self {
        match wish {
            Some(wish) => phrase!("with_wish", line = self, wish = wish),
            None => self,
        }
    }

    pub fn name_players(&mut self, find_name: &dyn Fn(&PlayerId) -> Option<String>) {
        match self {
            Self::Verbatim(_) => {}
            Self::Player(id) => *self = Self::Verbatim(find_name(id).unwrap_or(id.to_string())),
            Self::Keyed(_, values) => values
                .iter_mut()
                .for_each(|(_, value)| value.name_players(find_name)),
        }
    }

    pub fn render(&self, texts: &ReplyTexts, escape: &dyn Fn(String) -> String) -> String {
        let (key, values) = match self {
            Self::Verbatim(text) => return escape(Printable(text).to_string()),
            Self::Player(id) => return escape(id.to_string()),
            Self::Keyed(key, values) => (key, values),
        };
        let text = texts.get(key);
        debug_assert!(text.is_some(), "replies.ron lacks `{key}`");
        let fill = |piece| match piece {
            Piece::Literal(literal) => literal.into(),
            Piece::Placeholder(wanted) => {
                let value = values.iter().find(|(name, _)| *name == wanted);
                debug_assert!(value.is_some(), "`{key}` was given no {wanted}");
                value.map_or_else(String::new, |(_, value)| value.render(texts, escape))
            }
        };
        pieces(text.unwrap_or(key)).map(fill).collect()
    }
}

/// How a value is said.
pub(super) trait Wording {
    fn wording(&self) -> Phrase;
}

macro_rules! verbatim {
    ($($type:ty),*) => {$(
        impl Wording for $type {
            fn wording(&self) -> Phrase {
                Phrase::Verbatim(self.to_string())
            }
        }
    )*};
}
verbatim!(str, u32, u64, usize, ChannelId, PlayerId, PokemonId, Wish);

impl Wording for Phrase {
    fn wording(&self) -> Phrase {
        self.clone()
    }
}

impl Wording for Pokemon {
    fn wording(&self) -> Phrase {
        let aspects = self.aspects.iter().map(String::as_str);
        let aspects = aspects.filter(|aspect| !(self.shiny && *aspect == "shiny"));
        let words = Vec::from_iter(aspects.chain([self.species.as_str()]));
        let mut kind = words.join(" ").wording();
        if self.shiny {
            kind = phrase!("pokemon.shiny", kind = kind);
        }
        let level = self.level;
        match &self.nickname {
            Some(name) => phrase!("pokemon.named", nickname = name, kind = kind, level = level),
            None => phrase!("pokemon.plain", kind = kind, level = level),
        }
    }
}

impl Wording for Duration {
    /// Rounded up to the second, so that a cooldown never shows as over too soon.
    fn wording(&self) -> Phrase {
        let total = self.as_secs_f64().ceil() as u64;
        let (days, hours) = (total / 86_400, total / 3600 % 24);
        let (minutes, seconds) = (total / 60 % 60, total % 60);
        match total {
            ..=90 => phrase!("time.seconds", seconds = total),
            91..3600 => phrase!("time.minutes", minutes = minutes, seconds = seconds),
            3600..86_400 => phrase!("time.hours", hours = hours, minutes = minutes),
            86_400.. => phrase!("time.days", days = days, hours = hours),
        }
    }
}

impl Wording for Refusal {
    fn wording(&self) -> Phrase {
        let key = format!("refused.{}", self.code());
        match self {
            Self::Cooldown(left) | Self::DailyLimit(left) | Self::ChannelClosed(Some(left)) => {
                phrase!(key, time = left)
            }
            Self::ChannelClosed(None) => phrase!("refused.channel_closed_for_good"),
            Self::Rule(reason) | Self::Wish(reason) => phrase!(key, reason = reason),
            _ => phrase!(key),
        }
    }
}
