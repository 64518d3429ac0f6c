//! Matchmaking, trading and the operator's dashboard over HTTP, for games that are not Bevy Apps.
//!
//! Add a [`GatewayPlugin`] beside the plugins whose work it should offer. `wonder serve` is such an
//! App, ready made. A running gateway describes its routes at `/openapi.json`.
//!
//! ```no_run
//! use std::{env, time::Duration};
//!
//! use bevy_app::{ScheduleRunnerPlugin, prelude::*};
//! use bevy_wonder::{gateway::{GatewayPlugin, Keys}, prelude::*};
//!
//! let keys = Keys::new(env::var("WONDER_API_KEY")?, env::var("WONDER_ADMIN_KEY")?)?;
//! App::new()
//!     .add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(15)))
//!     .add_plugins((WonderPlugins, MatchmakingPlugin::default()))
//!     .add_plugins(GatewayPlugin::bind("127.0.0.1:8080", keys)?)
//!     .run();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Requests are read, checked and answered on the gateway's own threads. Only the step that needs
//! the world runs on the fixed tick, and it never waits.

mod admin;
mod caller;
mod dashboard;
mod events;
mod extract;
mod health;
mod keys;
mod limits;
mod listener;
mod matchmaking;
mod offers;
mod openapi;
mod player_limits;
mod player_token;
mod plugin;
mod problem;
mod routes;
mod schema;
mod state;
mod waiters;

pub use self::{
    health::GatewayReady,
    keys::{InvalidKeys, Keys},
    limits::Limits,
    plugin::GatewayPlugin,
};
