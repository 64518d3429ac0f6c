//! Reads a database from outside a running App, for tools and tests.

mod admin;
mod events;
mod history;
mod holdings;
mod inspector;
mod pool;
mod scan;
mod status;
mod tickets;

pub(crate) use self::{
    admin::dry_run,
    history::history_page,
    pool::pool,
    scan::Scan,
    tickets::{queue, stuck},
};
pub use self::{
    admin::send_admin_request,
    history::{PastTrade, Trail, Whereabouts},
    holdings::{Holdings, PlayerHoldings},
    inspector::Inspector,
    pool::PooledPokemon,
    status::{ChannelStatus, LeaseStatus, QueueDepth, Status},
    tickets::{OpenTicket, TicketState},
};
