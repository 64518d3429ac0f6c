//! Makes premade parties face premade parties, and relaxes as tickets wait.

use wonder_guest::{Candidate, Player, Verdict};

wonder_guest::score!(score);

/// The teams' largest parties may differ by one player, and by one more after each such wait.
const SECONDS_A_PLAYER: f32 = 30.0;

fn score(candidate: &Candidate) -> Verdict {
    let waits = candidate.players().iter().map(|player| player.waited);
    let allowed = 1 + (waits.fold(0.0, f32::max) / SECONDS_A_PLAYER) as u32;
    if range(candidate.teams().map(largest_party)) > allowed {
        return Verdict::Veto;
    }
    let size = candidate.teams().next().map_or(1, <[Player]>::len);
    let gap = range(candidate.teams().map(coordination));
    Verdict::Quality(1.0 - gap as f32 / (size * size) as f32)
}

fn largest_party(team: &[Player]) -> u32 {
    team.iter()
        .map(|player| player.party_size)
        .max()
        .unwrap_or(0)
}

/// The sum of the squares of the party sizes: 5 for five solos, and 25 for a party of five.
fn coordination(team: &[Player]) -> u32 {
    team.iter().map(|player| player.party_size).sum()
}

fn range(numbers: impl Iterator<Item = u32>) -> u32 {
    let (low, high) = numbers.fold((u32::MAX, 0), |(low, high), n| (low.min(n), high.max(n)));
    high - low
}
