//! Selects, from an anchor's neighbours in one lane, the players of a match of more than two.

use super::{
    fill::{Choice, Filler},
    lane::{Entrant, ordered_bits},
    pool::hash,
    referee::{Extent, Referee},
    route::RttRange,
    terms::Terms,
    windows::Windows,
};

/// In a larger match, one swap changes too little to be worth its work.
const MAX_POLISHED_PLAYERS: usize = 24;

/// Holds the last group that it selected, and room to work in.
#[derive(Debug, Default)]
pub(super) struct Selector {
    /// The anchor first.
    pub group: Vec<Entrant>,
    windows: Windows,
    filler: Filler,
    /// The neighbours, highest worth first.
    ranked: Vec<Entrant>,
    shortlist: Vec<Entrant>,
}

impl Selector {
    /// Selects the best group that gains more than `floor`, and returns its gain. `neighbours`
    /// come nearest first.
    pub fn select(
        &mut self,
        anchor: Entrant,
        neighbours: &[Entrant],
        floor: f32,
        seed: u64,
        referee: &mut Referee,
    ) -> Option<f32> {
        let terms = referee.terms;
        self.windows.find(&anchor, neighbours, floor, terms);
        if self.windows.list.is_empty() {
            return None;
        }
        self.ranked.clear();
        self.ranked.extend(neighbours);
        self.ranked
            .sort_by_key(|neighbour| !ordered_bits(neighbour.worth));
        let mut best = None;
        for index in 0..self.windows.list.len() {
            let window = self.windows.list[index];
            if best.is_some_and(|gain| window.bound <= gain) {
                break;
            }
            self.attempt(anchor, &mut best, referee, |other| {
                (window.lowest..=window.highest).contains(&other.rating)
            });
        }
        // The best windows may all break a rule, so the last attempt ranges freely.
        if best.is_none_or(|gain| gain < floor) {
            self.attempt(anchor, &mut best, referee, |other| !other.demanding);
        }
        // Early picks may rule out all the rest, so this one keeps to a random band of round trips.
        if best.is_none() {
            let (band, disparity) = (
                random_band(&anchor, seed, terms),
                terms.rtt_disparity.after(anchor.waited),
            );
            self.attempt(anchor, &mut best, referee, |other| {
                band.join(other.rtts).disparity() <= disparity
            });
        }
        Some(self.polish(best?, floor, referee)).filter(|&gain| gain > floor)
    }

    /// Selects a group at random, and tells whether it found one. A higher `boldness` draws it
    /// from further away.
    pub fn vary(
        &mut self,
        anchor: Entrant,
        neighbours: &[Entrant],
        boldness: usize,
        random: u64,
        referee: &mut Referee,
    ) -> bool {
        let disorder = ((1 + boldness) * referee.terms.players) as u64;
        let mut order: Vec<_> = (0..)
            .zip(neighbours)
            .map(|(rank, other)| (rank + hash((random, rank)) % disorder, other))
            .collect();
        order.sort_by_key(|pair| pair.0);
        self.ranked.clear();
        // With no worth to gain, the first group that fits is kept.
        self.ranked.extend(order.into_iter().map(|pair| Entrant {
            worth: f32::NEG_INFINITY,
            ..*pair.1
        }));
        let mut best = None;
        self.attempt(anchor, &mut best, referee, |_| true);
        best.is_some()
    }

    /// Fills a group from the `eligible` neighbours, and keeps it if it gains more than `best`.
    fn attempt(
        &mut self,
        anchor: Entrant,
        best: &mut Option<f32>,
        referee: &mut Referee,
        eligible: impl Fn(&Entrant) -> bool,
    ) {
        self.shortlist.clear();
        self.shortlist
            .extend(self.ranked.iter().filter(|other| eligible(other)));
        // The widest limits hold only if the ticket that has waited longest is chosen.
        for wait in [Extent::of(&self.shortlist).longest_wait, 0.0] {
            if !self.filler.fill(
                &Choice {
                    anchor,
                    others: &self.shortlist,
                    wait,
                },
                referee,
            ) {
                return;
            }
            if let Some(gain) = referee.gain_of(&self.filler.best) {
                if best.is_none_or(|best| gain > best) {
                    *best = Some(gain);
                    self.group.clone_from(&self.filler.best);
                }
                return;
            }
        }
    }

    /// Swaps members of the group for neighbours of their size while that raises its gain.
    fn polish(&mut self, mut gain: f32, floor: f32, referee: &mut Referee) -> f32 {
        let terms = referee.terms;
        if terms.players > MAX_POLISHED_PLAYERS {
            return gain;
        }
        for member in (1..self.group.len()).rev() {
            let mut kept = self.group[member];
            let rest = || self.group[..member].iter().chain(&self.group[member + 1..]);
            let extent = rest().fold(Extent::of(&[]), Extent::with);
            let worth: f32 = rest().map(Entrant::total_worth).sum();
            let size = kept.size;
            for &other in self.ranked.iter().filter(|other| other.size == size) {
                let bound = worth + other.total_worth()
                    - terms.players as f32 * terms.spread * extent.with(&other).spread();
                if bound <= gain.max(floor)
                    || self.group.iter().any(|member| member.slot == other.slot)
                {
                    continue;
                }
                self.group[member] = other;
                match referee.gain_of(&self.group) {
                    Some(better) if better > gain => (gain, kept) = (better, other),
                    _ => self.group[member] = kept,
                }
            }
        }
        gain
    }
}

/// A range of round trips, as wide as the anchor's limit, that holds the anchor's own.
fn random_band(anchor: &Entrant, random: u64, terms: &Terms) -> RttRange {
    let width = terms.rtt_disparity.after(anchor.waited);
    let slack = (width - anchor.rtts.disparity()).max(0.0);
    let top = anchor.rtts.highest() + slack * (random % 5) as f32 / 4.0;
    RttRange::at(top - 0.1).join(RttRange::at(top - width + 0.1))
}
