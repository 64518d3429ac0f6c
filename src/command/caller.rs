//! The player who typed a command. Other files of this module add what each command does for them.

use bevy_ecs::prelude::*;

use super::{grammar::Lookup, phrase::Phrase};
use crate::{
    clock::{Clock, Timestamp},
    config::ConfigStatus,
    player::{Permissions, Player, PlayerId},
    store::StoreStatus,
    trade::{AdminRequest, Channel, ChannelId, Refusal, TradeRequest, TraderStatus, Trading},
};

/// What a command comes to.
pub(super) enum Effect {
    Say(Vec<Phrase>),
    Request(TradeRequest),
    /// Turns a request down, as trading itself would.
    Refuse(TradeRequest, Refusal),
    /// Holds an offer back, and asks this question about it.
    AskToConfirm(TradeRequest, Phrase),
    Administer(AdminRequest),
    LookUp(Lookup),
}

/// The player who typed a command, and their view of trading.
pub(super) struct Caller<'w, 's> {
    pub world: &'w World,
    pub trading: Trading<'w, 's>,
    pub player: Entity,
    pub id: &'w PlayerId,
}

impl<'w, 's> Caller<'w, 's> {
    /// Gives `None` once the player has left.
    pub fn new(world: &'w World, trading: Trading<'w, 's>, player: Entity) -> Option<Self> {
        Some(Self {
            id: &world.get::<Player>(player)?.0,
            world,
            trading,
            player,
        })
    }

    /// Whether the player's Pokemon or the channels are still on their way.
    pub fn is_early(&self) -> bool {
        let no_channels_yet = self.trading.channels().is_empty()
            && self.world.resource::<ConfigStatus>().is_loading();
        !self.is_outage() && (no_channels_yet || self.is_loading())
    }

    pub fn now(&self) -> Timestamp {
        self.world.resource::<Clock>().now()
    }

    pub fn may_use(&self, channel: &Channel) -> bool {
        channel.permission.iter().all(|name| self.may(name))
    }

    pub fn may(&self, permission: &str) -> bool {
        let granted = self.world.get::<Permissions>(self.player);
        granted.is_some_and(|granted| granted.has(permission))
    }

    pub fn is_loading(&self) -> bool {
        self.trading.status(self.player) == TraderStatus::Loading
    }

    pub fn is_outage(&self) -> bool {
        !matches!(
            self.world.resource(),
            StoreStatus::Connecting | StoreStatus::Ready
        )
    }
}

/// What players call a channel, even one that a reload has removed.
pub(super) fn title<'a>(trading: &'a Trading, id: &'a ChannelId) -> &'a str {
    trading
        .channel(Some(id))
        .map_or(id.as_str(), Channel::title)
}
