//! The decisions of one queue, made by the node that holds its lease.
//!
//! This is plain logic with no I/O: requests, the search's findings and the time go in, and events
//! come out. It runs inside a round, while the stream is locked and the node has read every event.
//! So no decision can clash with another coordinator's, and it commits together with its request.
//! That is also why a ticket can wait in several queues: whichever coordinator matches it first
//! takes it out of them all, and the others see that before they decide anything.

mod admin;
mod admission;
#[cfg(feature = "handoff")]
mod allocations;
mod backfill;
mod deadlines;
mod decisions;
mod drains;
mod explanation;
mod open_match_index;
mod passes;
#[cfg(feature = "handoff")]
mod placement;
mod presence;
mod proposal;
mod ready_check;
mod reports;
mod state;
mod ticket_index;
mod turn;

pub(super) use self::{
    decisions::{Coordinator, MatchIds},
    state::{Conditions, CoordinatorState, QueueSettings},
};
