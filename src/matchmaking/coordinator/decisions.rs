//! The coordinator at work in one round, and the steps that its decisions share.

use tracing::debug;
use uuid::Uuid;

use super::state::CoordinatorState;
use crate::{
    NodeId, PlayerId, Timestamp,
    matchmaking::{
        Ending, Match, Queue, Ticket, TicketId, TicketStatus,
        event::{Cooldown, Event, Release},
        matches::{GameServer, MatchRecord},
        records::Records,
    },
    node::unique_id,
};

pub struct Coordinator<'round, 'replica> {
    pub state: &'round mut CoordinatorState,
    pub records: &'round mut Records<'replica>,
    pub match_ids: &'round mut MatchIds,
}

/// Gives out the ids of this node's matches.
#[derive(Default)]
pub struct MatchIds {
    given: u64,
}

impl MatchIds {
    /// The tick counts its own ids from 1, and these start far above, so the two never meet.
    const FIRST: u64 = 1 << 47;

    pub(super) fn next(&mut self, now: Timestamp, node: NodeId) -> Uuid {
        self.given += 1;
        unique_id(now, node, Self::FIRST + self.given)
    }
}

impl Coordinator<'_, '_> {
    pub(super) fn queue(&self) -> &Queue {
        &self.state.settings.queue
    }

    pub(super) fn now(&self) -> Timestamp {
        self.state.conditions.now
    }

    /// A live ticket of this queue.
    pub(super) fn live(&self, id: &TicketId) -> Option<&Ticket> {
        let ticket = self.records.replica.live_ticket(id);
        ticket.filter(|ticket| *ticket.queue() == self.queue().id)
    }

    /// A match of this queue that has not begun.
    pub(super) fn pending_match(&self, id: Uuid) -> Option<&MatchRecord> {
        let queue = self.records.replica.queue(&self.queue().id);
        queue.pending_matches.get(&id)
    }

    pub(super) fn tickets_of<'a>(&'a self, game: &'a Match) -> impl Iterator<Item = &'a Ticket> {
        game.tickets().filter_map(|ticket| self.live(&ticket.id))
    }

    /// Every decision passes through here.
    pub(super) fn decide(&mut self, event: Event) {
        for ticket in event.tickets() {
            let (id, status) = (ticket.id(), ticket.status());
            debug!(ticket = %id, queue = %ticket.queue(), ?status, "decided");
            self.state
                .index(self.records.replica.live_ticket(id), ticket);
        }
        self.records.add(event);
    }

    pub(super) fn end(&mut self, ticket: Ticket, why: Ending) {
        self.decide(Event::Changed(ticket.with_status(TicketStatus::Ended(why))));
    }

    /// Decides a match's new revision, together with those of all its tickets or of none.
    pub(super) fn change_match(&mut self, record: MatchRecord, tickets: Vec<Ticket>) {
        self.state.inherited_matches.remove(&record.game.id);
        let record = Box::new(record);
        self.decide(Event::Match { record, tickets });
    }

    pub(super) fn start_cooldown(&mut self, player: &PlayerId) {
        let cooldown = Cooldown {
            player: player.clone(),
            since: self.now(),
            until: self.state.after(self.queue().cooldown_seconds),
        };
        if cooldown.until > cooldown.since {
            self.decide(Event::Cooldown(cooldown));
        }
    }

    pub(super) fn release(&mut self, match_id: Uuid, server: GameServer) {
        self.decide(Event::Release(Box::new(Release {
            queue: self.queue().id.clone(),
            match_id,
            server,
        })));
    }
}
