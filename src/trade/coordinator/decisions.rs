//! What the coordinator's systems change its state through.

use std::sync::Arc;

use bevy_ecs::{prelude::*, system::SystemParam};

use super::{components::QueueEntry, state::Coordinator};
use crate::{
    clock::Alarm,
    pokemon::Pokemon,
    trade::{Cause, Delivery, Outcome, TradeEvent, TradeLink},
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
        };
        self.link.stage(TradeEvent::Ready(Arc::new(outcome)));
        self.coordinator.despawn_entry(&mut self.commands, entry);
    }

    /// Ends an entry with its own Pokemon as the result.
    pub fn send_back(&mut self, entry: &QueueEntry, cause: Cause) {
        self.resolve(entry, entry.offer.pokemon.clone(), cause);
    }
}
