//! Swaps tickets for their results.

use std::{mem, ops::Bound, sync::Arc};

use bevy_ecs::prelude::*;
use tracing::{debug, error};

use super::{
    trader::{Trader, current_trader},
    worklist::{RETRY, Worklist},
};
use crate::{
    clock::Alarm,
    notify::notify,
    text::Printable,
    trade::{
        ClaimTicketId, Held, Outcome, PutError, Refusal, Storage, Tickets, TradeAction,
        TradeBlocked, TradeDelivered, TradeLink, TradeRequest, WaitingResult,
        protocol::ChangedResult, records::without_payload,
    },
};

pub(in crate::trade) fn deliver(world: &mut World) {
    let link = world.resource::<TradeLink>();
    let (now, mut slice) = (link.now(), link.driver.budget.begin());
    let worklist = world.resource_mut::<Worklist>().into_inner();
    if worklist.next_retry <= now || worklist.next_retry > now + RETRY {
        worklist.next_retry = now + RETRY;
        for player in mem::take(&mut worklist.blocked) {
            worklist.due.insert(player);
        }
    }
    while slice.step()
        && let Some(player) = world.resource_mut::<Worklist>().due.pop()
    {
        deliver_to(world, player);
    }
    if world.resource::<Worklist>().due.first().is_some() {
        world.resource_mut::<Alarm>().unfinished = true;
    }
    world.resource_mut::<TradeLink>().driver.budget.end(slice);
}

fn deliver_to(world: &mut World, player: Entity) -> Option<()> {
    let mut after = Bound::Unbounded;
    while let Some(&ticket) = current_trader(world, player)
        .ok()?
        .deposits
        .blocked
        .range((after, Bound::Unbounded))
        .next()
    {
        after = Bound::Excluded(ticket);
        if let Some(Err(PutError::NoRoom)) = redeem(world, player, ticket, None) {
            break;
        }
    }
    for ticket in mem::take(&mut world.get_mut::<Trader>(player)?.deposits.due) {
        deliver_one(world, player, ticket, None);
    }
    if !world.get::<Trader>(player)?.deposits.blocked.is_empty() {
        world.resource_mut::<Worklist>().blocked.insert(player);
    }
    Some(())
}

pub(super) fn claimable(
    world: &World,
    request: &TradeRequest,
) -> Result<Vec<ClaimTicketId>, Refusal> {
    let results = current_trader(world, request.player)?
        .deposits
        .results
        .values();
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
        match deliver_one(world, request.player, ticket, request.id) {
            Some(Ok(())) if request.action == TradeAction::Claim => return,
            Some(Err(PutError::NoRoom)) => return,
            _ => {}
        }
    }
}

/// Redeems a ticket, or tells the player why its result waits.
fn deliver_one(
    world: &mut World,
    player: Entity,
    ticket: ClaimTicketId,
    request_id: Option<u64>,
) -> Option<Result<(), PutError>> {
    let Err(reason) = redeem(world, player, ticket, request_id)? else {
        return Some(Ok(()));
    };
    debug!(%ticket, reason = %Printable(&reason.to_string()), "delivery blocked");
    let deposits = &mut world.get_mut::<Trader>(player)?.into_inner().deposits;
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
    world.resource_mut::<Worklist>().blocked.insert(player);
    let result = WaitingResult::of(&outcome);
    notify(
        world,
        TradeBlocked {
            player,
            result,
            reason: reason.clone(),
            request_id,
        },
    );
    Some(Err(reason))
}

/// Swaps a ticket for its result in one step. It gives `None` if the ticket is no longer there.
fn redeem(
    world: &mut World,
    player: Entity,
    ticket: ClaimTicketId,
    request_id: Option<u64>,
) -> Option<Result<(), PutError>> {
    let outcome = current_trader(world, player)
        .ok()?
        .deposits
        .results
        .get(&ticket)?
        .clone();
    world.get::<Tickets>(player)?.get(ticket)?;
    let storage = Storage::of(world)?;
    if let Err(reason) = storage.put(world, player, &outcome) {
        return Some(Err(reason));
    }
    world.get_mut::<Tickets>(player)?.remove(ticket);
    let found = storage.find(world, player, &outcome.received.id);
    let (outcome, changed) = as_delivered(outcome, found);
    let mut trader = world.get_mut::<Trader>(player)?;
    trader.deposits.remove_result(ticket);
    let mut progress = trader.progress.lock();
    progress.settle.insert(ticket, outcome.revision);
    progress.changed.extend(changed);
    drop(progress);
    let without_saves = Storage::is_unsaved(world);
    let mut worklist = world.resource_mut::<Worklist>();
    worklist.unsaved.insert(player);
    worklist.redeemed.extend(without_saves.then_some(ticket));
    debug!(%ticket, pokemon = %outcome.received.id, "delivered");
    notify(
        world,
        TradeDelivered {
            player,
            outcome,
            request_id,
        },
    );
    Some(Ok(()))
}

/// The outcome with the Pokemon as `put` left it, and what other nodes must learn to announce it.
fn as_delivered(
    outcome: Arc<Outcome>,
    found: Option<Held>,
) -> (Arc<Outcome>, Option<ChangedResult>) {
    let traded = &outcome.received;
    let Some(Held { pokemon, .. }) =
        found.filter(|it| it.pokemon.id == traded.id && it.pokemon != **traded)
    else {
        return (outcome, None);
    };
    let (ticket, received) = (outcome.ticket, Arc::new(pokemon));
    let pokemon = without_payload(&received);
    let is_news = outcome.cause.is_trade()
        && pokemon != without_payload(traded)
        && pokemon.is_within_limits();
    let delivered = Outcome {
        received,
        ..Arc::unwrap_or_clone(outcome)
    };
    (
        delivered.into(),
        is_news.then_some(ChangedResult { ticket, pokemon }),
    )
}
