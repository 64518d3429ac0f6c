//! The event stream of trading.

use super::Inspector;
use crate::{
    clock::Timestamp,
    store::StoreError,
    trade::{
        STREAM, TradeEvent, TradeRecorded,
        records::{HISTORY, LIVE, Live},
    },
};

impl Inspector {
    /// Up to `limit` of the events that follow number `after`. Those that were pruned are skipped.
    pub fn events(&mut self, after: u64, limit: usize) -> Result<Vec<TradeRecorded>, StoreError> {
        let events = self.session.read(|tx| tx.events(STREAM, after, limit))?;
        let recorded = |logged| TradeRecorded::new(logged, false);
        Ok(events.into_iter().map(recorded).collect())
    }

    /// The number of the last event, or 0 before the first.
    pub fn last_event(&mut self) -> Result<u64, StoreError> {
        self.session.read(|tx| Ok(tx.stream(STREAM)?.head))
    }

    /// The latest time at which anything was decided, from which a virtual clock can go on.
    pub fn latest_time(&mut self) -> Result<Timestamp, StoreError> {
        self.session.read(|tx| {
            let head = tx.stream(STREAM)?.head;
            let last = tx.events::<TradeEvent>(STREAM, head.saturating_sub(1), 1)?;
            let mut latest = last.first().map(|last| last.at).unwrap_or_default();
            // The last event may be pruned, or from a node whose clock was behind.
            tx.scan(&HISTORY, |row| latest = latest.max(row.value.decided_at))?;
            tx.scan(&LIVE, |row| {
                if let Live::Queued(offer) = row.value {
                    latest = latest.max(offer.queued_at);
                }
            })?;
            Ok(latest)
        })
    }

    /// Whether a coordinator has yet to answer a request. It is false if there is no coordinator.
    pub fn is_answer_due(&mut self) -> Result<bool, StoreError> {
        let mut stream = self.session.read(|tx| tx.stream(STREAM))?;
        let lease = stream.lease(STREAM);
        Ok(lease.running_holder().is_some() && lease.request_rows > 0)
    }
}
