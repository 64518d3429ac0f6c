//! Keeps a fleet's leases in the node's database, where every coordinator sees them.

use std::io;

use parking_lot::Mutex;

use crate::{
    StoreError,
    handoff::{LeaseBook, LeasePage},
    store::{Changes, Session, Table},
};

/// By the name of the game server.
const PAGES: Table<String> = Table::new("match_server");

/// It has a connection of its own, because its callers block and the store's thread must not wait.
pub(super) struct StoredLeaseBook(Mutex<Session>);

impl StoredLeaseBook {
    pub fn new(session: Session) -> Self {
        Self(Mutex::new(session))
    }
}

impl LeaseBook for StoredLeaseBook {
    fn read(&self, servers: &[&str]) -> io::Result<Vec<Option<LeasePage>>> {
        let records = self.0.lock().read(|tx| tx.get(&PAGES, servers));
        let records = records.map_err(io::Error::other)?;
        let page = |server: &&str| {
            let found = records.binary_search_by(|record| record.key.as_str().cmp(server));
            let record = &records[found.ok()?];
            Some(LeasePage::new(record.version, &record.value))
        };
        Ok(servers.iter().map(page).collect())
    }

    fn write(&self, server: &str, seen: Option<u64>, text: &str) -> io::Result<bool> {
        let mut changes = Changes::default();
        match seen {
            Some(version) => changes.update(&PAGES, server, version, &text.to_owned()),
            None => changes.insert(&PAGES, server, 1, &text.to_owned()),
        }
        match self.0.lock().write(|tx| tx.apply(changes)) {
            Ok(()) => Ok(true),
            Err(StoreError::Conflict(_)) => Ok(false),
            Err(error) => Err(io::Error::other(error)),
        }
    }
}
