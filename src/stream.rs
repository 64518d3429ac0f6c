//! The engine under trading and matchmaking.
//!
//! Each of the two is a *domain* with a *stream*: a numbered list of events in the store's journal,
//! which every node follows. Any node can send a *request*. The node that holds the request's
//! *lease* is its *coordinator*, and turns it into events.
//!
//! On the tick, a [`Driver`] collects what there is to send, and hands out the [`News`] that has
//! come back within a time budget. It exchanges both with the database in a [`Round`], which is one
//! transaction on the store's thread. One round is under way at a time, so whatever piles up
//! meanwhile is committed together.

mod budget;
mod claim;
#[cfg(test)]
pub(crate) mod contract;
mod driver;
mod job;
mod round;

#[cfg(feature = "matchmaking")]
pub(crate) use self::job::ThreadJob;
pub(crate) use self::{
    budget::{Budget, Slice},
    claim::LeaseIndex,
    driver::{Driver, Tick},
    job::StoreJob,
    round::{Domain, News, Round},
};
