//! Reads a database from outside a running App, for tools and tests.

mod admin;
mod config;
mod events;
mod history;
mod holdings;
mod inspector;
mod player;
mod pool;
mod report;
mod scan;
mod status;
mod tickets;

pub(crate) use self::{
    admin::dry_run,
    player::player,
    pool::pool,
    report::ReportScan,
    scan::Scan,
    tickets::{queue, stuck},
};
pub use self::{
    admin::send_admin_request,
    config::ConfigProblem,
    history::{Trail, Whereabouts},
    holdings::{Holdings, PlayerHoldings},
    inspector::Inspector,
    player::PlayerOverview,
    pool::PooledPokemon,
    report::{TradeReport, TradedSpecies, TradingPair},
    status::{ChannelStatus, LeaseStatus, QueueDepth, Status},
    tickets::{OpenTicket, TicketState},
};
pub use crate::trade::PastTrade;
pub(crate) use crate::trade::history::history_page;
