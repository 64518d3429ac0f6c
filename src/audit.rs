//! Proves from a database that no Pokemon was lost or copied, and prunes old events.
//!
//! Everything here blocks, so run it in a tool or on a thread of its own. It is safe while servers
//! run.
//!
//! ```no_run
//! use bevy_wonder::{Database, audit};
//!
//! let database: Database = "sqlite://wonder.db".parse()?;
//! for finding in audit::check(&database)?.findings {
//!     println!("{finding}");
//! }
//! # Ok::<(), bevy_wonder::StoreError>(())
//! ```

mod check;
mod count;
mod finding;
mod prune;
mod prune_history;
mod replay;
mod report;
#[cfg(test)]
mod tests;

pub use self::{
    check::{check, check_with},
    finding::{Finding, Place},
    prune::prune,
    prune_history::prune_history,
    report::{Report, SavedHoldings},
};
