//! Tickets and matches as they stand after an event, for the gateway.

use std::sync::Arc;

use uuid::Uuid;

use super::{
    CallOff, Match, RatingChange, Ticket, TicketId, TicketStatus,
    event::Event,
    match_record::{GameServer, MatchRecord, Phase},
};
use crate::PlayerId;

/// A ticket, with its match once that has begun.
#[derive(Clone)]
pub(crate) struct TicketState {
    pub ticket: Ticket,
    pub game: Option<Arc<MatchState>>,
}

impl TicketState {
    pub(super) fn new(ticket: &Ticket, game: Option<Arc<MatchState>>) -> Self {
        let is_matched = matches!(ticket.status(), TicketStatus::Matched { .. });
        Self {
            ticket: ticket.clone(),
            game: game.filter(|_| is_matched),
        }
    }

    /// It rises with each change.
    pub fn revision(&self) -> u32 {
        self.ticket.0.revision
    }
}

/// A match that has begun or was called off.
pub(crate) struct MatchState {
    pub(super) record: MatchRecord,
    pub stage: Stage,
}

pub(crate) enum Stage {
    Playing,
    Finished {
        ranks: Vec<u32>,
        changes: Vec<RatingChange>,
    },
    CalledOff(CallOff),
}

impl MatchState {
    /// The match that an event carries, unless it is still to begin.
    pub(super) fn after(event: &Event) -> Option<Arc<Self>> {
        let record = event.match_record().filter(|it| it.backfill.is_none())?;
        let (ranks, changes) = match event {
            Event::Rated { ranks, changes, .. } => (ranks.clone(), changes.clone()),
            // Storage format 1 did not keep a result beside its match.
            _ => Default::default(),
        };
        let stage = match record.phase {
            Phase::ReadyCheck | Phase::Allocating => return None,
            Phase::Started => Stage::Playing,
            Phase::Finished => Stage::Finished { ranks, changes },
            Phase::CalledOff(reason) => Stage::CalledOff(reason),
        };
        let record = record.clone();
        Some(Arc::new(Self { record, stage }))
    }

    pub fn game(&self) -> &Match {
        &self.record.game
    }

    pub fn server(&self) -> Option<&GameServer> {
        self.record.placement.server.as_deref()
    }

    /// It rises with each change.
    pub fn revision(&self) -> u32 {
        self.record.revision
    }

    pub fn is_playing(&self) -> bool {
        matches!(self.stage, Stage::Playing)
    }
}

#[derive(Clone)]
pub(crate) enum Update {
    Match(Arc<MatchState>),
    Ticket(TicketState),
}

impl Update {
    /// What one event has changed: its match, and then each of its tickets.
    pub(super) fn all_in(event: &Event) -> impl Iterator<Item = Self> {
        let is_news = !matches!(
            event,
            Event::RestoredTicket(_) | Event::RestoredMatch(_) | Event::RestoredLatest(..)
        );
        let game = MatchState::after(event).filter(|_| is_news);
        let of_match = game.clone().map(Self::Match);
        let tickets = event.tickets().iter().filter(move |_| is_news);
        let of_tickets = tickets.map(move |it| Self::Ticket(TicketState::new(it, game.clone())));
        of_match.into_iter().chain(of_tickets)
    }
}

/// What the gateway can look up.
#[derive(Clone, Debug)]
pub(crate) enum Subject {
    /// With a player, the ticket is found only if they are in it.
    Ticket(TicketId, Option<PlayerId>),
    LatestTicket(PlayerId),
    Match(Uuid),
}

/// What comes back with the answer to a look-up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LookUp {
    pub number: u64,
    /// Whether to cancel the ticket that is found. Otherwise finding it counts as asking for it.
    pub cancels: bool,
}
