//! Turns committed events into notifications for the players who are here.
//!
//! An event can be older than the records that a player was loaded with, so a ticket only ever
//! moves forward.

use std::sync::Arc;

use bevy_ecs::prelude::*;

use super::{
    arrival::ask_again_about,
    open_offers::OpenOffers,
    requests::refuse,
    trader::{Phase, Trader},
    worklist::Worklist,
};
use crate::{
    clock::Countdown,
    notify::notify,
    player::Players,
    trade::{
        Cause, DailyUse, Offer, Outcome, Refusal, Request, Storage, Tickets, TradeCancelled,
        TradeEvent, TradeLink, TradeMatched, TradeQueued, TradeReady, TradeRequest, WaitingResult,
        listed_offers::ListedOffers, records::Live, ticket::ClaimTicket,
    },
};

pub(in crate::trade) fn apply_event(world: &mut World, event: &TradeEvent) -> Option<()> {
    match event {
        TradeEvent::Queued(_) | TradeEvent::Ready(_) => {
            world.resource_mut::<ListedOffers>().follow(event)
        }
        TradeEvent::Claimed { ticket, .. } => {
            world.resource_mut::<Worklist>().redeemed.remove(ticket);
        }
        TradeEvent::DailyCount {
            players,
            channel,
            today,
        } => {
            for player in players {
                if let Some(player) = world.resource::<Players>().get(player)
                    && let Some(mut trader) = world.get_mut::<Trader>(player)
                {
                    trader.daily.insert(channel.clone(), *today);
                }
            }
        }
        _ => {}
    }
    let player = world.resource::<Players>().get(event.player()?)?;
    let (phase, revision) = (
        world.get::<Trader>(player)?.phase,
        world.get::<Tickets>(player)?.revision(),
    );
    let is_save_outdated = event.proved_revision() > revision
        && phase != Phase::Loading
        && !Storage::is_unsaved(world);
    let records_changed = matches!(
        event,
        TradeEvent::RollbackAccepted(_) | TradeEvent::WrittenOff(_)
    );
    if is_save_outdated || records_changed {
        ask_again_about(world, player);
        return None;
    }
    if phase != Phase::Current {
        return None;
    }
    match event {
        TradeEvent::Queued(offer) if offer.remote.is_some() => start_cooldown(world, player, offer),
        TradeEvent::Queued(offer) => queued(world, player, offer),
        TradeEvent::Ready(outcome) => ready(world, player, outcome),
        TradeEvent::CancelRefused {
            tickets, reason, ..
        } => {
            let cancelling = &mut world
                .get_mut::<Trader>(player)?
                .into_inner()
                .deposits
                .cancelling;
            let mut requests =
                Vec::from_iter(tickets.iter().filter_map(|it| cancelling.remove(it)));
            requests.sort_by_key(|request| request.id);
            requests.dedup_by_key(|request| request.id);
            for request in requests {
                refuse(world, Arc::unwrap_or_clone(request), reason.clone());
            }
            None
        }
        TradeEvent::Banned(_) | TradeEvent::Unbanned(_) => {
            world.get_mut::<Trader>(player)?.is_banned = matches!(event, TradeEvent::Banned(_));
            None
        }
        TradeEvent::RolledBack(save) if save.revision < revision => {
            world
                .resource_mut::<TradeLink>()
                .send(Request::SaveRestored(save.player.clone()));
            None
        }
        TradeEvent::CooldownReset { channel, .. } => world
            .get_mut::<Trader>(player)?
            .cooldowns
            .remove(channel)
            .map(drop),
        _ => None,
    }
}

fn start_cooldown(world: &mut World, player: Entity, offer: &Offer) -> Option<()> {
    let cooldown = Countdown::new(offer.queued_at, offer.cooldown_ends - offer.queued_at);
    let cooldown = cooldown.corrected(world.resource::<TradeLink>().now());
    let mut trader = world.get_mut::<Trader>(player)?;
    trader.cooldowns.insert(offer.channel.clone(), cooldown);
    Some(())
}

fn queued(world: &mut World, player: Entity, offer: &Arc<Offer>) -> Option<()> {
    if Storage::is_unsaved(world) && world.get::<Tickets>(player)?.get(offer.ticket).is_none() {
        // It was still on its way from the player's last visit when this one began.
        let ticket = Arc::new(ClaimTicket::from(&Live::Queued(offer.clone())));
        world.get_mut::<Tickets>(player)?.insert(ticket.clone());
        world
            .get_mut::<Trader>(player)?
            .expect(ticket, None, offer.queued_at);
    }
    let mut trader = world.get_mut::<Trader>(player)?;
    trader.deposits.accept(offer)?;
    let request_id = trader.request_ids.remove(&offer.ticket);
    // The event with the count comes next, but the game may read the count when it is told of this one.
    if let Some(day_ends) = offer.counted_until {
        let earlier = trader.daily_use(&offer.channel, offer.queued_at);
        let (offers, limit) =
            earlier.map_or((1, None), |it| (it.offers.saturating_add(1), it.limit));
        trader.daily.insert(
            offer.channel.clone(),
            DailyUse {
                offers,
                limit,
                day_ends,
            },
        );
    }
    start_cooldown(world, player, offer);
    world.resource_mut::<OpenOffers>().accept(offer.ticket);
    let offer = offer.clone();
    notify(
        world,
        TradeQueued {
            player,
            offer,
            request_id,
        },
    );
    Some(())
}

fn ready(world: &mut World, player: Entity, outcome: &Arc<Outcome>) -> Option<()> {
    let now = world.resource::<TradeLink>().now();
    let mut trader = world.get_mut::<Trader>(player)?;
    trader.deposits.decide(outcome)?;
    let mut request_id = trader.request_ids.remove(&outcome.ticket);
    match &outcome.cause {
        Cause::Cancel => {
            let cancel = trader.deposits.cancelling.remove(&outcome.ticket);
            request_id = cancel.and_then(|request| request.id);
        }
        Cause::Refusal(Refusal::Cooldown(left)) => {
            let cooldown = Countdown::new(outcome.decided_at, *left).corrected(now);
            trader.cooldowns.insert(outcome.channel.clone(), cooldown);
        }
        // The cooldown that was assumed for it never began.
        Cause::Refusal(_) => drop(trader.cooldowns.remove(&outcome.channel)),
        _ => {}
    }
    world
        .resource_mut::<OpenOffers>()
        .remove(outcome.ticket, &outcome.sent.id);
    world.resource_mut::<Worklist>().due.insert(player);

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
                request_id,
            },
        ),
        Cause::Refusal(reason) => {
            let mut request = TradeRequest::submit(player, outcome.sent.id.clone());
            (request.channel, request.id) = (Some(outcome.channel.clone()), request_id);
            refuse(world, request, reason.clone());
        }
        Cause::Return(_) => {}
    }
    let result = WaitingResult::of(outcome);
    notify(world, TradeReady { player, result });
    Some(())
}
