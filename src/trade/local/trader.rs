//! What a node knows about one of its players.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};

use super::{by_channel::ByChannel, open_offers::OpenOffers, save_progress::SharedProgress};
use crate::{
    clock::{Countdown, Timestamp},
    player::{PlayerId, Players},
    trade::{
        ChannelId, ClaimTicketId, DailyUse, Offer, Outcome, Refusal, TradeRequest, protocol::Visit,
        ticket::ClaimTicket,
    },
};

/// A player's trading state on this node. It can always be built again from their tickets and
/// the store.
#[derive(Component)]
#[component(on_discard = Trader::depart)]
pub(crate) struct Trader {
    pub(super) player: PlayerId,
    pub(super) visit: Visit,
    pub(super) phase: Phase,
    /// Whether this copy of the save was current when it was loaded. If a later revision then
    /// trades, another node has saved the player, and nothing went backwards.
    pub(super) was_current: bool,
    pub(super) progress: SharedProgress,
    pub(super) deposits: Deposits,
    pub(super) cooldowns: ByChannel<Countdown>,
    pub(super) daily: ByChannel<DailyUse>,
    pub(super) is_banned: bool,
    /// The game's numbers for the submits that have no answer yet.
    pub(super) request_ids: BTreeMap<ClaimTicketId, u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// The store has not said yet what it knows of the player.
    Loading,
    Current,
    RolledBack,
    /// An admin accepted their rolled-back save. Their requests wait until it is written off.
    Accepted,
}

impl Trader {
    pub(super) fn cooldown_left(&self, channel: &ChannelId, now: Timestamp) -> Duration {
        self.cooldowns
            .get(channel)
            .map_or(Duration::ZERO, |cooldown| cooldown.left(now))
    }

    pub(super) fn daily_use(&self, channel: &ChannelId, now: Timestamp) -> Option<DailyUse> {
        self.daily
            .get(channel)
            .copied()
            .filter(|today| today.is_current(now))
    }

    /// Follows a ticket that is not decided. Until it is accepted, its cooldown is assumed.
    pub(super) fn expect(
        &mut self,
        ticket: Arc<ClaimTicket>,
        accepted: Option<Arc<Offer>>,
        now: Timestamp,
    ) {
        let length = Duration::from_millis(ticket.cooldown_millis);
        if accepted.is_none() && length > self.cooldown_left(&ticket.channel, now) {
            let assumed = Countdown::new(now, length);
            self.cooldowns.insert(ticket.channel.clone(), assumed);
        }
        let mut counts = self.deposits.open_in(&ticket.channel);
        counts.undecided += 1;
        counts.unaccepted += u32::from(accepted.is_none());
        self.deposits
            .per_channel
            .insert(ticket.channel.clone(), counts);
        self.deposits
            .undecided
            .insert(ticket.id, Undecided { ticket, accepted });
    }

    fn depart(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
        let deposits = world
            .get_mut::<Self>(entity)
            .map(|mut trader| std::mem::take(&mut trader.deposits));
        world
            .resource_mut::<OpenOffers>()
            .forget(deposits.unwrap_or_default().open_tickets());
    }
}

/// How far each of a player's tickets has come. Ticket ids sort by age.
#[derive(Default)]
pub(super) struct Deposits {
    pub undecided: BTreeMap<ClaimTicketId, Undecided>,
    per_channel: ByChannel<OpenCounts>,
    /// Those whose cancel has not been answered, each with that request.
    pub cancelling: BTreeMap<ClaimTicketId, Arc<TradeRequest>>,
    pub results: BTreeMap<ClaimTicketId, Arc<Outcome>>,
    /// Results that need no claim and have not been tried.
    pub due: BTreeSet<ClaimTicketId>,
    /// Results that need no claim and did not fit.
    pub blocked: BTreeSet<ClaimTicketId>,
    /// Results that the operator has been told of.
    pub undecodable: BTreeSet<ClaimTicketId>,
}

pub(super) struct Undecided {
    pub ticket: Arc<ClaimTicket>,
    pub accepted: Option<Arc<Offer>>,
}

/// How many of a player's tickets in one channel are undecided, and how many of those unaccepted.
#[derive(Clone, Copy, Default)]
pub(super) struct OpenCounts {
    pub undecided: usize,
    pub unaccepted: u32,
}

impl Deposits {
    pub fn open_tickets(&self) -> impl Iterator<Item = &ClaimTicket> {
        self.undecided.values().map(|open| &*open.ticket)
    }

    pub fn open_in(&self, channel: &ChannelId) -> OpenCounts {
        self.per_channel.get(channel).copied().unwrap_or_default()
    }

    /// Notes that a ticket was accepted. It gives `None` if that is no news.
    pub fn accept(&mut self, offer: &Arc<Offer>) -> Option<()> {
        let open = self.undecided.get_mut(&offer.ticket);
        let open = open.filter(|open| open.accepted.is_none())?;
        open.accepted = Some(offer.clone());
        self.per_channel.get_mut(&open.ticket.channel)?.unaccepted -= 1;
        Some(())
    }

    /// Gives a ticket its result, and returns what it was before, if it was undecided.
    pub fn decide(&mut self, outcome: &Arc<Outcome>) -> Option<Undecided> {
        let before = self.undecided.remove(&outcome.ticket)?;
        let counts = self.per_channel.get_mut(&before.ticket.channel)?;
        counts.undecided -= 1;
        counts.unaccepted -= u32::from(before.accepted.is_none());
        self.add_result(outcome.clone());
        Some(before)
    }

    pub fn add_result(&mut self, outcome: Arc<Outcome>) {
        if !outcome.hidden {
            self.due.insert(outcome.ticket);
        }
        self.results.insert(outcome.ticket, outcome);
    }

    pub fn remove_result(&mut self, ticket: ClaimTicketId) {
        self.results.remove(&ticket);
        self.due.remove(&ticket);
        self.blocked.remove(&ticket);
        self.undecodable.remove(&ticket);
    }
}

/// The state of a player who may trade, or why they may not.
pub(super) fn current_trader(world: &World, player: Entity) -> Result<&Trader, Refusal> {
    let trader = world.get::<Trader>(player).ok_or(Refusal::Unavailable)?;
    // Of two entities for one player, only the later is told of events.
    let followed = world.resource::<Players>().get(&trader.player) == Some(player);
    match trader.phase {
        Phase::Current if followed => Ok(trader),
        Phase::Current | Phase::Loading | Phase::Accepted => Err(Refusal::Unavailable),
        Phase::RolledBack => Err(Refusal::RolledBack),
    }
}
