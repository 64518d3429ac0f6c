//! Retention: old events fold into the checkpoint that the audit replays from.

use std::collections::BTreeSet;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::books::{Books, ENTRIES, MARK, TRACES};
use crate::{
    clock::Timestamp,
    store::{Access, Changes, Database, Logged, Session, StoreError, Transaction},
    trade::{STREAM, TradeEvent},
};

type Result<T> = std::result::Result<T, StoreError>;

/// Events in one transaction: few enough that a running server barely waits for it.
const STEP: usize = 1024;

/// Deletes the events of every stream that happened before `cutoff`, and tells how many.
///
/// The payloads of claimed Pokemon go with them. Ticket ids, revisions, the players' history and
/// every queued, unclaimed or pooled Pokemon stay. It can be interrupted at any point. It stops
/// at events that contradict each other, so that the evidence stays.
pub fn prune(database: &Database, cutoff: Timestamp) -> Result<u64> {
    let session = &mut Session::new(database.clone(), Access::Write);
    let mut pruned = 0;
    for stream in session.read(|tx| tx.streams())? {
        // Each step reads first and then writes, which leaves the servers room to write too.
        while let Some(step) = session.read(|tx| Step::plan(tx, &stream, cutoff))? {
            session.write(|tx| {
                tx.apply(step.checkpoint)?;
                tx.prune_events(&stream, step.through)
            })?;
            pruned += step.events as u64;
        }
    }
    Ok(pruned)
}

struct Step {
    events: usize,
    through: u64,
    checkpoint: Changes,
}

impl Step {
    fn plan(tx: &mut Transaction, stream: &str, cutoff: Timestamp) -> Result<Option<Self>> {
        if stream != STREAM {
            return Ok(Self::over(&oldest::<IgnoredAny>(tx, stream, cutoff)?));
        }
        let events = oldest(tx, stream, cutoff)?;
        let Some(step) = Self::over(&events) else {
            return Ok(None);
        };
        let checkpoint = fold(tx, &events)?;
        Ok(Some(Self { checkpoint, ..step }))
    }

    fn over<E>(events: &[Logged<E>]) -> Option<Self> {
        Some(Self {
            events: events.len(),
            through: events.last()?.number,
            checkpoint: Changes::default(),
        })
    }
}

fn oldest<E: DeserializeOwned>(
    tx: &mut Transaction,
    stream: &str,
    cutoff: Timestamp,
) -> Result<Vec<Logged<E>>> {
    let events = tx.events(stream, 0, STEP)?.into_iter();
    Ok(events.take_while(|logged| logged.at < cutoff).collect())
}

/// Enters `events` in the part of the checkpoint that they concern. It is never copied from the
/// live tables, or pruning would hide their faults.
fn fold(tx: &mut Transaction, events: &[Logged<TradeEvent>]) -> Result<Changes> {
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
