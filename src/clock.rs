//! The wall clock that cooldowns and deadlines run on.

use std::{
    fmt,
    ops::{Add, Sub},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, SystemTime},
};

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};

/// The wall clock.
///
/// Bevy's virtual time can pause and starts again with the process, so it cannot time a cooldown.
/// The default is the system's clock. Insert [`Clock::manual`] to move time by hand. Clones show
/// the same time.
#[derive(Resource, Clone, Debug, Default)]
pub struct Clock {
    manual: Option<Arc<AtomicU64>>,
}

impl Clock {
    /// A clock that stands at `start` until it is moved.
    pub fn manual(start: Timestamp) -> Self {
        Self {
            manual: Some(Arc::new(AtomicU64::new(start.0))),
        }
    }

    /// The current time.
    pub fn now(&self) -> Timestamp {
        match &self.manual {
            Some(millis) => Timestamp(millis.load(Ordering::Relaxed)),
            None => Timestamp::default() + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        }
    }

    /// Moves a manual clock forward. The system's clock stays as it is.
    pub fn advance(&self, by: Duration) {
        self.set(self.now() + by);
    }

    /// Moves a manual clock to any time. The system's clock stays as it is.
    pub fn set(&self, to: Timestamp) {
        if let Some(millis) = &self.manual {
            millis.store(to.0, Ordering::Relaxed);
        }
    }
}

/// When a system next has something to do, so that a virtual clock can skip to it.
#[derive(Resource, Default)]
pub(crate) struct Alarm {
    pub deadline: Option<Timestamp>,
    /// Work was left for the next tick, however soon that comes.
    pub unfinished: bool,
}

impl Alarm {
    /// Call this on every tick for as long as the deadline stands.
    pub fn set(&mut self, deadline: Timestamp) {
        self.deadline = Some(self.deadline.map_or(deadline, |set| set.min(deadline)));
    }
}

/// A wait that knows its own length, so that a clock that is set back cannot stretch it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Countdown {
    ends_at: Timestamp,
    length: Duration,
}

impl Countdown {
    pub fn new(start: Timestamp, length: Duration) -> Self {
        let ends_at = start + length;
        Self { ends_at, length }
    }

    /// Starts the wait again if the clock now shows a time before its start. Call this on every
    /// tick, or whenever the clock has gone back.
    #[must_use]
    pub fn corrected(self, now: Timestamp) -> Self {
        let ends_at = self.ends_at.min(now + self.length);
        Self { ends_at, ..self }
    }

    pub fn ends_at(self) -> Timestamp {
        self.ends_at
    }

    pub fn left(self, now: Timestamp) -> Duration {
        self.corrected(now).ends_at - now
    }

    pub fn is_over(self, now: Timestamp) -> bool {
        self.ends_at <= now
    }
}

/// A moment on the wall clock, in milliseconds since the Unix epoch.
///
/// Its arithmetic saturates, so neither a huge duration nor a clock that was set back can panic.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Reflect,
)]
#[serde(transparent)]
pub struct Timestamp(u64);

impl Timestamp {
    /// The moment `millis` after the Unix epoch.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis)
    }

    /// Milliseconds since the Unix epoch.
    pub const fn as_millis(self) -> u64 {
        self.0
    }

    /// The moment that long before this one, or the epoch.
    pub fn before(self, duration: Duration) -> Self {
        let millis = u64::try_from(duration.as_millis()).unwrap_or(u64::MAX);
        Self(self.0.saturating_sub(millis))
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        let millis = u64::try_from(duration.as_millis()).unwrap_or(u64::MAX);
        Self(self.0.saturating_add(millis))
    }
}

impl Sub for Timestamp {
    type Output = Duration;

    /// The time since `earlier`, or zero if that is still to come.
    fn sub(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }
}

impl fmt::Display for Timestamp {
    /// RFC 3339 in UTC, to the second.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = (self.0 / 1000).cast_signed();
        let time = jiff::Timestamp::from_second(seconds).unwrap_or(jiff::Timestamp::MAX);
        time.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_saturates() {
        let early = Timestamp::from_millis(1_000);
        assert_eq!((early + Duration::MAX).as_millis(), u64::MAX);
        assert_eq!(early - (early + Duration::from_secs(1)), Duration::ZERO);
    }

    #[test]
    fn a_countdown_starts_again_only_if_the_clock_is_before_its_start() {
        let (at, length) = (Timestamp::from_millis, Duration::from_secs(1));
        let countdown = Countdown::new(at(5_000), length);
        assert_eq!(countdown.corrected(at(5_400)).ends_at(), at(6_000));
        assert_eq!(countdown.corrected(at(2_000)).ends_at(), at(3_000));
        assert_eq!(countdown.left(at(2_000)), length);
    }

    #[test]
    fn shows_as_utc() {
        let time = Timestamp::from_millis(1_700_000_000_999);
        assert_eq!(time.to_string(), "2023-11-14T22:13:20Z");
    }
}
