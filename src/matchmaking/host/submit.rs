//! Checks a new ticket as far as this node can, and sends it to its queue's coordinator.

use std::sync::Arc;

use bevy_ecs::prelude::*;

use super::{LiveTickets, Progress, follow};
use crate::{
    Players, StoreStatus,
    matchmaking::{
        InvalidParty, Queues, SubmitTicket, Ticket, TicketRefusal, TicketStatus,
        line::Tick,
        lines::Lines,
        meters,
        stream::{Application, Request},
    },
};

/// The most submits that wait for a cancel, which takes long only in an outage.
const MAX_DEFERRED: usize = 4096;

pub(super) fn submit(world: &mut World, mut request: SubmitTicket) {
    let Tick { now, node, .. } = *world.resource();
    let players = world.resource::<Players>();
    let data = &mut request.ticket;
    for (player, standing) in data.party.players.iter().zip(&mut data.standings) {
        (standing.host, standing.has_entity) = (node, players.get(&player.id).is_some());
    }
    data.since = now;
    let (ticket, signed) = (Ticket(Arc::new(request.ticket)), request.signed);

    let tickets = world.resource::<LiveTickets>();
    if let Some(known) = tickets.ticket(ticket.id()) {
        return match known.repeats(&ticket) {
            true => repeat(world, known),
            false => turn_away(world, ticket, TicketRefusal::IdTaken),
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
        return turn_away(world, ticket, refusal);
    }
    // A player who changes queues cancels and submits in one breath.
    if holders().next().is_some() {
        if tickets.deferred.len() >= MAX_DEFERRED {
            return turn_away(world, ticket, TicketRefusal::Unavailable);
        }
        let ticket = Arc::unwrap_or_clone(ticket.0);
        let mut tickets = world.resource_mut::<LiveTickets>();
        return tickets.deferred.push(SubmitTicket { ticket, signed });
    }
    if let Err(why) = check(world, &ticket, !signed.is_empty()) {
        return turn_away(world, ticket, why);
    }
    follow::track(world, &ticket, true);
    #[cfg(feature = "signed_pings")]
    if !signed.is_empty() {
        return super::pings::enqueue(world, ticket, signed);
    }
    let application = Application {
        ticket,
        vectors: Vec::new(),
        refusal: None,
    };
    send(world, application);
}

pub(super) fn send(world: &mut World, application: Application) {
    let queue = application.ticket.queue().clone();
    let mut lines = world.resource_mut::<Lines>();
    lines.send(&queue, Request::Submit(application));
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
fn turn_away(world: &mut World, ticket: Ticket, why: TicketRefusal) {
    meters::refused(ticket.queue(), &why);
    follow::announce(world, ticket.with_status(TicketStatus::Refused(why)), None);
}

fn check(world: &mut World, ticket: &Ticket, signed: bool) -> Result<(), TicketRefusal> {
    if !world.contains_resource::<Queues>() {
        return Err(TicketRefusal::Unavailable);
    }
    let ready = *world.resource::<StoreStatus>() == StoreStatus::Ready;
    let mut lines = world.resource_mut::<Lines>();
    let line = lines
        .open(ticket.queue())
        .ok_or(TicketRefusal::UnknownQueue)?;
    // This is what keeps a NaN, which JSON cannot hold, out of the store. The last two checks may
    // need ratings and round trips that are still to be filled in.
    let unrated = || ticket.party().players.iter().any(|it| it.stored_rating);
    match ticket.party().validate(&line.queue) {
        Err(InvalidParty::RatingsTooFarApart { .. }) if unrated() => {}
        Err(InvalidParty::NoUsableRegion) if signed || line.queue.signed_pings => {}
        checked => checked?,
    }
    if !ready || line.link.is_backed_up() {
        return Err(TicketRefusal::Unavailable);
    }
    Ok(())
}
