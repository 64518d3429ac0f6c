//! Takes a match from the search's proposal, through the ready check, to its start.

use std::sync::Arc;

use uuid::Uuid;

use super::{decisions::Coordinator, passes::Proposal};
use crate::{
    PlayerId,
    matchmaking::{
        CallOff, Ending, Match, MatchedTicket, Placed, Team, Ticket, TicketId, TicketStatus,
        event::Event,
        matches::{MatchRecord, Phase, Placement},
    },
};

impl Coordinator<'_, '_> {
    /// Makes the match if all its tickets are as the search saw them. If not, the rest go back.
    pub(super) fn propose(&mut self, proposal: Proposal) {
        let (grouping, searched) = (&proposal.grouping, &mut self.state.searched);
        let keys = || grouping.tickets().iter().map(|placed| placed.key);
        if self.state.settings.removed || !keys().all(|key| searched.contains_key(&key)) {
            return keys().for_each(|key| self.return_to_search(key));
        }
        // The search has let go of these tickets by itself.
        let mut ticket = |placed: &Placed| {
            Some(MatchedTicket {
                id: searched.remove(&placed.key)?,
                since: placed.since,
                party: placed.party.clone(),
            })
        };
        let teams = grouping.teams().zip(proposal.win_probabilities);
        let teams = teams.map(|(team, chance)| Team {
            tickets: team.iter().filter_map(&mut ticket).collect(),
            win_probability: chance as f32,
        });
        let game = Match {
            teams: teams.collect(),
            id: self.match_ids.next(self.now(), self.state.conditions.node),
            queue: self.queue().id.clone(),
            at: grouping.at,
            region: grouping.region.clone(),
            cost: grouping.cost,
            spread: grouping.spread,
            team_gap: grouping.team_gap,
            quality: grouping.quality,
            scored_by: proposal.scored_by,
        };
        let record = MatchRecord {
            game: Arc::new(game),
            revision: 0,
            phase: Phase::ReadyCheck,
            placement: Placement {
                other_regions: proposal.other_regions,
                ..Placement::default()
            },
        };
        match self.queue().ready_check_seconds {
            Some(seconds) => {
                let (match_id, until) = (record.game.id, self.state.after(seconds));
                let status = TicketStatus::ReadyCheck { match_id, until };
                self.advance(record.in_phase(Phase::ReadyCheck), &status);
            }
            None => self.proceed(record),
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
        if !accept {
            self.start_cooldown(player);
            let ending = |ticket: &Ticket| (ticket.id() == own.id()).then_some(Ending::Declined);
            return self.call_off(match_id, CallOff::Declined, ending);
        }
        if !own.has_accepted(player) {
            let accepted = own.revised(|data| data.player_states[position].accepted = true);
            self.decide(Event::Changed(accepted));
            if self.tickets_of(&record.game).all(is_ready) {
                self.proceed(record);
            }
        }
    }

    /// The time to answer is up.
    pub(super) fn close_ready_check(&mut self, match_id: Uuid) {
        if self.state.inherited_matches.contains(&match_id) || self.state.settings.removed {
            return self.call_off(match_id, CallOff::Interrupted, |_| None);
        }
        let record = self.pending_match(match_id).into_iter();
        let tickets = record.flat_map(|record| self.tickets_of(&record.game));
        let silent = tickets
            .flat_map(Ticket::player_states)
            .filter(|it| !it.1.accepted);
        for player in Vec::from_iter(silent.map(|(id, _)| id.clone())) {
            self.start_cooldown(&player);
        }
        let ending = |ticket: &Ticket| (!is_ready(ticket)).then_some(Ending::Declined);
        self.call_off(match_id, CallOff::Declined, ending);
    }

    pub(super) fn cancel(&mut self, id: &TicketId, offered: Option<Uuid>) {
        let Some(ticket) = self.live(id).cloned() else {
            return;
        };
        let Some(match_id) = ticket.status().match_id() else {
            return self.end(ticket, Ending::Cancelled);
        };
        // A player whose cancel crossed with the match has not backed out of it.
        if offered == Some(match_id) {
            (ticket.players()).for_each(|player| self.start_cooldown(player));
        }
        let ending = |other: &Ticket| (other.id() == id).then_some(Ending::Cancelled);
        self.call_off(match_id, CallOff::Cancelled, ending);
    }

    /// Breaks up a match that has not begun. The tickets that are given no ending keep their waits.
    pub(super) fn call_off(
        &mut self,
        match_id: Uuid,
        why: CallOff,
        ending: impl Fn(&Ticket) -> Option<Ending>,
    ) {
        let Some(record) = self.pending_match(match_id).cloned() else {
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
            self.release(match_id, *server);
        }
    }

    pub(super) fn start(&mut self, record: MatchRecord) {
        let match_id = record.game.id;
        let status = TicketStatus::Matched { match_id };
        self.advance(record.in_phase(Phase::Started), &status);
    }

    /// Everyone is willing, so the match gets a server if it needs one, and otherwise begins.
    fn proceed(&mut self, record: MatchRecord) {
        let Some(limit) = self.state.conditions.allocation_limit() else {
            return self.start(record);
        };
        let (match_id, until) = (record.game.id, self.now() + limit);
        let status = TicketStatus::Allocating { match_id, until };
        self.advance(record.in_phase(Phase::Allocating), &status);
    }

    fn advance(&mut self, record: MatchRecord, status: &TicketStatus) {
        let tickets = self.tickets_of(&record.game).cloned();
        let tickets = tickets.map(|it| it.with_status(status.clone())).collect();
        self.change_match(record, tickets);
    }

    fn return_to_search(&mut self, key: u64) {
        if let Some(id) = self.state.searched.remove(&key) {
            self.state.search_keys.remove(&id);
            if let Some(ticket) = self.records.replica.live_ticket(&id) {
                self.state.add_to_search(ticket);
            }
        }
    }
}

fn is_ready(ticket: &Ticket) -> bool {
    ticket.0.player_states.iter().all(|state| state.accepted)
}
