//! What the game on one node has been told.

use std::{collections::BTreeMap, sync::Arc};

use bevy_app::App;
use bevy_ecs::prelude::*;
use parking_lot::Mutex;
use rand::prelude::*;

use crate::matchmaking::{
    Match, MatchChanged, MatchFound, Ticket, TicketChanged, TicketId, TicketStatus,
};

/// It outlasts the node's restarts.
#[derive(Clone, Default)]
pub(super) struct Game(pub Arc<Mutex<Told>>);

#[derive(Default)]
pub(super) struct Told {
    pub changes: Vec<Ticket>,
    pub matches: Vec<Arc<Match>>,
    /// Each match as it was found, and again with each change.
    revisions: Vec<Arc<Match>>,
    /// The last word on each ticket since the last restart, or none for an unanswered submit.
    pub latest: BTreeMap<TicketId, Option<TicketStatus>>,
}

impl Told {
    pub fn recent_match(&self, rng: &mut impl Rng) -> Option<Arc<Match>> {
        self.revisions.iter().rev().take(8).choose(rng).cloned()
    }
}

impl Game {
    /// Listens to an App that has just started.
    pub fn listen(&self, app: &mut App) {
        self.0.lock().latest.clear();
        let [changes, matches, revisions] = [(); 3].map(|()| self.0.clone());
        app.add_observer(move |change: On<TicketChanged>| {
            let (mut told, ticket) = (changes.lock(), &change.ticket);
            let status = Some(ticket.status().clone());
            told.latest.insert(ticket.id().clone(), status);
            told.changes.push(ticket.clone());
        })
        .add_observer(move |found: On<MatchFound>| {
            let mut told = matches.lock();
            told.matches.push(found.game.clone());
            told.revisions.push(found.game.clone());
        })
        .add_observer(move |changed: On<MatchChanged>| {
            revisions.lock().revisions.push(changed.game.clone());
        });
    }
}

pub(super) fn ticket_entities(world: &mut World) -> Vec<Ticket> {
    world.query::<&Ticket>().iter(world).cloned().collect()
}
