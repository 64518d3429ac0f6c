//! The allocator for Agones' allocator service, over REST with mutual TLS.

mod cluster;
mod reply;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

pub use cluster::{AgonesCluster, InvalidCluster};
use parking_lot::Mutex;
pub use reply::DeskAddress;
use uuid::Uuid;

use super::{
    AllocationError, Allocator, GameServer, Roster, SharedKey,
    desk_protocol::{DeskProtocol, Request},
};
use crate::RegionId;

/// Takes game servers from an Agones cluster in each region.
///
/// The allocator service can neither report that a server is listening nor free one, so each
/// server runs a [`RosterDesk`](super::RosterDesk) on a TCP port, and shuts itself down when it is
/// allocated and has no roster.
#[derive(Debug)]
pub struct Agones {
    clusters: BTreeMap<RegionId, AgonesCluster>,
    /// The regions whose cluster has given a server, or has said that it has none.
    answered: Mutex<BTreeSet<RegionId>>,
    protocol: DeskProtocol,
}

impl Agones {
    /// An allocator for these regions. Two may share a cluster, with different labels.
    pub fn new(
        key: &SharedKey,
        clusters: impl IntoIterator<Item = (RegionId, AgonesCluster)>,
    ) -> Self {
        Self {
            clusters: clusters.into_iter().collect(),
            answered: Mutex::default(),
            protocol: DeskProtocol::new(key),
        }
    }

    /// Waits this long for the allocator service or a server's desk, in place of 3 seconds.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.protocol.timeout = timeout;
        self
    }
}

impl Allocator for Agones {
    fn allocate(
        &self,
        roster: &Roster,
        region: &RegionId,
        failed: &[GameServer],
    ) -> Result<GameServer, AllocationError> {
        let cluster = self
            .clusters
            .get(region)
            .ok_or(AllocationError::UnknownRegion)?;
        let result = cluster.allocate(roster.match_id, failed.len(), region, self.protocol.timeout);
        let is_first_answer = matches!(result, Ok(_) | Err(AllocationError::NoCapacity))
            && self.answered.lock().insert(region.clone());
        if is_first_answer && result.is_err() {
            cluster.warn_of_no_match(region);
        }
        result
    }

    fn confirm(&self, roster: &Roster, server: &GameServer) -> Result<(), AllocationError> {
        self.protocol
            .request(server, &Request::Host(roster.clone()))
    }

    fn release(&self, match_id: Uuid, server: &GameServer) -> Result<(), AllocationError> {
        self.protocol.request(server, &Request::Release(match_id))
    }
}
