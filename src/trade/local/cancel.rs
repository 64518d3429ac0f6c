//! Asks the coordinator for offers back. It alone decides between a cancel and a match.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use tracing::debug;

use super::trader::{Trader, current_trader};
use crate::clock::Clock;
use crate::trade::{
    ClaimTicketId, Refusal, Request, TradeLink, TradeRequest, active_rules::ActiveRules,
    protocol::Report,
};

pub(super) fn check(world: &World, request: &TradeRequest) -> Result<Vec<ClaimTicketId>, Refusal> {
    let deposits = &current_trader(world, request.player)?.deposits;
    // Two cancels of one ticket get one answer, so a numbered one is refused rather than unanswered.
    let is_repeat = |ticket| request.id.is_some() && deposits.cancelling.contains_key(ticket);
    let wanted: Vec<_> = (deposits.open_tickets())
        .filter(|ticket| {
            request.covers(&ticket.channel, &ticket.pokemon.id) && !is_repeat(&ticket.id)
        })
        .collect();
    let now = world.resource::<Clock>().now();
    let rules = ActiveRules::of(world);
    let paused = &world.resource::<TradeLink>().notice().paused;
    let allowed = wanted.iter().filter(|ticket| {
        rules
            .as_ref()
            .is_none_or(|rules| rules.may_cancel(&ticket.channel, paused, now))
    });
    let allowed: Vec<_> = allowed.map(|ticket| ticket.id).collect();
    if !allowed.is_empty() {
        Ok(allowed)
    } else if rules.is_some_and(|rules| !rules.config.allow_cancel_queued) {
        Err(Refusal::CancelDisabled)
    } else {
        Err(Refusal::NothingQueued)
    }
}

pub(super) fn send(world: &mut World, request: &TradeRequest, mut tickets: Vec<ClaimTicketId>) {
    let Some(trader) = world.get_mut::<Trader>(request.player).map(Mut::into_inner) else {
        return;
    };
    for ticket in &tickets {
        debug!(%ticket, "cancel requested");
    }
    let mut progress = trader.progress.lock();
    // One that is already being cancelled gets one answer for both requests.
    let (cancelling, request) = (&mut trader.deposits.cancelling, Arc::new(request.clone()));
    tickets.retain(|ticket| !cancelling.contains_key(ticket));
    cancelling.extend(tickets.iter().map(|ticket| (*ticket, request.clone())));
    let (unsaved, submitted): (Vec<_>, _) = tickets
        .into_iter()
        .partition(|ticket| progress.submit.contains(ticket));
    progress.cancel.extend(unsaved);
    drop(progress);
    if !submitted.is_empty() {
        let report = Report {
            player: trader.player.clone(),
            revision: 0,
            submit: Vec::new(),
            cancel: submitted,
            settle: Vec::new(),
            changed: Vec::new(),
        };
        world
            .resource_mut::<TradeLink>()
            .send(Request::Report(report));
    }
}
