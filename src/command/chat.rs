//! The lines that a player types and is shown.

use bevy_ecs::prelude::*;

use super::{phrase::Phrase, texts::ReplyTexts};
use crate::{notify::notify, player::PlayerNames};

/// What a player typed. Write it as a message, or trigger it.
///
/// A line that does not start with `/wonder`, `/wt` or `/wondertrade` is ignored.
#[derive(Message, Event, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChatLine {
    /// The player's entity.
    pub player: Entity,
    /// The whole line.
    pub text: String,
}

impl ChatLine {
    /// A line of this player's.
    pub fn new(player: Entity, text: impl Into<String>) -> Self {
        Self {
            player,
            text: text.into(),
        }
    }
}

/// One line to show to a player. It is a message and an observer event.
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct Reply {
    /// The player.
    #[event_target]
    pub player: Entity,
    /// Plain text in the [`ReplyTexts`] in force. Control characters in names are escaped.
    pub text: String,
    phrase: Phrase,
}

impl Reply {
    /// The name of its text, such as `refused.cooldown`.
    pub fn key(&self) -> &str {
        self.phrase.key()
    }

    /// Words it with other texts, such as those of the player's own language.
    ///
    /// Each name and number passes through `escape`, so that texts with markup can keep a nickname
    /// from being taken for markup.
    pub fn render(&self, texts: &ReplyTexts, escape: impl Fn(String) -> String) -> String {
        self.phrase.render(texts, &escape)
    }
}

pub(super) fn say(world: &mut World, player: Entity, mut phrase: Phrase) {
    phrase.name_players(&|id| PlayerNames::find(world, id));
    let text = phrase.render(world.resource(), &|text| text);
    if !text.is_empty() && world.get_entity(player).is_ok() {
        let reply = Reply {
            player,
            text,
            phrase,
        };
        notify(world, reply);
    }
}
