//! What an operator can ask of matchmaking, and the pauses and drains that are in force.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Queue, QueueId, TicketId};
use crate::{PlayerId, RegionId, Timestamp};

/// An operator's action in matchmaking. Each holds on every node, and across restarts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum QueueAction {
    /// Stops a queue from making matches and from taking tickets. Its tickets wait on until they
    /// time out, and the matches that it has already offered go ahead.
    PauseQueue(QueueId),
    /// Ends a pause.
    ResumeQueue(QueueId),
    /// Keeps every queue from starting a match in a region, and from sending newcomers there.
    /// Matches there that have not begun are called off, and those that are being played go on. A
    /// ticket that can play nowhere else waits.
    DrainRegion(RegionId),
    /// Ends a drain.
    RestoreRegion(RegionId),
    /// Ends a live ticket as cancelled. Its players get no cooldown.
    CancelTicket(TicketId),
    /// Lets a player who has spoiled a match queue again at once.
    ClearCooldown(PlayerId),
}

/// An id is acted on once, however often it is sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AdminRequest {
    pub id: Uuid,
    pub by: String,
    pub action: QueueAction,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AdminReport {
    pub request: AdminRequest,
    /// What was done, or why nothing was, in words.
    pub result: Result<String, String>,
}

/// Who paused a queue or drained a region, and when.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Restriction {
    /// The operator.
    pub by: String,
    /// When it began.
    pub since: Timestamp,
}

/// The pauses and drains that are in force.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Restrictions {
    pub paused: BTreeMap<QueueId, Restriction>,
    pub drained: BTreeMap<RegionId, Restriction>,
}

impl Restrictions {
    pub fn is_paused(&self, queue: &QueueId) -> bool {
        self.paused.contains_key(queue)
    }

    pub fn is_drained(&self, region: &RegionId) -> bool {
        self.drained.contains_key(region)
    }

    /// A queue's settings as its search is to see them.
    pub fn apply_to(&self, queue: &Arc<Queue>) -> Arc<Queue> {
        let mut queue = queue.clone();
        let drained = self.drained.keys().filter(|it| queue.allows_region(it));
        let drained = Vec::from_iter(drained.cloned());
        if !drained.is_empty() {
            Arc::make_mut(&mut queue).drained_regions = drained;
        }
        queue
    }
}
