//! An allocator that often fails, and remembers which match it has freed from which server.

use std::{collections::BTreeSet, net::SocketAddr, sync::Arc, time::Duration};

use parking_lot::Mutex;
use uuid::Uuid;

use crate::{PlayerId, RegionId, handoff::*, matchmaking::HandoffPlugin};

#[derive(Clone, Default)]
pub(super) struct FlakyAllocator(pub Arc<Mutex<Calls>>);

#[derive(Default)]
pub(super) struct Calls {
    count: u32,
    pub confirmed: BTreeSet<(Uuid, String)>,
    /// Every player whom a server has been told of, with their match.
    pub acknowledged: BTreeSet<(Uuid, PlayerId)>,
    pub released: BTreeSet<(Uuid, String)>,
}

impl FlakyAllocator {
    pub fn plugin(&self) -> HandoffPlugin {
        HandoffPlugin::new(self.clone(), self.clone())
            .with_attempts(2, Duration::from_millis(500))
            .with_time_limit(Duration::from_secs(8))
    }

    fn call(&self, error: AllocationError) -> Result<(), AllocationError> {
        let mut calls = self.0.lock();
        calls.count += 1;
        let fails = blake3::hash(&calls.count.to_le_bytes()).as_bytes()[0] < 64;
        if fails { Err(error) } else { Ok(()) }
    }
}

impl Allocator for FlakyAllocator {
    fn allocate(
        &self,
        _: &Roster,
        region: &RegionId,
        failed: &[GameServer],
    ) -> Result<GameServer, AllocationError> {
        self.call(AllocationError::NoCapacity)?;
        let address = SocketAddr::from(([127, 0, 0, 1], 5000));
        let name = format!("{region}-{}", failed.len());
        Ok(GameServer::new(name, region.clone(), address, address))
    }

    fn confirm(&self, roster: &Roster, server: &GameServer) -> Result<(), AllocationError> {
        self.call(AllocationError::TimedOut)?;
        let (mut calls, players) = (self.0.lock(), roster.teams.concat().into_iter());
        (calls.confirmed).insert((roster.match_id, server.name.clone()));
        (calls.acknowledged).extend(players.map(|player| (roster.match_id, player)));
        Ok(())
    }

    fn release(&self, match_id: Uuid, server: &GameServer) -> Result<(), AllocationError> {
        self.0
            .lock()
            .released
            .insert((match_id, server.name.clone()));
        Ok(())
    }
}

impl TokenMinter for FlakyAllocator {
    fn mint(&self, _: &Seat, _: &GameServer) -> Result<Token, MintError> {
        Ok(Token::new([]))
    }
}
