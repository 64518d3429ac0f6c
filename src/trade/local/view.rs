//! What a menu can show, the same on every role.

use std::{sync::Arc, time::Duration};

use bevy_ecs::{prelude::*, system::SystemParam};

use super::trader::{Deposits, Phase, Trader};
use crate::{
    clock::{Clock, Timestamp},
    pokemon::Pokemon,
    store::NodeId,
    trade::{
        Channel, ChannelId, ClaimTicketId, PoolId, TradeLink, WaitingResult,
        active_rules::ActiveRules,
    },
};

/// Reads the state of trading from a system. A player is named by their entity on this node.
///
/// To try the submit checks, see [`TradeRequest::dry_run`](crate::trade::TradeRequest::dry_run).
#[derive(SystemParam)]
pub struct Trading<'w, 's> {
    rules: Option<Res<'w, ActiveRules>>,
    link: Res<'w, TradeLink>,
    clock: Res<'w, Clock>,
    traders: Query<'w, 's, &'static Trader>,
}

impl Trading<'_, '_> {
    /// The channels in force, in the order of the config. There are none until it has loaded.
    pub fn channels(&self) -> &[Channel] {
        self.rules
            .as_ref()
            .map_or(&[], |rules| &rules.0.config.channels)
    }

    /// The channel with this id, or with `None` the default one.
    pub fn channel(&self, id: Option<&ChannelId>) -> Option<&Channel> {
        Some(&self.rules.as_ref()?.0.channel(id)?.config)
    }

    /// Whether a channel exists, is enabled and is not paused.
    pub fn is_open(&self, channel: &ChannelId) -> bool {
        self.channel(Some(channel))
            .is_some_and(|channel| channel.enabled)
            && !self.link.notice().paused.contains(channel)
    }

    /// How many entries wait in a channel, on all nodes.
    pub fn depth(&self, channel: &ChannelId) -> usize {
        self.link.notice().depths.get(channel).copied().unwrap_or(0)
    }

    /// How many Pokemon a pool holds.
    pub fn pool_size(&self, pool: &PoolId) -> usize {
        self.link
            .notice()
            .pool_sizes
            .get(pool)
            .copied()
            .unwrap_or(0)
    }

    /// The node that is matching. While there is none, offers wait.
    pub fn coordinator(&self) -> Option<NodeId> {
        self.link.coordinator()
    }

    /// Whether anything holds up a player's trades.
    pub fn status(&self, player: Entity) -> TraderStatus {
        let Ok(trader) = self.traders.get(player) else {
            return TraderStatus::Loading;
        };
        match trader.phase {
            Phase::Loading => TraderStatus::Loading,
            Phase::RolledBack => TraderStatus::RolledBack,
            Phase::Current | Phase::Accepted
                if trader.progress.lock().is_overdue(self.clock.now()) =>
            {
                TraderStatus::SaveOverdue
            }
            Phase::Current | Phase::Accepted => TraderStatus::Ready,
        }
    }

    /// A player's offers that have no result yet, oldest first.
    pub fn entries(&self, player: Entity) -> impl Iterator<Item = WaitingOffer> {
        let undecided = self
            .deposits(player)
            .flat_map(|deposits| deposits.undecided.values());
        undecided.map(|open| WaitingOffer {
            ticket: open.ticket.id,
            channel: open.ticket.channel.clone(),
            pokemon: open.ticket.pokemon.clone(),
            queued_at: open.accepted.as_ref().map(|offer| offer.queued_at),
        })
    }

    /// A player's results that wait for a claim or for room, oldest first.
    pub fn results(&self, player: Entity) -> impl Iterator<Item = WaitingResult> {
        let results = self
            .deposits(player)
            .flat_map(|deposits| deposits.results.values());
        results.map(|outcome| WaitingResult::of(outcome))
    }

    /// How long until a player may offer in a channel again. Zero means now.
    pub fn cooldown_left(&self, player: Entity, channel: &ChannelId) -> Duration {
        let trader = self.traders.get(player);
        trader.map_or(Duration::ZERO, |trader| {
            trader.cooldown_left(channel, self.clock.now())
        })
    }

    fn deposits(&self, player: Entity) -> impl Iterator<Item = &Deposits> {
        self.traders
            .get(player)
            .into_iter()
            .map(|trader| &trader.deposits)
    }
}

/// Whether anything holds up a player's trades.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraderStatus {
    /// Their tickets or their records have not arrived yet.
    Loading,
    /// Nothing does.
    Ready,
    /// The game has not confirmed a save for five seconds or more. Their trades wait for it.
    SaveOverdue,
    /// Their save is older than one that has traded. See [`SaveRejected`](crate::trade::SaveRejected).
    RolledBack,
}

/// An offer as its owner sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitingOffer {
    /// The ticket that they hold for it.
    pub ticket: ClaimTicketId,
    /// Where it waits.
    pub channel: ChannelId,
    /// The Pokemon.
    pub pokemon: Arc<Pokemon>,
    /// When the coordinator accepted it, if it has yet.
    pub queued_at: Option<Timestamp>,
}
