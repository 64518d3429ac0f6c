//! Reads matchmaking's part of a database, and leaves requests in it, from outside a running App.
//!
//! What concerns one player or ticket is found without a replica, by decoding only those events
//! that name it.

mod export;
mod queues;
mod requests;
mod tickets;

pub use self::tickets::{PlayerTickets, TicketRecord};
pub(crate) use self::{
    export::TicketExport,
    queues::{QueueRule, has_coordinator, queue_rules, restrictions},
    requests::{Inquiry, admin_report, send_admin_request},
    tickets::{longest_waiting, player_tickets},
};
