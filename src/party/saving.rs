//! When trainers are loaded and saved. One batch is with the store at a time.

use std::{
    mem,
    time::{Duration, Instant},
};

use bevy_app::prelude::*;
use bevy_ecs::{prelude::*, world::DeferredWorld};
use tracing::warn;

use super::{
    batch::{Batch, Done, Snapshot},
    records::Writer,
    trainer::Trainer,
};
use crate::{
    node::NodeSystems,
    player::Player,
    store::{Pending, Store, StoreError},
    trade::{Receipt, SaveRejected, Tickets},
};

/// The rest after a batch has failed.
const RETRY: Duration = Duration::from_millis(250);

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
    in_flight: Option<Pending<(Batch, Result<Done, StoreError>)>>,
    failed_at: Option<Instant>,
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

/// The plugin asks for a save.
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
    if exiting && world.resource::<Saving>().in_flight.is_some() {
        world.resource::<Store>().flush();
        receive(world);
    }
    let hurried = exiting || world.resource::<Store>().is_lockstep();
    let saving = world.resource::<Saving>();
    let resting = saving.failed_at.is_some_and(|at| at.elapsed() < RETRY) && !hurried;
    if saving.in_flight.is_some() || saving.next.is_empty() || resting {
        return;
    }
    let mut batch = mem::take(&mut world.resource_mut::<Saving>().next);
    let pending = world.resource::<Store>().run(move |session| {
        let result = batch.run(session);
        (batch, result)
    });
    world.resource_mut::<Saving>().in_flight = Some(pending);
}

fn receive(world: &mut World) {
    let saving = world.resource_mut::<Saving>().into_inner();
    let Some((mut batch, result)) = Pending::poll(&mut saving.in_flight) else {
        return;
    };
    saving.failed_at = result.is_err().then(Instant::now);
    let Ok(done) = result else {
        batch.absorb(mem::take(&mut saving.next));
        saving.next = batch;
        return;
    };
    for (entity, writer) in done.outrun {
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
