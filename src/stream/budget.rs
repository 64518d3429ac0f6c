//! Spreads a rush of work over several ticks.

use std::time::{Duration, Instant};

/// A tick is divided into this many shares, and a domain usually gets one.
const SHARES: f64 = 20.0;

/// With this many items waiting on the node, a domain gets a second share. The extra shares grow
/// with the square of the backlog, so what piles up behind one slow commit adds little.
const BACKLOG_FOR_TWO_SHARES: f64 = 6144.0;

/// The time that one domain has left in this tick.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// `None` means that there is no limit.
    left: Option<Duration>,
    /// How many steps each slice gets even when no time is left, so that no stage starves.
    assured_steps: u32,
    /// What a tick gets in lockstep, where real time must not change a run.
    in_lockstep: Option<Duration>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            left: None,
            assured_steps: 8,
            in_lockstep: None,
        }
    }
}

impl Budget {
    /// One step for each slice, as on a server that is always out of time.
    pub const STARVED: Self = Self {
        left: None,
        assured_steps: 1,
        in_lockstep: Some(Duration::ZERO),
    };

    /// Starts a tick, with a twentieth of its length: 0.8 ms at Bevy's default rate.
    ///
    /// That grows with a large backlog, up to half. With a fixed budget, a rush would pile up
    /// while the processor idles.
    pub(super) fn refill(&mut self, tick: Duration, backlog: usize, lockstep: bool) {
        let extra = (backlog as f64 / BACKLOG_FOR_TWO_SHARES).powi(2);
        let shares = (1.0 + extra).min(SHARES / 2.0);
        self.left = match lockstep {
            true => self.in_lockstep,
            false => Some(tick.mul_f64(shares / SHARES)),
        };
    }

    /// Offers all the time that is left to one stage, which gives it back with [`Self::end`].
    pub fn begin(&self) -> Slice {
        self.begin_costing(1)
    }

    /// The same, for a stage that causes further work in this tick. Its time counts `factor` times.
    pub fn begin_costing(&self, factor: u32) -> Slice {
        Slice {
            deadline: self.left.map(|left| Instant::now() + left / factor),
            assured_steps: self.assured_steps,
            factor,
        }
    }

    /// Keeps what a stage has not used for the later ones.
    pub fn end(&mut self, slice: Slice) {
        let unused = |deadline: Instant| deadline.saturating_duration_since(Instant::now());
        self.left = slice.deadline.map(|end| unused(end) * slice.factor);
    }
}

/// One stage's share of a [`Budget`].
#[must_use]
pub(crate) struct Slice {
    deadline: Option<Instant>,
    assured_steps: u32,
    factor: u32,
}

impl Slice {
    /// Whether there is time for another step.
    pub fn step(&mut self) -> bool {
        let assured = self.assured_steps > 0;
        self.assured_steps -= u32::from(assured);
        assured || self.deadline.is_none_or(|end| Instant::now() < end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_that_falls_behind_takes_up_to_half_of_the_tick() {
        let seconds = [0, 3072, 12_288, 1_000_000].map(|backlog| {
            let mut budget = Budget::default();
            budget.refill(Duration::from_secs(80), backlog, false);
            budget.left.unwrap().as_secs()
        });
        assert_eq!(seconds, [4, 5, 20, 40]);
    }

    #[test]
    fn a_stage_without_time_still_takes_its_assured_steps() {
        let mut budget = Budget::STARVED;
        budget.refill(Duration::from_secs(12), 0, true);
        for _ in 0..2 {
            let mut slice = budget.begin();
            assert_eq!([slice.step(), slice.step()], [true, false]);
            budget.end(slice);
        }
    }
}
