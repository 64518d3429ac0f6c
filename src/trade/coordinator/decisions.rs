//! What the coordinator's systems change its state through.

use std::sync::Arc;

use bevy_ecs::{prelude::*, system::SystemParam};

use super::{
    components::{PoolItem, QueueEntry},
    state::Coordinator,
};
use crate::{
    clock::Alarm,
    player::PlayerId,
    pokemon::Pokemon,
    trade::{Cause, ChannelId, DailyUse, Delivery, Outcome, RemovalReason, TradeEvent, TradeLink},
};

/// Changes the coordinator's entities, and stages the events that record it.
#[derive(SystemParam)]
pub(super) struct Decisions<'w, 's> {
    pub coordinator: ResMut<'w, Coordinator>,
    pub commands: Commands<'w, 's>,
    pub link: ResMut<'w, TradeLink>,
    pub alarm: ResMut<'w, Alarm>,
}

pub(super) type Entries<'w, 's> = Query<'w, 's, &'static QueueEntry>;
pub(super) type Items<'w, 's> = Query<'w, 's, &'static PoolItem>;

impl Decisions<'_, '_> {
    /// Ends an entry with its result.
    pub fn resolve(&mut self, entry: &QueueEntry, received: Arc<Pokemon>, cause: Cause) {
        let offer = &entry.offer;
        let channel = self.coordinator.rules.channels.get(&offer.channel);
        let on_claim = channel.is_some_and(|channel| channel.config.delivery == Delivery::OnClaim);
        let outcome = Outcome {
            ticket: offer.ticket,
            player: offer.player.clone(),
            channel: offer.channel.clone(),
            sent: offer.pokemon.clone(),
            received,
            hidden: on_claim && cause.is_trade(),
            cause,
            queued_at: offer.queued_at,
            decided_at: self.link.now(),
            revision: offer.revision,
            remote: offer.remote.clone(),
        };
        self.link.stage(TradeEvent::Ready(Arc::new(outcome)));
        self.coordinator.despawn_entry(&mut self.commands, entry);
    }

    /// Ends an entry with its own Pokemon as the result. It then counts toward no daily limit.
    pub fn send_back(&mut self, entry: &QueueEntry, cause: Cause) {
        let offer = &entry.offer;
        if let Some(day_ends) = offer.counted_until
            && let Some(mut today) =
                self.coordinator
                    .daily_use(&offer.player, &offer.channel, self.link.now())
            && today.day_ends == day_ends
        {
            today.offers = today.offers.saturating_sub(1);
            self.set_daily_use(&offer.player, &offer.channel, today);
        }
        self.resolve(entry, offer.pokemon.clone(), cause);
    }

    /// Sets the daily count that a player shares with their linked accounts.
    pub fn set_daily_use(&mut self, player: &PlayerId, channel: &ChannelId, today: DailyUse) {
        let (players, channel) = (self.coordinator.accounts(player).to_vec(), channel.clone());
        for account in &players {
            (self.coordinator).change_tally(&mut self.commands, account, &channel, |counts| {
                counts.today = Some(today)
            });
        }
        self.link.stage(TradeEvent::DailyCount {
            players,
            channel,
            today,
        });
    }

    /// Destroys a pool item, on record.
    pub fn destroy(&mut self, item: &PoolItem, reason: RemovalReason) {
        self.coordinator.despawn_item(&mut self.commands, item);
        let (pool, pokemon) = (item.pool().clone(), item.pokemon().id.clone());
        self.link.stage(TradeEvent::PoolItemRemoved {
            pool,
            pokemon,
            reason,
        });
    }
}
