//! Packs a match's tickets into exactly full teams of near-equal rating.

use super::{hash::hash, participant::Participant, settings::Settings};

/// Up to this many tickets, every split into two teams is tried.
const MAX_EXACT_TICKETS: usize = 12;
/// The placements that one packing may try for each ticket before it gives up.
const TRIES_PER_TICKET: usize = 24;
const MAX_SWAP_ROUNDS: usize = 3;

/// Holds the teams of the last group that it packed, and buffers that it reuses.
#[derive(Debug, Default)]
pub(super) struct TeamPacker {
    /// The team of each ticket.
    pub team_of: Vec<u8>,
    teams: Vec<Team>,
    order: Vec<usize>,
    differences: Vec<f32>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Team {
    players: usize,
    /// The sum of its players' ratings, each less the first ticket's.
    rating_sum: f32,
    largest_party: u8,
}

/// How unlike the teams are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Imbalance {
    pub team_gap: f32,
    /// By how many players one team's largest party exceeds another's.
    pub uneven_parties: f32,
}

impl TeamPacker {
    /// Packs a group with exactly the players of a match, whose ratings span `spread`.
    ///
    /// A `shuffle` other than 0 picks some other split than the best, for a scorer that refused it.
    pub fn pack(
        &mut self,
        group: &[Participant],
        spread: f32,
        shuffle: u64,
        settings: &Settings,
    ) -> Option<Imbalance> {
        self.team_of.clear();
        if settings.team_size == 1 {
            self.team_of.extend((0..group.len()).map(|team| team as u8));
            return Some(Imbalance {
                team_gap: spread,
                uneven_parties: 0.0,
            });
        }
        self.team_of.resize(group.len(), 0);
        if settings.teams == 2 && group.len() <= MAX_EXACT_TICKETS {
            self.split_in_two(group, spread, shuffle, settings)?;
        } else {
            self.distribute(group, shuffle, settings)?;
        }
        self.sum_teams(group, settings);
        let extent = |measure: fn(&Team) -> f32| {
            let measures = self.teams.iter().map(measure);
            measures.clone().fold(f32::MIN, f32::max) - measures.fold(f32::MAX, f32::min)
        };
        Some(Imbalance {
            team_gap: extent(|team| team.rating_sum) / settings.team_size as f32,
            uneven_parties: extent(|team| team.largest_party.into()),
        })
    }

    /// Tries every split. Each player weighs more than all differences of rating together, so
    /// the splits with the smallest difference in weight have full teams.
    fn split_in_two(
        &mut self,
        group: &[Participant],
        spread: f32,
        shuffle: u64,
        settings: &Settings,
    ) -> Option<()> {
        let player_weight = settings.players as f32 * spread + 1.0;
        let weight = |participant: &Participant| {
            f32::from(participant.size) * player_weight + rating_sum(participant, group)
        };
        // Bit `i` of a split's index moves ticket `i + 1` to the second team.
        self.differences.resize(1 << (group.len() - 1), 0.0);
        self.differences[0] = group.iter().map(weight).sum();
        for (bit, participant) in group[1..].iter().enumerate() {
            let (stays, moves) = self.differences.split_at_mut(1 << bit);
            let shift = 2.0 * weight(participant);
            moves
                .iter_mut()
                .zip(stays)
                .for_each(|(moved, stayed)| *moved = *stayed - shift);
        }
        let splits = self.differences.iter().map(|difference| difference.abs());
        let split = if shuffle == 0 && settings.uneven_parties_weight == 0.0 {
            let least = splits
                .clone()
                .map(f32::to_bits)
                .min()
                .filter(|&bits| bits < player_weight.to_bits())?;
            splits.map(f32::to_bits).position(|bits| bits == least)?
        } else {
            let cost = |split: usize, difference: f32| {
                if shuffle != 0 {
                    return hash((shuffle, split));
                }
                let mut largest = [0, 0];
                for (index, participant) in group.iter().enumerate() {
                    let team = split << 1 >> index & 1;
                    largest[team] = participant.size.max(largest[team]);
                }
                let gap = settings.skill_weight * difference / settings.players as f32;
                (gap + settings.uneven_parties_weight * f32::from(largest[0].abs_diff(largest[1])))
                    .to_bits()
                    .into()
            };
            let full = splits
                .enumerate()
                .filter(|&(_, difference)| difference < player_weight);
            full.min_by_key(|&(split, difference)| cost(split, difference))?
                .0
        };
        for (index, team) in self.team_of.iter_mut().enumerate() {
            *team = (split << 1 >> index & 1) as u8;
        }
        Some(())
    }

    /// Places the largest parties first, then swaps parties of one size to close the gap between
    /// teams.
    fn distribute(
        &mut self,
        group: &[Participant],
        shuffle: u64,
        settings: &Settings,
    ) -> Option<()> {
        self.order.clear();
        self.order.extend(0..group.len());
        self.order.sort_unstable_by_key(|&index| {
            let rank = if shuffle == 0 {
                group[index].order()
            } else {
                hash((shuffle, index))
            };
            std::cmp::Reverse((group[index].size, rank))
        });
        // Spreading out the large parties makes even teams. Where that leaves a party without room,
        // filling the teams one by one may still work.
        [true, false].into_iter().find(|&emptiest_first| {
            self.teams.clear();
            self.teams.resize(settings.teams, Team::default());
            self.place(
                group,
                0,
                emptiest_first,
                &mut (TRIES_PER_TICKET * group.len()),
                settings,
            )
        })?;
        if shuffle == 0 {
            self.sum_teams(group, settings);
            (0..MAX_SWAP_ROUNDS).find(|_| !self.swap_round(group));
        }
        Some(())
    }

    /// Places the tickets from `self.order[placed]` on, and backtracks from a dead end.
    fn place(
        &mut self,
        group: &[Participant],
        placed: usize,
        emptiest_first: bool,
        tries: &mut usize,
        settings: &Settings,
    ) -> bool {
        let Some(&index) = self.order.get(placed) else {
            return true;
        };
        let size = group[index].players();
        let rank = |team: &Team| {
            if emptiest_first {
                team.players
            } else {
                settings.team_size - team.players
            }
        };
        // Teams with equal room are alike, so one of each is tried.
        let mut least_rank = 0;
        while *tries > 0 {
            let open = self.teams.iter().enumerate();
            let open = open.filter(|(_, team)| {
                team.players + size <= settings.team_size && rank(team) >= least_rank
            });
            let Some((team, chosen)) = open.min_by_key(|(_, team)| rank(team)) else {
                break;
            };
            least_rank = rank(chosen) + 1;
            *tries -= 1;
            self.team_of[index] = team as u8;
            self.teams[team].players += size;
            if self.place(group, placed + 1, emptiest_first, tries, settings) {
                return true;
            }
            self.teams[team].players -= size;
        }
        false
    }

    /// Gives each ticket the swap that brings two teams closest, and tells whether any did.
    fn swap_round(&mut self, group: &[Participant]) -> bool {
        let mut swapped = false;
        for (first, participant) in group.iter().enumerate() {
            let own = usize::from(self.team_of[first]);
            let mut best = (0.0, first, 0.0);
            for (second, other) in group
                .iter()
                .enumerate()
                .filter(|pair| pair.1.size == participant.size)
            {
                let difference = self.teams[own].rating_sum
                    - self.teams[usize::from(self.team_of[second])].rating_sum;
                let shift = f32::from(participant.size) * (participant.rating - other.rating);
                // This is half of what the swap takes off the sum of the teams' squared rating
                // sums.
                let gain = shift * (difference - shift);
                if gain > best.0 {
                    best = (gain, second, shift);
                }
            }
            let (_, second, shift) = best;
            self.teams[own].rating_sum -= shift;
            self.teams[usize::from(self.team_of[second])].rating_sum += shift;
            self.team_of.swap(first, second);
            swapped |= first != second;
        }
        swapped
    }

    fn sum_teams(&mut self, group: &[Participant], settings: &Settings) {
        self.teams.clear();
        self.teams.resize(settings.teams, Team::default());
        for (participant, &team) in group.iter().zip(&self.team_of) {
            let team = &mut self.teams[usize::from(team)];
            team.rating_sum += rating_sum(participant, group);
            team.largest_party = team.largest_party.max(participant.size);
        }
    }
}

fn rating_sum(participant: &Participant, group: &[Participant]) -> f32 {
    f32::from(participant.size) * (participant.rating - group[0].rating)
}
