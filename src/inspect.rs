//! Reads a database from outside a running App, for tools and tests.

mod holdings;

pub use self::holdings::{Holdings, PlayerHoldings};
use crate::store::{Access, Database, Session};

/// A reader that never creates or changes a database, and is safe on a live one.
///
/// Each call blocks, and sees one snapshot.
pub struct Inspector {
    session: Session,
}

impl Inspector {
    /// A reader of `database`. It connects at the first call.
    pub fn new(database: Database) -> Self {
        Self {
            session: Session::new(database, Access::Read),
        }
    }
}
