//! The allocator for servers that the operator runs.

mod leases;

use std::{collections::BTreeSet, fmt, sync::Arc, time::Duration};

use leases::ServerLeases;
use uuid::Uuid;

use super::{
    AllocationError, Allocator, GameServer, Roster, SharedKey,
    desk_protocol::{DeskProtocol, Request},
    lease_book::{LeaseBook, MemoryLeaseBook},
};
use crate::{Clock, RegionId};

/// How long a lease lasts until its roster is confirmed. It is short, so that a server is soon free
/// again if the coordinator dies in between.
const UNCONFIRMED_LEASE: Duration = Duration::from_secs(30);

/// How long a server gets no new match after it did not take a roster.
const SKIP_AFTER_FAILURE: Duration = Duration::from_secs(15);

/// How many times a compare-and-set may lose to another writer before the call gives up.
const MAX_WRITE_ATTEMPTS: usize = 16;

/// A fixed list of game servers, each with a [`RosterDesk`](super::RosterDesk), leased to matches.
///
/// Two things keep a server from being overbooked, and either is enough: a lease is taken by a
/// compare-and-set in the [`LeaseBook`], and a full desk refuses the roster.
pub struct Fleet {
    servers: Vec<(GameServer, usize)>,
    book: Arc<dyn LeaseBook>,
    protocol: DeskProtocol,
    lease: Duration,
    clock: Clock,
}

impl Fleet {
    /// A fleet of these servers, each with the number of matches that it hosts at once.
    pub fn new(
        key: &SharedKey,
        servers: impl IntoIterator<Item = (GameServer, usize)>,
    ) -> Result<Self, DuplicateServer> {
        let servers: Vec<_> = servers.into_iter().collect();
        let (mut names, mut addresses, mut desks) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for (server, _) in &servers {
            if !(names.insert(&server.name)
                && addresses.insert(server.address_text())
                && desks.insert(server.desk))
            {
                return Err(DuplicateServer {
                    name: server.name.clone(),
                });
            }
        }
        Ok(Self {
            servers,
            book: Arc::new(MemoryLeaseBook::default()),
            protocol: DeskProtocol::new(key),
            lease: Duration::from_hours(1),
            clock: Clock::default(),
        })
    }

    /// Ends a lease that was never released this long after its confirmation, in place of an hour.
    pub fn with_lease(self, lease: Duration) -> Self {
        Self { lease, ..self }
    }

    /// Waits this long for a server's desk, in place of 3 seconds.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.protocol.timeout = timeout;
        self
    }

    /// Reads the time from this clock, in place of the system's.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// The region's servers, shuffled by the match's id. Different matches spread over the fleet,
    /// while two processes that place the same match try the same server first.
    fn candidates(&self, match_id: Uuid, region: &RegionId) -> Vec<&(GameServer, usize)> {
        let mut servers: Vec<_> = self
            .servers
            .iter()
            .filter(|(server, _)| server.region == *region)
            .collect();
        servers.sort_by_cached_key(|(server, _)| {
            let mut hasher = blake3::Hasher::new();
            *hasher
                .update(match_id.as_bytes())
                .update(server.name.as_bytes())
                .finalize()
                .as_bytes()
        });
        servers
    }

    /// Changes one server's leases. It starts again if another writer changed them meanwhile.
    fn update(
        &self,
        server: &GameServer,
        change: impl Fn(&mut ServerLeases) -> Result<(), AllocationError>,
    ) -> Result<(), AllocationError> {
        for _ in 0..MAX_WRITE_ATTEMPTS {
            let mut leases =
                ServerLeases::read(&*self.book, &[&server.name], self.clock.now())?.remove(0);
            change(&mut leases)?;
            if leases.write(&*self.book, &server.name)? {
                return Ok(());
            }
        }
        Err(AllocationError::Contended)
    }

    fn capacity(&self, server: &GameServer) -> usize {
        let listed = self
            .servers
            .iter()
            .find(|(listed, _)| listed.name == server.name);
        listed.map_or(0, |&(_, capacity)| capacity)
    }
}

impl Allocator for Fleet {
    fn allocate(
        &self,
        roster: &Roster,
        region: &RegionId,
        failed: &[GameServer],
    ) -> Result<GameServer, AllocationError> {
        let mut servers = self.candidates(roster.match_id, region);
        if servers.is_empty() {
            return Err(AllocationError::UnknownRegion);
        }
        servers.retain(|(server, _)| server.fits(roster));
        if servers.is_empty() {
            let cause = format!("no game server in {region} has the tags of the match");
            return Err(AllocationError::Misconfigured(cause));
        }
        servers.retain(|(server, _)| failed.iter().all(|failed| failed.name != server.name));
        let names: Vec<_> = servers
            .iter()
            .map(|(server, _)| server.name.as_str())
            .collect();

        for _ in 0..MAX_WRITE_ATTEMPTS {
            let now = self.clock.now();
            let mut pages = ServerLeases::read(&*self.book, &names, now)?;
            let held = pages
                .iter()
                .position(|leases| leases.has_lease(roster.match_id));
            let free = pages
                .iter()
                .zip(&servers)
                .position(|(leases, (_, capacity))| {
                    leases.has_room(*capacity) && leases.skipped_until <= now
                });
            let chosen = held.or(free).ok_or(AllocationError::NoCapacity)?;

            pages[chosen].extend_lease(roster.match_id, now + UNCONFIRMED_LEASE);
            if pages[chosen].write(&*self.book, names[chosen])? {
                return Ok(servers[chosen].0.clone());
            }
        }
        Err(AllocationError::Contended)
    }

    fn confirm(&self, roster: &Roster, server: &GameServer) -> Result<(), AllocationError> {
        let lease_for = |length: Duration| {
            self.update(server, |leases| {
                if !leases.has_lease(roster.match_id) && !leases.has_room(self.capacity(server)) {
                    return Err(AllocationError::NoCapacity);
                }
                leases.extend_lease(roster.match_id, self.clock.now() + length);
                Ok(())
            })
        };

        // The lease may have ended during a takeover, and another match may have the server now.
        lease_for(UNCONFIRMED_LEASE)?;
        if let Err(error) = self
            .protocol
            .request(server, &Request::Host(roster.clone()))
        {
            // Skipping the server only saves other matches time. If that cannot be recorded, the
            // desk's error is still the one to return.
            _ = self.update(server, |leases| {
                leases.skipped_until = self.clock.now() + SKIP_AFTER_FAILURE;
                Ok(())
            });
            return Err(error);
        }
        lease_for(self.lease)
    }

    /// The lease ends even if the desk cannot be reached. That is safe, because a desk that still
    /// hosts the match refuses the next one.
    fn release(&self, match_id: Uuid, server: &GameServer) -> Result<(), AllocationError> {
        let desk_result = self.protocol.request(server, &Request::Release(match_id));
        self.update(server, |leases| {
            leases.release(match_id);
            Ok(())
        })?;
        desk_result
    }

    fn use_book(&mut self, book: Arc<dyn LeaseBook>) {
        self.book = book;
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fleet")
            .field("servers", &self.servers)
            .field("lease", &self.lease)
            .finish_non_exhaustive()
    }
}

/// A fleet lists one game server twice.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the game server {name:?} has the name, address or desk of an earlier one")]
#[non_exhaustive]
pub struct DuplicateServer {
    /// The name of the server that is listed second.
    pub name: String,
}
