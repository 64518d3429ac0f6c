//! Checks a new ticket as far as this node can, and sends it to its queue's coordinator.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use tracing::debug;

use super::{
    follow,
    live_tickets::{LiveTickets, Progress},
};
use crate::{
    Clock, Node, Players, StoreStatus,
    matchmaking::{
        InvalidParty, Queues, SubmitTicket, Ticket, TicketRefusal, TicketStatus, metrics,
        protocol::{Request, Submission},
        queue_links::QueueLinks,
    },
};

/// The most submits that wait for a cancel, which takes long only in an outage.
const MAX_DEFERRED: usize = 4096;

pub(super) fn submit(world: &mut World, mut request: SubmitTicket) {
    let (now, node) = (
        world.resource::<Clock>().now(),
        world.resource::<Node>().id(),
    );
    let players = world.resource::<Players>();
    let data = &mut request.ticket;
    for (player, state) in data.party.players.iter().zip(&mut data.player_states) {
        (state.node, state.has_entity) = (node, players.get(&player.id).is_some());
    }
    data.since = now;
    let (ticket, signed) = (Ticket(Arc::new(request.ticket)), request.signed);
    debug!(ticket = %ticket.id(), queue = %ticket.queue(), "submitted");

    let tickets = world.resource::<LiveTickets>();
    if let Some(known) = tickets.ticket(ticket.id()) {
        return match known.repeats(&ticket) {
            true => repeat(world, known),
            false => refuse_untracked(world, ticket, TicketRefusal::IdTaken),
        };
    }
    let holders = || {
        ticket
            .players()
            .filter_map(|id| Some((id, tickets.holding(id)?)))
    };
    let held = holders().find(|it| it.1.progress != Progress::Cancelling);
    if let Some((player, _)) = held {
        let refusal = TicketRefusal::AlreadyQueued(player.clone());
        return refuse_untracked(world, ticket, refusal);
    }
    // A player who changes queues sends the cancel and the submit together.
    if holders().next().is_some() {
        if tickets.deferred.len() >= MAX_DEFERRED {
            return refuse_untracked(world, ticket, TicketRefusal::Unavailable);
        }
        let ticket = Arc::unwrap_or_clone(ticket.0);
        let mut tickets = world.resource_mut::<LiveTickets>();
        return tickets.deferred.push(SubmitTicket { ticket, signed });
    }
    if let Err(why) = check(world, &ticket, !signed.is_empty()) {
        return refuse_untracked(world, ticket, why);
    }
    follow::track(world, &ticket, true);
    #[cfg(feature = "signed_pings")]
    if !signed.is_empty() {
        return super::pings::enqueue(world, ticket, signed);
    }
    let submission = Submission {
        ticket: ticket.clone(),
        vectors: Vec::new(),
        refusal: None,
    };
    let mut links = world.resource_mut::<QueueLinks>();
    links.send(ticket.queue(), Request::Submit(submission));
}

/// Answers a submit that names a ticket of this node. One that is on its way is answered anyway.
fn repeat(world: &mut World, ticket: Ticket) {
    if ticket.0.revision > 0 {
        follow::report_presence(world, &ticket, true, |_| true);
        let entity = world.resource::<LiveTickets>().get(ticket.id());
        follow::announce(world, ticket, entity);
    }
}

/// Refuses a ticket that never had an entity.
fn refuse_untracked(world: &mut World, ticket: Ticket, why: TicketRefusal) {
    let queue = world.resource::<QueueLinks>().queue(ticket.queue());
    metrics::refused(queue.map(|queue| &queue.id), &why);
    follow::announce(world, ticket.with_status(TicketStatus::Refused(why)), None);
}

fn check(world: &World, ticket: &Ticket, signed: bool) -> Result<(), TicketRefusal> {
    if !world.contains_resource::<Queues>() {
        return Err(TicketRefusal::Unavailable);
    }
    let ready = *world.resource::<StoreStatus>() == StoreStatus::Ready;
    let links = world.resource::<QueueLinks>();
    let (what, limit) = ("queues".into(), Ticket::MAX_QUEUES);
    if ticket.queues().count() > limit {
        return Err(InvalidParty::TooMany { what, limit }.into());
    }
    let mut is_backed_up = false;
    for id in ticket.queues() {
        let link = links.open(id).ok_or(TicketRefusal::UnknownQueue)?;
        // This is what keeps a NaN out of the store. The last two checks may need ratings and
        // round trips that are still to be filled in.
        let unrated = || ticket.party().players.iter().any(|it| it.stored_rating);
        match ticket.party().validate(&link.queue) {
            Err(InvalidParty::RatingsTooFarApart { .. }) if unrated() => {}
            Err(InvalidParty::NoUsableRegion) if signed || link.queue.signed_pings => {}
            checked => checked?,
        }
        is_backed_up |= links.driver.is_backed_up(link.lease);
    }
    if !ready || is_backed_up {
        return Err(TicketRefusal::Unavailable);
    }
    Ok(())
}
