//! The coordinator's state: queue entries, cooldowns, tallies and pool items, and what they belong to.

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_reflect::Reflect;

use crate::{
    clock::Timestamp,
    player::PlayerId,
    pokemon::Pokemon,
    trade::{
        Band, ChannelId, Offer, PoolId,
        records::{CooldownRecord, Pooled, TallyRecord},
    },
};

/// An offer that waits for a partner. These entities exist on the coordinator's node.
///
/// Despawning one loses nothing: the coordinator loads them all again.
#[derive(Component, Reflect, Debug)]
#[component(immutable)]
#[reflect(Component, Debug)]
pub struct QueueEntry {
    pub(super) offer: Arc<Offer>,
    pub(super) band: Option<Band>,
    /// When its waits began: when it was queued, unless the clock was later set back past that.
    pub(super) since: Timestamp,
}

/// Sorts the oldest entry or pool item first.
pub(super) type Age = (Timestamp, u64);

impl QueueEntry {
    /// Who offers what, where and since when.
    pub fn offer(&self) -> &Offer {
        &self.offer
    }

    /// Its band. It has none while its channel is unknown, or the channel's rule is undecided.
    pub fn band(&self) -> Option<Band> {
        self.band
    }

    pub(super) fn new(offer: Arc<Offer>, band: Option<Band>) -> Self {
        let since = offer.queued_at;
        Self { offer, band, since }
    }

    pub(super) fn age(&self) -> Age {
        (self.since, self.offer.order)
    }
}

/// A player's wait before their next offer in a channel. These entities exist on the coordinator's
/// node; on any node, [`Trading`](crate::trade::Trading) tells the time left.
#[derive(Component, Reflect, Debug)]
#[component(immutable)]
#[reflect(Component, Debug)]
pub struct Cooldown(pub(super) CooldownRecord);

impl Cooldown {
    /// Who waits.
    pub fn player(&self) -> &PlayerId {
        &self.0.player
    }

    /// Where.
    pub fn channel(&self) -> &ChannelId {
        &self.0.channel
    }

    /// Until when.
    pub fn ends_at(&self) -> Timestamp {
        self.0.ends_at
    }
}

/// A player's daily count and run of unlucky draws in a channel, while either is above zero.
#[derive(Component, Reflect, Debug)]
#[component(immutable)]
#[reflect(Component, Debug)]
pub(crate) struct Tally(pub TallyRecord);

/// A Pokemon in a pool. These entities exist on the coordinator's node.
#[derive(Component, Reflect, Debug)]
#[component(immutable)]
#[reflect(Component, Debug)]
pub struct PoolItem {
    pub(super) record: Pooled,
    /// Orders items that joined in the same millisecond.
    pub(super) order: u64,
}

impl PoolItem {
    /// Its pool.
    pub fn pool(&self) -> &PoolId {
        &self.record.pool
    }

    /// The Pokemon.
    pub fn pokemon(&self) -> &Pokemon {
        &self.record.pokemon
    }

    /// Who traded it in. Nobody did if the pool made it or an admin added it.
    pub fn depositor(&self) -> Option<&PlayerId> {
        self.record.depositor.as_ref()
    }

    /// When it joined the pool.
    pub fn joined_at(&self) -> Timestamp {
        self.record.joined_at
    }

    pub(super) fn age(&self) -> Age {
        (self.record.joined_at, self.order)
    }

    /// `Clone` would let a game spawn a second one.
    pub(super) fn copy(&self) -> Self {
        let (record, order) = (self.record.clone(), self.order);
        Self { record, order }
    }
}

/// The entity of a channel or a pool. It is spawned with its first member.
#[derive(Component, Reflect, Debug)]
#[component(immutable)]
#[reflect(Component, Debug)]
pub(crate) enum Group {
    Channel(ChannelId),
    Pool(PoolId),
}

/// Relates a queue entry, a cooldown or a tally to its channel, and a pool item to its pool.
#[derive(Component, Reflect, Debug)]
#[relationship(relationship_target = Members)]
#[reflect(Component, Debug)]
pub(super) struct MemberOf(pub Entity);

#[derive(Component, Reflect, Debug)]
#[relationship_target(relationship = MemberOf)]
#[reflect(Component, Debug)]
pub(super) struct Members(EntityHashSet);
