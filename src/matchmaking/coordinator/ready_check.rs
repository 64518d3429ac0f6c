//! Takes a match from the search's proposal, through the ready check, to its start.

use std::sync::Arc;

use uuid::Uuid;

use super::{decisions::Coordinator, passes::SearchChange, proposal::Proposal};
use crate::{
    PlayerId,
    matchmaking::{
        CallOff, Ending, QueueId, Ticket, TicketId, TicketStatus,
        event::Event,
        match_record::{MatchRecord, Phase},
    },
};

impl Coordinator<'_, '_> {
    /// Makes the match if all its tickets are as the search saw them.
    pub(super) fn propose(&mut self, proposal: Proposal) {
        if let Some(tickets) = self.take_tickets(&proposal, true) {
            let id = self.match_ids.next(self.now(), self.state.conditions.node);
            self.offer(proposal.into_match(id, &tickets), tickets);
        }
    }

    /// The tickets of a proposal, which the search has let go of. If it is not `wanted`, or one of
    /// them has changed, or an operator has since ruled it out, the rest go back.
    pub(super) fn take_tickets(
        &mut self,
        proposal: &Proposal,
        wanted: bool,
    ) -> Option<Vec<Ticket>> {
        let wanted = wanted
            && !self.state.settings.removed
            && !self.is_paused(&self.queue().id)
            && !self.is_drained(&proposal.grouping.region);
        let (placed, index) = (proposal.grouping.tickets(), &mut self.state.tickets);
        let tickets = Vec::from_iter(
            placed
                .iter()
                .filter_map(|it| index.take_from_search(it.key)),
        );
        if wanted && tickets.len() == placed.len() {
            return Some(tickets);
        }
        tickets.iter().for_each(|ticket| self.state.index(ticket));
        None
    }

    /// Asks the players of a new match or backfill whether they are ready, if the queue does that.
    pub(super) fn offer(&mut self, record: MatchRecord, tickets: Vec<Ticket>) {
        match self.queue().ready_check_seconds {
            Some(seconds) => {
                let (match_id, until) = (record.game.id, self.state.after(seconds));
                let status = TicketStatus::ReadyCheck { match_id, until };
                self.advance(record.in_phase(Phase::ReadyCheck), tickets, &status);
            }
            None => self.proceed(record, tickets),
        }
    }

    pub(super) fn answer_ready_check(&mut self, match_id: Uuid, player: &PlayerId, accept: bool) {
        let record = self.pending_match(match_id);
        let Some(record) = record.filter(|it| it.phase == Phase::ReadyCheck).cloned() else {
            return;
        };
        let seat = |ticket: &Ticket| Some((ticket.position(player)?, ticket.clone()));
        let Some((position, own)) = self.tickets_of(&record.game).find_map(seat) else {
            return;
        };
        let queue = &record.game.queue;
        if !accept {
            self.start_cooldown(player, queue);
            let ending = |ticket: &Ticket| (ticket.id() == own.id()).then_some(Ending::Declined);
            return self.call_off(queue, match_id, CallOff::Declined, ending);
        }
        if !own.has_accepted(player) {
            let accepted = own.revised(|data| data.player_states[position].accepted = true);
            self.decide(Event::Changed(accepted));
            if self.tickets_of(&record.game).all(is_ready) {
                let tickets = self.tickets_of(&record.game).cloned().collect();
                self.proceed(record, tickets);
            }
        }
    }

    /// The time to answer is up.
    pub(super) fn close_ready_check(&mut self, match_id: Uuid) {
        let queue = &self.queue().id.clone();
        if self.state.inherited_matches.contains(&match_id) || self.state.settings.removed {
            return self.call_off(queue, match_id, CallOff::Interrupted, |_| None);
        }
        let record = self.pending_match(match_id).into_iter();
        let tickets = record.flat_map(|record| self.tickets_of(&record.game));
        let silent = tickets
            .flat_map(Ticket::player_states)
            .filter(|it| !it.1.accepted);
        for player in Vec::from_iter(silent.map(|(id, _)| id.clone())) {
            self.start_cooldown(&player, queue);
        }
        let ending = |ticket: &Ticket| (!is_ready(ticket)).then_some(Ending::Declined);
        self.call_off(queue, match_id, CallOff::Declined, ending);
    }

    pub(super) fn cancel(&mut self, id: &TicketId, offered: Option<Uuid>) {
        let Some(ticket) = self.live(id).cloned() else {
            return;
        };
        let Some(match_id) = ticket.status().match_id() else {
            return self.end(ticket, Ending::Cancelled);
        };
        let queue = ticket.first_queue();
        // A player whose cancel crossed with the match has not backed out of it.
        if offered == Some(match_id) {
            (ticket.players()).for_each(|player| self.start_cooldown(player, queue));
        }
        let ending = |other: &Ticket| (other.id() == id).then_some(Ending::Cancelled);
        self.call_off(queue, match_id, CallOff::Cancelled, ending);
    }

    /// Breaks up a match that has not begun, or a backfill. The tickets that are given no ending
    /// keep their waits.
    pub(super) fn call_off(
        &mut self,
        queue: &QueueId,
        match_id: Uuid,
        why: CallOff,
        ending: impl Fn(&Ticket) -> Option<Ending>,
    ) {
        let pending = &self.records.replica.queue(queue).pending_matches;
        let Some(record) = pending.get(&match_id).cloned() else {
            return;
        };
        let tickets = self.tickets_of(&record.game).cloned();
        let tickets = tickets.map(|ticket| match ending(&ticket) {
            Some(ending) => ticket.with_status(TicketStatus::Ended(ending)),
            None => ticket.revised(|data| self.wait_again(data)),
        });
        let (tickets, server) = (tickets.collect(), record.placement.server.clone());
        self.change_match(record.in_phase(Phase::CalledOff(why)), tickets);
        if let Some(server) = server {
            self.release(queue, match_id, *server);
        }
    }

    /// No server has taken a match, or a match's server has not taken its newcomers. That server is
    /// not asked again, since each try would hold up other tickets, unless it was an outage or a
    /// change of coordinator that used up the time.
    pub(super) fn give_up_on_server(&mut self, match_id: Uuid) {
        let queue = self.queue().id.clone();
        let was_asked = !self.state.inherited_matches.contains(&match_id);
        self.call_off(&queue, match_id, CallOff::NoServer, |_| None);
        if let Some(record) = self.open_match(match_id).filter(|_| was_asked) {
            self.close_to_newcomers(record.clone());
        }
    }

    pub(super) fn start(&mut self, mut record: MatchRecord, tickets: Vec<Ticket>) {
        if record.backfill.is_some() {
            return self.seat_newcomers(&record, tickets);
        }
        let (match_id, queue) = (record.game.id, self.queue());
        record.started_at = self.now().max(record.game.at);
        if let Some(seconds) = queue.backfill_seconds.filter(|_| record.allows_backfill()) {
            Arc::make_mut(&mut record.game).open_until = Some(self.state.after(seconds));
        }
        if queue.weights.rematch > 0.0 {
            let started = SearchChange::MatchStarted(record.game.clone());
            self.state.search_changes.push(started);
        }
        let status = TicketStatus::Matched { match_id };
        self.advance(record.in_phase(Phase::Started), tickets, &status);
    }

    /// Everyone is willing, so they get a server if they need one, and otherwise begin.
    fn proceed(&mut self, record: MatchRecord, tickets: Vec<Ticket>) {
        let (match_id, limit) = (record.game.id, self.state.conditions.allocation_limit());
        let limit = match record.backfill.and_then(|_| self.open_match(match_id)) {
            Some(open) => (open.placement.server.as_ref()).map(|_| limit.unwrap_or_default()),
            None => limit,
        };
        let Some(until) = limit.map(|limit| self.now() + limit) else {
            return self.start(record, tickets);
        };
        let status = TicketStatus::Allocating { match_id, until };
        self.advance(record.in_phase(Phase::Allocating), tickets, &status);
    }

    fn advance(&mut self, record: MatchRecord, tickets: Vec<Ticket>, status: &TicketStatus) {
        let tickets = self.in_match(tickets, status);
        self.change_match(record, tickets);
    }

    /// The next revisions of tickets that have a match from this queue.
    pub(super) fn in_match(&self, tickets: Vec<Ticket>, status: &TicketStatus) -> Vec<Ticket> {
        let revised = tickets.into_iter().map(|ticket| {
            ticket.revised(|data| {
                data.put_first(&self.queue().id);
                data.status = status.clone();
            })
        });
        revised.collect()
    }
}

fn is_ready(ticket: &Ticket) -> bool {
    ticket.0.player_states.iter().all(|state| state.accepted)
}
