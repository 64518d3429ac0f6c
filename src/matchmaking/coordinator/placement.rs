//! Decides what follows each attempt to get a match a game server.

use std::sync::Arc;

use uuid::Uuid;

use super::Coordinator;
use crate::{
    handoff::GameServer,
    matchmaking::{
        CallOff,
        matches::{MatchRecord, Phase},
    },
};

impl Coordinator {
    /// The match, if it is waiting for a server.
    pub fn allocating(&self, match_id: Uuid) -> Option<&MatchRecord> {
        let record = self.lobbies.get(&match_id).map(|lobby| &lobby.record);
        record.filter(|record| record.phase == Phase::Allocating)
    }

    /// A server is claimed. That commits before it gets the roster, so that whoever calls the match
    /// off knows what to release.
    pub fn claimed(&mut self, match_id: Uuid, server: GameServer) {
        let Some(mut record) = self.allocating(match_id).cloned() else {
            return self.release(match_id, server);
        };
        record.placement.server = Some(Box::new(server));
        self.record(record.in_phase(Phase::Allocating), Vec::new());
    }

    /// The server has acknowledged the roster.
    pub fn confirmed(&mut self, match_id: Uuid, server: GameServer) {
        match self.allocating(match_id).cloned() {
            Some(record) => self.start(record),
            // The call-off's own release may have come before the acknowledgement.
            None => self.release(match_id, server),
        }
    }

    /// An attempt failed. The match leaves its region once it has failed there `attempts` times,
    /// and is called off when no region is left.
    pub fn not_placed(&mut self, match_id: Uuid, attempts: u32) {
        let Some(mut record) = self.allocating(match_id).cloned() else {
            return;
        };
        let placement = &mut record.placement;
        placement.attempts += 1;
        if placement.attempts >= attempts {
            if placement.other_regions.is_empty() {
                return self.call_off(match_id, CallOff::NoServer, |_| None);
            }
            placement.attempts = 0;
            Arc::make_mut(&mut record.game).region = placement.other_regions.remove(0);
        }
        if let Some(server) = placement.server.take() {
            placement.failed.push((*server).clone());
            self.release(match_id, *server);
        }
        self.record(record.in_phase(Phase::Allocating), Vec::new());
    }
}
