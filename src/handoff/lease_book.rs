//! The storage in which a fleet records which match has which server.

use std::io;

use foldhash::HashMap;
use parking_lot::Mutex;

/// Stores one versioned text, called a page, for each game server. Calls may block.
///
/// [`write`](Self::write) alone decides who gets a server, so coordinators that share this storage
/// can share a fleet. Pages are never deleted.
pub trait LeaseBook: Send + Sync + 'static {
    /// The page of each server, in the order asked. A page that was never written is `None`.
    fn read(&self, servers: &[&str]) -> io::Result<Vec<Option<LeasePage>>>;

    /// Stores a page and gives it a version that it never had, in one atomic and durable step.
    ///
    /// It does so only if the page still has the version `seen`, or is still absent if `seen` is
    /// `None`. It returns whether it stored the page.
    fn write(&self, server: &str, seen: Option<u64>, text: &str) -> io::Result<bool>;
}

/// One server's page in a [`LeaseBook`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeasePage {
    /// Changes with every write.
    pub version: u64,
    /// What was last written.
    pub text: String,
}

impl LeasePage {
    /// A page as it was read.
    pub fn new(version: u64, text: impl Into<String>) -> Self {
        Self {
            version,
            text: text.into(),
        }
    }
}

/// A [`LeaseBook`] that lasts as long as the process. A fleet has one until it is given another.
#[derive(Debug, Default)]
pub struct MemoryLeaseBook(Mutex<HashMap<String, LeasePage>>);

impl LeaseBook for MemoryLeaseBook {
    fn read(&self, servers: &[&str]) -> io::Result<Vec<Option<LeasePage>>> {
        let pages = self.0.lock();
        Ok(servers
            .iter()
            .map(|&server| pages.get(server).cloned())
            .collect())
    }

    fn write(&self, server: &str, seen: Option<u64>, text: &str) -> io::Result<bool> {
        let mut pages = self.0.lock();
        let unchanged = pages.get(server).map(|page| page.version) == seen;
        if unchanged {
            pages.insert(
                server.to_owned(),
                LeasePage::new(seen.unwrap_or(0) + 1, text),
            );
        }
        Ok(unchanged)
    }
}
