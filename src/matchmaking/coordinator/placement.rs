//! Decides what follows each call to the allocator.

use std::sync::Arc;

use uuid::Uuid;

use super::{allocations::Outcome, decisions::Coordinator};
use crate::{
    handoff::GameServer,
    matchmaking::{
        CallOff,
        event::Event,
        matches::{MatchRecord, Phase},
    },
};

impl Coordinator<'_, '_> {
    /// Acts on the calls that have ended.
    pub(super) fn finish_allocations(&mut self) {
        let Some(retries) = self
            .state
            .conditions
            .allocator
            .as_ref()
            .map(|it| it.retries)
        else {
            return;
        };
        let (queue, now) = (self.queue().id.clone(), self.now());
        for outcome in self.state.allocations.poll(&queue, retries, now) {
            match outcome {
                Outcome::Claimed(id, server) => self.claimed(id, server),
                Outcome::Confirmed(id, server) => self.confirmed(id, server),
                Outcome::Failed { match_id, attempts } => {
                    self.not_placed(match_id, attempts);
                    // Another region is tried at once.
                    let record = self.allocating(match_id);
                    if record.is_some_and(|record| record.placement.attempts > 0) {
                        self.state.allocations.pause(match_id, now + retries.pause);
                    }
                }
                Outcome::Released(release) => self.decide(Event::Released(Box::new(release))),
            }
        }
    }

    /// The match, if it is waiting for a server.
    fn allocating(&self, match_id: Uuid) -> Option<MatchRecord> {
        let record = self.pending_match(match_id);
        record.filter(|it| it.phase == Phase::Allocating).cloned()
    }

    /// A server is claimed. That commits before it gets the roster, so that whoever calls the match
    /// off knows what to release.
    fn claimed(&mut self, match_id: Uuid, server: GameServer) {
        let Some(mut record) = self.allocating(match_id) else {
            return self.release(match_id, server);
        };
        record.placement.server = Some(Box::new(server));
        self.change_match(record.in_phase(Phase::Allocating), Vec::new());
    }

    /// The server has acknowledged the roster.
    fn confirmed(&mut self, match_id: Uuid, server: GameServer) {
        match self.allocating(match_id) {
            Some(record) => self.start(record),
            // The call-off's own release may have come before the acknowledgement.
            None => self.release(match_id, server),
        }
    }

    /// An attempt failed. The match leaves its region once it has failed there `attempts` times,
    /// and is called off when no region is left.
    fn not_placed(&mut self, match_id: Uuid, attempts: u32) {
        let Some(mut record) = self.allocating(match_id) else {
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
        self.change_match(record.in_phase(Phase::Allocating), Vec::new());
    }
}
