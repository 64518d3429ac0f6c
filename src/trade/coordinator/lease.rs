//! Loads the coordinator's state when this node gains the lease, and drops it when in doubt.

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use tracing::warn;

use super::{
    components::{Cooldown, Group, PoolItem, QueueEntry, Tally},
    state::{Coordinator, Index, Recheck},
};
use crate::trade::{ActiveRules, Notice, TradeLink, link::Coordination};

type Owned = Or<(
    With<QueueEntry>,
    With<Cooldown>,
    With<Tally>,
    With<PoolItem>,
    With<Group>,
)>;

/// Selects the coordinator's entities.
type Entities<'w, 's> = Query<'w, 's, Entity, Owned>;

pub(in crate::trade) fn follow_lease(
    In(change): In<Coordination>,
    mut commands: Commands,
    mut link: ResMut<TradeLink>,
    rules: Option<Res<ActiveRules>>,
    entities: Entities,
) {
    if !matches!(change, Coordination::Unchanged) {
        unload(commands.reborrow(), entities);
    }
    let Coordination::Gained(state) = change else {
        return;
    };
    let Some(rules) = rules else {
        return link.resign();
    };
    let orders = state.queued.iter().map(|offer| offer.order + 1);
    let mut coordinator = Coordinator {
        rules: rules.0.clone(),
        recheck: Recheck::default(),
        paused: state.paused.into_iter().collect(),
        seeded: state.seeded.into_iter().collect(),
        seeds_due: true,
        rolled_back: state.rolled_back.into_iter().collect(),
        bans: state
            .bans
            .into_iter()
            .map(|ban| (ban.player.clone(), ban))
            .collect(),
        people: HashMap::default(),
        last_order: orders.max().unwrap_or(0),
        index: Index::default(),
    };
    for record in state.cooldowns {
        coordinator.start_cooldown(&mut commands, record);
    }
    for tally in state.tallies {
        let restore = |counts: &mut _| *counts = tally.counts;
        coordinator.change_tally(&mut commands, &tally.player, &tally.channel, restore);
    }
    coordinator.index.cooldowns.changed.clear();
    coordinator.index.tallies.changed.clear();
    for accounts in state.people {
        coordinator.link(&accounts);
    }
    for item in state.pooled {
        coordinator.spawn_item(&mut commands, item);
    }
    for offer in state.queued {
        coordinator.spawn_entry(&mut commands, offer, None);
    }
    commands.insert_resource(coordinator);
}

pub(in crate::trade) fn unload(mut commands: Commands, entities: Entities) {
    commands.remove_resource::<Coordinator>();
    for entity in &entities {
        commands.entity(entity).try_despawn();
    }
}

/// Completes the tick's decisions with the changed cooldowns and tallies, and a notice. If the game has removed
/// one of the coordinator's entities, the decisions are all dropped instead.
pub(in crate::trade) fn finish_tick(
    commands: Commands,
    coordinator: Option<ResMut<Coordinator>>,
    mut link: ResMut<TradeLink>,
    cooldowns: Query<&Cooldown>,
    tallies: Query<&Tally>,
    entities: Entities,
) {
    let Some(coordinator) = coordinator.map(ResMut::into_inner) else {
        return;
    };
    let index = &mut coordinator.index;
    let queues = index.queues.iter();
    let depths = queues.map(|(id, queue)| (id.clone(), queue.by_age.len()));
    let pools = index.pools.iter();
    let pool_sizes = pools.map(|(id, pool)| (id.clone(), pool.by_age.len()));
    let notice = Notice {
        depths: depths.collect(),
        pool_sizes: pool_sizes.collect(),
        paused: coordinator.paused.clone(),
        config: Some(coordinator.rules.fingerprint.clone()),
    };
    let groups = notice.depths.values().chain(notice.pool_sizes.values());
    let indexed = groups.map(|members| members + 1).sum::<usize>()
        + index.cooldowns.by_end.len()
        + index.tallies.len;
    if entities.count() != indexed {
        warn!("the game despawned a queue entry, cooldown or pool item; loading them again");
        link.resign();
        return unload(commands, entities);
    }
    link.publish(notice);
    for player in std::mem::take(&mut index.cooldowns.changed) {
        let running = index
            .cooldowns
            .of(&player)
            .flat_map(|it| cooldowns.get(it.2));
        let records = running.map(|it| it.0.clone()).collect();
        link.set_cooldowns(player, records);
    }
    for player in std::mem::take(&mut index.tallies.changed) {
        let kept = index.tallies.of(&player).flat_map(|it| tallies.get(it.2));
        let records = kept.map(|it| it.0.clone()).collect();
        link.set_tallies(player, records);
    }
}
