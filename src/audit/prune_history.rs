//! Deletes what a finished trade or a destroyed Pokemon leaves behind, so that a database grows only
//! with its players and their Pokemon.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    prune::prune,
    replay::{GameRecord, ReadProgress, Replay, TRACES},
};
use crate::{
    clock::Timestamp,
    party::records::{LEDGER, LedgerEntry},
    pokemon::PokemonId,
    store::{Access, Changes, Database, Session, StoreError, Transaction},
    trade::{
        STREAM,
        records::{HISTORY, LIVE},
    },
};

/// Pokemon in one transaction: few enough that a running server barely waits for it.
const STEP: usize = 1024;

/// Does what [`prune`] does, and then deletes the history of the deposits that have ended and that no
/// remaining event is about. It tells how many of those there were. The audit's notes on Pokemon that
/// no longer exist go too.
///
/// A late or repeated request is still known by its save's revision. But a save that is restored from
/// before the oldest remaining event may hold tickets that are no longer known to be spent, and their
/// offers can then be copied. So keep events for longer than the oldest backup of the game's saves.
pub fn prune_history(database: &Database, cutoff: Timestamp) -> Result<u64, StoreError> {
    prune(database, cutoff)?;
    let session = &mut Session::new(database.clone(), Access::Write);
    let deleted = delete_finished_deposits(session, cutoff)?;
    forget_destroyed_pokemon(session)?;
    Ok(deleted)
}

fn delete_finished_deposits(session: &mut Session, cutoff: Timestamp) -> Result<u64, StoreError> {
    let (mut next_key, mut deleted) = (Some(String::new()), 0);
    // A deposit can be collected long after it was decided. Until then, saves hold its ticket.
    let (mut recent, mut last_read) = (BTreeSet::new(), 0);
    while let Some(from) = next_key.take() {
        let (finished, mut stored) = session.read(|tx| {
            tx.replay(STREAM, last_read, |logged| {
                last_read = logged.number;
                recent.extend(Replay::concerned(&logged.event).1);
            })?;
            let mut old = BTreeMap::new();
            next_key = tx.scan_page(&HISTORY, &from, |row| {
                let is_old = row.value.decided_at < cutoff && !recent.contains(&row.value.ticket);
                old.extend(is_old.then_some((row.key, row.version)));
            })?;
            for live in tx.get(&LIVE, old.keys())? {
                old.remove(&live.key);
            }
            Ok((old, ReadProgress::read(tx)?))
        })?;
        if !finished.is_empty() {
            let mut changes = Changes::default();
            for (ticket, version) in &finished {
                changes.delete(&HISTORY, ticket, *version);
                stored.progress.forgotten.add(ticket);
            }
            stored.write(&mut changes);
            session.write(|tx| tx.apply(changes))?;
            deleted += finished.len() as u64;
        }
    }
    Ok(deleted)
}

/// What the checkpoint and the bundled game layer's ledger hold about one Pokemon.
struct Notes {
    /// How many the pruned events leave.
    copies: u32,
    game: GameRecord,
    ledger_keys: Vec<String>,
}

fn forget_destroyed_pokemon(session: &mut Session) -> Result<(), StoreError> {
    let (destroyed, mut stored) =
        session.read(|tx| Ok((destroyed_pokemon(tx)?, ReadProgress::read(tx)?)))?;
    for step in destroyed.chunks(STEP) {
        let mut changes = Changes::default();
        for (pokemon, notes) in step {
            changes.clear(&TRACES, pokemon);
            notes
                .ledger_keys
                .iter()
                .for_each(|key| changes.clear(&LEDGER, key));
        }
        // This fails if another tool has changed the checkpoint meanwhile.
        stored.write(&mut changes);
        session.write(|tx| tx.apply(changes))?;
    }
    Ok(())
}

/// The Pokemon that no longer exist, and that no remaining event is about.
fn destroyed_pokemon(tx: &mut Transaction) -> Result<Vec<(PokemonId, Notes)>, StoreError> {
    let new = || Notes {
        copies: 1,
        game: GameRecord::default(),
        ledger_keys: Vec::new(),
    };
    let mut all = BTreeMap::new();
    tx.scan(&LEDGER, |row| {
        let (LedgerEntry::Created(id) | LedgerEntry::Released(id)) = &row.value.1;
        let notes = all.entry(id.clone()).or_insert_with(new);
        match row.value.1 {
            LedgerEntry::Created(_) => notes.game.created += 1,
            LedgerEntry::Released(_) => notes.game.released += 1,
        }
        notes.ledger_keys.push(row.key);
    })?;
    tx.scan(&TRACES, |row| match row.value.escrow {
        Some(_) => drop(all.remove(&row.value.id)),
        None => all.entry(row.value.id).or_insert_with(new).copies = row.value.copies,
    })?;
    all.retain(|_, notes| !notes.game.leaves_any(notes.copies));
    tx.replay(STREAM, 0, |logged| {
        for pokemon in Replay::concerned(&logged.event).0 {
            all.remove(pokemon);
        }
    })?;
    Ok(all.into_iter().collect())
}
