//! Finds the best split of a few tickets into two full teams without roles.

use super::{hash::hash, participant::Participant, settings::Settings};

/// Holds a buffer that it reuses.
#[derive(Debug, Default)]
pub(super) struct TwoTeams {
    /// Bit `i` of a split's index moves ticket `i + 1` to the second team.
    differences: Vec<f32>,
}

impl TwoTeams {
    /// Tries every split of a group whose ratings span `spread`, and gives the team of each ticket.
    /// It prefers those within `max_gap`. A `shuffle` other than 0 picks one of them at random.
    pub fn split(
        &mut self,
        group: &[Participant],
        (spread, max_gap): (f32, f32),
        shuffle: u64,
        settings: &Settings,
    ) -> Option<impl Iterator<Item = u8> + use<>> {
        // Each player weighs more than all differences of rating together, so the splits with the
        // smallest difference in weight have full teams.
        let player_weight = settings.players as f32 * spread + 1.0;
        let weight = |participant: &Participant| {
            f32::from(participant.size) * (player_weight + (participant.rating - group[0].rating))
        };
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
            let cost = |split: usize, gap: f32| {
                if shuffle != 0 {
                    return hash((shuffle, split));
                }
                let mut largest = [0, 0];
                for (index, participant) in group.iter().enumerate() {
                    let team = split << 1 >> index & 1;
                    largest[team] = participant.size.max(largest[team]);
                }
                let uneven = f32::from(largest[0].abs_diff(largest[1]));
                (settings.gap_weight * gap + settings.uneven_parties_weight * uneven)
                    .to_bits()
                    .into()
            };
            let full = splits
                .enumerate()
                .filter(|&(_, difference)| difference < player_weight);
            let gaps =
                full.map(|(split, difference)| (split, difference / settings.team_size as f32));
            gaps.min_by_key(|&(split, gap)| (gap > max_gap, cost(split, gap)))?
                .0
        };
        Some((0..group.len()).map(move |index| (split << 1 >> index & 1) as u8))
    }
}
