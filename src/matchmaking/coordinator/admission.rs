//! Lets a ticket into the queue, or says why not.

use std::sync::Arc;

use super::decisions::Coordinator;
use crate::{
    PlayerId,
    matchmaking::{Ticket, TicketRefusal, TicketStatus, event::Event, protocol::Submission},
};

impl Coordinator<'_, '_> {
    pub(super) fn admit(&mut self, mut submission: Submission) {
        if let Some(known) = self.records.ticket(submission.ticket.id()) {
            return self.decide(Event::Repeated(known.id().clone()));
        }
        self.fill_in(&mut submission.ticket);
        match self.check(&submission) {
            Ok(()) => {
                if !submission.vectors.is_empty() {
                    let vectors = submission.vectors.iter().map(|vector| vector.1);
                    self.decide(Event::PingsUsed(vectors.collect()));
                }
                let ticket = submission.ticket.with_status(TicketStatus::Waiting);
                self.decide(Event::Opened(ticket));
            }
            // It is stored, or a second copy of the request could get in after the game was told.
            Err(why) => {
                let ticket = submission.ticket.with_status(TicketStatus::Refused(why));
                self.decide(Event::Changed(ticket));
            }
        }
    }

    /// Refuses a ticket with a player who has a live ticket in any queue, or who is cooling down.
    pub(super) fn check_players_are_free(&self, ticket: &Ticket) -> Result<(), TicketRefusal> {
        let replica = &self.records.replica;
        for player in ticket.players() {
            if replica.live_ticket_of(player).is_some() {
                return Err(TicketRefusal::AlreadyQueued(player.clone()));
            }
            if let Some(until) = replica.cooldown(player, self.now()) {
                return Err(TicketRefusal::Cooldown(player.clone(), until));
            }
        }
        Ok(())
    }

    /// Adds the stored ratings, and keeps a node whose clock is ahead from setting the wait.
    fn fill_in(&self, ticket: &mut Ticket) {
        let (data, queue) = (Arc::make_mut(&mut ticket.0), self.queue());
        data.since = data.since.min(self.now());
        if data.party.players.iter().any(|player| player.stored_rating) {
            let players = Arc::make_mut(&mut data.party).players.iter_mut();
            for player in players.filter(|player| player.stored_rating) {
                let stored = self.records.rating(&queue.id, &player.id);
                let rating = queue.rating.current(stored);
                (player.mu, player.sigma, player.games) = (rating.mu, rating.sigma, rating.games);
            }
        }
    }

    fn check(&self, submission: &Submission) -> Result<(), TicketRefusal> {
        let (queue, ticket) = (self.queue(), &submission.ticket);
        if self.state.settings.removed {
            return Err(TicketRefusal::UnknownQueue);
        }
        if let Some(refusal) = &submission.refusal {
            return Err((**refusal).clone());
        }
        let vectors = &submission.vectors;
        let unsigned = |player: &&PlayerId| vectors.iter().all(|vector| vector.0 != **player);
        if queue.signed_pings
            && let Some(player) = ticket.players().find(unsigned)
        {
            return Err(TicketRefusal::PingsUnsigned(player.clone()));
        }
        #[cfg(feature = "signed_pings")]
        if let Some((player, _)) = vectors.iter().find(|it| self.records.is_vector_used(it.1)) {
            let replayed = crate::beacon::PingRefusal::Replayed;
            return Err(TicketRefusal::Pings(player.clone(), replayed));
        }
        ticket.party().validate(queue)?;
        self.check_players_are_free(ticket)?;
        if self.records.replica.queue(&queue.id).depth.tickets >= queue.max_tickets as usize {
            return Err(TicketRefusal::QueueFull);
        }
        Ok(())
    }
}
