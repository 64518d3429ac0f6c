//! Decides what follows each attempt to get a match a game server.

use std::sync::Arc;

use uuid::Uuid;

use super::Coordinator;
use crate::{
    handoff::GameServer,
    matchmaking::{
        CallOff,
        matches::{MatchRecord, Phase},
        stream::{Event, Release},
    },
};

impl Coordinator {
    /// The match, if it is waiting for a server.
    pub fn allocating(&self, match_id: Uuid) -> Option<&MatchRecord> {
        let record = self.lobbies.get(&match_id).map(|lobby| &lobby.record);
        record.filter(|record| record.phase == Phase::Allocating)
    }

    /// A server has acknowledged the roster.
    pub fn placed(&mut self, match_id: Uuid, server: GameServer) {
        let Some(mut record) = self.allocating(match_id).cloned() else {
            return self.release(match_id, server);
        };
        record.placement.server = Some(Box::new(server));
        self.start(record);
    }

    /// An attempt failed, perhaps after it took a `server`. The match leaves its region once it has
    /// failed there `attempts` times, and is called off when no region is left.
    pub fn not_placed(&mut self, match_id: Uuid, server: Option<GameServer>, attempts: u32) {
        if let Some(server) = &server {
            self.release(match_id, server.clone());
        }
        let Some(mut record) = self.allocating(match_id).cloned() else {
            return;
        };
        let placement = &mut record.placement;
        placement.failed.extend(server);
        placement.attempts += 1;
        if placement.attempts >= attempts {
            if placement.other_regions.is_empty() {
                return self.call_off(match_id, CallOff::NoServer, |_| None);
            }
            placement.attempts = 0;
            Arc::make_mut(&mut record.game).region = placement.other_regions.remove(0);
        }
        self.record(record.in_phase(Phase::Allocating), Vec::new());
    }

    fn release(&mut self, match_id: Uuid, server: GameServer) {
        self.events.push(Event::Release(Box::new(Release {
            queue: self.context.queue.id.clone(),
            match_id,
            server,
        })));
    }
}
