//! Each node's copy of the entries in the channels that have wishes, for players to search.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_ecs::prelude::*;
use foldhash::HashMap;

use super::{
    active_rules::Rules,
    event::{Offer, TradeEvent},
    records::{LIVE, Live},
    ticket::ClaimTicketId,
    wish::Wish,
};
use crate::{
    clock::Timestamp,
    pokemon::{Name, Traits},
    store::{StoreError, Transaction},
};

/// Sorts the oldest offer first.
type Key = (Timestamp, ClaimTicketId);

/// It is read from the store once for each config, and then follows the events.
#[derive(Resource, Default)]
pub(crate) struct ListedOffers {
    /// The rules that it was read under, if any of their channels has wishes.
    rules: Option<Arc<Rules>>,
    by_age: BTreeMap<Key, (Arc<Offer>, Traits)>,
    /// By the base species of the offer.
    by_species: HashMap<Name, BTreeSet<Key>>,
}

impl ListedOffers {
    pub fn read(tx: &mut Transaction, rules: Arc<Rules>) -> Result<Self, StoreError> {
        let mut listed = Self::default();
        if rules.config.channels.iter().any(|channel| channel.wishes) {
            listed.rules = Some(rules);
            tx.scan(&LIVE, |row| {
                if let Live::Queued(offer) = row.value {
                    listed.insert(&offer);
                }
            })?;
        }
        Ok(listed)
    }

    /// An event that is older than what was read does no harm, since those after it follow too.
    pub fn follow(&mut self, event: &TradeEvent) {
        match event {
            TradeEvent::Queued(offer) => self.insert(offer),
            TradeEvent::Ready(outcome) => self.remove((outcome.queued_at, outcome.ticket)),
            _ => {}
        }
    }

    /// Every offer, oldest first.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Offer>> {
        self.by_age.values().map(|(offer, _)| offer)
    }

    /// The offers that a wish accepts, oldest first.
    pub fn accepted_by(&self, wish: &Wish) -> impl Iterator<Item = &Arc<Offer>> + use<'_> {
        let filter = self.rules.as_ref().map(|rules| wish.filter(&rules.species));
        filter.into_iter().flat_map(|filter| {
            let keys = self.by_species.get(filter.base()).into_iter().flatten();
            let accepted = keys
                .map(|key| &self.by_age[key])
                .filter(move |it| filter.accepts(&it.1));
            accepted.map(|(offer, _)| offer)
        })
    }

    fn insert(&mut self, offer: &Arc<Offer>) {
        if let Some(rules) = &self.rules
            && (rules.channels.get(&offer.channel)).is_some_and(|it| it.config.wishes)
        {
            let (key, traits) = (
                (offer.queued_at, offer.ticket),
                rules.species.traits(&offer.pokemon),
            );
            self.by_species
                .entry(traits.base().clone())
                .or_default()
                .insert(key);
            self.by_age.insert(key, (offer.clone(), traits));
        }
    }

    fn remove(&mut self, key: Key) {
        if let Some((_, traits)) = self.by_age.remove(&key)
            && let Some(keys) = self.by_species.get_mut(traits.base())
            && keys.remove(&key)
            && keys.is_empty()
        {
            self.by_species.remove(traits.base());
        }
    }
}
