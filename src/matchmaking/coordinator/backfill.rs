//! Takes leavers out of a match that is being played, and puts newcomers into its empty seats.

use std::mem;

use uuid::Uuid;

use super::{decisions::Coordinator, proposal::Proposal};
use crate::{
    PlayerId,
    matchmaking::{
        CallOff, MatchChange, ReportRefusal, Ticket, TicketStatus, event::Event,
        match_record::MatchRecord,
    },
};

/// A match closes to newcomers once this many have left it, since each of its events lists them.
const MAX_LEAVERS: usize = 1024;

impl Coordinator<'_, '_> {
    /// A match of this queue that has seats for newcomers.
    pub(super) fn open_match(&self, id: Uuid) -> Option<&MatchRecord> {
        let queue = self.records.replica.queue(&self.queue().id);
        queue.open_matches.get(&id)
    }

    /// Offers the search the matches that were open at the takeover.
    pub(super) fn offer_open_matches(&mut self) {
        if mem::take(&mut self.state.has_unoffered_matches) {
            let replica = &*self.records.replica;
            for &id in replica.queue(&self.queue().id).open_matches.keys() {
                self.state.index_match(id, replica);
            }
        }
    }

    /// Offers newcomers their seats, if they and the match are as the search saw them.
    pub(super) fn propose_backfill(&mut self, key: u64, proposal: Proposal) {
        let id = self.state.open_matches.take_from_search(key);
        let open = id.and_then(|id| self.open_match(id));
        let is_open = open.is_some_and(|record| record.game.is_open(self.now()));
        match (id, self.take_tickets(&proposal, is_open)) {
            (Some(id), Some(tickets)) => {
                // No later backfill of this match can have a lower position, on any coordinator.
                let record = proposal.into_backfill(id, &tickets, self.records.replica.position);
                if self.joined(&record).is_some() {
                    return self.offer(record, tickets);
                }
                // The queue's teams have changed since the match was made.
                tickets.iter().for_each(|ticket| self.state.index(ticket));
                if let Some(open) = self.open_match(id) {
                    self.close_to_newcomers(open.clone());
                }
            }
            (Some(id), None) => self.state.index_match(id, self.records.replica),
            (None, _) => {}
        }
    }

    /// Seats the newcomers and closes their tickets, in one event.
    pub(super) fn seat_newcomers(&mut self, backfill: &MatchRecord, tickets: Vec<Ticket>) {
        let (match_id, queue) = (backfill.game.id, &backfill.game.queue);
        let Some(record) = self.joined(backfill) else {
            return self.call_off(queue, match_id, CallOff::Interrupted, |_| None);
        };
        self.state.inherited_matches.remove(&match_id);
        let newcomers = backfill.game.players().map(|player| player.id.clone());
        self.decide(Event::Revised {
            record: Box::new(record),
            change: MatchChange::Joined(newcomers.collect()),
            tickets: self.in_match(tickets, &TicketStatus::Matched { match_id }),
        });
    }

    /// A report can arrive twice, so those who are known to have left are passed over.
    pub(super) fn remove_leavers(
        &mut self,
        record: MatchRecord,
        players: &[PlayerId],
    ) -> Result<(), ReportRefusal> {
        let game = record.game.clone();
        let took_part = |id: &PlayerId| game.has_player(id) || game.has_leaver(id);
        if players.is_empty() || !players.iter().all(took_part) {
            return Err(ReportRefusal::Players);
        }
        let leavers = game.players().map(|player| &player.id);
        let leavers = Vec::from_iter(leavers.filter(|id| players.contains(id)).cloned());
        if leavers.is_empty() {
            return Ok(());
        }
        let record = record.revised(|game| {
            (leavers.iter()).for_each(|id| game.remove_leaver(id, self.now()));
        });
        if self.queue().rating.leaver_penalty.is_some() {
            (leavers.iter()).for_each(|id| self.start_cooldown(id, &game.queue));
        }
        self.revise(record.clone(), MatchChange::Left(leavers));
        if record.game.leavers.len() >= MAX_LEAVERS {
            self.close_to_newcomers(record);
        } else if record.game.players().next().is_none() {
            self.call_off_backfill(&record);
        }
        Ok(())
    }

    /// Those who are being offered a seat wait again.
    pub(super) fn close_to_newcomers(&mut self, record: MatchRecord) {
        self.call_off_backfill(&record);
        if record.game.is_open(self.now()) {
            let record = record.revised(|game| game.open_until = None);
            self.revise(record, MatchChange::Closed);
        }
    }

    /// Calls off the backfill of a match that is being played, if one is under way.
    pub(super) fn call_off_backfill(&mut self, record: &MatchRecord) {
        let (queue, id) = (&record.game.queue, record.game.id);
        self.call_off(queue, id, CallOff::Interrupted, |_| None);
    }

    fn joined(&self, backfill: &MatchRecord) -> Option<MatchRecord> {
        self.open_match(backfill.game.id)?.joined_by(backfill)
    }

    fn revise(&mut self, record: MatchRecord, change: MatchChange) {
        self.decide(Event::Revised {
            record: Box::new(record),
            change,
            tickets: Vec::new(),
        });
    }
}
