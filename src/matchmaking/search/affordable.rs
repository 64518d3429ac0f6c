//! Tells how much of a queue's limits its weights let a match use.
//!
//! A match that costs more than timing out is never made, whatever the limits allow.

use super::{
    settings::Settings,
    wait_cost::{FINAL_SECONDS, ceiling},
};
use crate::matchmaking::Queue;

/// What the weights of one queue can pay for.
pub(in crate::matchmaking) struct Affordable(Settings);

impl Affordable {
    pub fn new(queue: &Queue) -> Self {
        Self(queue.into())
    }

    /// The widest spread that the skill window allows before the time-out.
    pub fn widest_window(&self) -> f32 {
        self.0.skill_window.after(self.0.timeout - FINAL_SECONDS)
    }

    /// The widest spread that is, at some wait, both allowed and cheaper than timing out.
    pub fn widest_spread(&self) -> f32 {
        let settings = &self.0;
        let is_affordable = |spread: f32| {
            settings.spread_weight * spread
                < ceiling(settings.skill_window.wait_to_allow(spread), settings)
        };
        let (mut low, mut high) = (0.0, self.widest_window());
        for _ in 0..40 {
            let middle = f32::midpoint(low, high);
            *(if is_affordable(middle) {
                &mut low
            } else {
                &mut high
            }) = middle;
        }
        low
    }

    /// The `weights.unmatched` above which the whole window is affordable.
    pub fn unmatched_for_whole_window(&self) -> f32 {
        let (settings, spread) = (&self.0, self.widest_window());
        let cost = settings.spread_weight * spread;
        cost + cost.min(settings.wait_weight * settings.skill_window.wait_to_allow(spread))
    }

    /// Whether the empty seats of the smallest match cost less than timing out.
    pub fn has_smallest_match(&self) -> bool {
        let settings = &self.0;
        settings.cost_of_empty_seats(settings.shape.min_players)
            < ceiling(settings.shape.short_after, settings)
    }
}
