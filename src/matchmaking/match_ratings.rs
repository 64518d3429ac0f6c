//! Applies a queue's ratings to a whole match: its teams' chances, and what its result changes.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::{
    Match, Party, Rating, RatingChange, RatingScale, Team, matches::Participant, rating::Strength,
};

/// Gives each team its chance of coming first.
pub(super) fn predict(game: &mut Match, scale: &RatingScale) {
    let ratings = game.participants().map(|it| it.rating());
    let strengths = strengths(game, ratings);
    for (team, chance) in game
        .teams
        .iter_mut()
        .zip(scale.win_probabilities(&strengths))
    {
        team.win_probability = chance as f32;
    }
}

/// What a result does to each participant's `current` rating. `ranks` has one for each team.
pub(super) fn rate(
    game: &Match,
    ranks: &[u32],
    scale: &RatingScale,
    current: impl Fn(&Participant) -> Rating,
) -> Vec<RatingChange> {
    let before: SmallVec<[_; 2]> = game.participants().map(|it| current(&it)).collect();
    let strengths = strengths(game, before.iter().map(|&it| scale.drifted(it)));
    let change = |(participant, before): (Participant, Rating)| {
        let own = participant.team;
        let penalty = participant.leaver.and(scale.leaver_penalty);
        let outcome = |other: usize| match penalty {
            Some(_) => Ordering::Greater,
            None => ranks[own].cmp(&ranks[other]),
        };
        let others = (0..strengths.len()).filter(|&other| other != own);
        let opponents = others.map(|other| (&strengths[other], outcome(other)));
        let mut after = scale.rate(scale.drifted(before), &strengths[own], opponents);
        after.mu = (after.mu - penalty.unwrap_or(0.0)).max(-Party::MAX_RATING);
        RatingChange {
            player: participant.player.id.clone(),
            role: participant.role.filter(|_| scale.per_role).cloned(),
            before,
            after,
        }
    };
    game.participants().zip(before).map(change).collect()
}

/// Each team's strength, from the ratings of the match's participants in their order. A seat counts
/// once, for the last who had it.
fn strengths(game: &Match, ratings: impl Iterator<Item = Rating>) -> SmallVec<[Strength; 2]> {
    let seats = || game.teams.iter().map(Team::seats);
    let fewest_seats = seats().min().unwrap_or(1);
    let mut teams: SmallVec<_> = seats().map(|it| Strength::new(it, fewest_seats)).collect();
    for (participant, rating) in game.participants().zip(ratings) {
        let team: &mut Strength = &mut teams[participant.team];
        *team = match participant.leaver {
            Some(leaver) if leaver.replaced => team.with_uncertainty_of(rating),
            _ => team.with_player(rating),
        };
    }
    teams
}
