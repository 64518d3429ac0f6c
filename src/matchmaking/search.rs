//! Finds the matches of one queue. It is plain code over plain data, with the time passed in.
//!
//! A pass takes the tickets that are due, gives each a wait cost, and makes the matches that gain
//! most. It searches around one ticket at a time (`neighbour_search`, `greedy`), and when very many
//! are due it first partitions them along their ratings (`bulk`, `partition`). Every match must pass
//! `hard_rules`. Start reading at `state`, and then `pass`.
//!
//! | Word | Meaning |
//! |---|---|
//! | Wait cost | What each player of a ticket can be expected to cost by waiting on |
//! | Gain | The wait costs of a match's players, less what the match costs them |
//! | Look | One search around a ticket. `schedule` decides when each ticket has its next. |
//! | Anchor | The ticket that a look starts from |
//! | Route | A ticket's connection to one region. The cheapest leads to its home region. |
//! | Participant | A ticket on one of its routes |
//! | Group | Participants in one region who might make a match |
//! | Lineup | A group that has passed the hard rules and is packed into teams |

mod arrivals;
mod bulk;
mod context;
mod estimator;
mod greedy;
mod group_selector;
mod hard_rules;
mod hash;
mod neighbour_search;
mod open_match;
mod outcome;
mod outlook;
mod participant;
mod partition;
mod pass;
mod plan;
mod rating_order;
mod rating_ranges;
mod route;
mod schedule;
mod scorer_batch;
mod settings;
mod slot_lookup;
mod state;
mod team_filler;
mod team_packer;
mod ticket;
mod timers;
mod tuning;
mod wait_cost;
mod wait_history;
mod waiting;

pub use self::{
    open_match::{OpenMatch, Playing},
    outcome::{Backfill, Grouping, Limit, Outlook, Pass, Placed},
    state::Search,
};
