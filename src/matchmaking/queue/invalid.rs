//! Names a setting that cannot work.

/// The largest number in any setting, which keeps every sum of costs finite.
pub(super) const MAX_NUMBER: f64 = 1e9;

/// A setting of a [`Queue`](super::Queue) that cannot work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key} {message}")]
#[non_exhaustive]
pub struct InvalidQueue {
    /// The setting, such as `max_rtt.start` or `sides.0.team_size`.
    pub key: String,
    /// What is wrong, and the fix. It reads on from the key.
    pub message: String,
}

impl InvalidQueue {
    pub(in crate::matchmaking) fn new(key: &str, message: impl Into<String>) -> Self {
        Self {
            key: key.to_owned(),
            message: message.into(),
        }
    }
}

pub(super) fn check_number(key: &str, number: f64) -> Result<(), InvalidQueue> {
    ensure((0.0..=MAX_NUMBER).contains(&number), key, || {
        format!("is {number}; use a number from 0 to {MAX_NUMBER}")
    })
}

/// Fails with `fix` unless the setting `is_valid`.
pub(super) fn ensure<M: Into<String>>(
    is_valid: bool,
    key: &str,
    fix: impl FnOnce() -> M,
) -> Result<(), InvalidQueue> {
    is_valid
        .then_some(())
        .ok_or_else(|| InvalidQueue::new(key, fix()))
}
