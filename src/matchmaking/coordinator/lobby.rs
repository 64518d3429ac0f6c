//! Takes a match from the search's proposal, through the ready check, to its start.

use std::sync::Arc;

use uuid::Uuid;

use super::Coordinator;
use crate::{
    PlayerId,
    matchmaking::{
        CallOff, Ending, Match, MatchedTicket, Placed, Team, Ticket, TicketId, TicketStatus,
        matches::{GameServer, MatchRecord, Phase, Placement},
        passes::Proposal,
        stream::{Event, Release},
    },
};

/// A match that has not begun. Its tickets are all live.
pub(super) struct Lobby {
    pub record: MatchRecord,
    /// It comes from an earlier coordinator, so silence may not be the players' fault.
    inherited: bool,
}

impl Lobby {
    pub fn inherit(record: MatchRecord) -> Self {
        Self {
            record,
            inherited: true,
        }
    }
}

impl Coordinator {
    /// Makes the match if all its tickets are as the search saw them. If not, the rest go back.
    pub(super) fn propose(&mut self, proposal: Proposal, fresh_id: impl FnOnce() -> Uuid) {
        let grouping = &proposal.grouping;
        let keys = || grouping.tickets().iter().map(|placed| placed.key);
        if self.context.removed || !keys().all(|key| self.searching.contains_key(&key)) {
            return keys().for_each(|key| self.enlist_again(key));
        }
        let ticket = |placed: &Placed| MatchedTicket {
            id: self.searching[&placed.key].clone(),
            since: placed.since,
            party: placed.party.clone(),
        };
        let teams = grouping.teams().zip(proposal.win_probabilities);
        let teams = teams.map(|(team, chance)| Team {
            tickets: team.iter().map(ticket).collect(),
            win_probability: chance as f32,
        });
        let game = Match {
            id: fresh_id(),
            queue: self.context.queue.id.clone(),
            at: grouping.at,
            region: grouping.region.clone(),
            teams: teams.collect(),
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
        match self.context.queue.ready_check_seconds {
            Some(seconds) => {
                let (match_id, until) = (record.game.id, self.context.after(seconds));
                let status = TicketStatus::ReadyCheck { match_id, until };
                self.advance(record.in_phase(Phase::ReadyCheck), &status);
            }
            None => self.proceed(record),
        }
    }

    pub(super) fn answer(&mut self, match_id: Uuid, player: &PlayerId, accept: bool) {
        let lobby = self.lobbies.get(&match_id).map(|lobby| &lobby.record);
        let Some(record) = lobby.filter(|record| record.phase == Phase::ReadyCheck) else {
            return;
        };
        let seat = |ticket: &Ticket| Some((ticket.position(player)?, ticket.clone()));
        let Some((position, own)) = self.tickets_of(&record.game).find_map(seat) else {
            return;
        };
        if !accept {
            self.penalise(player);
            let ending = |ticket: &Ticket| (ticket.id() == own.id()).then_some(Ending::Declined);
            return self.call_off(match_id, CallOff::Declined, ending);
        }
        if !own.has_accepted(player) {
            let record = record.clone();
            self.change(own.revised(|data| data.standings[position].accepted = true));
            if self.tickets_of(&record.game).all(is_ready) {
                self.proceed(record);
            }
        }
    }

    /// The time to answer is up.
    pub(super) fn close_ready_check(&mut self, match_id: Uuid) {
        let lobby = &self.lobbies[&match_id];
        if lobby.inherited || self.context.removed {
            return self.call_off(match_id, CallOff::Interrupted, |_| None);
        }
        let standings = self
            .tickets_of(&lobby.record.game)
            .flat_map(Ticket::standings);
        let silent = standings.filter(|(_, standing)| !standing.accepted);
        for player in silent.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.penalise(&player);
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
        // A cancel that crossed with the match is no dodge.
        if offered == Some(match_id) {
            ticket.players().for_each(|player| self.penalise(player));
        }
        let ending = |other: &Ticket| (other.id() == id).then_some(Ending::Cancelled);
        self.call_off(match_id, CallOff::Cancelled, ending);
    }

    /// Breaks up a lobby. The tickets that are given no ending keep their waits.
    pub(super) fn call_off(
        &mut self,
        match_id: Uuid,
        why: CallOff,
        ending: impl Fn(&Ticket) -> Option<Ending>,
    ) {
        let record = self.lobbies[&match_id].record.clone();
        let tickets = self.tickets_of(&record.game).cloned();
        let tickets = tickets.map(|ticket| match ending(&ticket) {
            Some(ending) => ticket.with_status(TicketStatus::Ended(ending)),
            None => ticket.revised(|data| self.context.requeue(data)),
        });
        let (tickets, server) = (tickets.collect(), record.placement.server.clone());
        self.record(record.in_phase(Phase::CalledOff(why)), tickets);
        if let Some(server) = server {
            self.release(match_id, *server);
        }
    }

    pub(super) fn release(&mut self, match_id: Uuid, server: GameServer) {
        self.events.push(Event::Release(Box::new(Release {
            queue: self.context.queue.id.clone(),
            match_id,
            server,
        })));
    }

    pub(super) fn start(&mut self, record: MatchRecord) {
        let match_id = record.game.id;
        let status = TicketStatus::Matched { match_id };
        self.advance(record.in_phase(Phase::Started), &status);
    }

    /// Stages a match's new revision, together with those of its tickets.
    pub(super) fn record(&mut self, record: MatchRecord, tickets: Vec<Ticket>) {
        tickets.iter().for_each(|ticket| self.put(ticket));
        if record.phase.is_pending() {
            let (record, inherited) = (record.clone(), false);
            self.lobbies
                .insert(record.game.id, Lobby { record, inherited });
        } else {
            self.lobbies.remove(&record.game.id);
        }
        let record = Box::new(record);
        self.events.push(Event::Match { record, tickets });
    }

    /// Everyone is willing.
    fn proceed(&mut self, record: MatchRecord) {
        let Some(allowed) = self.context.allocation else {
            return self.start(record);
        };
        let (match_id, until) = (record.game.id, self.context.now + allowed);
        let status = TicketStatus::Allocating { match_id, until };
        self.advance(record.in_phase(Phase::Allocating), &status);
    }

    fn advance(&mut self, record: MatchRecord, status: &TicketStatus) {
        let tickets = self.tickets_of(&record.game).cloned();
        let tickets = tickets.map(|it| it.with_status(status.clone())).collect();
        self.record(record, tickets);
    }

    fn tickets_of<'a>(&'a self, game: &'a Match) -> impl Iterator<Item = &'a Ticket> {
        game.tickets().filter_map(|ticket| self.live(&ticket.id))
    }

    fn enlist_again(&mut self, key: u64) {
        if let Some(id) = self.searching.remove(&key)
            && let Some(entry) = self.tickets.get_mut(&id)
        {
            entry.key = None;
            self.enlist(&id);
        }
    }
}

fn is_ready(ticket: &Ticket) -> bool {
    ticket.0.standings.iter().all(|standing| standing.accepted)
}
