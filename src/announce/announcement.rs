//! The message that the game shows in its chat.

use bevy_ecs::prelude::*;

use crate::{player::PlayerId, trade::ChannelId};

/// A line for the game's chat. Every node gets each one, to show to its own players. It is sent
/// both as a message and to observers.
#[derive(Message, Event, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Announcement {
    /// The rule's `chat` text, filled in. What players wrote has its control characters escaped.
    pub text: String,
    /// What the announcement is about.
    pub topic: Topic,
}

/// What an [`Announcement`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topic {
    /// An offer was accepted.
    #[non_exhaustive]
    Submit {
        /// The player who made the offer.
        player: PlayerId,
        /// The channel that it happened in.
        channel: ChannelId,
    },
    /// A trade's result is known to its owner.
    #[non_exhaustive]
    Result {
        /// The player who receives the Pokemon.
        player: PlayerId,
        /// The channel that it happened in.
        channel: ChannelId,
    },
    /// A period of statistics has ended.
    Statistics,
}
