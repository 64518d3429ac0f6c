//! Swaps tickets for their results.

use std::{mem, ops::Bound};

use bevy_ecs::prelude::*;
use tracing::error;

use super::{Desk, RETRY, standing, standing::Standing};
use crate::{
    clock::Clock,
    notify::notify,
    text::Printable,
    trade::{
        ClaimTicketId, PutError, Refusal, Storage, Tickets, TradeAction, TradeBlocked,
        TradeDelivered, TradeRequest, WaitingResult,
    },
};

pub(in crate::trade) fn deliver(world: &mut World) {
    let now = world.resource::<Clock>().now();
    let desk = world.resource_mut::<Desk>().into_inner();
    if desk.next_retry <= now || desk.next_retry > now + RETRY {
        desk.next_retry = now + RETRY;
        desk.due.append(&mut desk.blocked);
    }
    for player in mem::take(&mut desk.due) {
        deliver_to(world, player);
    }
}

fn deliver_to(world: &mut World, player: Entity) -> Option<()> {
    let mut after = Bound::Unbounded;
    while let Some(&ticket) = standing(world, player)
        .ok()?
        .deposits
        .blocked
        .range((after, Bound::Unbounded))
        .next()
    {
        after = Bound::Excluded(ticket);
        if let Some(Err(PutError::NoRoom)) = redeem(world, player, ticket) {
            break;
        }
    }
    for ticket in mem::take(&mut world.get_mut::<Standing>(player)?.deposits.due) {
        hand_over(world, player, ticket);
    }
    if !world.get::<Standing>(player)?.deposits.blocked.is_empty() {
        world.resource_mut::<Desk>().blocked.insert(player);
    }
    Some(())
}

pub(super) fn claimable(
    world: &World,
    request: &TradeRequest,
) -> Result<Vec<ClaimTicketId>, Refusal> {
    let results = standing(world, request.player)?.deposits.results.values();
    let wanted = results.filter(|outcome| request.covers(&outcome.channel, &outcome.sent.id));
    let tickets: Vec<_> = wanted.map(|outcome| outcome.ticket).collect();
    if tickets.is_empty() {
        Err(Refusal::NothingToClaim)
    } else {
        Ok(tickets)
    }
}

/// A result that the game cannot decode does not stand in the way of those behind it.
pub(super) fn claim(world: &mut World, request: &TradeRequest, tickets: Vec<ClaimTicketId>) {
    for ticket in tickets {
        match hand_over(world, request.player, ticket) {
            Some(Ok(())) if request.action == TradeAction::Claim => return,
            Some(Err(PutError::NoRoom)) => return,
            _ => {}
        }
    }
}

/// Redeems a ticket, or tells the player why its result waits.
fn hand_over(
    world: &mut World,
    player: Entity,
    ticket: ClaimTicketId,
) -> Option<Result<(), PutError>> {
    let Err(reason) = redeem(world, player, ticket)? else {
        return Some(Ok(()));
    };
    let deposits = &mut world.get_mut::<Standing>(player)?.into_inner().deposits;
    let outcome = deposits.results.get(&ticket)?.clone();
    if !outcome.hidden {
        deposits.due.remove(&ticket);
        deposits.blocked.insert(ticket);
    }
    if let PutError::Undecodable(why) = &reason
        && deposits.undecodable.insert(ticket)
    {
        let (pokemon, version) = (&outcome.received.id, outcome.received.payload.version);
        error!(
            "the result of {} waits: Pokemon `{pokemon}` has a payload of version {version} that the game cannot decode: {}",
            outcome.player,
            Printable(why)
        );
    }
    world.resource_mut::<Desk>().blocked.insert(player);
    let result = WaitingResult::of(&outcome);
    notify(
        world,
        TradeBlocked {
            player,
            result,
            reason: reason.clone(),
        },
    );
    Some(Err(reason))
}

/// One step, and only if the ticket is still there. Gives `None` if there is nothing to try.
fn redeem(
    world: &mut World,
    player: Entity,
    ticket: ClaimTicketId,
) -> Option<Result<(), PutError>> {
    let outcome = standing(world, player)
        .ok()?
        .deposits
        .results
        .get(&ticket)?
        .clone();
    world.get::<Tickets>(player)?.get(ticket)?;
    if let Err(reason) = Storage::of(world)?.put(world, player, &outcome) {
        return Some(Err(reason));
    }
    world.get_mut::<Tickets>(player)?.remove(ticket);
    let mut standing = world.get_mut::<Standing>(player)?;
    standing.deposits.remove_result(ticket);
    standing.gate.lock().settle.insert(ticket, outcome.revision);
    let without_saves = Storage::is_unsaved(world);
    let mut desk = world.resource_mut::<Desk>();
    desk.unsaved.insert(player);
    desk.redeemed.extend(without_saves.then_some(ticket));
    notify(world, TradeDelivered { player, outcome });
    Some(Ok(()))
}
