//! Wonder trading and competitive matchmaking for headless Bevy servers.

#![forbid(unsafe_code)]

pub mod audit;
#[cfg(feature = "beacon")]
pub mod beacon;
mod clock;
mod config;
#[cfg(feature = "handoff")]
pub mod handoff;
pub mod inspect;
#[cfg(feature = "matchmaking")]
pub mod matchmaking;
mod node;
mod notify;
pub mod party;
mod player;
mod pokemon;
mod region;
mod rule_policy;
#[cfg(feature = "wasm")]
pub mod rules;
mod store;
pub mod testing;
mod text;
pub mod trade;

use bevy_app::{PluginGroup, PluginGroupBuilder};
pub use clock::{Clock, Timestamp};
pub use config::{ConfigError, ConfigLoaded, MAX_CONFIG_BYTES, ReloadConfig};
pub use node::{Node, NodeId, NodePlugin, Role};
pub use player::{Permissions, Player, PlayerId, PlayerMeta, Players};
pub use pokemon::{Payload, Pokemon, PokemonId, Properties, PropertiesError, Species};
pub use region::RegionId;
pub use store::{Database, StoreError, StorePlugin, StoreStatus};
pub use text::{InvalidId, MAX_ID_BYTES, Printable};

/// What most games need.
pub mod prelude {
    pub use crate::{
        Database, NodePlugin, Permissions, Player, PlayerId, PlayerMeta, Players, Pokemon,
        PokemonId, Role, StorePlugin, StoreStatus, WonderPlugins,
        party::{PartyPlugin, Trainer},
        trade::{
            Cause, Channel, Channels, Held, Outcome, PokemonStorage, PutError, Receipt, Refusal,
            Tickets, TradeBlocked, TradeCancelled, TradeDelivered, TradeMatched, TradePlugin,
            TradeQueued, TradeReady, TradeRefused, TradeRequest, TradeRules, TradeStoragePlugin,
            TradeSystems, Trading,
        },
    };
}

/// Wonder trading on one server: a [`NodePlugin`], a [`StorePlugin`] and a
/// [`TradePlugin`](trade::TradePlugin), each of which `set` can replace.
///
/// It reads the asset `channels.ron`, and keeps its state in `wonder.db`. With the `wasm` feature
/// it holds a `RulesPlugin` too.
#[derive(Clone, Copy, Debug, Default)]
pub struct WonderPlugins;

impl PluginGroup for WonderPlugins {
    fn build(self) -> PluginGroupBuilder {
        let group = PluginGroupBuilder::start::<Self>()
            .add(NodePlugin::default())
            .add(StorePlugin::default())
            .add(trade::TradePlugin::default());
        #[cfg(feature = "wasm")]
        let group = group.add(rules::RulesPlugin);
        group
    }
}
