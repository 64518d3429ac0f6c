//! Asks the coordinator for offers back. It alone decides between a cancel and a match.

use bevy_ecs::prelude::*;

use super::{standing, standing::Standing};
use crate::trade::{
    ClaimTicketId, Refusal, Request, TradeLink, TradeRequest, rulebook::Rulebook, stream::Report,
};

pub(super) fn check(world: &World, request: &TradeRequest) -> Result<Vec<ClaimTicketId>, Refusal> {
    let open = standing(world, request.player)?
        .deposits
        .undecided
        .values()
        .map(|open| &open.ticket);
    let wanted: Vec<_> = open
        .filter(|ticket| request.covers(&ticket.channel, &ticket.pokemon.id))
        .collect();
    let rules = Rulebook::of(world);
    let paused = &world.resource::<TradeLink>().notice().paused;
    let allowed = wanted.iter().filter(|ticket| {
        rules
            .as_ref()
            .is_none_or(|rules| rules.may_cancel(&ticket.channel, paused))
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

pub(super) fn send(world: &mut World, player: Entity, mut tickets: Vec<ClaimTicketId>) {
    let Some(standing) = world.get_mut::<Standing>(player).map(Mut::into_inner) else {
        return;
    };
    let mut gate = standing.gate.lock();
    // One that is already being cancelled gets one answer for both requests.
    tickets.retain(|ticket| standing.deposits.cancelling.insert(*ticket));
    let (gated, submitted): (Vec<_>, _) = tickets
        .into_iter()
        .partition(|ticket| gate.submit.contains(ticket));
    gate.cancel.extend(gated);
    drop(gate);
    if !submitted.is_empty() {
        let report = Report {
            player: standing.player.clone(),
            revision: 0,
            submit: Vec::new(),
            cancel: submitted,
            settle: Vec::new(),
        };
        world
            .resource_mut::<TradeLink>()
            .send(Request::Report(report));
    }
}
