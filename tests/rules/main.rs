//! The WebAssembly rules, through the public API.

mod abi;
mod channels;
#[cfg(feature = "cli")]
mod cli;
#[path = "../support/damage.rs"]
mod damage;
mod fuzz;
mod hostile;
mod loading;
mod node;
mod offers;
mod queues;
#[cfg(feature = "postgres")]
#[path = "../support/schema.rs"]
mod schema;
mod shipped;
mod support;
mod versions;
