//! Finds the rating ranges around a ticket that could hold its best match.

use super::{lane::Entrant, terms::Terms};

/// The most lower ends that are tried.
const MAX_STARTS: usize = 16;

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
    pub fn find(&mut self, anchor: &Entrant, neighbours: &[Entrant], floor: f32, terms: &Terms) {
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
        let stride = self.below.len() / MAX_STARTS + 1;
        self.best_below.reset(seats);
        for (start, lowest) in std::iter::once(anchor).chain(&self.below).enumerate() {
            let improved = start == 0 || self.best_below.offer(lowest);
            if (start % stride != 0 && start != self.below.len()) || (!improved && stride == 1) {
                continue;
            }
            self.best.copy(&self.best_below);
            for (end, highest) in std::iter::once(anchor).chain(&self.above).enumerate() {
                if (end == 0 || self.best.offer(highest)) && self.best.worths.len() == seats {
                    let spread = highest.rating - lowest.rating;
                    let bound = anchor.total_worth() + self.best.sum
                        - terms.players as f32 * terms.spread * spread;
                    if bound >= floor {
                        self.list.push(Window {
                            lowest: lowest.rating,
                            highest: highest.rating,
                            bound,
                        });
                    }
                }
            }
        }
        self.list.sort_by(|a, b| b.bound.total_cmp(&a.bound));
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
        let place = self.worths.partition_point(|&worth| worth >= entrant.worth);
        for _ in 0..entrant.players().min(self.seats - place) {
            if self.worths.len() == self.seats {
                self.sum -= self.worths.pop().unwrap_or_default();
            }
            self.worths.insert(place, entrant.worth);
            self.sum += entrant.worth;
        }
        place < self.seats
    }
}
