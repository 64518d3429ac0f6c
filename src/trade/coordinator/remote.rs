//! The coordinator's answer to each request of a remote game.

use std::sync::Arc;

use bevy_ecs::prelude::*;

use super::{
    decisions::{Decisions, Entries},
    requests::{Submitted, accept, cancel, turn_away},
    state::GameView,
};
use crate::{
    node::Node,
    trade::{
        Cause, ClaimTicketId, Refusal, TradeEvent,
        meta::MetaReader,
        remote::{id::RemoteKey, intake::RemoteStep, request::RemoteOffer},
        ticket::ClaimTicket,
        validation::validate,
    },
};

type State<'w, 's> = ParamSet<
    'w,
    's,
    (
        GameView<'static>,
        Decisions<'static, 'static>,
        ResMut<'static, Node>,
    ),
>;

pub(super) fn decide_requests(mut state: State, entries: Entries) {
    let mut slice = state.p1().link.begin_intake();
    while slice.step()
        && let Some(step) = state.p1().link.intake.remote.pop_front()
    {
        match step {
            RemoteStep::Withdraw(id) => state.p1().link.stage(TradeEvent::Withdrawn(id)),
            RemoteStep::Submit(key, offer) => submit(&mut state, key, &offer),
            RemoteStep::Cancel(offer) => {
                let (tickets, id) = (vec![offer.ticket], offer.offer_id());
                cancel(&mut state.p1(), &entries, &offer.player, tickets, id);
            }
            RemoteStep::Reveal(offer, outcome) => state.p1().link.stage(TradeEvent::Revealed {
                ticket: outcome.ticket,
                player: outcome.player.clone(),
                offer,
            }),
            RemoteStep::Settle(outcome) => state.p1().link.stage(TradeEvent::Claimed {
                ticket: outcome.ticket,
                player: outcome.player.clone(),
                revision: 0,
                delivered: None,
                offer: outcome.offer_id().cloned(),
            }),
        }
    }
    state.p1().link.driver.budget.end(slice);
}

fn submit(state: &mut State, key: Arc<RemoteKey>, offer: &RemoteOffer) {
    let now = state.p1().link.now();
    let id = state.p2().fresh_id(now);
    let id = id.expect("this system runs once the node has a number");
    let GameView { world, coordinator } = state.p0();
    let (reader, meta, wish) = (world.resource::<MetaReader>(), offer.meta(), offer.wish());
    let channel = coordinator.rules.channels.get(&offer.channel);
    let cooldown = channel.map(|channel| reader.cooldown(Some(&meta), &channel.config));
    let ticket = ClaimTicket {
        id: ClaimTicketId(id),
        revision: 0,
        channel: offer.channel.clone(),
        cooldown_millis: cooldown.unwrap_or_default().as_millis() as u64,
        pokemon: offer.pokemon.clone(),
        wish: wish.clone().unwrap_or_default(),
        daily_limit: reader.daily_limit(Some(&meta), &offer.channel),
    };
    let facts = Submitted {
        coordinator: &coordinator,
        now,
        player: &offer.player,
        ticket: &ticket,
        permissions: Some(&offer.permissions()),
    };
    let band = if key.withdrawn {
        Err(Cause::Cancel)
    } else if coordinator.rolled_back.contains(&offer.player) {
        Err(Cause::Refusal(Refusal::RolledBack))
    } else {
        let checked =
            wish.and_then(|_| validate(world, &coordinator.rules, Some(&offer.channel), &facts));
        checked
            .map(|accepted| accepted.band)
            .map_err(Cause::Refusal)
    };
    let player = offer.player.clone();
    match band {
        Ok(band) => accept(&mut state.p1(), player, &ticket, Some(key), band),
        Err(cause) => turn_away(&mut state.p1(), player, &ticket, Some(key), cause),
    }
}
