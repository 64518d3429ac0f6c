//! The coordinator's answer to each submit, cancel and settle.

use std::{mem, sync::Arc, time::Duration};

use bevy_ecs::prelude::*;

use super::{
    Coordinator, admin,
    cooldown::{self, Cooldowns},
    holds, now,
    queue::{Queue, QueueEntry, Queues},
    rules, send_back, stage, write_off,
};
use crate::{
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    trade::{
        Band, Cause, ChannelId, ClaimTicketId, Offer, Outcome, Refusal, SaveMark, TradeEvent,
        records::CooldownRecord,
        rulebook::Rules,
        ticket::Ticket,
        validation::{Facts, validate},
    },
};

pub(super) fn decide(world: &mut World) {
    let rules = rules(world);
    let mut intake = mem::take(&mut world.resource_mut::<Coordinator>().intake);
    for (player, rolled_back) in intake.sightings {
        note_save(world, &player, rolled_back);
    }
    let mut submits = Vec::new();
    for report in &mut intake.reports {
        if !report.submit.is_empty() || !report.settle.is_empty() {
            note_save(world, &report.player, None);
        }
        submits.extend(
            report
                .submit
                .drain(..)
                .map(|ticket| (report.player.clone(), ticket)),
        );
    }
    // Offers join in the order in which they were made, not that in which their saves finished.
    submits.sort_by_key(|(_, ticket)| ticket.id);
    for (player, ticket) in submits {
        let facts = Submitted {
            world,
            player: &player,
            ticket: &ticket,
        };
        match validate(world, &rules, Some(&ticket.channel), &facts) {
            Ok(accepted) => accept(world, player, ticket, accepted.band),
            Err(refusal) => refuse(world, player, ticket, refusal),
        }
    }
    for report in intake.reports {
        let (player, revision) = (&report.player, report.revision);
        cancel(world, &rules, player, report.cancel);
        for ticket in report.settle {
            let player = player.clone();
            stage(
                world,
                TradeEvent::Claimed {
                    ticket,
                    player,
                    revision,
                },
            );
        }
    }

    // Last, so that no settle can follow the write-off of its ticket.
    for (dossier, revision) in intake.accepted_saves {
        write_off::finish_rollback(world, dossier, revision);
    }
    for (request, dossiers) in intake.admin {
        admin::act(world, request, dossiers);
    }
}

/// A mark goes at the first sign of a current save, so that no admin is asked to accept it.
fn note_save(world: &mut World, player: &PlayerId, rolled_back: Option<SaveMark>) {
    let marked = &mut world.resource_mut::<Coordinator>().into_inner().rolled_back;
    if let Some(save) = rolled_back {
        marked.insert(player.clone());
        stage(world, TradeEvent::RolledBack(save));
    } else if marked.remove(player) {
        stage(world, TradeEvent::SaveRestored(player.clone()));
    }
}

fn accept(world: &mut World, player: PlayerId, ticket: Ticket, band: Option<Band>) {
    let queued_at = now(world);
    let mut coordinator = world.resource_mut::<Coordinator>();
    coordinator.next_order += 1;
    let offer = Arc::new(Offer {
        ticket: ticket.id,
        player,
        channel: ticket.channel,
        pokemon: ticket.pokemon,
        queued_at,
        cooldown_ends: queued_at + Duration::from_millis(ticket.cooldown_millis),
        order: coordinator.next_order,
        revision: ticket.revision,
    });
    stage(world, TradeEvent::Queued(offer.clone()));
    if let Some(record) = CooldownRecord::started_by(&offer) {
        cooldown::start(world, record);
    }
    world.spawn(QueueEntry {
        offer,
        band,
        since: queued_at,
    });
}

/// A refusal is a result like any other, so that the ticket has one ending however often it is sent.
fn refuse(world: &mut World, player: PlayerId, ticket: Ticket, refusal: Refusal) {
    let now = now(world);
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
    stage(world, TradeEvent::Ready(Arc::new(outcome)));
}

fn cancel(world: &mut World, rules: &Rules, player: &PlayerId, mut tickets: Vec<ClaimTicketId>) {
    let mut reason = Refusal::NothingQueued;
    tickets.retain(|ticket| {
        let entry = world.resource::<Queues>().by_ticket(*ticket);
        let Some(entry) = entry.filter(|entry| entry.offer.player == *player).cloned() else {
            return true;
        };
        let allowed = rules.may_cancel(
            &entry.offer.channel,
            &world.resource::<Coordinator>().paused,
        );
        if allowed {
            send_back(world, &entry, Cause::Cancel);
        } else {
            reason = Refusal::CancelDisabled;
        }
        !allowed
    });
    if !tickets.is_empty() {
        let player = player.clone();
        stage(
            world,
            TradeEvent::CancelRefused {
                player,
                tickets,
                reason,
            },
        );
    }
}

/// The player's node has vouched for the permission and for the Pokemon being theirs to give.
struct Submitted<'a> {
    world: &'a World,
    player: &'a PlayerId,
    ticket: &'a Ticket,
}

impl Submitted<'_> {
    fn queue(&self, channel: &ChannelId) -> Option<&Queue> {
        self.world.resource::<Queues>().channels.get(channel)
    }
}

impl Facts for Submitted<'_> {
    fn player(&self) -> &PlayerId {
        self.player
    }

    fn is_paused(&self, channel: &ChannelId) -> bool {
        self.world
            .resource::<Coordinator>()
            .paused
            .contains(channel)
    }

    fn has_permission(&self, _: &str) -> bool {
        true
    }

    fn queued_by_player(&self, channel: &ChannelId) -> usize {
        self.queue(channel)
            .map_or(0, |queue| queue.count_of(self.player))
    }

    fn depth(&self, channel: &ChannelId) -> usize {
        self.queue(channel).map_or(0, Queue::len)
    }

    fn cooldown_left(&self, channel: &ChannelId) -> Duration {
        self.world
            .resource::<Cooldowns>()
            .left(self.player, channel, now(self.world))
    }

    fn pokemon(&self, _: bool) -> Result<Arc<Pokemon>, Refusal> {
        Ok(self.ticket.pokemon.clone())
    }

    fn is_in_trade(&self, pokemon: &PokemonId) -> bool {
        holds(self.world, pokemon)
    }
}
