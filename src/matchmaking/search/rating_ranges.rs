//! Finds the rating ranges around a ticket that could hold its best match.

use super::{participant::Participant, settings::Settings};

/// The most lower ends of a range that are tried.
const MAX_STARTS: usize = 16;
/// The most ranges that are listed.
const MAX_RANGES: usize = 4;

/// A range of ratings, and the most that a match which spans it could gain.
#[derive(Clone, Copy, Debug)]
pub(super) struct RatingRange {
    pub lowest: f32,
    pub highest: f32,
    pub bound: f32,
}

#[derive(Debug, Default)]
pub(super) struct RatingRanges {
    /// The ranges that were found, starting with the highest bound.
    pub list: Vec<RatingRange>,
    below: Vec<Participant>,
    above: Vec<Participant>,
    /// The highest savings among the players at or below the anchor's rating. `best` has those of
    /// the whole range.
    best_below: HighestSavings,
    best: HighestSavings,
}

impl RatingRanges {
    /// Lists the ranges that could gain `floor` or more. `neighbours` come nearest first.
    pub fn find(
        &mut self,
        anchor: &Participant,
        neighbours: &[Participant],
        mut floor: f32,
        settings: &Settings,
    ) {
        self.list.clear();
        self.below.clear();
        self.above.clear();
        for neighbour in neighbours {
            let side = if neighbour.rating < anchor.rating {
                &mut self.below
            } else {
                &mut self.above
            };
            side.push(*neighbour);
        }
        let seats = settings.players - anchor.players();
        let cost_of_spread = settings.players as f32 * settings.spread_weight;
        self.best.reset(seats);
        neighbours
            .iter()
            .for_each(|neighbour| _ = self.best.add(neighbour));
        let ceiling = anchor.total_saving() + self.best.sum;
        let stride = self.below.len() / MAX_STARTS + 1;
        self.best_below.reset(seats);
        for (start, lowest) in std::iter::once(anchor).chain(&self.below).enumerate() {
            let improved = start == 0 || self.best_below.add(lowest);
            if (start % stride != 0 && start != self.below.len()) || (!improved && stride == 1) {
                continue;
            }
            self.best.copy(&self.best_below);
            for (end, highest) in std::iter::once(anchor).chain(&self.above).enumerate() {
                let cost = cost_of_spread * (highest.rating - lowest.rating);
                if ceiling - cost < floor {
                    break;
                }
                if (end > 0 && !self.best.add(highest)) || self.best.savings.len() < seats {
                    continue;
                }
                let bound = anchor.total_saving() + self.best.sum - cost;
                if bound >= floor {
                    let index = self.list.partition_point(|range| range.bound >= bound);
                    self.list.insert(
                        index,
                        RatingRange {
                            lowest: lowest.rating,
                            highest: highest.rating,
                            bound,
                        },
                    );
                    if self.list.len() >= MAX_RANGES {
                        self.list.truncate(MAX_RANGES);
                        floor = self.list[self.list.len() - 1].bound;
                    }
                }
            }
        }
    }
}

/// The highest savings of single players, one for each seat, as if parties could be split.
#[derive(Debug, Default)]
struct HighestSavings {
    /// The savings, starting with the highest.
    savings: Vec<f32>,
    seats: usize,
    sum: f32,
}

impl HighestSavings {
    fn reset(&mut self, seats: usize) {
        self.savings.clear();
        (self.seats, self.sum) = (seats, 0.0);
    }

    fn copy(&mut self, other: &Self) {
        self.savings.clone_from(&other.savings);
        (self.seats, self.sum) = (other.seats, other.sum);
    }

    /// Adds the participant's players, and tells whether any of them is among the highest.
    fn add(&mut self, participant: &Participant) -> bool {
        let saving = participant.saving;
        let mut improved = false;
        for _ in 0..participant.size {
            if self.savings.len() < self.seats {
                self.savings.push(saving);
            } else if saving > self.savings[self.seats - 1] {
                self.sum -= self.savings[self.seats - 1];
            } else {
                break;
            }
            let mut index = self.savings.len() - 1;
            while index > 0 && self.savings[index - 1] < saving {
                self.savings[index] = self.savings[index - 1];
                index -= 1;
            }
            self.savings[index] = saving;
            self.sum += saving;
            improved = true;
        }
        improved
    }
}
