//! The database reader. The other files of this module each add methods to it.

use crate::store::{Access, Database, Session};

/// A reader that never creates or changes a database, and is safe on a live one.
///
/// Each call blocks, and sees one snapshot.
pub struct Inspector {
    pub(super) session: Session,
}

impl Inspector {
    /// A reader of `database`. It connects at the first call.
    pub fn new(database: Database) -> Self {
        Self {
            session: Session::new(database, Access::Read),
        }
    }

    /// Reads one snapshot, for a part of this crate that has its own way to read.
    #[cfg(feature = "serve")]
    pub(crate) fn snapshot<T>(
        &mut self,
        read: impl FnOnce(&mut crate::store::Transaction) -> Result<T, crate::StoreError>,
    ) -> Result<T, crate::StoreError> {
        self.session.read(read)
    }
}
