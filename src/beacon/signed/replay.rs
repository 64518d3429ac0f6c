//! Detects a signed vector that is used a second time.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::PingRefusal;
use crate::Timestamp;

/// Identifies a signed vector, to detect a replay. It is the same on every node, because
/// both parts come from the signed bytes. Stamps sort by expiry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VectorStamp {
    /// From this time the vector is refused anyway, and the stamp can be forgotten.
    pub expires: Timestamp,
    /// Unique to the vector.
    pub id: Uuid,
}

/// Remembers vectors until they expire, in bounded memory.
///
/// When it is full it forgets the vector that expires first, and from then on refuses whatever
/// expires as early. So an overload can refuse a valid vector, but never accepts a replay.
#[derive(Debug)]
pub(super) struct ReplayGuard {
    seen: BTreeSet<VectorStamp>,
    capacity: usize,
    /// The latest expiry of any stamp that was forgotten. A stamp that expires no later is refused,
    /// even if the clock is set back.
    forgotten_until: Timestamp,
}

impl ReplayGuard {
    /// A guard that holds at most `capacity` stamps, of 24 bytes each. The default is a million.
    pub fn new(capacity: usize) -> Self {
        Self {
            seen: BTreeSet::new(),
            capacity,
            forgotten_until: Timestamp::default(),
        }
    }

    /// Lets a stamp through the first time, if it has not expired.
    pub fn admit(&mut self, stamp: VectorStamp, now: Timestamp) -> Result<(), PingRefusal> {
        if stamp.expires <= now.max(self.forgotten_until) {
            return Err(PingRefusal::Expired);
        }
        if !self.seen.insert(stamp) {
            return Err(PingRefusal::Replayed);
        }
        // Removing up to two stamps for each new one clears the expired ones, and no call is slow.
        for _ in 0..2 {
            if let Some(&first) = self.seen.first()
                && (first.expires <= now || self.seen.len() > self.capacity)
            {
                self.seen.pop_first();
                self.forgotten_until = first.expires;
            }
        }
        Ok(())
    }
}

impl Default for ReplayGuard {
    fn default() -> Self {
        Self::new(1_000_000)
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn stamp(id: u64, expires: u64) -> VectorStamp {
        VectorStamp {
            expires: Timestamp::from_millis(expires),
            id: Uuid::from_u128(id.into()),
        }
    }

    #[test]
    fn nothing_passes_twice_when_full_or_when_the_clock_goes_back() {
        let mut rng = StdRng::seed_from_u64(1);
        let mut guard = ReplayGuard::new(16);
        let mut admitted = BTreeSet::new();
        for step in 100..10_000 {
            let id = step + rng.random_range(0..100);
            let now = Timestamp::from_millis(step - rng.random_range(0..100));
            if guard.admit(stamp(id, id), now).is_ok() {
                assert!(admitted.insert(id), "{id} passed twice");
            }
            assert!(guard.seen.len() <= 16);
        }
        assert!(admitted.len() > 1_000);
    }

    #[test]
    fn expired_stamps_are_dropped() {
        let mut guard = ReplayGuard::default();
        for (ids, now) in [(0..100, 0), (100..150, 10)] {
            for id in ids {
                guard
                    .admit(stamp(id, now + 10), Timestamp::from_millis(now))
                    .unwrap();
            }
        }
        assert_eq!(guard.seen.len(), 50);
    }
}
