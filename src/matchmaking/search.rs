//! Finds the matches of one queue: plain code over plain data, with the time passed in.
//!
//! A pass gives tickets a `price`, the cost they can expect from waiting on, and then looks for
//! the matches that undercut those prices by most. A `crowd` is divided by a `sweep` along its
//! ratings. Otherwise a `scout` drafts groupings around single tickets, and an `auction` picks
//! among them. The `referee` applies the hard rules to both.

mod arrivals;
mod bulk;
mod context;
mod estimator;
mod greedy;
mod group_selector;
mod hard_rules;
mod hash;
mod neighbour_search;
mod outcome;
mod outlook;
mod participant;
mod partition;
mod pass;
mod plan;
mod rating_ranges;
mod route;
mod scorer_batch;
mod settings;
mod slot_lookup;
mod state;
mod team_filler;
mod team_packer;
mod ticket;
mod tuning;
mod wait_cost;
mod wait_history;
mod waiting;

pub use self::{
    outcome::{Grouping, Limit, Outlook, Pass, Placed},
    state::Search,
};
