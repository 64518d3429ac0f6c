//! Housekeeping outside the rounds, on the store's worker.

use foldhash::HashMap;

use super::{
    Depth, Event, PREFIX,
    tables::{MATCHES, TICKETS, VECTORS},
};
use crate::{
    StoreError, Timestamp,
    matchmaking::{QueueId, Queues},
    store::{Changes, Logged, Transaction},
};

/// The most events that one sweep takes, so that the rounds are not kept waiting.
const PAGE: usize = 1024;

/// Deletes the oldest events from before `cutoff`, with the closed tickets and the matches that
/// have not changed since. It tells whether there may be more.
pub fn sweep(tx: &mut Transaction, stream: &str, cutoff: Timestamp) -> Result<bool, StoreError> {
    let mut events = tx.events::<Event>(stream, 0, PAGE)?;
    let old = events.iter().take_while(|logged| logged.at < cutoff);
    events.truncate(old.count());
    let Some(last) = events.last() else {
        return Ok(false);
    };
    tx.prune_events(stream, last.number)?;

    let mut changes = Changes::default();
    let (mut tickets, mut matches) = (HashMap::default(), HashMap::default());
    for Logged { event, .. } in &events {
        let (changed, record) = match event {
            Event::Opened { vectors, .. } => {
                vectors.iter().for_each(|id| changes.clear(&VECTORS, id));
                continue;
            }
            Event::Changed(ticket) | Event::Noted(ticket) => (std::slice::from_ref(ticket), None),
            Event::Match { record, tickets } => (&tickets[..], Some(record)),
            Event::Rated { record, .. } => (&[][..], Some(record)),
            _ => continue,
        };
        let closed = changed.iter().filter(|ticket| !ticket.status().is_live());
        tickets.extend(closed.map(|ticket| (ticket.id(), ticket.0.revision)));
        let begun = record.filter(|record| !record.phase.is_pending());
        matches.extend(begun.map(|record| (record.game.id, record.revision)));
    }
    for record in tx.get(&TICKETS, tickets.keys())? {
        if tickets.get(record.value.id()) == Some(&record.value.0.revision) {
            changes.delete(&TICKETS, record.key, record.version);
        }
    }
    for record in tx.get(&MATCHES, matches.keys())? {
        if matches.get(&record.value.game.id) == Some(&record.value.revision) {
            changes.delete(&MATCHES, record.key, record.version);
        }
    }
    tx.apply(changes)?;
    Ok(events.len() == PAGE)
}

/// The queues that have live tickets or unread requests, but are not among `queues`.
pub fn abandoned_queues(tx: &mut Transaction, queues: &Queues) -> Result<Vec<QueueId>, StoreError> {
    let mut abandoned = Vec::new();
    for stream in tx.streams()? {
        if let Some(Ok(id)) = stream.strip_prefix(PREFIX).map(QueueId::new)
            && queues.get(&id).is_none()
            && (tx.lease(&stream)?.read_notice::<Depth>(&stream)?.tickets > 0
                || tx.has_requests(&stream)?)
        {
            abandoned.push(id);
        }
    }
    Ok(abandoned)
}
