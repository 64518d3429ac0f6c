//! Chooses tickets whose parties fill every team exactly.

use super::{
    hard_rules::{Extent, HardRules},
    participant::Participant,
};

/// The tickets that one search may try, for each player of a match.
const TRIES_PER_PLAYER: usize = 6;

/// A depth-first search, with buffers that it reuses.
#[derive(Debug, Default)]
pub(super) struct TeamFiller {
    /// The best group that was found, starting with the anchor.
    pub best: Vec<Participant>,
    best_value: f32,
    group: Vec<Participant>,
    /// The free seats of each team.
    room: Vec<usize>,
    tries: usize,
}

/// What a group is chosen from.
pub(super) struct Choice<'a> {
    pub anchor: Participant,
    /// The tickets that are compatible with the anchor, starting with the highest saving.
    pub others: &'a [Participant],
    /// The wait at which the limits are taken, unless the group's own is longer.
    pub wait: f32,
}

impl TeamFiller {
    /// Searches for the group whose savings exceed the cost of its spread by most, and tells
    /// whether it found any group.
    pub fn fill(&mut self, choice: &Choice, rules: &HardRules) -> bool {
        let (anchor, settings) = (choice.anchor, rules.settings);
        self.best.clear();
        self.best_value = f32::NEG_INFINITY;
        self.group.clear();
        self.group.push(anchor);
        self.room.clear();
        self.room.resize(settings.teams, settings.team_size);
        self.room[0] -= anchor.players();
        self.tries = 16 + TRIES_PER_PLAYER * settings.players;
        let partial = Partial {
            extent: Extent::of(&self.group),
            saving: anchor.total_saving(),
            seats: settings.players - anchor.players(),
            demanding: false,
        };
        self.extend(partial, choice.others, choice.wait, rules);
        !self.best.is_empty()
    }

    fn extend(&mut self, partial: Partial, others: &[Participant], wait: f32, rules: &HardRules) {
        let settings = rules.settings;
        let value = partial.saving
            - settings.players as f32 * settings.spread_weight * partial.extent.spread();
        if partial.seats == 0 {
            if self.best.is_empty() || value > self.best_value {
                self.best_value = value;
                self.best.clone_from(&self.group);
            }
            return;
        }
        // A second ticket of one size rarely does better than the first, unless that made demands.
        let mut sizes_tried = 0_u128;
        for (index, other) in others.iter().enumerate() {
            let bound = value + partial.seats as f32 * other.saving;
            if self.tries == 0 || (bound <= self.best_value && !self.best.is_empty()) {
                return;
            }
            let (size, extent) = (other.players(), partial.extent.with(other));
            if sizes_tried >> (size - 1) & 1 == 1
                || size > partial.seats
                || extent
                    .check(wait.max(extent.longest_wait), settings)
                    .is_err()
                || (partial.demanding || other.demanding)
                    && !self.group[1..]
                        .iter()
                        .all(|member| rules.compatible(member, other))
            {
                continue;
            }
            sizes_tried |= u128::from(!other.demanding) << (size - 1);
            let next = Partial {
                extent,
                saving: partial.saving + other.total_saving(),
                seats: partial.seats - size,
                demanding: partial.demanding || other.demanding,
            };
            self.group.push(*other);
            // The fullest team that has room is tried first. Teams with equal room are alike, so
            // only one of them is tried.
            let mut least_room = size;
            while self.tries > 0
                && let Some(team) = self.tightest_team(least_room)
            {
                self.tries -= 1;
                least_room = self.room[team] + 1;
                self.room[team] -= size;
                self.extend(next, &others[index + 1..], wait, rules);
                self.room[team] += size;
                if !self.best.is_empty() {
                    break;
                }
            }
            self.group.pop();
        }
    }

    fn tightest_team(&self, least_room: usize) -> Option<usize> {
        let teams = (0..self.room.len()).filter(|&team| self.room[team] >= least_room);
        teams.min_by_key(|&team| self.room[team])
    }
}

/// The sums of an unfinished group.
#[derive(Clone, Copy)]
struct Partial {
    extent: Extent,
    saving: f32,
    seats: usize,
    /// Whether a member other than the anchor makes demands.
    demanding: bool,
}
