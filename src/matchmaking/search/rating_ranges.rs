//! Finds the rating ranges around a ticket that could hold its best match.

use std::ops::Range;

use smallvec::SmallVec;

use super::{
    participant::Participant,
    pick::Pick,
    seats::{ANY_ROLE, ROLE_NUMBERS, RoleNumber},
    settings::Settings,
    waiting::WaitingTickets,
};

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
    /// The neighbours on each side of the anchor, nearest first, each with its part of `offers`.
    below: Vec<(f32, Range<usize>)>,
    above: Vec<(f32, Range<usize>)>,
    /// What each player would save in each role that they can take.
    offers: Vec<(RoleNumber, f32)>,
    longest_wait: f32,
    /// The highest savings among the players at or below the anchor's rating. `best` has those of
    /// the whole range.
    best_below: HighestSavings,
    best: HighestSavings,
}

impl RatingRanges {
    /// Takes in an anchor's `neighbours`, which come nearest first.
    pub fn prepare(
        &mut self,
        anchor: &Participant,
        neighbours: &[Participant],
        waiting: &WaitingTickets,
        settings: &Settings,
    ) {
        self.below.clear();
        self.above.clear();
        self.offers.clear();
        self.longest_wait = anchor.waited;
        for other in neighbours {
            let start = self.offers.len();
            match &waiting.profile(other.slot).seatings {
                None => self
                    .offers
                    .resize(start + other.players(), (ANY_ROLE, other.saving)),
                Some(seatings) => {
                    self.offers
                        .extend(seatings.offers.iter().map(|&(role, is_off)| {
                            (
                                role,
                                other.saving - settings.off_role_weight * f32::from(is_off),
                            )
                        }))
                }
            }
            let side = if other.rating < anchor.rating {
                &mut self.below
            } else {
                &mut self.above
            };
            side.push((other.rating, start..self.offers.len()));
            self.longest_wait = self.longest_wait.max(other.waited);
        }
    }

    /// Lists the ranges in which a match with the anchor in this seating could gain `floor` or more.
    /// `rating` is the anchor's own.
    pub fn find(&mut self, anchor: &Pick, rating: f32, mut floor: f32, settings: &Settings) {
        self.list.clear();
        let (saving, players) = (anchor.ticket.total_saving(), anchor.ticket.players());
        let fewest = settings.fewest_players(self.longest_wait);
        self.best_below.reset(anchor, settings);
        self.best.copy(&self.best_below);
        self.best.add(&self.offers);
        if players + self.best.players < fewest {
            return;
        }
        // A short match can leave out those who save less than nothing.
        let left_out = self
            .best
            .savings
            .iter()
            .filter(|&&it| fewest < settings.players && it < 0.0);
        let ceiling = saving + self.best.sum - left_out.sum::<f32>();
        let stride = self.below.len() / MAX_STARTS + 1;
        let own = [(rating, 0..0)];
        for (start, (lowest, offers)) in own.iter().chain(&self.below).enumerate() {
            let improved = start == 0 || self.best_below.add(&self.offers[offers.clone()]);
            if (start % stride != 0 && start != self.below.len()) || (!improved && stride == 1) {
                continue;
            }
            self.best.copy(&self.best_below);
            for (end, (highest, offers)) in own.iter().chain(&self.above).enumerate() {
                let spread = highest - lowest;
                if ceiling - fewest as f32 * settings.spread_weight * spread < floor {
                    break;
                }
                if (end > 0 && !self.best.add(&self.offers[offers.clone()]))
                    || players + self.best.players < fewest
                {
                    continue;
                }
                let bound = saving + self.best.sum
                    - settings.least_match_cost(players + self.best.players, spread);
                if bound >= floor {
                    let index = self.list.partition_point(|range| range.bound >= bound);
                    let (lowest, highest) = (*lowest, *highest);
                    self.list.insert(
                        index,
                        RatingRange {
                            lowest,
                            highest,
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

/// The highest savings of single players, one for each seat, as if parties could be split and a
/// player could take a seat in each of their roles.
#[derive(Debug, Default)]
struct HighestSavings {
    /// The savings in the seats of each role in turn, starting with the highest.
    savings: Vec<f32>,
    roles: SmallVec<[RoleSeats; 4]>,
    /// The seats that are taken.
    players: usize,
    sum: f32,
}

/// One role's part of [`HighestSavings::savings`].
#[derive(Clone, Copy, Debug)]
struct RoleSeats {
    start: u16,
    taken: u16,
    seats: u16,
}

impl HighestSavings {
    /// Empties the seats of a full match that the anchor leaves.
    fn reset(&mut self, anchor: &Pick, settings: &Settings) {
        let (mut by_role, mut highest_role) = ([0_u16; ROLE_NUMBERS], 0);
        for (role, count) in settings
            .shape
            .teams
            .iter()
            .flat_map(|team| team.seats.by_role())
        {
            by_role[usize::from(role)] += u16::from(count);
            highest_role = role.max(highest_role);
        }
        self.roles.clear();
        let mut start = 0;
        for role in 0..=highest_role {
            let seats = by_role[usize::from(role)] - u16::from(anchor.seats.count(role));
            self.roles.push(RoleSeats {
                start,
                taken: 0,
                seats,
            });
            start += seats;
        }
        self.savings.clear();
        self.savings.resize(start.into(), 0.0);
        (self.players, self.sum) = (0, 0.0);
    }

    fn copy(&mut self, other: &Self) {
        self.savings.clone_from(&other.savings);
        self.roles.clear();
        self.roles.extend_from_slice(&other.roles);
        (self.players, self.sum) = (other.players, other.sum);
    }

    /// Adds players' offers, and tells whether any of them is among the highest.
    #[inline]
    fn add(&mut self, offers: &[(RoleNumber, f32)]) -> bool {
        let mut improved = false;
        for &(role, saving) in offers {
            let role = &mut self.roles[usize::from(role)];
            let savings = &mut self.savings[role.start.into()..][..role.seats.into()];
            if role.taken < role.seats {
                role.taken += 1;
                self.players += 1;
            } else if let Some(&lowest) = savings.last().filter(|&&lowest| saving > lowest) {
                self.sum -= lowest;
            } else {
                continue;
            }
            let mut index = usize::from(role.taken) - 1;
            while index > 0 && savings[index - 1] < saving {
                savings[index] = savings[index - 1];
                index -= 1;
            }
            savings[index] = saving;
            self.sum += saving;
            improved = true;
        }
        improved
    }
}
