//! Wonder trading and competitive matchmaking for headless Bevy servers.
//!
//! This page adds trading to a server. [`matchmaking`] is a plugin of its own, and a game can use
//! either without the other.
//!
//! # A server
//!
//! [`WonderPlugins`] reads its channels from the asset `channels.ron`, and keeps its state in the
//! SQLite file `wonder.db`. `wonder init assets` writes a `channels.ron`, and
//! [`Channels::built_in`](trade::Channels::built_in) gives the same channels without a file.
//! [`PartyPlugin`](party::PartyPlugin) gives each player a party, a PC and
//! saves, for a game that has none of its own.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use bevy_app::{ScheduleRunnerPlugin, prelude::*};
//! use bevy_wonder::prelude::*;
//!
//! tracing_subscriber::fmt().init(); // or Bevy's `LogPlugin`: mistakes are reported in the log
//! App::new()
//!     .add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(15)))
//!     .add_plugins((WonderPlugins, PartyPlugin::default()))
//!     .run();
//! ```
//!
//! # A trade
//!
//! Spawn a [`Player`] for each person who joins, and send a [`TradeRequest`](trade::TradeRequest)
//! when they offer a Pokemon. What comes of it arrives as messages, and through observers. Here a
//! [`TestBed`](testing::TestBed) stands in for the server.
//!
//! ```
//! use bevy_ecs::prelude::*;
//! use bevy_wonder::{prelude::*, testing::TestBed};
//!
//! let mut app = TestBed::default().start(|app| {
//!     app.add_plugins((TradePlugin::new(Channels::built_in()), PartyPlugin::default()))
//!         .add_observer(|refused: On<TradeRefused>| println!("{}", refused.reason))
//!         .add_observer(|delivery: On<TradeDelivered>| {
//!             let Outcome { player, sent, received, .. } = &*delivery.outcome;
//!             println!("{player} sent {sent} and received {received}");
//!         });
//! });
//!
//! let (ash, misty) = (app.join("ash"), app.join("misty"));
//! let (pidgey, staryu) = (app.give(ash, "pidgey level=9"), app.give(misty, "staryu"));
//! app.send(TradeRequest::submit(ash, pidgey));
//! app.send(TradeRequest::submit(misty, staryu.clone()));
//!
//! let trainer = app.world().get::<Trainer>(ash).unwrap();
//! assert_eq!(trainer.party()[0].id, staryu);
//! ```
//!
//! Menus read the state through [`Trading`](trade::Trading), and [`TradeRules`](trade::TradeRules)
//! adds rules of your own.
//!
//! # Your own Pokemon and saves
//!
//! Leave `PartyPlugin` out. Implement [`PokemonStorage`](trade::PokemonStorage), and add a
//! [`TradeStoragePlugin`](trade::TradeStoragePlugin) with a function that saves a player. The
//! `custom_storage` example does all of it.
//!
//! No transaction spans your saves and the plugin's database. So an offer is swapped for a claim
//! ticket in the player's [`Tickets`](trade::Tickets), and the plugin acts only on tickets that a
//! save holds. No Pokemon is then lost or copied, whatever crashes, as long as the game:
//!
//! 1. saves `Tickets` in the same atomic write as the player's Pokemon, and inserts them at login,
//! 2. confirms a [`Receipt`](trade::Receipt) only once that write is durable,
//! 3. lets each save have one writer, and never go backwards,
//! 4. gives a Pokemon to another player by other means only once its removal is saved.
//!
//! [`Simulation`](testing::Simulation) checks that yours does.
//!
//! # When nothing happens
//!
//! | Sign | Cause |
//! |---|---|
//! | Every offer is refused as `unavailable` | There is no valid `channels.ron`, no storage plugin, no `Player` on the entity, or [`StoreStatus`] is not `Ready`. The log says which. |
//! | That takes ten seconds | The player's entity has no `Tickets`. |
//! | The Pokemon is gone, and nothing is queued | The save's receipt was not confirmed, or only workers are running. [`Trading`](trade::Trading) tells which. The offer is safe. |
//! | No request is answered | The fixed tick is not running, as when virtual time is paused. |
//! | A pool is never seeded | The coordinator has no storage plugin. |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `sqlite` (default) | The embedded database |
//! | `matchmaking` (default) | Matchmaking and ratings |
//! | `postgres` | The database for several servers, with TLS |
//! | `wasm` | Sandboxed WebAssembly rules |
//! | `beacon`, `signed_pings` | Latency probes, and signatures on their results |
//! | `handoff` | Server allocation and connect tokens |
//! | `agones`, `webhook`, `jwt` | Allocators for Agones and for a URL of your own, and connect tokens for any language |
//! | `discord` | Announcements through webhooks |
//! | `serve` | The HTTP gateway and its dashboard, and with `cli` the command `wonder serve` |
//! | `hot_reload` | Bevy's file watcher, for the whole App |
//! | `cli` | The `wonder` binary |

// The two exceptions are in `rules/compiler.rs`.
#![deny(unsafe_code)]
#![deny(missing_docs)]

pub mod announce;
pub mod audit;
#[cfg(feature = "beacon")]
pub mod beacon;
#[doc(hidden)]
pub mod bounded;
mod clock;
pub mod command;
mod config;
#[cfg(feature = "serve")]
pub mod gateway;
#[cfg(feature = "handoff")]
pub mod handoff;
#[cfg(any(feature = "agones", feature = "discord", feature = "webhook"))]
mod http_client;
pub mod inspect;
#[cfg(feature = "matchmaking")]
pub mod matchmaking;
mod node;
mod notify;
pub mod party;
mod player;
mod pokemon;
#[cfg(any(feature = "beacon", feature = "serve"))]
mod rate_limiter;
mod region;
mod rule_policy;
#[cfg(feature = "wasm")]
pub mod rules;
#[cfg(all(feature = "cli", feature = "serve"))]
#[doc(hidden)]
pub mod service;
#[cfg(feature = "serve")]
mod statistics;
mod store;
mod stream;
mod telemetry;
pub mod testing;
mod text;
pub mod trade;

use bevy_app::{PluginGroup, PluginGroupBuilder};
pub use clock::{Clock, Timestamp};
pub use config::{ConfigError, ConfigLoaded, MAX_CONFIG_BYTES, ReloadConfig};
pub use node::{Node, NodePlugin, Role, StorePlugin};
pub use player::{Permissions, Player, PlayerId, PlayerMeta, PlayerNames, Players};
pub use pokemon::{Payload, Pokemon, PokemonId, Properties, PropertiesError, Species};
pub use region::RegionId;
pub use store::{Database, NodeId, StoreError, StoreStatus};
pub use telemetry::TelemetryPlugin;
pub use text::{InvalidId, MAX_ID_BYTES, Printable};
#[doc(no_inline)]
pub use uuid::Uuid;

/// What most games need.
pub mod prelude {
    #[cfg(feature = "matchmaking")]
    pub use crate::matchmaking::{
        AnswerReadyCheck, CancelTicket, FindRating, Match, MatchCalledOff, MatchFound, MatchRated,
        MatchmakingPlugin, MatchmakingSystems, Member, Party, Queue, QueueId, Queues, RatingFound,
        ReportRefused, ReportResult, RoundTrips, SubmitTicket, TicketChanged, TicketId,
        TicketStatus,
    };
    pub use crate::{
        Database, NodePlugin, Permissions, Player, PlayerId, PlayerMeta, Players, Pokemon,
        PokemonId, RegionId, Role, StorePlugin, StoreStatus, WonderPlugins,
        command::{ChatLine, CommandPlugin, Reply},
        party::{PartyPlugin, Trainer},
        trade::{
            Cause, Channel, Channels, DrawRules, Held, Outcome, PokemonStorage, PutError, Receipt,
            Refusal, Tickets, TradeBlocked, TradeCancelled, TradeDelivered, TradeMatched,
            TradePlugin, TradeQueued, TradeReady, TradeRefused, TradeRequest, TradeRules,
            TradeStoragePlugin, TradeSystems, Trading,
        },
    };
}

/// Wonder trading on one server: a [`NodePlugin`], a [`StorePlugin`] and a
/// [`TradePlugin`](trade::TradePlugin), each of which `set` can replace.
///
/// It reads the asset `channels.ron`, and keeps its state in `wonder.db`. It holds a
/// [`TelemetryPlugin`] too, and with the `wasm` feature a `RulesPlugin`. For matches, add a
/// `MatchmakingPlugin` beside it.
#[derive(Clone, Copy, Debug, Default)]
pub struct WonderPlugins;

impl PluginGroup for WonderPlugins {
    fn build(self) -> PluginGroupBuilder {
        let group = PluginGroupBuilder::start::<Self>()
            .add(NodePlugin::default())
            .add(StorePlugin::default())
            .add(trade::TradePlugin::default())
            .add(TelemetryPlugin);
        #[cfg(feature = "wasm")]
        let group = group.add(rules::RulesPlugin);
        group
    }
}

/// Compiles and runs the code in the README and the manual.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/trading.md")]
#[doc = include_str!("../docs/commands.md")]
#[doc = include_str!("../docs/recipes.md")]
#[doc = include_str!("../docs/storage.md")]
struct Manual;

/// The same, for the pages that need more than the default features.
#[cfg(all(
    doctest,
    feature = "agones",
    feature = "discord",
    feature = "jwt",
    feature = "signed_pings",
    feature = "webhook"
))]
#[doc = include_str!("../docs/announcements.md")]
#[doc = include_str!("../docs/matchmaking.md")]
#[doc = include_str!("../docs/queues.md")]
#[doc = include_str!("../docs/search.md")]
#[doc = include_str!("../docs/beacons.md")]
#[doc = include_str!("../docs/handoff.md")]
struct FullManual;

/// The same, for the page that needs the gateway.
#[cfg(all(doctest, feature = "serve"))]
#[doc = include_str!("../docs/service.md")]
struct ServiceManual;
