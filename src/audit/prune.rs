//! Retention: old events fold into the checkpoint that the audit replays from.

use std::{collections::BTreeSet, mem};

use super::replay::{ENTRIES, PROGRESS, ReadProgress, Replay, TRACES};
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
    let last_old = last_old_event(session, cutoff)?;
    let mut pruned = 0;
    loop {
        // Each step reads first and then writes, which leaves the servers room to write too.
        let (events, checkpoint) = session.read(|tx| {
            let oldest = tx.events(STREAM, 0, STEP)?.into_iter();
            let events = Vec::from_iter(oldest.take_while(|logged| logged.number <= last_old));
            fold(tx, &events, cutoff).map(|checkpoint| (events, checkpoint))
        })?;
        let Some(last) = events.last() else {
            return Ok(pruned);
        };
        session.write(|tx| {
            tx.apply(checkpoint)?;
            tx.prune_events::<TradeEvent>(STREAM, last.number)
        })?;
        pruned += events.len() as u64;
    }
}

/// The number of the last event that happened before `cutoff`.
///
/// A clock that was ahead stamps events too late. They are known to be old once an old event
/// follows them. But an event whose time is before that of an earlier old one proves nothing, since
/// its own clock may have been behind.
fn last_old_event(session: &mut Session, cutoff: Timestamp) -> Result<u64, StoreError> {
    let progress = session
        .read(|tx| tx.all(&PROGRESS))?
        .pop()
        .unwrap_or_default();
    let (mut last_old, mut latest_time) = (progress.through, progress.latest_time);
    let mut last_read = last_old;
    loop {
        let events = session.read(|tx| tx.event_times(STREAM, last_read))?;
        if events.is_empty() {
            return Ok(last_old);
        }
        for (number, at) in events {
            if at < cutoff && (last_read == last_old || at >= latest_time) {
                (last_old, latest_time) = (number, latest_time.max(at));
            }
            last_read = number;
        }
    }
}

/// Applies `events` to the part of the checkpoint that they concern. It is never copied from the
/// live tables, or pruning would hide their faults.
fn fold(
    tx: &mut Transaction,
    events: &[Logged<TradeEvent>],
    cutoff: Timestamp,
) -> Result<Changes, StoreError> {
    let (mut pokemon, mut tickets) = (BTreeSet::new(), BTreeSet::new());
    for (its_pokemon, its_tickets) in events.iter().map(|logged| Replay::concerned(&logged.event)) {
        pokemon.extend(its_pokemon);
        tickets.extend(its_tickets);
    }
    let traces = tx.get(&TRACES, pokemon)?.into_iter().map(|r| r.value);
    let entries = tx.get(&ENTRIES, tickets)?.into_iter().map(|r| r.value);
    let mut stored = ReadProgress::read(tx)?;
    let mut replay = Replay {
        progress: mem::take(&mut stored.progress),
        traces: traces.map(|trace| (trace.id.clone(), trace)).collect(),
        entries: entries.map(|entry| (entry.ticket, entry)).collect(),
        findings: Vec::new(),
    };

    let mut changes = Changes::default();
    replay
        .entries
        .keys()
        .for_each(|ticket| changes.clear(&ENTRIES, ticket));
    events.iter().for_each(|logged| replay.apply(logged));
    let times = events.iter().map(|logged| logged.at);
    let old_times = times.filter(|at| *at < cutoff);
    replay.progress.latest_time = old_times.fold(replay.progress.latest_time, Timestamp::max);
    if let Some(finding) = replay.findings.first() {
        return Err(StoreError::Corrupt(finding.to_string()));
    }
    replay
        .traces
        .iter()
        .for_each(|(id, trace)| changes.put(&TRACES, id, trace));
    replay
        .entries
        .iter()
        .for_each(|(id, entry)| changes.put(&ENTRIES, id, entry));
    stored.progress = replay.progress;
    stored.write(&mut changes);
    Ok(changes)
}
