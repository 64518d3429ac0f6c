//! Limits each source's rate in a table that never grows.

use std::{
    hash::{BuildHasher, RandomState},
    net::IpAddr,
    num::NonZeroU32,
    time::Duration,
};

const SLOTS: usize = 1 << 16;

/// A source may spend this much of its allowance at once.
const BURST: Duration = Duration::from_secs(1);

/// Sources that hash to one slot share an allowance. Nothing is evicted, so a flood of forged
/// sources cannot reset a limit, and the hash is keyed, so it cannot aim at one player's slot.
pub(super) struct Limiter {
    /// For each slot, the time at which its allowance is whole again.
    repaid_at: Box<[Duration]>,
    cost: Duration,
    hasher: RandomState,
}

impl Limiter {
    pub(super) fn new(per_second: NonZeroU32) -> Self {
        Self {
            repaid_at: vec![Duration::ZERO; SLOTS].into(),
            cost: Duration::from_secs(1) / per_second.get(),
            hasher: RandomState::new(),
        }
    }

    pub(super) fn allows(&mut self, source: IpAddr, now: Duration) -> bool {
        let slot = self.hasher.hash_one(subscriber(source)) as usize % SLOTS;
        let repaid_at = self.repaid_at[slot].max(now) + self.cost;
        let allowed = repaid_at <= now + BURST;
        if allowed {
            self.repaid_at[slot] = repaid_at;
        }
        allowed
    }
}

/// One IPv6 subscriber has a whole /64 to send from.
fn subscriber(source: IpAddr) -> IpAddr {
    match source.to_canonical() {
        IpAddr::V6(address) => IpAddr::V6((address.to_bits() >> 64 << 64).into()),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ten_a_second() -> Limiter {
        Limiter::new(NonZeroU32::new(10).unwrap())
    }

    fn allowed(limiter: &mut Limiter, source: &str, millis: u64) -> usize {
        let (source, now) = (source.parse().unwrap(), Duration::from_millis(millis));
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
    fn one_subscriber_has_one_allowance() {
        for (first, second) in [
            ("2001:db8::1", "2001:db8::2"),
            ("192.0.2.1", "::ffff:192.0.2.1"),
        ] {
            let mut limiter = ten_a_second();
            assert_eq!(allowed(&mut limiter, first, 0), 10);
            assert_eq!(allowed(&mut limiter, second, 0), 0);
        }
    }

    #[test]
    fn a_crowd_is_served_and_resets_no_limit() {
        let mut limiter = ten_a_second();
        assert_eq!(allowed(&mut limiter, "192.0.2.1", 0), 10);
        let served = (0..100_000_u32)
            .filter(|&source| limiter.allows(IpAddr::V4(source.into()), Duration::ZERO))
            .count();
        assert!(served > 99_900, "{served}");
        assert_eq!(allowed(&mut limiter, "192.0.2.1", 0), 0);
    }
}
