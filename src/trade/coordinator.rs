//! The one node that holds the queues and pools, and decides every trade.
//!
//! It decides in memory and stages an event for each decision. Nobody is told of an event until it
//! is committed, so after any doubt the coordinator can forget everything and load again.

mod accounts;
mod admin;
mod by_player;
mod census;
mod clearing;
mod components;
mod cooldown;
mod decisions;
mod draw_index;
mod draws;
mod index;
mod lease;
mod pairing;
mod pool_index;
mod recheck;
mod remote;
mod requests;
mod schedule;
mod seeding;
mod state;
mod tally;
mod tally_index;
mod upkeep;
mod waits;
mod wish_index;
mod write_off;

pub use self::components::{Cooldown, PoolItem, QueueEntry};
pub(crate) use self::state::Coordinator;
pub(super) use self::{
    lease::{finish_tick, follow_lease, unload},
    schedule::register,
};
