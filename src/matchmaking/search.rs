//! Finds the matches of one queue. It is plain code over plain data, with the time passed in.
//!
//! A pass takes the tickets that are due, gives each a wait cost, and makes the matches that gain
//! most. It searches around one ticket at a time (`neighbour_search`, `greedy`), and when very many
//! are due it first partitions them along their ratings (`bulk`, `partition`, `sweep`). Every match must
//! pass `hard_rules`. Once no more tickets are expected, `look_ahead` keeps it from stranding any.
//! Start reading at `state`, and then `pass`.
//!
//! | Word | Meaning |
//! |---|---|
//! | Wait cost | What each player of a ticket can be expected to cost by waiting on |
//! | Gain | The wait costs of a match's players, less what the match costs them |
//! | Look | One search around a ticket. `schedule` decides when each ticket has its next. |
//! | Anchor | The ticket that a look starts from |
//! | Route | A ticket's connection to one region. The cheapest leads to its home region. |
//! | Participant | A ticket on one of its routes |
//! | Seating | One way for a party's players to take roles |
//! | Pick | A participant in one of its seatings |
//! | Division | The tickets with the same values for the `Same` requirements that never lapse |
//! | Group | Participants in one region who might make a match |
//! | Lineup | A group that has passed the hard rules and is packed into teams |

mod affordable;
mod arrivals;
mod backfill;
mod balance;
mod bulk;
mod context;
mod divisions;
mod estimator;
mod extent;
mod greedy;
mod group_selector;
mod hard_rules;
mod hash;
mod look_ahead;
mod neighbour_search;
mod neighbours;
mod open_match;
mod open_seats;
mod outcome;
mod outlook;
mod participant;
mod partition;
mod pass;
mod pick;
mod plan;
mod player_rules;
mod profile;
mod rating_order;
mod rating_ranges;
mod recent_matches;
mod requirement_tests;
mod reservations;
mod route;
mod schedule;
mod scorer_batch;
mod seatings;
mod seats;
mod settings;
mod shape;
mod slot_lookup;
mod state;
mod supply;
mod sweep;
mod team_filler;
mod team_packer;
mod team_search;
mod ticket;
mod timers;
mod tuning;
mod two_teams;
mod vacancies;
mod wait_cost;
mod wait_history;
mod waiting;

pub(super) use self::affordable::Affordable;
pub use self::{
    open_match::{OpenMatch, Playing},
    outcome::{Backfill, Grouping, Limit, Outlook, Pass, Placed},
    state::Search,
};
