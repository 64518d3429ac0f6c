//! The only two ways in which a ticket ends without being redeemed: a rollback and a removal.

use bevy_ecs::prelude::*;

use super::{Coordinator, admin::Verdict, queue::Queues, send_back, stage};
use crate::trade::{Cause, Dossier, ReturnReason, TradeEvent, TradeLink, WriteOff};

/// Voids nothing, since the saves may be old copies of current ones.
pub(super) fn accept_rollbacks(world: &mut World, dossiers: Vec<Dossier>) -> Verdict {
    let (mut saves, mut copied, mut lost) = (0, 0, 0);
    for dossier in dossiers {
        let Some((accepted, write_off)) = up_to_date(world, dossier).accept_rollback() else {
            continue;
        };
        // Trading on would add to the copies and losses that the admin has agreed to.
        withdraw(world, &write_off);
        stage(world, TradeEvent::RollbackAccepted(accepted));
        saves += 1;
        copied += write_off.copied.len();
        lost += write_off.lost.len();
    }
    if saves == 0 {
        return Err("no such rolled-back save has been seen".into());
    }
    Ok(format!(
        "saves accepted: {saves}; Pokemon copied: {copied}; lost: {lost}"
    ))
}

/// The game has written an accepted save, which proves that it has no newer one.
pub(super) fn finish_rollback(world: &mut World, dossier: Dossier, revision: u64) {
    if let Some(write_off) = up_to_date(world, dossier).accepted_write_off(revision) {
        withdraw(world, &write_off);
        stage(world, TradeEvent::WrittenOff(write_off));
    }
}

pub(super) fn remove_player(world: &mut World, mut dossiers: Vec<Dossier>) -> Verdict {
    let dossier = up_to_date(world, dossiers.pop().ok_or("no player was named")?);
    let player = &dossier.player;
    if dossier.has_bundled_save {
        return Err(format!("{player} still has a save"));
    }
    let write_off = dossier.removal();
    let lost = write_off.lost.len();
    withdraw(world, &write_off);
    stage(world, TradeEvent::WrittenOff(write_off));
    Ok(format!("removed {player}, with {lost} Pokemon"))
}

fn up_to_date(world: &World, mut dossier: Dossier) -> Dossier {
    let staged = world.resource::<TradeLink>().staged();
    staged.for_each(|event| dossier.apply(event));
    dossier
}

/// Takes the tickets to be voided out of their queues, and the player off the rolled-back list.
fn withdraw(world: &mut World, write_off: &WriteOff) {
    for ticket in &write_off.voided {
        if let Some(entry) = world.resource::<Queues>().by_ticket(*ticket).cloned() {
            send_back(world, &entry, Cause::Return(ReturnReason::Admin));
        }
    }
    let mut coordinator = world.resource_mut::<Coordinator>();
    coordinator.rolled_back.remove(&write_off.player);
}
