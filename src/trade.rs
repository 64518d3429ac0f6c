//! Wonder trading: a player puts one Pokemon into a channel, and gets one back.
//!
//! Every node has a *desk*, which serves the players who are there: it checks their requests,
//! swaps Pokemon for claim tickets and hands over results. One node at a time is the
//! *coordinator*, which holds the queues and pools and decides every trade. The two speak only
//! through the store, even when they are the same node.

mod admin;
mod band;
mod channel;
mod channel_file;
mod coordinator;
mod custom_rules;
mod desk;
mod event;
mod exchange;
mod link;
mod notification;
pub(crate) mod records;
mod refusal;
mod request;
mod rollback;
mod rulebook;
mod screen;
mod storage;
mod stream;
mod ticket;
mod validation;

use std::path::PathBuf;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use tracing::warn;

#[cfg(feature = "wasm")]
pub(crate) use self::custom_rules::{ChannelModule, Ruling};
pub use self::{
    admin::{AdminAction, AdminReport, AdminRequest},
    band::Band,
    channel::{
        Banding, Channel, ChannelId, ChannelRule, Channels, Delivery, Pool, PoolDraw, PoolId,
    },
    coordinator::{Cooldown, PoolItem, QueueEntry},
    custom_rules::{Offered, TradeRules},
    desk::{Receipt, TraderStatus, Trading, WaitingOffer},
    event::{Cause, Offer, Outcome, ReturnReason, TradeEvent},
    notification::{
        SaveRejected, TradeBlocked, TradeCancelled, TradeDelivered, TradeMatched, TradeQueued,
        TradeReady, TradeRecorded, TradeRefused, WaitingResult,
    },
    refusal::Refusal,
    request::{TradeAction, TradeRequest},
    rollback::{AcceptedRollback, SaveMark, WriteOff},
    storage::{Held, PokemonStorage, PutError, Slot, TradeStoragePlugin},
    ticket::{ClaimTicketId, Tickets},
};
pub(crate) use self::{
    custom_rules::ChannelModules,
    link::TradeLink,
    refusal::Wait,
    rollback::Dossier,
    rulebook::Rulebook,
    storage::Storage,
    stream::{Notice, Request, STREAM},
};
pub use crate::rule_policy::OnFailure;
use crate::{
    config::Source,
    node::{NodeSystems, StorePlugin, require_plugin},
    pokemon::Species,
    rule_policy::expect_sandbox,
};

/// Wonder trading. [`WonderPlugins`](crate::WonderPlugins) holds one with the defaults: channels
/// from the asset `channels.ron`, and the built-in species list.
#[derive(Debug)]
pub struct TradePlugin {
    channels: Source<Channels>,
    species: Source<Species>,
}

impl Default for TradePlugin {
    fn default() -> Self {
        Self::from_asset("channels.ron")
    }
}

impl TradePlugin {
    /// Trades in channels that were built in code.
    pub fn new(channels: Channels) -> Self {
        Self {
            channels: Source::Value(channels),
            species: Source::Value(Species::default()),
        }
    }

    /// Trades in the channels of a RON asset. The path is under Bevy's asset root; an absolute
    /// one works too, unless the game's own `AssetPlugin` forbids that.
    pub fn from_asset(path: impl Into<PathBuf>) -> Self {
        Self {
            channels: Source::Asset(path.into()),
            species: Source::Value(Species::default()),
        }
    }

    /// Uses the game's own species list.
    #[must_use]
    pub fn with_species(mut self, species: Species) -> Self {
        self.species = Source::Value(species);
        self
    }

    /// Uses the species list of a RON asset.
    #[must_use]
    pub fn with_species_asset(mut self, path: impl Into<PathBuf>) -> Self {
        self.species = Source::Asset(path.into());
        self
    }
}

impl Plugin for TradePlugin {
    fn build(&self, app: &mut App) {
        use TradeSystems::*;

        self.channels.build(app);
        self.species.build(app);
        notification::register(app);
        exchange::register(app);
        desk::register(app);
        coordinator::register(app);
        expect_sandbox::<Channels>(app, |all| all.channels.iter().any(|it| it.rule.is_some()));

        let order = (
            Intake,
            CooldownExpiry,
            Validation,
            Pairing,
            PoolFallback,
            Persistence,
            Delivery,
        );
        let intake = (
            rulebook::compile,
            exchange::receive,
            desk::correct_cooldowns,
            desk::welcome,
            desk::serve_requests,
        );
        let persistence = (
            desk::ask_for_saves,
            desk::collect_receipts,
            coordinator::conclude,
            exchange::send,
        );
        app.init_resource::<custom_rules::GameRules>()
            .init_resource::<ChannelModules>()
            .configure_sets(FixedUpdate, order.chain().before(NodeSystems::Matchmaking))
            .add_systems(
                FixedUpdate,
                (
                    intake.chain().in_set(Intake),
                    persistence.chain().in_set(Persistence),
                    desk::deliver.in_set(Delivery),
                ),
            )
            .add_systems(
                Last,
                (
                    desk::ask_for_saves,
                    desk::collect_receipts,
                    coordinator::conclude,
                    exchange::close,
                    coordinator::stand_down,
                )
                    .chain()
                    .run_if(on_message::<AppExit>)
                    .in_set(NodeSystems::Close)
                    .ambiguous_with_all(),
            );
    }

    fn finish(&self, app: &mut App) {
        require_plugin::<StorePlugin>(app, self);
        if !app.world().contains_resource::<Storage>() {
            warn!(
                "this node can take no offers and seed no pool: add `PartyPlugin` or `TradeStoragePlugin`"
            );
        }
        self.channels.finish(app);
        self.species.finish(app);
    }
}

/// The steps of a tick, in `FixedUpdate` and in this order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TradeSystems {
    /// Committed events become notifications. Players' requests are checked, and tickets opened.
    Intake,
    /// Cooldowns that have run out are despawned.
    CooldownExpiry,
    /// The coordinator accepts or refuses offers, and acts on cancels, admins and reloads.
    Validation,
    /// Entries are paired within their bands, oldest first.
    Pairing,
    /// Entries that found no partner trade with the pool, or go back once they have waited too long.
    PoolFallback,
    /// The game is asked to save, and this tick's decisions go to the store.
    Persistence,
    /// Results are put into their owners' storage.
    Delivery,
}
