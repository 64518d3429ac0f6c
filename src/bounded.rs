//! Limits on what an operator's file can cost: its size, and the work of interpreting it.
//!
//! This module is public only because the `wonder` binary shares it. It is not part of the API, and
//! can change in any release.

#[cfg(any(feature = "wasm", feature = "cli"))]
mod job;
#[cfg(all(any(feature = "wasm", feature = "cli"), target_os = "linux"))]
mod process;
mod size;

#[cfg(any(feature = "wasm", feature = "cli"))]
pub use self::job::{Job, JobError};
pub use self::size::SizeLimit;
