//! Reads a database, and acts on its cluster, from outside a running App. It is for tools and tests.

mod action;
mod admin;
mod events;
mod history;
mod holdings;
mod inspector;
#[cfg(feature = "matchmaking")]
mod matchmaking;
mod nodes;
mod operator;
mod player;
mod pool;
mod report;
mod scan;
mod status;
mod tickets;
#[cfg(feature = "matchmaking")]
mod wait;

pub use self::{
    action::{Action, ActionReport, ActionRequest},
    admin::send_admin_request,
    history::{Trail, Whereabouts},
    holdings::{Holdings, PlayerHoldings},
    inspector::Inspector,
    nodes::NodeStatus,
    operator::{Operator, SendError},
    player::PlayerOverview,
    pool::PooledPokemon,
    report::{TradeReport, TradedSpecies, TradingPair},
    status::{ChannelStatus, LeaseStatus, QueueDepth, Status},
    tickets::{OpenTicket, TicketState},
};
pub(crate) use self::{
    admin::dry_run,
    player::player,
    pool::pool,
    report::ReportScan,
    scan::Scan,
    tickets::{queue, stuck},
};
pub(crate) use crate::trade::history::history_page;
pub use crate::{config::notice::RuleStatus, trade::PastTrade};
#[cfg(feature = "matchmaking")]
pub use {
    self::wait::PlayerWait,
    crate::matchmaking::{
        admin::{QueueAction, Restriction},
        operator::{PlayerTickets, TicketRecord},
        wait::{QueueWait, WaitReason},
    },
};
