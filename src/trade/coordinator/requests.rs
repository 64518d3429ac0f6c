//! The coordinator's answer to each submit, cancel and settle.

use std::{mem, sync::Arc, time::Duration};

use bevy_ecs::prelude::*;
use smallvec::SmallVec;

use super::{
    decisions::{Decisions, Entries},
    state::{Coordinator, GameView},
};
use crate::{
    clock::Timestamp,
    player::{Permissions, PlayerId},
    pokemon::{Pokemon, PokemonId},
    trade::{
        Band, Cause, ChannelId, ClaimTicketId, DailyUse, Offer, OfferId, Outcome, Refusal,
        TradeEvent, Wish,
        records::CooldownRecord,
        remote::id::RemoteKey,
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
            permissions: None,
        };
        let checked = validate(world, &coordinator.rules, Some(&ticket.channel), &facts);
        match checked.map(|accepted| accepted.band) {
            Ok(band) => accept(&mut state.p1(), player, &ticket, None, band),
            Err(refusal) => turn_away(
                &mut state.p1(),
                player,
                &ticket,
                None,
                Cause::Refusal(refusal),
            ),
        }
    }
    state.p1().link.driver.budget.end(slice);
}

/// A cancel can travel with its submit, so these wait until all submits are decided.
pub(super) fn decide_cancels_and_settles(mut decisions: Decisions, entries: Entries) {
    let mut slice = decisions.link.begin_intake();
    while decisions.link.intake.submits.is_empty()
        && slice.step()
        && let Some(mut report) = decisions.link.intake.reports.pop_front()
    {
        cancel(
            &mut decisions,
            &entries,
            &report.player,
            report.cancel,
            None,
        );
        for ticket in report.settle {
            let (player, revision) = (report.player.clone(), report.revision);
            let changed = report.changed.iter().position(|it| it.ticket == ticket);
            decisions.link.stage(TradeEvent::Claimed {
                ticket,
                player,
                revision,
                delivered: changed.map(|index| report.changed.swap_remove(index).pokemon),
                offer: None,
            });
        }
    }
    decisions.link.driver.budget.end(slice);
}

pub(super) fn accept(
    decisions: &mut Decisions,
    player: PlayerId,
    ticket: &ClaimTicket,
    remote: Option<Arc<RemoteKey>>,
    band: Option<Band>,
) {
    let (coordinator, queued_at) = (&mut *decisions.coordinator, decisions.link.now());
    let today = daily_use_with(coordinator, &player, ticket, queued_at);
    coordinator.last_order += 1;
    let offer = Arc::new(Offer {
        ticket: ticket.id,
        player,
        channel: ticket.channel.clone(),
        pokemon: ticket.pokemon.clone(),
        queued_at,
        cooldown_ends: queued_at + Duration::from_millis(ticket.cooldown_millis),
        wish: ticket.wish.clone(),
        counted_until: today.map(|today| today.day_ends),
        order: coordinator.last_order,
        revision: ticket.revision,
        remote,
    });
    decisions.link.stage(TradeEvent::Queued(offer.clone()));
    if let Some(record) = CooldownRecord::started_by(&offer) {
        let accounts: SmallVec<[PlayerId; 1]> = coordinator.accounts(&offer.player).into();
        for player in accounts {
            let shared = CooldownRecord {
                player,
                ..record.clone()
            };
            coordinator.start_cooldown(&mut decisions.commands, shared);
        }
    }
    coordinator.spawn_entry(&mut decisions.commands, offer.clone(), band);
    if let Some(today) = today {
        decisions.set_daily_use(&offer.player, &offer.channel, today);
    }
}

/// The player's daily count with this offer, if it counts. That of a linked account always does,
/// since meta may limit another of the person's accounts.
fn daily_use_with(
    coordinator: &Coordinator,
    player: &PlayerId,
    ticket: &ClaimTicket,
    now: Timestamp,
) -> Option<DailyUse> {
    let rules = &coordinator.rules;
    let limit = (ticket.daily_limit).or(rules.channels[&ticket.channel].config.daily_limit);
    (limit.is_some() || coordinator.people.contains_key(player)).then(|| {
        let (offers, day_ends) = match coordinator.daily_use(player, &ticket.channel, now) {
            Some(earlier) => (earlier.offers.saturating_add(1), earlier.day_ends),
            None => (1, rules.calendar.day(now).ends_at),
        };
        DailyUse {
            offers,
            limit,
            day_ends,
        }
    })
}

/// A refusal is a result like any other, so that the ticket has one ending however often it is sent.
pub(super) fn turn_away(
    decisions: &mut Decisions,
    player: PlayerId,
    ticket: &ClaimTicket,
    remote: Option<Arc<RemoteKey>>,
    cause: Cause,
) {
    let now = decisions.link.now();
    let outcome = Outcome {
        ticket: ticket.id,
        player,
        channel: ticket.channel.clone(),
        sent: ticket.pokemon.clone(),
        received: ticket.pokemon.clone(),
        cause,
        hidden: false,
        queued_at: now,
        decided_at: now,
        revision: ticket.revision,
        remote,
    };
    decisions.link.stage(TradeEvent::Ready(Arc::new(outcome)));
}

pub(super) fn cancel(
    decisions: &mut Decisions,
    entries: &Entries,
    player: &PlayerId,
    mut tickets: Vec<ClaimTicketId>,
    offer: Option<&OfferId>,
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
        let allowed = rules.may_cancel(&entry.offer.channel, paused, decisions.link.now());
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
            offer: offer.cloned(),
        });
    }
}

/// The game has already checked that the Pokemon is the player's to give.
pub(super) struct Submitted<'a> {
    pub coordinator: &'a Coordinator,
    pub now: Timestamp,
    pub player: &'a PlayerId,
    pub ticket: &'a ClaimTicket,
    /// `None` if the player's node has checked them.
    pub permissions: Option<&'a Permissions>,
}

impl Facts for Submitted<'_> {
    fn player(&self) -> &PlayerId {
        self.player
    }

    fn now(&self) -> Timestamp {
        self.now
    }

    fn wish(&self) -> Option<&Wish> {
        self.ticket.wish.as_ref()
    }

    fn is_banned(&self) -> bool {
        self.coordinator.bans.contains_key(self.player)
    }

    fn is_paused(&self, channel: &ChannelId) -> bool {
        self.coordinator.paused.contains(channel)
    }

    fn has_permission(&self, permission: &str) -> bool {
        self.permissions.is_none_or(|it| it.has(permission))
    }

    fn queued_by_player(&self, channel: &ChannelId) -> usize {
        let queue = self.coordinator.index.queues.get(channel);
        let accounts = self.coordinator.accounts(self.player).iter();
        queue.map_or(0, |queue| accounts.map(|it| queue.count_of(it)).sum())
    }

    fn depth(&self, channel: &ChannelId) -> usize {
        let queue = self.coordinator.index.queues.get(channel);
        queue.map_or(0, |queue| queue.by_age.len())
    }

    fn own_daily_limit(&self, _: &ChannelId) -> Option<u32> {
        self.ticket.daily_limit
    }

    fn daily_use(&self, channel: &ChannelId) -> Option<DailyUse> {
        self.coordinator.daily_use(self.player, channel, self.now)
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
