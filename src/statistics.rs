//! Summaries of many measurements. Each has a fixed size, and two of a kind can be added up.

use std::{ops::AddAssign, time::Duration};

/// The count, mean and highest of some values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Summary {
    count: u64,
    sum: f64,
    highest: f64,
}

impl Summary {
    /// Takes in a value that is not negative.
    pub fn record(&mut self, value: impl Into<f64>) {
        let value = value.into();
        *self += &Self {
            count: 1,
            sum: value,
            highest: value,
        };
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }

    pub fn highest(&self) -> Option<f64> {
        (self.count > 0).then_some(self.highest)
    }
}

impl AddAssign<&Self> for Summary {
    fn add_assign(&mut self, other: &Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.highest = self.highest.max(other.highest);
    }
}

/// Waits, counted in buckets. From 0.1 seconds to an hour, a percentile is off by under 5%.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Waits {
    counts: [u32; Self::BUCKETS],
    longest: Duration,
}

impl Default for Waits {
    fn default() -> Self {
        Self {
            counts: [0; Self::BUCKETS],
            longest: Duration::ZERO,
        }
    }
}

impl Waits {
    const BUCKETS: usize = 124;
    /// The wait in seconds that the second bucket stands for. The first stands for no wait at all.
    const SHORTEST: f64 = 0.1;
    const BUCKETS_PER_DOUBLING: f64 = 8.0;

    pub fn record(&mut self, wait: Duration) {
        let doublings = (wait.as_secs_f64() / Self::SHORTEST).log2();
        // The cast turns what is negative into 0.
        let bucket = (1.0 + doublings * Self::BUCKETS_PER_DOUBLING).round() as usize;
        let count = &mut self.counts[bucket.min(Self::BUCKETS - 1)];
        *count = count.saturating_add(1);
        self.longest = self.longest.max(wait);
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().map(|&count| u64::from(count)).sum()
    }

    /// The seconds that this many hundredths of the waits did not exceed.
    pub fn percentile(&self, percent: u64) -> Option<f64> {
        let rank = (self.count() * percent).div_ceil(100).max(1);
        let mut seen = 0;
        let bucket = self.counts.iter().position(|&count| {
            seen += u64::from(count);
            seen >= rank
        })?;
        let longest = self.longest.as_secs_f64();
        Some(match bucket.checked_sub(1) {
            _ if rank == self.count() => longest,
            None => 0.0,
            Some(above) => {
                let doublings = above as f64 / Self::BUCKETS_PER_DOUBLING;
                longest.min(Self::SHORTEST * doublings.exp2())
            }
        })
    }
}

impl AddAssign<&Self> for Waits {
    fn add_assign(&mut self, other: &Self) {
        for (count, more) in self.counts.iter_mut().zip(other.counts) {
            *count = count.saturating_add(more);
        }
        self.longest = self.longest.max(other.longest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_of_added_waits_are_within_five_percent() {
        for unit in [2, 7, 60, 3_600].map(Duration::from_millis) {
            let mut halves = [Waits::default(), Waits::default()];
            (1..=1000).for_each(|n| halves[n as usize % 2].record(unit * n));
            let [mut all, other] = halves;
            all += &other;
            for percent in [5, 50, 95, 100] {
                let exact = (unit * 10 * percent).as_secs_f64();
                let found = all.percentile(percent.into()).unwrap();
                assert!((found / exact - 1.0).abs() < 0.05, "{found} for {exact}");
            }
        }
    }

    #[test]
    fn no_wait_and_an_endless_one_both_count() {
        let mut waits = Waits::default();
        assert_eq!(waits.percentile(50), None);
        waits.record(Duration::ZERO);
        waits.record(Duration::from_secs(1_000_000));
        assert_eq!(waits.percentile(50), Some(0.0));
        assert_eq!(waits.percentile(95), Some(1e6));
    }
}
