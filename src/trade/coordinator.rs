//! The one node that holds the queues and pools, and decides every trade.
//!
//! It decides in memory and stages an event for each decision. Nobody hears of one until it is
//! committed, so after any doubt it can forget everything and load again.

mod admin;
mod cooldown;
mod fallback;
mod intake;
mod lane;
mod pairing;
mod pool;
mod queue;
mod review;
mod seeding;
mod write_off;

use std::{collections::BTreeSet, sync::Arc};

use bevy_app::prelude::*;
use bevy_ecs::{prelude::*, world::DeferredWorld};
use tracing::warn;

pub use self::{cooldown::Cooldown, pool::PoolItem, queue::QueueEntry};
use self::{
    cooldown::Cooldowns,
    pool::Pools,
    queue::{Queues, Waiting},
    review::Review,
};
use super::{
    TradeSystems,
    channel::{ChannelId, Delivery, PoolId},
    event::{Cause, Outcome, TradeEvent},
    link::TradeLink,
    rulebook::{ChannelRules, Rulebook, Rules},
    screen::Intake,
    stream::{Notice, State},
};
use crate::{
    clock::{Clock, Timestamp},
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
};

pub(super) fn register(app: &mut App) {
    let validation = (
        fallback::correct_waits,
        review::begin,
        review::advance,
        seeding::seed_new_pools,
        intake::decide,
        review::retry_undecided,
    );
    let fallback = (
        fallback::trade_with_pools.run_if(review::is_done),
        fallback::return_overdue,
    );
    app.init_resource::<Queues>()
        .init_resource::<Cooldowns>()
        .init_resource::<Pools>()
        .add_systems(
            FixedUpdate,
            (
                (cooldown::correct, cooldown::expire)
                    .chain()
                    .in_set(TradeSystems::CooldownExpiry),
                validation.chain().in_set(TradeSystems::Validation),
                pairing::pair
                    .run_if(review::is_done)
                    .in_set(TradeSystems::Pairing),
                fallback.chain().in_set(TradeSystems::PoolFallback),
            )
                .distributive_run_if(resource_exists::<Coordinator>),
        );
}

/// Present while this node holds trading's lease.
#[derive(Resource)]
struct Coordinator {
    /// The settings that the entries are judged by.
    rules: Arc<Rules>,
    review: Review,
    intake: Intake,
    paused: BTreeSet<ChannelId>,
    seeded: BTreeSet<PoolId>,
    /// Players who were last seen with a rolled-back save.
    rolled_back: BTreeSet<PlayerId>,
    /// Whether the settings are new since the pools were last looked at for seeds.
    seeds_due: bool,
    next_order: u64,
    /// The entity that the coordinator itself is changing.
    handling: Option<Entity>,
    /// The game has removed an entry, a cooldown or a pool item.
    tampered: bool,
}

impl Coordinator {
    fn is_open(&self, channel: &ChannelRules) -> bool {
        channel.config.enabled && !self.paused.contains(&channel.config.id)
    }
}

pub(super) fn take_office(world: &mut World, state: State) {
    stand_down(world);
    let Some(rules) = Rulebook::of(world) else {
        return world.resource_mut::<TradeLink>().resign();
    };
    world.insert_resource(Coordinator {
        rules,
        review: Review::default(),
        intake: Intake::default(),
        paused: state.paused.into_iter().collect(),
        seeded: state.seeded.into_iter().collect(),
        rolled_back: state
            .rolled_back
            .into_iter()
            .map(|save| save.player)
            .collect(),
        seeds_due: true,
        next_order: state
            .queued
            .iter()
            .map(|offer| offer.order + 1)
            .max()
            .unwrap_or(0),
        handling: None,
        tampered: false,
    });
    world.spawn_batch(state.cooldowns.into_iter().map(Cooldown));
    world.spawn_batch(state.pooled.into_iter().map(PoolItem));
    world.spawn_batch(state.queued.into_iter().map(QueueEntry::unjudged));
}

pub(super) fn stand_down(world: &mut World) {
    if world.remove_resource::<Coordinator>().is_none() {
        return;
    }
    type Owned = Or<(With<QueueEntry>, With<Cooldown>, With<PoolItem>)>;
    let owned: Vec<_> = world
        .query_filtered::<Entity, Owned>()
        .iter(world)
        .collect();
    for entity in owned {
        world.try_despawn(entity).ok();
    }
}

pub(super) fn take_in(world: &mut World, intake: Intake) {
    if let Some(mut coordinator) = world.get_resource_mut::<Coordinator>() {
        coordinator.intake = intake;
    }
}

/// Ends the tick's decisions: they get their notice, or are all dropped if the game interfered.
pub(super) fn conclude(world: &mut World) {
    let Some(coordinator) = world.get_resource::<Coordinator>() else {
        return;
    };
    if coordinator.tampered {
        warn!("the game despawned a queue entry, cooldown or pool item; loading them again");
        world.resource_mut::<TradeLink>().resign();
        return stand_down(world);
    }
    let notice = Notice {
        depths: world.resource::<Queues>().depths(),
        pool_sizes: world.resource::<Pools>().sizes(),
        paused: coordinator.paused.clone(),
        config: Some(coordinator.rules.fingerprint.clone()),
    };
    world.resource_mut::<TradeLink>().publish(notice);
}

/// Whether a Pokemon is queued or pooled. Only the coordinator's node can know.
pub(super) fn holds(world: &World, pokemon: &PokemonId) -> bool {
    world.resource::<Queues>().by_pokemon(pokemon).is_some()
        || world.resource::<Pools>().find(pokemon).is_some()
}

fn rules(world: &World) -> Arc<Rules> {
    world.resource::<Coordinator>().rules.clone()
}

fn now(world: &World) -> Timestamp {
    world.resource::<Clock>().now()
}

fn stage(world: &mut World, event: TradeEvent) {
    let now = now(world);
    world.resource_mut::<TradeLink>().stage(now, event);
}

/// Ends an entry with its result.
fn resolve(world: &mut World, entry: &Waiting, received: Arc<Pokemon>, cause: Cause) {
    let offer = &entry.offer;
    let channel = world
        .resource::<Coordinator>()
        .rules
        .channels
        .get(&offer.channel);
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
        decided_at: now(world),
        revision: offer.revision,
    };
    stage(world, TradeEvent::Ready(Arc::new(outcome)));
    despawn(world, entry.entity);
}

fn send_back(world: &mut World, entry: &Waiting, cause: Cause) {
    resolve(world, entry, entry.offer.pokemon.clone(), cause);
}

fn despawn(world: &mut World, entity: Entity) {
    handle(world, entity, |entity| entity.despawn());
}

/// Changes one of the coordinator's entities without that counting as the game's interference.
fn handle(world: &mut World, entity: Entity, change: impl FnOnce(EntityWorldMut)) {
    world.resource_mut::<Coordinator>().handling = Some(entity);
    if let Ok(entity) = world.get_entity_mut(entity) {
        change(entity);
    }
}

/// Call this from the hook that takes an entity out of its index.
fn note_discard(world: &mut DeferredWorld, entity: Entity) {
    if let Some(mut coordinator) = world.get_resource_mut::<Coordinator>()
        && coordinator
            .handling
            .take_if(|handled| *handled == entity)
            .is_none()
    {
        coordinator.tampered = true;
    }
}
