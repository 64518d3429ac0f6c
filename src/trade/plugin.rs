//! Adds trading to an App.

use std::path::PathBuf;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use tracing::warn;

use super::{
    active_rules,
    channel::Channels,
    coordinator,
    custom_rules::{ChannelModules, GameRules},
    exchange, local, notification,
    remote::ServesRemoteGame,
    storage::Storage,
    systems::TradeSystems,
};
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
        local::register(app);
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
            active_rules::compile,
            exchange::receive.pipe(coordinator::follow_lease),
            exchange::handle_news,
            local::correct_cooldowns,
            local::ask_for_listed_offers,
            local::ask_about_arrivals,
            local::serve_requests,
            local::find_histories,
        );
        let persistence = (
            local::ask_for_saves,
            local::collect_receipts,
            coordinator::finish_tick,
            exchange::send,
        );
        app.init_resource::<GameRules>()
            .init_resource::<ChannelModules>()
            .configure_sets(FixedUpdate, order.chain().before(NodeSystems::Matchmaking))
            .add_systems(
                FixedUpdate,
                (
                    intake.chain().in_set(Intake),
                    persistence.chain().in_set(Persistence),
                    local::deliver.in_set(Delivery),
                ),
            )
            .add_systems(
                Last,
                (
                    local::ask_for_all_saves,
                    local::collect_receipts,
                    coordinator::finish_tick,
                    exchange::close,
                    coordinator::unload,
                )
                    .chain()
                    .run_if(on_message::<AppExit>)
                    .in_set(NodeSystems::Close)
                    .ambiguous_with_all(),
            );
    }

    fn finish(&self, app: &mut App) {
        require_plugin::<StorePlugin>(app, self);
        let world = app.world();
        if !world.contains_resource::<Storage>() && !world.contains_resource::<ServesRemoteGame>() {
            warn!(
                "this node can take no offers and seed no pool: add `PartyPlugin` or `TradeStoragePlugin`"
            );
        }
        self.channels.finish(app);
        self.species.finish(app);
    }
}
