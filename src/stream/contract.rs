//! What the driver promises, on every kind of database.

mod leases;
pub(crate) mod ledger;
mod streams;
