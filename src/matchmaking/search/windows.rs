//! Finds the rating ranges around a ticket that could hold its best match.

use super::{lane::Entrant, terms::Terms};

/// The most lower ends that are tried.
const MAX_STARTS: usize = 16;
/// The most windows that are listed.
const MAX_WINDOWS: usize = 4;

/// A range of ratings, and the most that a match which spans it could gain.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub lowest: f32,
    pub highest: f32,
    pub bound: f32,
}

#[derive(Debug, Default)]
pub(super) struct Windows {
    /// Best first.
    pub list: Vec<Window>,
    below: Vec<Entrant>,
    above: Vec<Entrant>,
    /// The highest worths of single players at or below the anchor, and in the whole window.
    best_below: Best,
    best: Best,
}

impl Windows {
    /// Lists the windows that could gain `floor` or more. `neighbours` come nearest first.
    pub fn find(
        &mut self,
        anchor: &Entrant,
        neighbours: &[Entrant],
        mut floor: f32,
        terms: &Terms,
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
        let seats = terms.players - anchor.players();
        let cost_of_spread = terms.players as f32 * terms.spread;
        self.best.reset(seats);
        neighbours
            .iter()
            .for_each(|neighbour| _ = self.best.offer(neighbour));
        let ceiling = anchor.total_worth() + self.best.sum;
        let stride = self.below.len() / MAX_STARTS + 1;
        self.best_below.reset(seats);
        for (start, lowest) in std::iter::once(anchor).chain(&self.below).enumerate() {
            let improved = start == 0 || self.best_below.offer(lowest);
            if (start % stride != 0 && start != self.below.len()) || (!improved && stride == 1) {
                continue;
            }
            self.best.copy(&self.best_below);
            for (end, highest) in std::iter::once(anchor).chain(&self.above).enumerate() {
                let cost = cost_of_spread * (highest.rating - lowest.rating);
                if ceiling - cost < floor {
                    break;
                }
                if (end > 0 && !self.best.offer(highest)) || self.best.worths.len() < seats {
                    continue;
                }
                let bound = anchor.total_worth() + self.best.sum - cost;
                if bound >= floor {
                    let place = self.list.partition_point(|window| window.bound >= bound);
                    self.list.insert(
                        place,
                        Window {
                            lowest: lowest.rating,
                            highest: highest.rating,
                            bound,
                        },
                    );
                    if self.list.len() >= MAX_WINDOWS {
                        self.list.truncate(MAX_WINDOWS);
                        floor = self.list[self.list.len() - 1].bound;
                    }
                }
            }
        }
    }
}

/// The highest few worths of single players, as if parties could be split.
#[derive(Debug, Default)]
struct Best {
    /// Highest first.
    worths: Vec<f32>,
    seats: usize,
    sum: f32,
}

impl Best {
    fn reset(&mut self, seats: usize) {
        self.worths.clear();
        (self.seats, self.sum) = (seats, 0.0);
    }

    fn copy(&mut self, other: &Self) {
        self.worths.clone_from(&other.worths);
        (self.seats, self.sum) = (other.seats, other.sum);
    }

    /// Tells whether any of the entrant's players is among the best.
    fn offer(&mut self, entrant: &Entrant) -> bool {
        let worth = entrant.worth;
        let mut improved = false;
        for _ in 0..entrant.size {
            if self.worths.len() < self.seats {
                self.worths.push(worth);
            } else if worth > self.worths[self.seats - 1] {
                self.sum -= self.worths[self.seats - 1];
            } else {
                break;
            }
            let mut place = self.worths.len() - 1;
            while place > 0 && self.worths[place - 1] < worth {
                self.worths[place] = self.worths[place - 1];
                place -= 1;
            }
            self.worths[place] = worth;
            self.sum += worth;
            improved = true;
        }
        improved
    }
}
