//! Retention: old events fold into the checkpoint that the audit replays from.

use std::collections::BTreeSet;

use super::books::{Books, ENTRIES, MARK, TRACES};
use crate::{
    clock::Timestamp,
    store::{Access, Changes, Database, Logged, Session, StoreError, Transaction},
    trade::{STREAM, TradeEvent},
};

/// Events in one transaction: few enough that a running server barely waits for it.
const STEP: usize = 1024;

/// Deletes trading's events from before `cutoff`, and tells how many.
///
/// The payloads of claimed Pokemon go with them. Ticket ids, revisions, the players' history and
/// every queued, unclaimed or pooled Pokemon stay. It can be interrupted at any point. It stops
/// at events that contradict each other, so that the evidence stays.
pub fn prune(database: &Database, cutoff: Timestamp) -> Result<u64, StoreError> {
    let session = &mut Session::new(database.clone(), Access::Write);
    let mut pruned = 0;
    loop {
        // Each step reads first and then writes, which leaves the servers room to write too.
        let (events, checkpoint) = session.read(|tx| {
            let oldest = tx.events(STREAM, 0, STEP)?.into_iter();
            let events = Vec::from_iter(oldest.take_while(|logged| logged.at < cutoff));
            fold(tx, &events).map(|checkpoint| (events, checkpoint))
        })?;
        let Some(last) = events.last() else {
            return Ok(pruned);
        };
        session.write(|tx| {
            tx.apply(checkpoint)?;
            tx.prune_events(STREAM, last.number)
        })?;
        pruned += events.len() as u64;
    }
}

/// Enters `events` in the part of the checkpoint that they concern. It is never copied from the
/// live tables, or pruning would hide their faults.
fn fold(tx: &mut Transaction, events: &[Logged<TradeEvent>]) -> Result<Changes, StoreError> {
    let (mut pokemon, mut tickets) = (BTreeSet::new(), BTreeSet::new());
    for (its_pokemon, its_tickets) in events.iter().map(|logged| Books::concerned(&logged.event)) {
        pokemon.extend(its_pokemon);
        tickets.extend(its_tickets);
    }
    let traces = tx.get(&TRACES, pokemon)?.into_iter().map(|r| r.value);
    let entries = tx.get(&ENTRIES, tickets)?.into_iter().map(|r| r.value);
    let (version, mark) = (tx.get(&MARK, [STREAM])?.pop())
        .map(|r| (r.version, r.value))
        .unzip();
    let mut books = Books {
        mark: mark.unwrap_or_default(),
        traces: traces.map(|trace| (trace.id.clone(), trace)).collect(),
        entries: entries.map(|entry| (entry.ticket, entry)).collect(),
        findings: Vec::new(),
    };

    let mut changes = Changes::default();
    books
        .entries
        .keys()
        .for_each(|ticket| changes.clear(&ENTRIES, ticket));
    events.iter().for_each(|logged| books.enter(logged));
    if let Some(finding) = books.findings.first() {
        return Err(StoreError::Corrupt(finding.to_string()));
    }
    books
        .traces
        .iter()
        .for_each(|(id, trace)| changes.put(&TRACES, id, trace));
    books
        .entries
        .iter()
        .for_each(|(id, entry)| changes.put(&ENTRIES, id, entry));
    // Of two tools that prune at once, one fails here.
    match version {
        Some(version) => changes.update(&MARK, STREAM, version, &books.mark),
        None => changes.insert(&MARK, STREAM, 0, &books.mark),
    }
    Ok(changes)
}
