//! Spreads a rush of work over several ticks.

use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;

/// What every slice gets done, so that no stage starves.
const MIN_STEPS: u32 = 8;

/// The time that matchmaking has left in this tick. In lockstep there is no limit, since real time
/// must not change a run.
#[derive(Resource, Clone, Copy, Default)]
pub(super) struct Budget(Option<Duration>);

impl Budget {
    /// A twelfth of the tick, which is 1.3 ms at Bevy's default rate.
    pub fn for_tick(tick: Duration, lockstep: bool) -> Self {
        Self((!lockstep).then_some(tick / 12))
    }

    /// Runs `work`, and takes its time out of the budget.
    pub fn spend(&mut self, work: impl FnOnce(Slice)) {
        let start = Instant::now();
        let deadline = self.0.map(|left| start + left);
        work(Slice { deadline, steps: 0 });
        self.0 = self.0.map(|left| left.saturating_sub(start.elapsed()));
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
    steps: u32,
}

impl Slice {
    /// Whether there is time for another step.
    pub fn step(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MIN_STEPS || self.deadline.is_none_or(|end| Instant::now() < end)
    }
}
