//! How a cluster stands.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Inspector;
use crate::{
    clock::Timestamp,
    player::PlayerId,
    store::{NodeId, StoreError, Transaction},
    trade::{
        ChannelId, Notice, PoolId, STREAM,
        records::{LIVE, Live, PAUSED, ROLLBACKS},
    },
};

/// What a matchmaking queue's stream is called, before the queue's id.
const QUEUE_STREAM: &str = "match/";

/// How a cluster stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// By stream: `trade`, and `match/QUEUE` for each matchmaking queue.
    pub leases: BTreeMap<String, LeaseStatus>,
    /// The trade channels that are in use.
    pub channels: BTreeMap<ChannelId, ChannelStatus>,
    /// How many Pokemon each pool holds.
    pub pools: BTreeMap<PoolId, usize>,
    /// The players who were last seen with a rolled-back save, and cannot trade.
    pub rolled_back: Vec<PlayerId>,
    /// The matchmaking queues, by id.
    pub queues: BTreeMap<String, QueueDepth>,
}

/// Who writes one event stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LeaseStatus {
    /// The node whose lease is running. While there is none, requests wait.
    pub coordinator: Option<NodeId>,
    /// Raised by each takeover.
    pub epoch: u64,
    /// The number of the last event.
    pub events: u64,
    /// Whether any request waits for the coordinator.
    pub requests_waiting: bool,
}

/// The tickets of one channel that have not ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ChannelStatus {
    /// Whether an admin has paused it.
    pub paused: bool,
    /// How many entries wait for a partner.
    pub queued: usize,
    /// When the oldest of them was accepted.
    pub oldest: Option<Timestamp>,
    /// How many results wait for their owners.
    pub ready: usize,
}

/// How many wait in a matchmaking queue, as its coordinator last published it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct QueueDepth {
    /// The live tickets.
    pub tickets: usize,
    /// The players in them.
    pub players: usize,
}

impl Inspector {
    /// Reads how the cluster stands.
    pub fn status(&mut self) -> Result<Status, StoreError> {
        self.session.read(|tx| {
            let mut status = Status::default();
            for stream in tx.streams()? {
                status.read_stream(tx, stream)?;
            }
            status.read_trading(tx)?;
            Ok(status)
        })
    }

    /// The node that coordinates trading now.
    pub fn coordinator(&mut self) -> Result<Option<NodeId>, StoreError> {
        let lease = self.session.read(|tx| tx.lease(STREAM))?;
        Ok((!lease.remaining.is_zero()).then_some(lease.holder))
    }
}

impl Status {
    fn read_stream(&mut self, tx: &mut Transaction, stream: String) -> Result<(), StoreError> {
        let lease = tx.lease(&stream)?;
        if let Some(queue) = stream.strip_prefix(QUEUE_STREAM) {
            let depth = lease.read_notice(&stream)?;
            self.queues.insert(queue.into(), depth);
        } else if stream == STREAM {
            let notice: Notice = lease.read_notice(&stream)?;
            let channels = notice.depths.into_keys();
            self.channels = channels.map(|id| (id, ChannelStatus::default())).collect();
            self.pools = notice.pool_sizes;
        }
        let status = LeaseStatus {
            coordinator: (!lease.remaining.is_zero()).then_some(lease.holder),
            epoch: lease.epoch,
            events: lease.head,
            requests_waiting: tx.has_requests(&stream)?,
        };
        self.leases.insert(stream, status);
        Ok(())
    }

    fn read_trading(&mut self, tx: &mut Transaction) -> Result<(), StoreError> {
        for channel in tx.all(&PAUSED)? {
            self.channels.entry(channel).or_default().paused = true;
        }
        tx.scan(&ROLLBACKS, |row| self.rolled_back.push(row.value.player))?;
        tx.scan(&LIVE, |row| match row.value {
            Live::Queued(offer) => {
                let channel = self.channels.entry(offer.channel.clone()).or_default();
                channel.queued += 1;
                channel.oldest = channel.oldest.into_iter().chain([offer.queued_at]).min();
            }
            Live::Ready(outcome) => {
                let channel = self.channels.entry(outcome.channel.clone()).or_default();
                channel.ready += 1;
            }
        })
    }
}
