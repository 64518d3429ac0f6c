//! Lets a ticket into the queue, or says why not.

use std::sync::Arc;

use uuid::Uuid;

use super::Coordinator;
use crate::{
    PlayerId,
    matchmaking::{
        Ticket, TicketRefusal, TicketStatus,
        stream::{Application, Event, Intake, Lock},
    },
};

impl Coordinator {
    pub(super) fn admit(&mut self, mut application: Application, intake: &mut Intake) {
        let id = application.ticket.id().clone();
        if intake.tickets.contains_key(&id) {
            return self.events.push(Event::Repeated(id));
        }
        self.fill_in(&mut application.ticket, intake);
        let ticket = match self.check(&application, intake) {
            Ok(()) => {
                let ticket = application.ticket.with_status(TicketStatus::Waiting);
                let vectors = application.vectors.iter().map(|vector| vector.1);
                self.open(ticket.clone(), vectors.collect(), intake);
                ticket
            }
            // It is stored, or a second copy of the request could get in after the game was told.
            Err(why) => {
                let ticket = application.ticket.with_status(TicketStatus::Refused(why));
                self.events.push(Event::Noted(ticket.clone()));
                ticket
            }
        };
        intake.tickets.insert(id, ticket);
    }

    /// Makes a ticket live. Its players must be free.
    pub(super) fn open(&mut self, ticket: Ticket, vectors: Vec<Uuid>, intake: &mut Intake) {
        let locks = Lock::all(&ticket).map(|lock| (lock.player.clone(), lock));
        intake.locks.extend(locks);
        intake.vectors.extend(&vectors);
        self.put(&ticket);
        self.events.push(Event::Opened { ticket, vectors });
    }

    /// Refuses a ticket that has a player who is held by another, or is cooling down.
    pub(super) fn check_free(&self, ticket: &Ticket, intake: &Intake) -> Result<(), TicketRefusal> {
        for player in ticket.players() {
            // One of this queue's tickets may have closed since the lock was read.
            let holds = |lock: &Lock| {
                lock.queue != self.context.queue.id || self.tickets.contains_key(&lock.ticket)
            };
            if intake.locks.get(player).is_some_and(holds) {
                return Err(TicketRefusal::AlreadyQueued(player.clone()));
            }
            let until = self.cooldowns.get(player).max(intake.cooldowns.get(player));
            if let Some(&until) = until.filter(|&&until| until > self.context.now) {
                return Err(TicketRefusal::Cooldown(player.clone(), until));
            }
        }
        Ok(())
    }

    fn fill_in(&self, ticket: &mut Ticket, intake: &Intake) {
        let data = Arc::make_mut(&mut ticket.0);
        data.since = data.since.min(self.context.now);
        let players = Arc::make_mut(&mut data.party).players.iter_mut();
        for player in players.filter(|player| player.stored_rating) {
            let stored = intake.ratings.get(&player.id);
            let rating = self.context.queue.rating.current(stored);
            (player.mu, player.sigma, player.games) = (rating.mu, rating.sigma, rating.games);
        }
    }

    fn check(&self, application: &Application, intake: &Intake) -> Result<(), TicketRefusal> {
        let (queue, ticket) = (&self.context.queue, &application.ticket);
        if self.context.removed {
            return Err(TicketRefusal::UnknownQueue);
        }
        if let Some(refusal) = &application.refusal {
            return Err((**refusal).clone());
        }
        let vectors = &application.vectors;
        let unsigned = |player: &&PlayerId| vectors.iter().all(|vector| vector.0 != **player);
        if queue.signed_pings
            && let Some(player) = ticket.players().find(unsigned)
        {
            return Err(TicketRefusal::PingsUnsigned(player.clone()));
        }
        #[cfg(feature = "signed_pings")]
        if let Some((player, _)) = vectors.iter().find(|it| intake.vectors.contains(&it.1)) {
            let replayed = crate::beacon::PingRefusal::Replayed;
            return Err(TicketRefusal::Pings(player.clone(), replayed));
        }
        ticket.party().validate(queue)?;
        self.check_free(ticket, intake)?;
        if self.tickets.len() >= queue.max_tickets as usize {
            return Err(TicketRefusal::QueueFull);
        }
        Ok(())
    }
}
