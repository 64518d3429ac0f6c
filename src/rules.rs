//! Sandboxed WebAssembly rules, which operators replace while the server runs.

#[cfg(feature = "matchmaking")]
mod batch;
mod binary;
mod engine;
mod error;
mod input;
mod limits;
mod module;
mod sandbox;
#[cfg(feature = "matchmaking")]
mod scorer;
mod versions;

#[cfg(feature = "matchmaking")]
pub use self::scorer::{RuleScorer, Usage};
pub use self::{
    error::RuleError,
    module::{RuleHash, RuleModule},
    versions::{PublishError, Published, Rollback, RuleName, Version},
};

/// What a module's `wonder_abi` must return.
pub const ABI_VERSION: i32 = 1;
