//! What the game asks for on a player's behalf.

use bevy_ecs::prelude::*;

use super::{channel::ChannelId, wish::Wish};
use crate::pokemon::PokemonId;

/// A player's request. Write it as a message, or trigger it.
///
/// One that comes before the config, the store or the player's tickets are ready waits for up to
/// ten seconds. What cannot be done is answered by a [`TradeRefused`](super::TradeRefused).
#[derive(Message, Event, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TradeRequest {
    /// The player's entity.
    pub player: Entity,
    /// What they want.
    pub action: TradeAction,
    /// Without one, a submit goes to the default channel, and the other actions cover all.
    pub channel: Option<ChannelId>,
    /// The Pokemon to submit, or the offer whose deposit alone is cancelled or claimed.
    pub pokemon: Option<PokemonId>,
    /// What a submit wants in return.
    pub wish: Option<Wish>,
    /// The game's own number for it.
    pub id: Option<u64>,
}

/// The kinds of [`TradeRequest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TradeAction {
    /// Offers a Pokemon.
    Submit,
    /// Takes back unmatched offers.
    Cancel,
    /// Collects the oldest waiting result.
    Claim,
    /// Collects every waiting result.
    ClaimAll,
}

impl TradeRequest {
    /// Offers one of the player's Pokemon.
    pub fn submit(player: Entity, pokemon: PokemonId) -> Self {
        Self::new(player, TradeAction::Submit).only(pokemon)
    }

    /// Takes back the player's unmatched offers.
    pub fn cancel(player: Entity) -> Self {
        Self::new(player, TradeAction::Cancel)
    }

    /// Collects the player's oldest waiting result.
    pub fn claim(player: Entity) -> Self {
        Self::new(player, TradeAction::Claim)
    }

    /// Collects all of the player's waiting results.
    pub fn claim_all(player: Entity) -> Self {
        Self::new(player, TradeAction::ClaimAll)
    }

    /// Names the channel.
    #[must_use]
    pub fn in_channel(mut self, channel: ChannelId) -> Self {
        self.channel = Some(channel);
        self
    }

    /// Narrows a cancel or a claim to the deposit of this Pokemon.
    #[must_use]
    pub fn only(mut self, offered: PokemonId) -> Self {
        self.pokemon = Some(offered);
        self
    }

    /// Says what a submit wants in return. The channel must have `wishes`.
    #[must_use]
    pub fn wanting(mut self, wish: Wish) -> Self {
        self.wish = Some(wish);
        self
    }

    /// Gives it a number of the game's own, which its answers return as their `request_id`.
    ///
    /// The number is not stored, so an answer that comes after the player was loaded again has none.
    #[must_use]
    pub fn with_id(mut self, id: u64) -> Self {
        self.id = Some(id);
        self
    }

    pub(crate) fn new(player: Entity, action: TradeAction) -> Self {
        Self {
            player,
            action,
            channel: None,
            pokemon: None,
            wish: None,
            id: None,
        }
    }

    /// Whether it is about a deposit of this Pokemon in this channel.
    pub(super) fn covers(&self, channel: &ChannelId, offered: &PokemonId) -> bool {
        self.channel.as_ref().is_none_or(|wanted| wanted == channel)
            && self.pokemon.as_ref().is_none_or(|wanted| wanted == offered)
    }
}
