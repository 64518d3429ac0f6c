//! The allocator for servers that the operator runs.

mod book;
mod leases;

use std::{collections::BTreeSet, fmt, sync::Arc, time::Duration};

pub use book::{LeaseBook, LeasePage, MemoryLeaseBook};
use leases::Leases;
use uuid::Uuid;

use super::{
    AllocationError, Allocator, GameServer, Roster, SharedKey,
    link::{Link, Request},
};
use crate::{Clock, RegionId};

/// How long a claim waits for its confirmation. It frees a server whose coordinator died.
const CLAIM: Duration = Duration::from_secs(30);

/// How long a server that did not take a roster is passed over.
const REST: Duration = Duration::from_secs(15);

/// How often a write to the book may lose to another before the call gives up.
const ROUNDS: usize = 16;

/// A fixed list of game servers, each with a [`RosterDesk`](super::RosterDesk), leased to matches.
///
/// Two things keep a server from being overbooked, and either is enough: a lease is taken by a
/// compare-and-set in the [`LeaseBook`], and a full desk refuses the roster.
pub struct Fleet {
    servers: Vec<(GameServer, usize)>,
    book: Arc<dyn LeaseBook>,
    link: Link,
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
                && addresses.insert(server.address)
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
            link: Link::new(key),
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
        self.link.timeout = timeout;
        self
    }

    /// Reads the time from this clock, in place of the system's.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// The region's servers in an order of the match's own. Matches spread over the fleet, while
    /// two processes that place the same match meet at one page and agree.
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

    /// Changes one server's page, starting again whenever another writer gets in between.
    fn update(
        &self,
        server: &GameServer,
        change: impl Fn(&mut Leases) -> Result<(), AllocationError>,
    ) -> Result<(), AllocationError> {
        for _ in 0..ROUNDS {
            let mut leases =
                Leases::read(&*self.book, &[&server.name], self.clock.now())?.remove(0);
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
        servers.retain(|(server, _)| failed.iter().all(|failed| failed.name != server.name));
        let names: Vec<_> = servers
            .iter()
            .map(|(server, _)| server.name.as_str())
            .collect();

        for _ in 0..ROUNDS {
            let now = self.clock.now();
            let mut pages = Leases::read(&*self.book, &names, now)?;
            let held = pages
                .iter()
                .position(|leases| leases.holds(roster.match_id));
            let free = pages
                .iter()
                .zip(&servers)
                .position(|(leases, (_, capacity))| {
                    leases.has_room(*capacity) && leases.rests_until <= now
                });
            let chosen = held.or(free).ok_or(AllocationError::NoCapacity)?;

            pages[chosen].hold(roster.match_id, now + CLAIM);
            if pages[chosen].write(&*self.book, names[chosen])? {
                return Ok(servers[chosen].0.clone());
            }
        }
        Err(AllocationError::Contended)
    }

    fn confirm(&self, roster: &Roster, server: &GameServer) -> Result<(), AllocationError> {
        let hold_for = |length: Duration| {
            self.update(server, |leases| {
                if !leases.holds(roster.match_id) && !leases.has_room(self.capacity(server)) {
                    return Err(AllocationError::NoCapacity);
                }
                leases.hold(roster.match_id, self.clock.now() + length);
                Ok(())
            })
        };

        // The claim may have lapsed during a takeover, and the server gone to another match.
        hold_for(CLAIM)?;
        if let Err(error) = self.link.ask(server, &Request::Host(roster.clone())) {
            // The rest only spares other matches the wait, so the desk's error is the one to give.
            _ = self.update(server, |leases| {
                leases.rests_until = self.clock.now() + REST;
                Ok(())
            });
            return Err(error);
        }
        hold_for(self.lease)
    }

    /// The lease ends even if the desk cannot be told, since a desk that is still busy refuses.
    fn release(&self, match_id: Uuid, server: &GameServer) -> Result<(), AllocationError> {
        let told = self.link.ask(server, &Request::Release(match_id));
        self.update(server, |leases| {
            leases.release(match_id);
            Ok(())
        })?;
        told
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
    /// The later of the two.
    pub name: String,
}
