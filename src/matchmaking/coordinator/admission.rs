//! Lets a ticket into the queue, or says why not.

use std::sync::Arc;

use smallvec::SmallVec;

use super::decisions::Coordinator;
use crate::{
    PlayerId,
    matchmaking::{
        Member, Queue, Ticket, TicketRefusal, TicketStatus, event::Event, ladder::Ladder,
        protocol::Submission, rating::PlayerRatings,
    },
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
        let data = Arc::make_mut(&mut ticket.0);
        data.since = data.since.min(self.now());
        if !data.party.players.iter().any(|player| player.stored_rating) {
            return;
        }
        for waits_in in &mut data.queues {
            let (queue, players) = (self.queue_named(&waits_in.id), data.party.players.iter());
            waits_in.ratings = players.map(|it| self.ratings_of(it, queue)).collect();
        }
        for player in &mut Arc::make_mut(&mut data.party).players {
            self.ratings_of(player, self.queue()).give_to(player);
        }
    }

    fn ratings_of(&self, player: &Member, queue: &Queue) -> PlayerRatings {
        if !player.stored_rating {
            return PlayerRatings::of(player);
        }
        let rating = |on: Ladder| {
            let stored = self.records.rating(&on, &player.id);
            (queue.rating.current(stored), on.role)
        };
        let ratings: SmallVec<[_; 4]> = Ladder::for_search(queue, player).map(rating).collect();
        let role_mus =
            (ratings.iter()).filter_map(|(it, role)| Some((role.as_ref()?.as_str(), it.mu)));
        PlayerRatings {
            first: ratings[0].0,
            role_mus: role_mus.collect(),
        }
    }

    fn check(&self, submission: &Submission) -> Result<(), TicketRefusal> {
        let (ticket, all_queues) = (&submission.ticket, &self.state.conditions.queues);
        if ticket.queues().any(|id| all_queues.get(id).is_none()) {
            return Err(TicketRefusal::UnknownQueue);
        }
        let queues = || ticket.queues().map(|id| self.queue_named(id));
        if let Some(refusal) = &submission.refusal {
            return Err((**refusal).clone());
        }
        if ticket.queues().all(|id| self.is_paused(id)) {
            return Err(TicketRefusal::QueuePaused);
        }
        let vectors = &submission.vectors;
        let unsigned = |player: &&PlayerId| vectors.iter().all(|vector| vector.0 != **player);
        if queues().any(|queue| queue.signed_pings)
            && let Some(player) = ticket.players().find(unsigned)
        {
            return Err(TicketRefusal::PingsUnsigned(player.clone()));
        }
        #[cfg(feature = "signed_pings")]
        if let Some((player, _)) = vectors.iter().find(|it| self.records.is_vector_used(it.1)) {
            let replayed = crate::beacon::PingRefusal::Replayed;
            return Err(TicketRefusal::Pings(player.clone(), replayed));
        }
        for queue in queues() {
            ticket.0.party_in(&queue.id).validate(queue)?;
        }
        self.check_players_are_free(ticket)?;
        let depth = |queue: &Queue| self.records.replica.queue(&queue.id).depth.tickets;
        if queues().any(|queue| depth(queue) >= queue.max_tickets as usize) {
            return Err(TicketRefusal::QueueFull);
        }
        Ok(())
    }
}
