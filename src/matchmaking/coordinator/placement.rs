//! Decides what follows each call to the allocator.

use std::sync::Arc;

use uuid::Uuid;

use super::{
    allocations::{Outcome, RosterId},
    decisions::Coordinator,
};
use crate::{
    handoff::GameServer,
    matchmaking::{
        event::Event,
        match_record::{MatchRecord, Phase},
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
                Outcome::Failed { roster, attempts } => {
                    self.not_placed(roster, attempts);
                    // Another region is tried at once.
                    let (record, match_id) = (self.allocating(roster), roster.match_id);
                    if record.is_some_and(|record| record.placement.attempts > 0) {
                        self.state.allocations.pause(match_id, now + retries.pause);
                    }
                }
                Outcome::Released(release) => self.decide(Event::Released(Box::new(release))),
            }
        }
    }

    /// The match or backfill, if it is waiting for a server to take this roster.
    fn allocating(&self, roster: RosterId) -> Option<MatchRecord> {
        let record = self.pending_match(roster.match_id);
        let is_waiting =
            |it: &&MatchRecord| it.phase == Phase::Allocating && RosterId::of(it) == roster;
        record.filter(is_waiting).cloned()
    }

    /// A server is claimed. That commits before it gets the roster, so that whoever calls the match
    /// off knows what to release.
    fn claimed(&mut self, roster: RosterId, server: GameServer) {
        let Some(mut record) = self.allocating(roster) else {
            return self.release_own(roster.match_id, server);
        };
        record.placement.server = Some(Box::new(server));
        self.change_match(record.in_phase(Phase::Allocating), Vec::new());
    }

    /// The server has acknowledged the roster.
    fn confirmed(&mut self, roster: RosterId, server: GameServer) {
        match self.allocating(roster) {
            Some(record) => {
                let tickets = self.tickets_of(&record.game).cloned().collect();
                self.start(record, tickets);
            }
            // The match goes on without its newcomers.
            None if roster.backfill.is_some() => {}
            // The call-off's own release may have come before the acknowledgement.
            None => self.release_own(roster.match_id, server),
        }
    }

    fn release_own(&mut self, match_id: Uuid, server: GameServer) {
        self.release(&self.queue().id.clone(), match_id, server);
    }

    /// An attempt failed. The match leaves its region once it has failed there `attempts` times,
    /// and is called off when no region is left.
    fn not_placed(&mut self, roster: RosterId, attempts: u32) {
        let (match_id, Some(mut record)) = (roster.match_id, self.allocating(roster)) else {
            return;
        };
        let placement = &mut record.placement;
        placement.attempts += 1;
        if placement.attempts >= attempts {
            placement.other_regions.retain(|it| !self.is_drained(it));
            if placement.other_regions.is_empty() {
                return self.give_up_on_server(match_id);
            }
            placement.attempts = 0;
            Arc::make_mut(&mut record.game).region = placement.other_regions.remove(0);
        }
        if let Some(server) = placement.server.take() {
            placement.failed.push((*server).clone());
            self.release_own(match_id, *server);
        }
        self.change_match(record.in_phase(Phase::Allocating), Vec::new());
    }
}
