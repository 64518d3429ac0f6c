//! Spreads a rush of work over several ticks.

use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;

/// The most requests and events in a round that does not count as falling behind.
const USUAL_ROUND: usize = 2048;

/// The time that matchmaking has left in this tick.
#[derive(Resource, Clone, Copy)]
pub(super) struct Budget {
    left: Option<Duration>,
    /// What [`Self::draw_reserve`] tops it up to.
    reserve: Option<Duration>,
    /// What every slice gets done, so that no stage starves.
    assured_steps: u32,
    /// What a tick gets in lockstep, where real time must not change a run.
    in_lockstep: Option<Duration>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            left: None,
            reserve: None,
            assured_steps: 8,
            in_lockstep: None,
        }
    }
}

impl Budget {
    /// One step for each slice, as on a server that is always out of time.
    #[cfg(test)]
    pub const STARVED: Self = Self {
        left: None,
        reserve: None,
        assured_steps: 1,
        in_lockstep: Some(Duration::ZERO),
    };

    /// Starts a tick, with a twelfth of it: 1.3 ms at Bevy's default rate.
    ///
    /// Rounds grow as the node falls behind, and the share grows with them, up to a quarter. A
    /// fixed one would let a rush pile up while the processor idles.
    pub fn refill(&mut self, tick: Duration, largest_round: usize, lockstep: bool) {
        let behind = (largest_round as f64 / USUAL_ROUND as f64).clamp(1.0, 3.0);
        self.left = match lockstep {
            true => self.in_lockstep,
            false => Some(tick.mul_f64(behind) / 12),
        };
        self.reserve = self.left.map(|whole| whole / 4);
    }

    /// Leaves at least a quarter of the tick's budget, or tickets could enter faster than they match.
    pub fn draw_reserve(&mut self) {
        self.left = self.left.max(self.reserve);
    }

    /// Runs `work`, and takes its time out of the budget.
    pub fn spend(&mut self, work: impl FnOnce(Slice)) {
        let start = Instant::now();
        work(Slice {
            deadline: self.left.map(|left| start + left),
            assured_steps: self.assured_steps,
        });
        self.left = self.left.map(|left| left.saturating_sub(start.elapsed()));
    }

    /// As [`spend`](Self::spend), for work that needs the whole world.
    pub fn spend_in(world: &mut World, work: impl FnOnce(&mut World, Slice)) {
        let mut budget = *world.resource::<Self>();
        budget.spend(|slice| work(world, slice));
        *world.resource_mut::<Self>() = budget;
    }
}

/// One loop's share of the [`Budget`]. The default has no limit.
#[derive(Clone, Default)]
pub(super) struct Slice {
    deadline: Option<Instant>,
    assured_steps: u32,
}

impl Slice {
    /// A slice that leaves the time to later stages.
    pub fn least(&self) -> Self {
        Self {
            deadline: self.deadline.map(|_| Instant::now()),
            ..*self
        }
    }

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
    fn a_node_that_falls_behind_takes_up_to_a_quarter_of_the_tick() {
        let seconds = [0, 2048, 4096, 1_000_000].map(|round| {
            let mut budget = Budget::default();
            budget.refill(Duration::from_secs(12), round, false);
            budget.left.unwrap().as_secs()
        });
        assert_eq!(seconds, [1, 1, 2, 3]);
    }

    #[test]
    fn the_reserve_outlasts_the_earlier_stages() {
        let mut budget = Budget::default();
        budget.refill(Duration::from_secs(48), 0, false);
        budget.draw_reserve();
        assert_eq!(budget.left, Some(Duration::from_secs(4)));
        budget.left = Some(Duration::ZERO);
        budget.draw_reserve();
        assert_eq!(budget.left, Some(Duration::from_secs(1)));
    }
}
