//! How much of a daily limit a player has used.

use std::time::Duration;

use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};

use crate::clock::Timestamp;

/// No day is longer, even with daylight saving.
const LONGEST_DAY: Duration = Duration::from_secs(26 * 3600);

/// The offers that count toward a player's daily limit in one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Reflect)]
#[non_exhaustive]
pub struct DailyUse {
    /// Those that were accepted and have not come back untraded, from all linked accounts.
    pub offers: u32,
    /// The limit that the latest of them was held to.
    pub limit: Option<u32>,
    /// When the count starts again.
    pub day_ends: Timestamp,
}

impl DailyUse {
    /// Whether its day is the one that `now` is in. It is not if the clock was set back by days.
    pub(crate) fn is_current(&self, now: Timestamp) -> bool {
        now < self.day_ends && self.day_ends - now <= LONGEST_DAY
    }
}
