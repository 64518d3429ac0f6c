//! Measures how unlike the teams of a match are.

use smallvec::SmallVec;

use super::settings::Settings;

#[derive(Clone, Copy, Debug)]
pub(super) struct Balance {
    pub spread: f32,
    pub team_gap: f32,
    /// By how many players one team's largest party exceeds another's.
    pub uneven_parties: f32,
}

/// A ticket in its team.
#[derive(Clone, Copy, Debug)]
pub(super) struct RatedTicket {
    pub team: u8,
    pub size: u8,
    /// Its rating less some rating near it that is the same for the whole match, which keeps sums
    /// exact.
    pub rating: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TeamTotal {
    pub players: f32,
    pub rating_sum: f32,
    largest_party: u8,
}

impl TeamTotal {
    pub fn of(tickets: impl Iterator<Item = RatedTicket>, teams: usize) -> SmallVec<[Self; 4]> {
        let mut totals = SmallVec::<[Self; 4]>::from_elem(Self::default(), teams);
        for ticket in tickets {
            let total = &mut totals[usize::from(ticket.team)];
            total.players += f32::from(ticket.size);
            total.rating_sum += f32::from(ticket.size) * ticket.rating;
            total.largest_party = total.largest_party.max(ticket.size);
        }
        totals
    }

    pub fn mean(&self) -> f32 {
        self.rating_sum / self.players
    }
}

impl Balance {
    /// A team without players does not count.
    #[inline]
    pub fn of(tickets: impl Iterator<Item = RatedTicket>, teams: usize, spread: f32) -> Self {
        let totals = TeamTotal::of(tickets, teams);
        let playing = totals.iter().filter(|team| team.players > 0.0);
        Self {
            spread,
            team_gap: extent(playing.clone().map(TeamTotal::mean)),
            uneven_parties: extent(playing.map(|team| team.largest_party.into())),
        }
    }

    /// What it costs each player.
    pub fn cost(self, settings: &Settings) -> f32 {
        settings.skill_weight * self.spread / 2.0
            + settings.gap_weight * self.team_gap
            + settings.uneven_parties_weight * self.uneven_parties
    }
}

/// The highest number less the lowest.
pub(super) fn extent(numbers: impl Iterator<Item = f32>) -> f32 {
    // No number here is NaN, and plain comparisons are faster than `f32::max`.
    let (lowest, highest) = numbers.fold((f32::MAX, f32::MIN), |(lowest, highest), number| {
        (
            if number < lowest { number } else { lowest },
            if number > highest { number } else { highest },
        )
    });
    highest - lowest
}
