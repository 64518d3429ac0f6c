//! How far some tickets lie apart in rating and round trips.

use super::{outcome::Limit, participant::Participant, route::RttRange, settings::Settings};

#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    lowest: f32,
    highest: f32,
    rtts: RttRange,
    pub longest_wait: f32,
}

impl Extent {
    pub fn of(group: &[Participant]) -> Self {
        let empty = Self {
            lowest: f32::MAX,
            highest: f32::MIN,
            rtts: RttRange::EMPTY,
            longest_wait: 0.0,
        };
        group.iter().fold(empty, Self::with)
    }

    pub fn with(self, participant: &Participant) -> Self {
        // No number here is NaN, and plain comparisons are faster than `f32::max`.
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        Self {
            lowest: if participant.rating < self.lowest {
                participant.rating
            } else {
                self.lowest
            },
            highest: larger(participant.rating, self.highest),
            rtts: self.rtts.join(participant.rtts),
            longest_wait: larger(participant.waited, self.longest_wait),
        }
    }

    pub fn spread(self) -> f32 {
        self.highest - self.lowest
    }

    pub fn middle_rating(self) -> f32 {
        self.lowest.midpoint(self.highest)
    }

    pub fn disparity(self) -> f32 {
        self.rtts.disparity()
    }

    /// Checks the limits as they stand after `wait`.
    #[inline]
    pub fn check(self, wait: f32, settings: &Settings) -> Result<(), Limit> {
        if self.rtts.disparity() > settings.rtt_disparity.after(wait) {
            Err(Limit::RttDisparity)
        } else if self.spread() > settings.skill_window.after(wait) {
            Err(Limit::SkillWindow)
        } else {
            Ok(())
        }
    }
}
