//! The WebAssembly rules, through the public API.

mod abi;
mod channels;
#[cfg(feature = "cli")]
mod cli;
#[cfg(target_os = "linux")]
mod costly;
#[path = "../support/damage.rs"]
mod damage;
mod fuzz;
mod hostile;
mod loading;
mod node;
mod offers;
mod queues;
#[cfg(feature = "hot_reload")]
mod replaced;
#[cfg(feature = "postgres")]
#[path = "../support/schema.rs"]
mod schema;
mod shapes;
mod shipped;
mod support;
mod versions;
