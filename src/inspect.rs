//! Reads a database from outside a running App, for tools and tests.

mod admin;
mod events;
mod history;
mod holdings;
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
    pool::PooledPokemon,
    status::{ChannelStatus, LeaseStatus, QueueDepth, Status},
    tickets::{OpenTicket, TicketState},
};
use crate::store::{Access, Database, Session};

/// A reader that never creates or changes a database, and is safe on a live one.
///
/// Each call blocks, and sees one snapshot.
pub struct Inspector {
    session: Session,
}

impl Inspector {
    /// A reader of `database`. It connects at the first call.
    pub fn new(database: Database) -> Self {
        Self {
            session: Session::new(database, Access::Read),
        }
    }
}
