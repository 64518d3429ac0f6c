//! Turns committed events into notifications for the players who are here.
//!
//! An event can be older than what a player's standing was loaded with, so a ticket only ever
//! moves forward.

use std::sync::Arc;

use bevy_ecs::prelude::*;

use super::{
    Desk,
    arrival::ask_again_about,
    refuse,
    standing::{Phase, Standing},
    submit::OpenOffers,
};
use crate::{
    clock::{Clock, Countdown},
    notify::notify,
    player::Players,
    trade::{
        Cause, Offer, Outcome, Refusal, Request, Storage, Tickets, TradeAction, TradeCancelled,
        TradeEvent, TradeLink, TradeMatched, TradeQueued, TradeReady, WaitingResult, records::Live,
        ticket::Ticket,
    },
};

pub(in crate::trade) fn hear(world: &mut World, event: &TradeEvent) -> Option<()> {
    if let TradeEvent::Claimed { ticket, .. } = event {
        world.resource_mut::<Desk>().redeemed.remove(ticket);
    }
    let player = world.resource::<Players>().get(event.player()?)?;
    let (phase, revision) = (
        world.get::<Standing>(player)?.phase,
        world.get::<Tickets>(player)?.revision(),
    );
    let outrun = event.proved_revision() > revision
        && phase != Phase::Loading
        && !Storage::is_unsaved(world);
    let records_changed = matches!(
        event,
        TradeEvent::RollbackAccepted(_) | TradeEvent::WrittenOff(_)
    );
    if outrun || records_changed {
        ask_again_about(world, player);
        return None;
    }
    if phase != Phase::Current {
        return None;
    }
    match event {
        TradeEvent::Queued(offer) => queued(world, player, offer),
        TradeEvent::Ready(outcome) => ready(world, player, outcome),
        TradeEvent::CancelRefused {
            tickets, reason, ..
        } => {
            let cancelling = &mut world
                .get_mut::<Standing>(player)?
                .into_inner()
                .deposits
                .cancelling;
            let answered = tickets
                .iter()
                .filter(|ticket| cancelling.remove(ticket))
                .count();
            (answered > 0).then(|| refuse(world, player, TradeAction::Cancel, reason.clone()))
        }
        TradeEvent::RolledBack(save) if save.revision < revision => {
            world
                .resource_mut::<TradeLink>()
                .send(Request::SaveRestored(save.player.clone()));
            None
        }
        TradeEvent::CooldownReset { channel, .. } => world
            .get_mut::<Standing>(player)?
            .cooldowns
            .remove(channel)
            .map(drop),
        _ => None,
    }
}

fn queued(world: &mut World, player: Entity, offer: &Arc<Offer>) -> Option<()> {
    let now = world.resource::<Clock>().now();
    if Storage::is_unsaved(world) && world.get::<Tickets>(player)?.get(offer.ticket).is_none() {
        // It was still on its way from the player's last visit when this one began.
        let ticket = Ticket::from(&Live::Queued(offer.clone()));
        world.get_mut::<Tickets>(player)?.insert(ticket.clone());
        world
            .get_mut::<Standing>(player)?
            .expect(ticket, None, offer.queued_at);
    }
    let mut standing = world.get_mut::<Standing>(player)?;
    let open = standing
        .deposits
        .undecided
        .get_mut(&offer.ticket)
        .filter(|open| open.accepted.is_none())?;
    open.accepted = Some(offer.clone());
    let cooldown = Countdown::new(offer.queued_at, offer.cooldown_ends - offer.queued_at);
    standing
        .cooldowns
        .insert(offer.channel.clone(), cooldown.corrected(now));
    world.resource_mut::<OpenOffers>().accept(offer.ticket);
    let offer = offer.clone();
    notify(world, TradeQueued { player, offer });
    Some(())
}

fn ready(world: &mut World, player: Entity, outcome: &Arc<Outcome>) -> Option<()> {
    let now = world.resource::<Clock>().now();
    let mut standing = world.get_mut::<Standing>(player)?;
    standing.deposits.decide(outcome)?;
    match &outcome.cause {
        Cause::Cancel => drop(standing.deposits.cancelling.remove(&outcome.ticket)),
        Cause::Refusal(Refusal::Cooldown(left)) => {
            let cooldown = Countdown::new(outcome.decided_at, *left).corrected(now);
            standing.cooldowns.insert(outcome.channel.clone(), cooldown);
        }
        // The cooldown that was assumed for it never began.
        Cause::Refusal(_) => drop(standing.cooldowns.remove(&outcome.channel)),
        _ => {}
    }
    world
        .resource_mut::<OpenOffers>()
        .remove(outcome.ticket, &outcome.sent.id);
    world.resource_mut::<Desk>().due.insert(player);

    match &outcome.cause {
        Cause::PlayerTrade { .. } | Cause::PoolTrade { .. } => {
            let matched = TradeMatched {
                player,
                ticket: outcome.ticket,
                channel: outcome.channel.clone(),
                sent: outcome.sent.clone(),
                with_pool: matches!(outcome.cause, Cause::PoolTrade { .. }),
            };
            notify(world, matched);
        }
        Cause::Cancel => notify(
            world,
            TradeCancelled {
                player,
                outcome: outcome.clone(),
            },
        ),
        Cause::Refusal(reason) => refuse(world, player, TradeAction::Submit, reason.clone()),
        Cause::Return(_) => {}
    }
    let result = WaitingResult::of(outcome);
    notify(world, TradeReady { player, result });
    Some(())
}
