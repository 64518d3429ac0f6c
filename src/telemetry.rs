//! Figures for the operator, through the `metrics` facade and Bevy's diagnostics.

mod counts;
mod descriptions;
mod levels;
mod registration;

use bevy_app::prelude::*;
use bevy_diagnostic::{Diagnostic, DiagnosticPath, RegisterDiagnostic};
use bevy_ecs::prelude::*;

use crate::{
    store::Link,
    trade::{Trade, TradeSystems},
};

/// Reports on trading and the store. It is one of the [`WonderPlugins`](crate::WonderPlugins).
///
/// Metrics go to the `metrics` recorder that the game has installed, if any. The diagnostics below
/// are measured once a second, for the whole cluster unless they say otherwise.
#[derive(Clone, Copy, Debug, Default)]
pub struct TelemetryPlugin;

impl TelemetryPlugin {
    /// Entries that wait, in all channels.
    pub const QUEUE_DEPTH: DiagnosticPath = DiagnosticPath::const_new("wonder/trade/queue_depth");
    /// Pokemon in all pools.
    pub const POOL_SIZE: DiagnosticPath = DiagnosticPath::const_new("wonder/trade/pool_size");
    /// The mean wait, in seconds, of the offers that were traded.
    pub const WAIT: DiagnosticPath = DiagnosticPath::const_new("wonder/trade/wait");
    /// Trades between players, a second.
    pub const PLAYER_TRADES: DiagnosticPath =
        DiagnosticPath::const_new("wonder/trade/player_trades");
    /// Trades with a pool, a second.
    pub const POOL_TRADES: DiagnosticPath = DiagnosticPath::const_new("wonder/trade/pool_trades");
    /// Refusals to this node's players, a second.
    pub const REFUSALS: DiagnosticPath = DiagnosticPath::const_new("wonder/trade/refusals");
    /// The number of the node that holds trading's lease, or 0 for none.
    pub const LEASE_HOLDER: DiagnosticPath = DiagnosticPath::const_new("wonder/trade/lease_holder");
    /// Requests, questions and events on this node that wait for the store.
    pub const BACKLOG: DiagnosticPath = DiagnosticPath::const_new("wonder/trade/backlog");
    /// The mean time of this node's writing transactions, in milliseconds.
    pub const COMMIT_TIME: DiagnosticPath = DiagnosticPath::const_new("wonder/store/commit_time");
    /// Tickets that wait, in all matchmaking queues.
    #[cfg(feature = "matchmaking")]
    pub const WAITING_TICKETS: DiagnosticPath =
        DiagnosticPath::const_new("wonder/match/waiting_tickets");
    /// How many [`RuleFailed`](crate::rules::RuleFailed) this node has reported since it started.
    #[cfg(feature = "wasm")]
    pub const RULE_FAILURES: DiagnosticPath = DiagnosticPath::const_new("wonder/rules/failures");
}

impl Plugin for TelemetryPlugin {
    fn build(&self, app: &mut App) {
        for (path, unit) in [
            (Self::QUEUE_DEPTH, ""),
            (Self::POOL_SIZE, ""),
            (Self::WAIT, "s"),
            (Self::PLAYER_TRADES, "/s"),
            (Self::POOL_TRADES, "/s"),
            (Self::REFUSALS, "/s"),
            (Self::LEASE_HOLDER, ""),
            (Self::BACKLOG, ""),
            (Self::COMMIT_TIME, "ms"),
            #[cfg(feature = "matchmaking")]
            (Self::WAITING_TICKETS, ""),
            #[cfg(feature = "wasm")]
            (Self::RULE_FAILURES, ""),
        ] {
            app.register_diagnostic(Diagnostic::new(path).with_suffix(unit));
        }
        #[cfg(feature = "wasm")]
        app.add_observer(counts::count_rule_failure);
        // A game that only makes matches may have taken trading out of the group.
        let trading = || resource_exists::<Link<Trade>>;
        app.init_resource::<counts::Recent>()
            .add_systems(
                FixedUpdate,
                // While the lease still stands as it did when the events were heard.
                counts::count
                    .run_if(trading())
                    .after(TradeSystems::Validation)
                    .before(TradeSystems::Pairing),
            )
            // Outside the tick, so that a node whose tick stands still shows what is piling up.
            .add_systems(PostUpdate, levels::sample.run_if(trading()));
        registration::build(app);
    }
}
