//! The coordinator's answer to each submit, cancel and settle.

use std::{mem, sync::Arc, time::Duration};

use bevy_ecs::prelude::*;

use super::{
    decisions::{Decisions, Entries},
    state::{Coordinator, GameView},
};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    trade::{
        Band, Cause, ChannelId, ClaimTicketId, Offer, Outcome, Refusal, TradeEvent,
        records::CooldownRecord,
        ticket::ClaimTicket,
        validation::{Facts, validate},
    },
};

/// A player stops counting as rolled back at the first sign of a current save, so that no admin is
/// asked to accept the old one.
pub(super) fn note_loaded_saves(mut decisions: Decisions) {
    for (player, rolled_back) in mem::take(&mut decisions.link.intake.saves) {
        if let Some(save) = rolled_back {
            decisions.coordinator.rolled_back.insert(player);
            decisions.link.stage(TradeEvent::RolledBack(save));
        } else if decisions.coordinator.rolled_back.remove(&player) {
            decisions.link.stage(TradeEvent::SaveRestored(player));
        }
    }
}

pub(super) fn decide_submits(mut state: ParamSet<(GameView, Decisions)>) {
    let decisions = state.p1();
    let (now, mut slice) = (decisions.link.now(), decisions.link.begin_intake());
    while slice.step()
        && let Some((player, ticket)) = state.p1().link.intake.submits.pop_front()
    {
        let GameView { world, coordinator } = state.p0();
        let facts = Submitted {
            coordinator: &coordinator,
            now,
            player: &player,
            ticket: &ticket,
        };
        let checked = validate(world, &coordinator.rules, Some(&ticket.channel), &facts);
        match checked.map(|accepted| accepted.band) {
            Ok(band) => accept(&mut state.p1(), player, ticket, band),
            Err(refusal) => refuse(&mut state.p1(), player, ticket, refusal),
        }
    }
    state.p1().link.driver.budget.end(slice);
}

/// A cancel can travel with its submit, so these wait until all submits are decided.
pub(super) fn decide_cancels_and_settles(mut decisions: Decisions, entries: Entries) {
    let mut slice = decisions.link.begin_intake();
    while decisions.link.intake.submits.is_empty()
        && slice.step()
        && let Some(report) = decisions.link.intake.reports.pop_front()
    {
        cancel(&mut decisions, &entries, &report.player, report.cancel);
        for ticket in report.settle {
            let (player, revision) = (report.player.clone(), report.revision);
            decisions.link.stage(TradeEvent::Claimed {
                ticket,
                player,
                revision,
            });
        }
    }
    decisions.link.driver.budget.end(slice);
}

fn accept(decisions: &mut Decisions, player: PlayerId, ticket: ClaimTicket, band: Option<Band>) {
    let (coordinator, queued_at) = (&mut *decisions.coordinator, decisions.link.now());
    coordinator.last_order += 1;
    let offer = Arc::new(Offer {
        ticket: ticket.id,
        player,
        channel: ticket.channel,
        pokemon: ticket.pokemon,
        queued_at,
        cooldown_ends: queued_at + Duration::from_millis(ticket.cooldown_millis),
        order: coordinator.last_order,
        revision: ticket.revision,
    });
    decisions.link.stage(TradeEvent::Queued(offer.clone()));
    if let Some(record) = CooldownRecord::started_by(&offer) {
        coordinator.start_cooldown(&mut decisions.commands, record);
    }
    coordinator.spawn_entry(&mut decisions.commands, offer, band);
}

/// A refusal is a result like any other, so that the ticket has one ending however often it is sent.
fn refuse(decisions: &mut Decisions, player: PlayerId, ticket: ClaimTicket, refusal: Refusal) {
    let now = decisions.link.now();
    let outcome = Outcome {
        ticket: ticket.id,
        player,
        channel: ticket.channel,
        sent: ticket.pokemon.clone(),
        received: ticket.pokemon,
        cause: Cause::Refusal(refusal),
        hidden: false,
        queued_at: now,
        decided_at: now,
        revision: ticket.revision,
    };
    decisions.link.stage(TradeEvent::Ready(Arc::new(outcome)));
}

fn cancel(
    decisions: &mut Decisions,
    entries: &Entries,
    player: &PlayerId,
    mut tickets: Vec<ClaimTicketId>,
) {
    let mut reason = Refusal::NothingQueued;
    tickets.retain(|ticket| {
        let Coordinator {
            rules,
            paused,
            index,
            ..
        } = &*decisions.coordinator;
        let entry = index
            .tickets
            .get(ticket)
            .and_then(|it| entries.get(*it).ok());
        let Some(entry) = entry.filter(|entry| entry.offer.player == *player) else {
            return true;
        };
        let allowed = rules.may_cancel(&entry.offer.channel, paused);
        if allowed {
            decisions.send_back(entry, Cause::Cancel);
        } else {
            reason = Refusal::CancelDisabled;
        }
        !allowed
    });
    if !tickets.is_empty() {
        let player = player.clone();
        decisions.link.stage(TradeEvent::CancelRefused {
            player,
            tickets,
            reason,
        });
    }
}

/// The player's node has already checked the permission, and that the Pokemon is theirs to give.
struct Submitted<'a> {
    coordinator: &'a Coordinator,
    now: Timestamp,
    player: &'a PlayerId,
    ticket: &'a ClaimTicket,
}

impl Facts for Submitted<'_> {
    fn player(&self) -> &PlayerId {
        self.player
    }

    fn is_paused(&self, channel: &ChannelId) -> bool {
        self.coordinator.paused.contains(channel)
    }

    fn has_permission(&self, _: &str) -> bool {
        true
    }

    fn queued_by_player(&self, channel: &ChannelId) -> usize {
        let queue = self.coordinator.index.queues.get(channel);
        queue.map_or(0, |queue| queue.count_of(self.player))
    }

    fn depth(&self, channel: &ChannelId) -> usize {
        let queue = self.coordinator.index.queues.get(channel);
        queue.map_or(0, |queue| queue.by_age.len())
    }

    fn cooldown_left(&self, channel: &ChannelId) -> Duration {
        let mut running = self.coordinator.index.cooldowns.of(self.player);
        let found = running.find(|(running_in, ..)| running_in == channel);
        found.map_or(Duration::ZERO, |(_, end, _)| *end - self.now)
    }

    fn pokemon(&self, _: bool) -> Result<Arc<Pokemon>, Refusal> {
        Ok(self.ticket.pokemon.clone())
    }

    fn is_in_trade(&self, pokemon: &PokemonId) -> bool {
        self.coordinator.holds(pokemon)
    }
}
