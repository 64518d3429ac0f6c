//! What every node does for its own players: it keeps their tickets as entities, passes on what the
//! game asks, and tells the game what was committed.

mod deliver;
mod follow;
mod forward;
#[cfg(feature = "signed_pings")]
mod pings;
mod submit;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use foldhash::{HashMap, HashSet};
use uuid::Uuid;

#[cfg(feature = "signed_pings")]
pub(super) use self::pings::PingChecks;
pub(super) use self::{deliver::deliver, forward::take_requests};
use super::{Ticket, TicketId, notifications::*, requests::*};
use crate::{Player, PlayerId, notify::Inbox};

/// Finds the entities of the live [`Ticket`]s that have a player on this node.
#[derive(Resource, Default)]
pub struct LiveTickets {
    by_id: HashMap<TicketId, Followed>,
    by_player: HashMap<PlayerId, TicketId>,
    /// Submits that wait for a cancel of their players' last ticket.
    deferred: Vec<SubmitTicket>,
    /// Players whose entity has come or gone since the last tick.
    moved: Vec<PlayerId>,
    /// The matches of this node's unanswered reports. A request can arrive twice, and the second
    /// copy's refusal is no news.
    reported: HashSet<Uuid>,
}

struct Followed {
    entity: Entity,
    /// The game can despawn the entity, so that is never the only copy.
    ticket: Ticket,
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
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

    fn holding(&self, player: &PlayerId) -> Option<&Followed> {
        self.by_id.get(self.by_player.get(player)?)
    }

    fn ticket(&self, id: &TicketId) -> Option<Ticket> {
        self.by_id.get(id).map(|followed| followed.ticket.clone())
    }
}

pub(super) fn build(app: &mut App) {
    Inbox::<SubmitTicket>::add_to(app);
    Inbox::<CancelTicket>::add_to(app);
    Inbox::<AnswerReadyCheck>::add_to(app);
    Inbox::<AskOutlook>::add_to(app);
    Inbox::<FindTicket>::add_to(app);
    Inbox::<FindRating>::add_to(app);
    Inbox::<ReportResult>::add_to(app);
    Inbox::<ReportNoShow>::add_to(app);
    app.init_resource::<LiveTickets>()
        .add_message::<TicketChanged>()
        .add_message::<TicketFound>()
        .add_message::<OutlookFound>()
        .add_message::<MatchFound>()
        .add_message::<MatchCalledOff>()
        .add_message::<MatchRated>()
        .add_message::<RatingFound>()
        .add_message::<ReportRefused>()
        .add_observer(
            |on: On<Insert<Player>>, players: Query<&Player>, tickets: ResMut<LiveTickets>| {
                note_move(players.get(on.entity).ok(), tickets);
            },
        )
        .add_observer(
            |on: On<Discard<Player>>, players: Query<&Player>, tickets: ResMut<LiveTickets>| {
                note_move(players.get(on.entity).ok(), tickets);
            },
        );
}

fn note_move(player: Option<&Player>, mut tickets: ResMut<LiveTickets>) {
    tickets.moved.extend(player.map(|player| player.0.clone()));
}
