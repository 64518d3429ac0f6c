//! Keeps each of this node's tickets, and its entity, at the newest committed revision.

use std::collections::hash_map::Entry;

use bevy_ecs::prelude::*;
use tracing::debug;

use super::live_tickets::{Followed, LiveTickets, Progress};
use crate::{
    Node, NodeId, PlayerId, Players,
    matchmaking::{
        Ticket, TicketChanged, TicketRefusal, TicketStatus, metrics, protocol::Request,
        queue_links::QueueLinks, ticket::PlayerState,
    },
    notify::notify,
};

/// Takes in a committed revision, and tells whether the ticket concerns this node.
pub(super) fn update(world: &mut World, ticket: &Ticket) -> bool {
    let mut old = world.resource::<LiveTickets>().ticket(ticket.id());
    if let Some(other) = old.take_if(|old| !old.repeats(ticket)) {
        refuse(world, other, TicketRefusal::IdTaken);
    }
    let refused = matches!(ticket.status(), TicketStatus::Refused(_));
    match &old {
        Some(old) if old.0.revision >= ticket.0.revision => return true,
        None if refused || !ticket.player_states().any(|it| is_here(world, it)) => return false,
        _ => {}
    }
    let entity = if ticket.status().is_live() {
        let first = old.as_ref().is_none_or(|old| old.0.revision == 0);
        // This node goes on standing for players without an entity, unless another has taken over.
        // For a polled ticket it does so only when it is asked.
        let node = world.resource::<Node>().id();
        let was_here = |at: usize| {
            old.as_ref()
                .is_some_and(|it| it.0.player_states[at].node == node)
        };
        let unclaimed = |at: usize| first || ticket.0.player_states[at].node.is_none();
        report_presence(world, ticket, first, |at| {
            !ticket.0.is_polled && was_here(at) && unclaimed(at)
        });
        Some(track(world, ticket, first))
    } else {
        forget(world, ticket)
    };
    if old.is_none_or(|old| old.status() != ticket.status() || old.queues().ne(ticket.queues())) {
        announce(world, ticket.clone(), entity);
    }
    if let TicketStatus::Refused(TicketRefusal::AlreadyQueued(player)) = ticket.status() {
        // So that the ticket in the way is looked up, and followed here.
        world
            .resource_mut::<LiveTickets>()
            .moved
            .push(player.clone());
    }
    true
}

/// Follows a live ticket that was looked up. `vouches` picks the players who count as here though
/// they have no entity.
pub(super) fn resume(world: &mut World, ticket: &Ticket, vouches: impl Fn(&PlayerId) -> bool) {
    let followed = update(world, ticket);
    if ticket.players().any(&vouches) {
        let players = &ticket.party().players;
        report_presence(world, ticket, false, |at| vouches(&players[at].id));
        if !followed {
            let entity = track(world, ticket, true);
            announce(world, ticket.clone(), Some(entity));
        }
    }
}

/// Whether a player of a ticket is on this node.
pub(super) fn is_here(world: &World, (player, state): (&PlayerId, &PlayerState)) -> bool {
    let is_this = |node: NodeId| world.resource::<Node>().id() == Some(node);
    state.node.is_some_and(is_this) || world.resource::<Players>().get(player).is_some()
}

/// Corrects what a live ticket says of who is on this node.
///
/// With `claim`, a player who has an entity here is taken over from another node. `vouches` picks
/// the players without an entity whom this node stands for.
pub(super) fn report_presence(
    world: &mut World,
    ticket: &Ticket,
    claim: bool,
    vouches: impl Fn(usize) -> bool,
) {
    let Some(node) = world.resource::<Node>().id() else {
        return;
    };
    for (position, (player, state)) in ticket.player_states().enumerate() {
        let has_entity = world.resource::<Players>().get(player).is_some();
        let arrives = match (state.node == Some(node), has_entity) {
            (true, _) if state.has_entity == has_entity => continue,
            (true, _) => has_entity,
            (false, true) if claim || state.node.is_none() => true,
            (false, false) if !state.has_entity && vouches(position) => true,
            (false, _) => continue,
        };
        let (id, player) = (ticket.id().clone(), player.clone());
        let request = match arrives {
            true => Request::Arrive {
                ticket: id,
                player,
                node,
                has_entity,
            },
            false => Request::Leave {
                ticket: id,
                player,
                node,
            },
        };
        world
            .resource_mut::<QueueLinks>()
            .send(ticket.queue(), request);
    }
}

/// Gives a live ticket its entity, or the entity its new revision.
pub(super) fn track(world: &mut World, ticket: &Ticket, index_players: bool) -> Entity {
    let known = world.resource::<LiveTickets>().get(ticket.id());
    let entity = known.filter(|&entity| world.get_entity(entity).is_ok());
    let entity = entity.unwrap_or_else(|| world.spawn_empty().id());
    let tickets = world.resource_mut::<LiveTickets>().into_inner();
    match tickets.by_id.entry(ticket.id().clone()) {
        Entry::Occupied(known) => {
            let followed = known.into_mut();
            (followed.entity, followed.ticket) = (entity, ticket.clone());
            // It was submitted elsewhere too, and got in first.
            if followed.progress == Progress::Checking {
                followed.progress = Progress::Sent;
            }
        }
        Entry::Vacant(new) => drop(new.insert(Followed {
            entity,
            ticket: ticket.clone(),
            progress: Progress::Sent,
            repeated: false,
        })),
    }
    for player in ticket.players().filter(|_| index_players) {
        tickets
            .by_player
            .insert(player.clone(), ticket.id().clone());
    }
    // Last, so that an observer of the component finds the index up to date.
    world.entity_mut(entity).insert(ticket.clone());
    entity
}

/// Closes a ticket that this node follows, and that the store never had.
pub(super) fn close(world: &mut World, ticket: Ticket, status: TicketStatus) {
    let entity = forget(world, &ticket);
    announce(world, ticket.with_status(status), entity);
}

pub(super) fn refuse(world: &mut World, ticket: Ticket, why: TicketRefusal) {
    metrics::refused(Some(ticket.queue()), &why);
    close(world, ticket, TicketStatus::Refused(why));
}

pub(super) fn announce(world: &mut World, ticket: Ticket, entity: Option<Entity>) {
    debug!(ticket = %ticket.id(), status = ?ticket.status(), "telling the game");
    let closed = entity.filter(|_| !ticket.status().is_live());
    notify(world, TicketChanged { ticket, entity });
    if let Some(entity) = closed {
        world.try_despawn(entity).ok();
    }
}

fn forget(world: &mut World, ticket: &Ticket) -> Option<Entity> {
    let mut tickets = world.resource_mut::<LiveTickets>();
    let followed = tickets.by_id.remove(ticket.id())?;
    for player in ticket.players() {
        if tickets.by_player.get(player) == Some(ticket.id()) {
            tickets.by_player.remove(player);
        }
    }
    Some(followed.entity)
}
