//! A game server's leases, as they are stored in a [`LeaseBook`]. Each reserves the server for one
//! match, and is unrelated to a coordinator's lease.

use std::{collections::BTreeMap, fmt::Display};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    Printable, Timestamp,
    handoff::{AllocationError, LeaseBook},
};

/// One server's unexpired leases.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ServerLeases {
    /// When each match's lease ends.
    matches: BTreeMap<Uuid, Timestamp>,
    /// Until then the server gets no new match, because it did not take its last roster.
    #[serde(rename = "rests_until")]
    pub(super) skipped_until: Timestamp,
    /// The version that was read, which a write must still find.
    #[serde(skip)]
    version: Option<u64>,
}

impl ServerLeases {
    /// Reads the leases of each of `servers`, in order, and leaves out those that have ended.
    pub(super) fn read(
        book: &dyn LeaseBook,
        servers: &[&str],
        now: Timestamp,
    ) -> Result<Vec<Self>, AllocationError> {
        let pages = book.read(servers).map_err(unavailable)?;
        if pages.len() != servers.len() {
            return Err(unavailable("it gave the wrong number of pages"));
        }
        let leases = pages.into_iter().map(|page| {
            let Some(page) = page else {
                return Ok(Self::default());
            };
            let mut leases: Self = serde_json::from_str(&page.text).map_err(unavailable)?;
            leases.version = Some(page.version);
            leases.matches.retain(|_, ends| now < *ends);
            Ok(leases)
        });
        leases.collect()
    }

    /// Returns false, and writes nothing, if someone else has written since these were read.
    pub(super) fn write(
        &self,
        book: &dyn LeaseBook,
        server: &str,
    ) -> Result<bool, AllocationError> {
        let text = serde_json::to_string(self).map_err(unavailable)?;
        book.write(server, self.version, &text).map_err(unavailable)
    }

    pub(super) fn has_lease(&self, match_id: Uuid) -> bool {
        self.matches.contains_key(&match_id)
    }

    pub(super) fn has_room(&self, capacity: usize) -> bool {
        self.matches.len() < capacity
    }

    /// Starts or lengthens a lease. It never shortens one.
    pub(super) fn extend_lease(&mut self, match_id: Uuid, until: Timestamp) {
        let ends = self.matches.entry(match_id).or_default();
        *ends = until.max(*ends);
    }

    pub(super) fn release(&mut self, match_id: Uuid) {
        self.matches.remove(&match_id);
    }
}

fn unavailable(error: impl Display) -> AllocationError {
    AllocationError::Unavailable(format!("the lease book: {}", Printable(&error.to_string())))
}
