//! The allocator for Agones' allocator service, over REST with mutual TLS.

mod annotations;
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

use self::annotations::Annotations;
use super::{
    AllocationError, Allocator, GameServer, Roster, SharedKey,
    desk_protocol::{DeskProtocol, Request},
};
use crate::RegionId;

/// Takes game servers from an Agones cluster in each region.
///
/// The allocator service can neither report that a server is listening nor free one. So a server
/// gets its roster at a [`RosterDesk`](super::RosterDesk) or [in an annotation](Self::without_desk),
/// and shuts itself down when it has no match to host.
#[derive(Debug)]
pub struct Agones {
    clusters: BTreeMap<RegionId, AgonesCluster>,
    /// The regions whose cluster has given a server, or has said that it has none.
    answered: Mutex<BTreeSet<RegionId>>,
    /// Absent if rosters travel in annotations.
    desks: Option<DeskProtocol>,
    timeout: Duration,
}

impl Agones {
    /// An allocator for these regions. Two may share a cluster, with different labels.
    pub fn new(
        key: &SharedKey,
        clusters: impl IntoIterator<Item = (RegionId, AgonesCluster)>,
    ) -> Self {
        Self {
            desks: Some(DeskProtocol::new(key)),
            ..Self::without_desk(clusters)
        }
    }

    /// The same for game servers that have no desk, as in another language than Rust.
    ///
    /// A server finds its [`Roster`] as JSON in its annotation `bevy-wonder/roster`. Its annotation
    /// `bevy-wonder/status` is `allocated`, and `released` once the match is over or given up.
    pub fn without_desk(clusters: impl IntoIterator<Item = (RegionId, AgonesCluster)>) -> Self {
        Self {
            clusters: clusters.into_iter().collect(),
            answered: Mutex::default(),
            desks: None,
            timeout: Duration::from_secs(3),
        }
    }

    /// Waits this long for the allocator service or a server's desk, in place of 3 seconds.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        if let Some(desks) = &mut self.desks {
            desks.timeout = timeout;
        }
        self
    }

    fn cluster(&self, region: &RegionId) -> Result<&AgonesCluster, AllocationError> {
        (self.clusters.get(region)).ok_or(AllocationError::UnknownRegion)
    }

    /// Returns whether the server still had the match.
    fn annotate(
        &self,
        match_id: Uuid,
        server: &GameServer,
        annotations: &Annotations,
    ) -> Result<bool, AllocationError> {
        match (self.cluster(&server.region)?).annotate(match_id, annotations, self.timeout) {
            Ok(found) if found.game_server_name == server.name => Ok(true),
            // A retry can take a second server for a match, and no selector tells the two apart.
            Ok(_) => Err(AllocationError::Contended),
            Err(AllocationError::NoCapacity) => Ok(false),
            Err(error) => Err(error),
        }
    }
}

impl Allocator for Agones {
    fn allocate(
        &self,
        roster: &Roster,
        region: &RegionId,
        failed: &[GameServer],
    ) -> Result<GameServer, AllocationError> {
        let cluster = self.cluster(region)?;
        let allocate = |with| cluster.allocate(roster, failed.len(), &with, self.timeout);
        let result = match self.desks {
            Some(_) => allocate(Annotations::new())
                .and_then(|server| server.with_desk(&cluster.endpoints, region)),
            None => allocate(annotations::hosting(roster)?)
                .and_then(|server| server.without_desk(&cluster.endpoints, region)),
        };
        let is_first_answer = matches!(result, Ok(_) | Err(AllocationError::NoCapacity))
            && self.answered.lock().insert(region.clone());
        if is_first_answer && result.is_err() {
            cluster.warn_of_no_match(region, roster);
        }
        result
    }

    fn confirm(&self, roster: &Roster, server: &GameServer) -> Result<(), AllocationError> {
        match &self.desks {
            Some(desks) => desks.request(server, &Request::Host(roster.clone())),
            // The first roster came with the allocation.
            None if roster.revision == 0 => Ok(()),
            None => match self.annotate(roster.match_id, server, &annotations::hosting(roster)?)? {
                true => Ok(()),
                false => Err(AllocationError::RosterRefused),
            },
        }
    }

    fn release(&self, match_id: Uuid, server: &GameServer) -> Result<(), AllocationError> {
        match &self.desks {
            Some(desks) => desks.request(server, &Request::Release(match_id)),
            None => (self.annotate(match_id, server, &annotations::released())).map(drop),
        }
    }
}
