//! The tickets that this node follows, because one of their players is here.

use bevy_ecs::prelude::*;
use foldhash::{HashMap, HashSet};
use uuid::Uuid;

use crate::{
    PlayerId,
    matchmaking::{SubmitTicket, Ticket, TicketId},
};

/// Finds the entities of the live [`Ticket`]s that have a player on this node.
#[derive(Resource, Default)]
pub struct LiveTickets {
    pub(super) by_id: HashMap<TicketId, Followed>,
    pub(super) by_player: HashMap<PlayerId, TicketId>,
    /// Submits that wait for a cancel of their players' last ticket.
    pub(super) deferred: Vec<SubmitTicket>,
    /// Players whose entity has come or gone since the last tick.
    pub(super) moved: Vec<PlayerId>,
    /// The matches of this node's unanswered results and no-shows. A request can arrive twice, and
    /// the second copy's refusal is no news.
    pub(super) reported: HashSet<Uuid>,
}

pub(super) struct Followed {
    pub entity: Entity,
    /// The game can despawn the entity, so that is never the only copy.
    pub ticket: Ticket,
    pub progress: Progress,
    /// The coordinator has said that it knows this id already.
    pub repeated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    /// Its signed pings are being checked, and no other node knows of it.
    Checking,
    Sent,
    Cancelling,
}

impl LiveTickets {
    /// The entity of the ticket with this id.
    pub fn get(&self, id: &TicketId) -> Option<Entity> {
        self.by_id.get(id).map(|followed| followed.entity)
    }

    /// The entity of this player's ticket.
    pub fn of_player(&self, player: &PlayerId) -> Option<Entity> {
        self.holding(player).map(|followed| followed.entity)
    }

    pub(super) fn holding(&self, player: &PlayerId) -> Option<&Followed> {
        self.by_id.get(self.by_player.get(player)?)
    }

    pub(super) fn ticket(&self, id: &TicketId) -> Option<Ticket> {
        self.by_id.get(id).map(|followed| followed.ticket.clone())
    }
}
