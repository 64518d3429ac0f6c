//! Selects the tickets of a match of more than two players, from an anchor's neighbours in one
//! region.

use super::{
    hard_rules::{Extent, HardRules},
    hash::hash,
    participant::Participant,
    rating_order::ordered_bits,
    rating_ranges::RatingRanges,
    route::RttRange,
    settings::Settings,
    team_filler::{Choice, TeamFiller},
};

/// In a larger match, one swap changes too little to be worth its work.
const MAX_PLAYERS_FOR_SWAPS: usize = 24;

/// Holds the last group that it selected, and buffers that it reuses.
#[derive(Debug, Default)]
pub(super) struct GroupSelector {
    /// The selected tickets, starting with the anchor.
    pub group: Vec<Participant>,
    ranges: RatingRanges,
    filler: TeamFiller,
    /// The neighbours, starting with the highest saving.
    ranked: Vec<Participant>,
    shortlist: Vec<Participant>,
}

impl GroupSelector {
    /// Selects the best group that gains more than `floor`, and returns its gain. `neighbours`
    /// come nearest first.
    pub fn select(
        &mut self,
        anchor: Participant,
        neighbours: &[Participant],
        floor: f32,
        seed: u64,
        rules: &mut HardRules,
    ) -> Option<f32> {
        let settings = rules.settings;
        if !rules.can_fill_a_team(neighbours.iter().chain([&anchor])) {
            return None;
        }
        self.ranges.find(&anchor, neighbours, floor, settings);
        if self.ranges.list.is_empty() {
            return None;
        }
        self.ranked.clear();
        self.ranked.extend(neighbours);
        self.ranked
            .sort_by_key(|neighbour| !ordered_bits(neighbour.saving));
        let mut best = None;
        for index in 0..self.ranges.list.len() {
            let range = self.ranges.list[index];
            if best.is_some_and(|gain| range.bound <= gain) {
                break;
            }
            self.attempt(anchor, &mut best, rules, |other| {
                (range.lowest..=range.highest).contains(&other.rating)
            });
        }
        // The best ranges may all break a rule, so this attempt takes neighbours of any rating.
        if best.is_none_or(|gain| gain < floor) {
            self.attempt(anchor, &mut best, rules, |other| !other.demanding);
        }
        // The first picks may rule out all other neighbours by their round trips, so this attempt
        // keeps to a random band of round trips.
        if best.is_none() {
            let (band, disparity) = (
                random_band(&anchor, seed, settings),
                settings.rtt_disparity.after(anchor.waited),
            );
            self.attempt(anchor, &mut best, rules, |other| {
                band.join(other.rtts).disparity() <= disparity
            });
        }
        Some(self.improve_by_swaps(best?, floor, rules)).filter(|&gain| gain > floor)
    }

    /// Selects a group at random, and tells whether it found one. A higher `distance` draws it from
    /// further away.
    pub fn vary(
        &mut self,
        anchor: Participant,
        neighbours: &[Participant],
        distance: usize,
        random: u64,
        rules: &mut HardRules,
    ) -> bool {
        let disorder = ((1 + distance) * rules.settings.players) as u64;
        let mut order: Vec<_> = (0..)
            .zip(neighbours)
            .map(|(rank, other)| (rank + hash((random, rank)) % disorder, other))
            .collect();
        order.sort_by_key(|pair| pair.0);
        self.ranked.clear();
        // With these savings no group is better than another, so the first that fits is kept.
        self.ranked
            .extend(order.into_iter().map(|pair| Participant {
                saving: f32::NEG_INFINITY,
                ..*pair.1
            }));
        let mut best = None;
        self.attempt(anchor, &mut best, rules, |_| true);
        best.is_some()
    }

    /// Fills a group from the `eligible` neighbours, and keeps it if it gains more than `best`.
    fn attempt(
        &mut self,
        anchor: Participant,
        best: &mut Option<f32>,
        rules: &mut HardRules,
        eligible: impl Fn(&Participant) -> bool,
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
                rules,
            ) {
                return;
            }
            if let Some(gain) = rules.gain_of(&self.filler.best) {
                if best.is_none_or(|best| gain > best) {
                    *best = Some(gain);
                    self.group.clone_from(&self.filler.best);
                }
                return;
            }
        }
    }

    /// Swaps members of the group for neighbours of their size while that raises its gain.
    fn improve_by_swaps(&mut self, mut gain: f32, floor: f32, rules: &mut HardRules) -> f32 {
        let settings = rules.settings;
        if settings.players > MAX_PLAYERS_FOR_SWAPS {
            return gain;
        }
        for member in (1..self.group.len()).rev() {
            let mut kept = self.group[member];
            let rest = || self.group[..member].iter().chain(&self.group[member + 1..]);
            let extent = rest().fold(Extent::of(&[]), Extent::with);
            let saving: f32 = rest().map(Participant::total_saving).sum();
            let size = kept.size;
            for &other in self.ranked.iter().filter(|other| other.size == size) {
                let bound = saving + other.total_saving()
                    - settings.players as f32
                        * settings.spread_weight
                        * extent.with(&other).spread();
                if bound <= gain.max(floor)
                    || self.group.iter().any(|member| member.slot == other.slot)
                {
                    continue;
                }
                self.group[member] = other;
                match rules.gain_of(&self.group) {
                    Some(better) if better > gain => (gain, kept) = (better, other),
                    _ => self.group[member] = kept,
                }
            }
        }
        gain
    }
}

/// A range of round trips, as wide as the anchor's limit, that holds the anchor's own.
fn random_band(anchor: &Participant, random: u64, settings: &Settings) -> RttRange {
    let width = settings.rtt_disparity.after(anchor.waited);
    let slack = (width - anchor.rtts.disparity()).max(0.0);
    let top = anchor.rtts.highest() + slack * (random % 5) as f32 / 4.0;
    RttRange::at(top - 0.1).join(RttRange::at(top - width + 0.1))
}
