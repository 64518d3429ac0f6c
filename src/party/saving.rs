//! Decides when trainers are loaded and saved. The store works on one batch at a time.

use std::{mem, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::{prelude::*, world::DeferredWorld};
use tracing::warn;

use super::{
    batch::{Batch, BatchResult, Snapshot},
    records::Writer,
    trainer::Trainer,
};
use crate::{
    node::NodeSystems,
    player::Player,
    store::Store,
    stream::StoreJob,
    trade::{Receipt, SaveRejected, Tickets},
};

pub(super) fn register(app: &mut App, pc_capacity: usize) {
    app.insert_resource(Saving {
        pc_capacity,
        ..Saving::default()
    })
    .add_observer(|join: On<Insert<Player>>, world: DeferredWorld| load(world, join.entity))
    .add_observer(|rejected: On<SaveRejected>, world: DeferredWorld| load(world, rejected.player))
    .add_observer(|gone: On<Discard<Trainer>>, mut world: DeferredWorld| {
        save_changes(&mut world, gone.entity)
    })
    .add_observer(leave)
    .add_systems(
        PreUpdate,
        receive.after(NodeSystems::Prepare).ambiguous_with_all(),
    )
    .add_systems(
        Last,
        (save_changed, send)
            .chain()
            .in_set(NodeSystems::Close)
            .ambiguous_with_all(),
    );
}

#[derive(Resource, Default)]
struct Saving {
    pc_capacity: usize,
    next: Batch,
    job: StoreJob<Batch, BatchResult>,
    loads_done: u64,
}

fn load(mut world: DeferredWorld, entity: Entity) {
    if let Some(Player(player)) = world.get(entity).cloned() {
        world
            .resource_mut::<Saving>()
            .next
            .loads
            .insert(entity, player);
    }
}

fn leave(leave: On<Discard<Player>>, mut saving: ResMut<Saving>, mut commands: Commands) {
    saving.next.loads.remove(&leave.entity);
    commands
        .entity(leave.entity)
        .try_remove::<(Trainer, Tickets)>();
}

/// Queues the save that trading has asked for, with the receipt to confirm once it is durable.
pub(super) fn save_with(world: &mut World, entity: Entity, receipt: Receipt) {
    let tickets = receipt.tickets().clone();
    queue(&mut world.into(), entity, tickets, Some(receipt));
}

fn save_changed(world: &mut World, changed: &mut QueryState<Entity, Changed<Trainer>>) {
    for entity in changed.iter(world).collect::<Vec<_>>() {
        save_changes(&mut world.into(), entity);
    }
}

fn save_changes(world: &mut DeferredWorld, entity: Entity) {
    if world
        .get::<Trainer>(entity)
        .is_some_and(|trainer| trainer.unsaved)
        && let Some(tickets) = world.get::<Tickets>(entity).cloned()
    {
        let receipt = Receipt::new(world.entity(entity));
        queue(world, entity, tickets, receipt);
    }
}

fn queue(world: &mut DeferredWorld, entity: Entity, tickets: Tickets, receipt: Option<Receipt>) {
    let Some(mut trainer) = world.get_mut::<Trainer>(entity) else {
        return;
    };
    let (save, ledger) = trainer.bypass_change_detection().snapshot(tickets);
    let snapshot = Snapshot {
        entity,
        origin: trainer.origin.clone(),
        save,
        ledger,
        receipt,
    };
    world.resource_mut::<Saving>().next.add(snapshot);
}

fn send(world: &mut World) {
    let exiting = !world.resource::<Messages<AppExit>>().is_empty();
    if exiting && world.resource::<Saving>().job.is_running() {
        world.resource::<Store>().flush();
        receive(world);
    }
    world.resource_scope(|world, saving: Mut<Saving>| {
        let (Saving { next, job, .. }, store) = (saving.into_inner(), world.resource::<Store>());
        // On exit there is no time for the usual pause after a failure.
        let is_due = job.is_due(store, Duration::ZERO) || (exiting && !job.is_running());
        if is_due && !next.is_empty() {
            job.start(store, mem::take(next), Batch::run);
        }
    });
}

fn receive(world: &mut World) {
    let saving = world.resource_mut::<Saving>().into_inner();
    let Some((mut batch, result)) = saving.job.poll() else {
        return;
    };
    let Ok(done) = result else {
        batch.append(mem::take(&mut saving.next));
        saving.next = batch;
        return;
    };
    for (entity, writer) in done.replaced {
        if let Some(trainer) = world
            .get::<Trainer>(entity)
            .filter(|trainer| trainer.origin.writer == writer)
        {
            warn!(
                "another node has saved {}; loading them again",
                trainer.origin.player
            );
            world.entity_mut(entity).remove::<(Trainer, Tickets)>();
            load(world.into(), entity);
        }
    }
    for (entity, player, stored) in done.loaded {
        let current = |trainer: &Trainer| {
            trainer
                .origin
                .is_current(stored.version, stored.value.writer)
        };
        if world
            .get::<Player>(entity)
            .is_some_and(|there| there.0 == player)
            && !world.get(entity).is_some_and(current)
        {
            let mut saving = world.resource_mut::<Saving>();
            saving.loads_done += 1;
            let writer = Writer(done.node, saving.loads_done);
            let components = Trainer::load(player, writer, stored, saving.pc_capacity);
            world.entity_mut(entity).insert(components);
        }
    }
}
