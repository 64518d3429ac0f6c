//! The coordinator at work in one round, and the steps that its decisions share.

use tracing::debug;
use uuid::Uuid;

use super::state::CoordinatorState;
use crate::{
    NodeId, PlayerId, Timestamp,
    matchmaking::{
        Ending, Match, Queue, QueueId, Ticket, TicketId, TicketStatus,
        event::{Cooldown, Event, Release},
        match_record::{GameServer, MatchRecord},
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

    pub(super) fn is_paused(&self, queue: &QueueId) -> bool {
        self.records.replica.restrictions.is_paused(queue)
    }

    /// The settings of any of a ticket's queues. This queue's stand in for one that has gone.
    pub(super) fn queue_named(&self, id: &QueueId) -> &Queue {
        match *id == self.queue().id {
            true => self.queue(),
            false => self.state.conditions.queues.get(id).unwrap_or(self.queue()),
        }
    }

    /// A live ticket that waits in this queue, or was submitted to it. All requests about a ticket
    /// go to the queue that it was submitted to, so that they stay in order.
    pub(super) fn live(&self, id: &TicketId) -> Option<&Ticket> {
        let (ticket, queue) = (self.records.replica.live_ticket(id), &self.queue().id);
        ticket.filter(|ticket| ticket.queue() == queue || ticket.is_in(queue))
    }

    /// A match of this queue that has not begun, or a backfill that is under way.
    pub(super) fn pending_match(&self, id: Uuid) -> Option<&MatchRecord> {
        let queue = self.records.replica.queue(&self.queue().id);
        queue.pending_matches.get(&id)
    }

    pub(super) fn tickets_of<'a>(&'a self, game: &'a Match) -> impl Iterator<Item = &'a Ticket> {
        game.tickets()
            .filter_map(|it| self.records.replica.live_ticket(&it.id))
    }

    /// Every decision passes through here.
    pub(super) fn decide(&mut self, event: Event) {
        for ticket in event.tickets() {
            let (id, status) = (ticket.id(), ticket.status());
            debug!(ticket = %id, queue = %ticket.first_queue(), ?status, "decided");
            self.state.index(ticket);
        }
        let may_be_open = event.match_record().filter(|it| it.allows_backfill());
        let match_id = may_be_open.map(|record| record.game.id);
        self.records.add(event);
        if let Some(id) = match_id {
            self.state.index_match(id, self.records.replica);
        }
    }

    /// Takes a ticket out of this queue. It ends unless it still waits in another.
    pub(super) fn leave_queue(&mut self, ticket: Ticket, why: Ending) {
        if ticket.queues().count() == 1 {
            return self.end(ticket, why);
        }
        let ticket = ticket.revised(|data| data.leave(&self.queue().id));
        self.decide(Event::Changed(ticket));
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

    /// Keeps a player out of all queues, for as long as the queue of the match that they spoiled says.
    pub(super) fn start_cooldown(&mut self, player: &PlayerId, queue: &QueueId) {
        let cooldown = Cooldown {
            player: player.clone(),
            since: self.now(),
            until: self.state.after(self.queue_named(queue).cooldown_seconds),
        };
        if cooldown.until > cooldown.since {
            self.decide(Event::Cooldown(cooldown));
        }
    }

    pub(super) fn release(&mut self, queue: &QueueId, match_id: Uuid, server: GameServer) {
        self.decide(Event::Release(Box::new(Release {
            queue: queue.clone(),
            match_id,
            server,
        })));
    }
}
