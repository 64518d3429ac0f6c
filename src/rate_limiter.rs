//! Limits each source's rate in a table that never grows.

use std::{
    hash::{BuildHasher, Hash, RandomState},
    num::NonZeroU32,
    time::Duration,
};

const SLOTS: usize = 1 << 16;

/// A source may spend this much of its allowance at once.
const BURST: Duration = Duration::from_secs(1);

/// A token bucket for each slot of a hash table. Sources that hash to one slot share its allowance.
///
/// Nothing is evicted, so a flood of forged sources cannot reset a limit. The hash has a random
/// key, so an attacker cannot choose sources that share one player's slot.
pub(crate) struct RateLimiter {
    /// For each slot, the time at which its allowance is full again.
    refilled_at: Box<[Duration]>,
    time_per_request: Duration,
    hasher: RandomState,
}

impl RateLimiter {
    pub(crate) fn new(per_second: NonZeroU32) -> Self {
        Self {
            refilled_at: vec![Duration::ZERO; SLOTS].into(),
            time_per_request: Duration::from_secs(1) / per_second.get(),
            hasher: RandomState::new(),
        }
    }

    pub(crate) fn allows(&mut self, source: impl Hash, now: Duration) -> bool {
        let slot = self.hasher.hash_one(source) as usize % SLOTS;
        let refilled_at = self.refilled_at[slot].max(now) + self.time_per_request;
        let allowed = refilled_at <= now + BURST;
        if allowed {
            self.refilled_at[slot] = refilled_at;
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ten_a_second() -> RateLimiter {
        RateLimiter::new(NonZeroU32::new(10).unwrap())
    }

    fn allowed(limiter: &mut RateLimiter, source: &str, millis: u64) -> usize {
        let now = Duration::from_millis(millis);
        (0..100).filter(|_| limiter.allows(source, now)).count()
    }

    #[test]
    fn an_allowance_refills_up_to_one_second() {
        let mut limiter = ten_a_second();
        assert_eq!(allowed(&mut limiter, "192.0.2.1", 0), 10);
        assert_eq!(allowed(&mut limiter, "192.0.2.1", 300), 3);
        assert_eq!(allowed(&mut limiter, "192.0.2.1", 60_000), 10);
    }

    #[test]
    fn a_crowd_is_served_and_resets_no_limit() {
        let mut limiter = ten_a_second();
        assert_eq!(allowed(&mut limiter, "192.0.2.1", 0), 10);
        let served = (0..100_000_u32)
            .filter(|&source| limiter.allows(source, Duration::ZERO))
            .count();
        assert!(served > 99_900, "{served}");
        assert_eq!(allowed(&mut limiter, "192.0.2.1", 0), 0);
    }
}
