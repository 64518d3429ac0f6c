//! What can go wrong with a database.

use std::time::Duration;

/// The longest that the database may stay silent before it counts as unavailable.
pub(super) const SILENCE_LIMIT: Duration = Duration::from_secs(5);

/// A failure of the database. Its text never holds the URL or a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The address names no database that this build can open.
    #[error("cannot use this database: {0}")]
    Address(String),
    /// It is down, locked, full or slow. A write may or may not have landed.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// Another writer changed a record first. Nothing was written.
    #[error("another writer changed `{0}` first")]
    Conflict(&'static str),
    /// It holds something that cannot be read. Nothing was changed.
    #[error("the database is damaged, and was left as it is: {0}")]
    Corrupt(String),
    /// A newer release has upgraded it. Nothing was changed.
    #[error("the database has format {found}, and this build knows up to {known}: upgrade it")]
    NewerFormat {
        /// The database's format.
        found: u64,
        /// The newest format that this build reads.
        known: u64,
    },
}

impl StoreError {
    /// The database has been silent for [`SILENCE_LIMIT`].
    pub(super) fn silent() -> Self {
        Self::Unavailable("it is not answering".into())
    }

    /// A tool has met a database without the tables.
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    pub(super) fn never_used() -> Self {
        Self::Address("no server of this version has run on it yet".into())
    }

    /// Whether trying again cannot help.
    pub(crate) fn is_fatal(&self) -> bool {
        !matches!(self, Self::Unavailable(_) | Self::Conflict(_))
    }
}

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// How this node stands with its database.
#[derive(bevy_ecs::resource::Resource, Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StoreStatus {
    /// The first connection is being made. Requests wait.
    #[default]
    Connecting,
    /// All is well.
    Ready,
    /// The database failed or has stopped answering. The node keeps trying, and refuses new offers
    /// meanwhile.
    Unavailable(StoreError),
    /// Trying again cannot help, so the node has stopped writing until it is restarted.
    Halted(StoreError),
}
