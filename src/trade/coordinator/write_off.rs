//! The only two ways in which a ticket ends without being redeemed: a rollback and a removal.

use std::mem;

use super::decisions::{Decisions, Entries};
use crate::trade::{Cause, PlayerRecords, ReturnReason, TradeEvent, WriteOff, admin::Verdict};

/// Voids nothing, since the saves may be old copies of current ones.
pub(super) fn accept_rollbacks(
    decisions: &mut Decisions,
    entries: &Entries,
    players: Vec<PlayerRecords>,
) -> Verdict {
    let (mut saves, mut copied, mut lost) = (0, 0, 0);
    for records in players {
        let Some((accepted, write_off)) = up_to_date(decisions, records).accept_rollback() else {
            continue;
        };
        // Trading on would add to the copies and losses that the admin has agreed to.
        withdraw(decisions, entries, &write_off);
        decisions.link.stage(TradeEvent::RollbackAccepted(accepted));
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

/// The game has written these accepted saves, which proves that it has no newer ones.
pub(super) fn finish_rollbacks(mut decisions: Decisions, entries: Entries) {
    for (records, revision) in mem::take(&mut decisions.link.intake.accepted_saves) {
        if let Some(write_off) = up_to_date(&decisions, records).accepted_write_off(revision) {
            withdraw(&mut decisions, &entries, &write_off);
            decisions.link.stage(TradeEvent::WrittenOff(write_off));
        }
    }
}

pub(super) fn remove_player(
    decisions: &mut Decisions,
    entries: &Entries,
    mut players: Vec<PlayerRecords>,
) -> Verdict {
    let records = up_to_date(decisions, players.pop().ok_or("no player was named")?);
    let player = &records.player;
    if records.has_bundled_save {
        return Err(format!("{player} still has a save"));
    }
    let write_off = records.removal();
    let lost = write_off.lost.len();
    withdraw(decisions, entries, &write_off);
    decisions.link.stage(TradeEvent::WrittenOff(write_off));
    Ok(format!("removed {player}, with {lost} Pokemon"))
}

fn up_to_date(decisions: &Decisions, mut records: PlayerRecords) -> PlayerRecords {
    let staged = decisions.link.staged();
    staged.for_each(|event| records.apply(event));
    records
}

/// Takes the tickets to be voided out of their queues, and the player off the rolled-back list.
fn withdraw(decisions: &mut Decisions, entries: &Entries, write_off: &WriteOff) {
    for ticket in &write_off.voided {
        let queued = decisions.coordinator.index.tickets.get(ticket);
        if let Some(entry) = queued.and_then(|entity| entries.get(*entity).ok()) {
            decisions.send_back(entry, Cause::Return(ReturnReason::Admin));
        }
    }
    decisions.coordinator.rolled_back.remove(&write_off.player);
}
