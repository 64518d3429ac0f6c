//! The hash behind every choice that the search makes at random.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

/// The seed is fixed, because the same calls must give the same matches on every run.
pub(super) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
