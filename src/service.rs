//! The settings of `wonder serve`: the file `service.ron`, and the secrets in its environment.
//!
//! This module is public only because the `wonder` binary shares it. It is not part of the API, and
//! can change in any release.

mod agones;
mod file;
mod fleet;
mod handoff;
mod seconds;
mod secret;
mod signed_pings;
mod tokens;
mod webhook;

pub use self::{file::ServiceConfig, secret::secret};
