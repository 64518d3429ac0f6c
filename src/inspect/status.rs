//! The state of a cluster.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Inspector,
    nodes::{NodeStatus, nodes},
};
#[cfg(feature = "matchmaking")]
use crate::{
    RegionId,
    config::notice::RuleStatus,
    matchmaking::{
        QueueId,
        admin::Restriction,
        operator::{QueueRule, queue_rules, restrictions},
    },
};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    store::{Lease, NodeId, StoreError, Transaction},
    trade::{
        ChannelId, Notice, PoolId, STREAM,
        records::{BANS, LIVE, Live, PAUSED, ROLLBACKS},
    },
};

/// The name of matchmaking's stream, and the prefix of the name of each queue's lease.
const MATCHMAKING_STREAM: &str = "match";
const QUEUE_LEASE_PREFIX: &str = "match/";

/// The state of a cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The leases by name: `trade`, and `match/QUEUE` for each matchmaking queue.
    pub leases: BTreeMap<String, LeaseStatus>,
    /// The trade channels that are in use.
    pub channels: BTreeMap<ChannelId, ChannelStatus>,
    /// How many Pokemon each pool holds.
    pub pools: BTreeMap<PoolId, usize>,
    /// The players who were last seen with a rolled-back save, and cannot trade.
    pub rolled_back: Vec<PlayerId>,
    /// The players whom an admin has banned.
    pub banned: Vec<PlayerId>,
    /// The matchmaking queues, by id.
    pub queues: BTreeMap<String, QueueDepth>,
    /// The running nodes.
    pub nodes: Vec<NodeStatus>,
    /// The rule of each queue that has one, as its coordinator runs it.
    #[cfg(feature = "matchmaking")]
    pub queue_rules: BTreeMap<QueueId, RuleStatus>,
    /// The queues that an operator has paused.
    #[cfg(feature = "matchmaking")]
    pub paused_queues: BTreeMap<QueueId, Restriction>,
    /// The regions that an operator has drained.
    #[cfg(feature = "matchmaking")]
    pub drained_regions: BTreeMap<RegionId, Restriction>,
}

/// Who coordinates trading, or one queue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LeaseStatus {
    /// The node whose lease is running. While there is none, requests wait.
    pub coordinator: Option<NodeId>,
    /// The lease's epoch, which rises with each new holder.
    pub epoch: u64,
    /// How many events its coordinators have committed.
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
    /// Reads the state of the cluster.
    pub fn status(&mut self) -> Result<Status, StoreError> {
        self.session.read(|tx| {
            let mut status = Status::default();
            for stream in [STREAM, MATCHMAKING_STREAM] {
                let leases = tx.stream(stream)?.leases.into_values();
                for lease in leases.filter(|lease| lease.epoch > 0) {
                    status.read_lease(&lease)?;
                }
            }
            status.read_trading(tx)?;
            status.nodes = nodes(tx)?;
            #[cfg(feature = "matchmaking")]
            status.read_matchmaking(tx)?;
            Ok(status)
        })
    }

    /// The node that coordinates trading now.
    pub fn coordinator(&mut self) -> Result<Option<NodeId>, StoreError> {
        let mut stream = self.session.read(|tx| tx.stream(STREAM))?;
        Ok(stream.lease(STREAM).running_holder())
    }
}

impl Status {
    fn read_lease(&mut self, lease: &Lease) -> Result<(), StoreError> {
        if let Some(queue) = lease.name.strip_prefix(QUEUE_LEASE_PREFIX) {
            self.queues.insert(queue.into(), lease.read_notice()?);
        } else if *lease.name == *STREAM {
            let notice: Notice = lease.read_notice()?;
            let channels = notice.depths.into_keys();
            self.channels = channels.map(|id| (id, ChannelStatus::default())).collect();
            self.pools = notice.pool_sizes;
        } else {
            // Matchmaking's checkpoint lease has no requests, so it is not shown.
            return Ok(());
        }
        let status = LeaseStatus {
            coordinator: lease.running_holder(),
            epoch: lease.epoch,
            events: lease.events,
            requests_waiting: lease.request_rows > 0,
        };
        self.leases.insert(lease.name.to_string(), status);
        Ok(())
    }

    #[cfg(feature = "matchmaking")]
    fn read_matchmaking(&mut self, tx: &mut Transaction) -> Result<(), StoreError> {
        let all = restrictions(tx)?;
        (self.paused_queues, self.drained_regions) = (all.paused, all.drained);
        for (queue, QueueRule { module, scorer }) in queue_rules(tx)? {
            let mut on_nodes = self.nodes.iter().flat_map(|node| &node.rules);
            let same = on_nodes.find(|it| (&it.module, &it.hash) == (&module, &scorer));
            let rule = RuleStatus {
                version: same.and_then(|it| it.version),
                module,
                hash: scorer,
            };
            self.queue_rules.insert(queue, rule);
        }
        Ok(())
    }

    fn read_trading(&mut self, tx: &mut Transaction) -> Result<(), StoreError> {
        for channel in tx.all(&PAUSED)? {
            self.channels.entry(channel).or_default().paused = true;
        }
        tx.scan(&ROLLBACKS, |row| self.rolled_back.push(row.value.0.player))?;
        tx.scan(&BANS, |row| self.banned.push(row.value.0.player))?;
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
