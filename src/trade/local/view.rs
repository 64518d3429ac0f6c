//! What a menu can show, the same on every role.

use std::{sync::Arc, time::Duration};

use bevy_ecs::{prelude::*, system::SystemParam};

use super::trader::{Deposits, Phase, Trader};
use crate::{
    clock::{Clock, Timestamp},
    player::PlayerMeta,
    pokemon::Pokemon,
    store::NodeId,
    trade::{
        Channel, ChannelId, ClaimTicketId, Offer, PoolId, TradeLink, WaitingResult, Wish,
        active_rules::ActiveRules, listed_offers::ListedOffers, meta::MetaReader,
    },
};

/// Reads the state of trading from a system. A player is named by their entity on this node.
///
/// To try the submit checks, see [`TradeRequest::dry_run`](crate::trade::TradeRequest::dry_run).
/// A player's history is in the database: ask for it with [`FindHistory`](crate::trade::FindHistory).
#[derive(SystemParam)]
pub struct Trading<'w, 's> {
    rules: Option<Res<'w, ActiveRules>>,
    link: Res<'w, TradeLink>,
    clock: Res<'w, Clock>,
    listed: Res<'w, ListedOffers>,
    meta_reader: Res<'w, MetaReader>,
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

    /// Whether a channel exists, is enabled, is not paused and is within its opening hours.
    pub fn is_open(&self, channel: &ChannelId) -> bool {
        let (paused, now) = (&self.link.notice().paused, self.clock.now());
        (self.rules.as_ref()).is_some_and(|rules| rules.0.is_open(channel, paused, now))
    }

    /// When a channel that is outside its opening hours next opens, if it ever does.
    pub fn opens_at(&self, channel: &ChannelId) -> Option<Timestamp> {
        self.end_of_hours(channel, false)
    }

    /// When a channel that is within its opening hours next closes, if it ever does.
    pub fn closes_at(&self, channel: &ChannelId) -> Option<Timestamp> {
        self.end_of_hours(channel, true)
    }

    /// When daily limits next start again. It is unknown until the config has loaded.
    pub fn day_ends(&self) -> Option<Timestamp> {
        Some(
            self.rules
                .as_ref()?
                .0
                .calendar
                .day(self.clock.now())
                .ends_at,
        )
    }

    /// The entries of the channels that have `wishes`, from all nodes, oldest first.
    pub fn listed(&self) -> impl Iterator<Item = &Arc<Offer>> {
        self.listed.all()
    }

    /// Those of the [`listed`](Self::listed) entries whose Pokemon a wish accepts, oldest first. It
    /// looks only at the entries of that species.
    pub fn search<'a>(&'a self, wish: &Wish) -> impl Iterator<Item = &'a Arc<Offer>> + use<'a> {
        self.listed.accepted_by(wish)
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
            wish: open.ticket.wish.clone(),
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

    /// How many more offers a player with this meta may make in a channel today. `None` means that
    /// there is no limit.
    pub fn offers_left(
        &self,
        player: Entity,
        meta: &PlayerMeta,
        channel: &ChannelId,
    ) -> Option<u32> {
        let usual = self.channel(Some(channel))?.daily_limit;
        let limit = self
            .meta_reader
            .daily_limit(Some(meta), channel)
            .or(usual)?;
        let used = self.traders.get(player).map_or(0, |trader| {
            let today = trader.daily_use(channel, self.clock.now());
            let on_the_way = trader.deposits.open_in(channel).unaccepted;
            today.map_or(0, |it| it.offers).saturating_add(on_the_way)
        });
        Some(limit.saturating_sub(used))
    }

    /// Whether an admin has banned a player from offering.
    pub fn is_banned(&self, player: Entity) -> bool {
        self.traders
            .get(player)
            .is_ok_and(|trader| trader.is_banned)
    }

    /// When a channel's hours next change, if it is now as `open` says.
    fn end_of_hours(&self, channel: &ChannelId, open: bool) -> Option<Timestamp> {
        let (hours, now) = (
            &self.rules.as_ref()?.0.channels.get(channel)?.hours,
            self.clock.now(),
        );
        hours
            .next_change(now)
            .filter(|_| hours.is_open(now) == open)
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
    /// What they want in return.
    pub wish: Option<Wish>,
    /// When the coordinator accepted it, if it has yet.
    pub queued_at: Option<Timestamp>,
}
