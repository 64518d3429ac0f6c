//! The WebAssembly rules, through the public API.

mod abi;
#[path = "../support/damage.rs"]
mod damage;
mod fuzz;
mod hostile;
mod loading;
mod shipped;
mod support;
mod versions;
