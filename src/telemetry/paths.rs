//! The paths of the diagnostics. The plugin's constants of the same names say what each measures.

use bevy_diagnostic::DiagnosticPath;

pub(super) const QUEUE_DEPTH: DiagnosticPath =
    DiagnosticPath::const_new("wonder/trade/queue_depth");
pub(super) const POOL_SIZE: DiagnosticPath = DiagnosticPath::const_new("wonder/trade/pool_size");
pub(super) const WAIT: DiagnosticPath = DiagnosticPath::const_new("wonder/trade/wait");
pub(super) const PLAYER_TRADES: DiagnosticPath =
    DiagnosticPath::const_new("wonder/trade/player_trades");
pub(super) const POOL_TRADES: DiagnosticPath =
    DiagnosticPath::const_new("wonder/trade/pool_trades");
pub(super) const REFUSALS: DiagnosticPath = DiagnosticPath::const_new("wonder/trade/refusals");
pub(super) const LEASE_HOLDER: DiagnosticPath =
    DiagnosticPath::const_new("wonder/trade/lease_holder");
pub(super) const BACKLOG: DiagnosticPath = DiagnosticPath::const_new("wonder/trade/backlog");
pub(super) const COMMIT_TIME: DiagnosticPath =
    DiagnosticPath::const_new("wonder/store/commit_time");
#[cfg(feature = "matchmaking")]
pub(super) const WAITING_TICKETS: DiagnosticPath =
    DiagnosticPath::const_new("wonder/match/waiting_tickets");
#[cfg(feature = "wasm")]
pub(super) const RULE_FAILURES: DiagnosticPath = DiagnosticPath::const_new("wonder/rules/failures");
