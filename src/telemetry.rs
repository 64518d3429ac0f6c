//! Reports metrics for the operator, through the `metrics` facade and Bevy's diagnostics.

mod counters;
mod descriptions;
mod gauges;
mod paths;
mod registration;

use bevy_app::prelude::*;
use bevy_diagnostic::{Diagnostic, DiagnosticPath, RegisterDiagnostic};
use bevy_ecs::prelude::*;

use crate::{
    store::StoreStatus,
    trade::{TradeLink, TradeSystems},
};

/// Reports on trading and the store. It is one of the [`WonderPlugins`](crate::WonderPlugins).
///
/// Metrics go to the `metrics` recorder that the game has installed, if any. The diagnostics below
/// are measured once a second, for the whole cluster unless they say otherwise.
#[derive(Clone, Copy, Debug, Default)]
pub struct TelemetryPlugin;

impl TelemetryPlugin {
    /// Entries that wait, in all channels.
    pub const QUEUE_DEPTH: DiagnosticPath = paths::QUEUE_DEPTH;
    /// Pokemon in all pools.
    pub const POOL_SIZE: DiagnosticPath = paths::POOL_SIZE;
    /// The mean wait, in seconds, of the offers that were traded.
    pub const WAIT: DiagnosticPath = paths::WAIT;
    /// Trades between players, per second.
    pub const PLAYER_TRADES: DiagnosticPath = paths::PLAYER_TRADES;
    /// Trades with a pool, per second.
    pub const POOL_TRADES: DiagnosticPath = paths::POOL_TRADES;
    /// Refused requests of this node's players, per second.
    pub const REFUSALS: DiagnosticPath = paths::REFUSALS;
    /// The number of the node that holds trading's lease, or 0 for none.
    pub const LEASE_HOLDER: DiagnosticPath = paths::LEASE_HOLDER;
    /// Trading's backlog on this node: requests, reads and decisions that wait for the store, and
    /// news that waits for the tick.
    pub const BACKLOG: DiagnosticPath = paths::BACKLOG;
    /// The mean time of this node's writing transactions, in milliseconds.
    pub const COMMIT_TIME: DiagnosticPath = paths::COMMIT_TIME;
    /// Tickets that wait, in all matchmaking queues.
    #[cfg(feature = "matchmaking")]
    pub const WAITING_TICKETS: DiagnosticPath = paths::WAITING_TICKETS;
    /// How many [`RuleFailed`](crate::rules::RuleFailed) this node has reported since it started.
    #[cfg(feature = "wasm")]
    pub const RULE_FAILURES: DiagnosticPath = paths::RULE_FAILURES;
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
        app.add_observer(counters::count_rule_failure);
        // A game that only makes matches may have taken trading out of the group.
        let trading = || resource_exists::<TradeLink>;
        app.init_resource::<counters::RecentCounts>()
            .add_systems(
                FixedUpdate,
                // Only the node that committed an event counts it, so this runs before the later
                // steps can change who holds the lease.
                counters::count_trade_events
                    .run_if(trading())
                    .after(TradeSystems::Validation)
                    .before(TradeSystems::Pairing),
            )
            // This runs outside the tick, so that a node whose tick has stopped still shows its
            // backlog.
            .add_systems(PostUpdate, gauges::sample.run_if(trading()))
            .add_systems(
                PostUpdate,
                gauges::store_up.run_if(resource_exists::<StoreStatus>),
            );
        registration::build(app);
    }
}
