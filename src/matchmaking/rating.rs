//! Weng-Lin ratings: where they start, what they predict and how a result moves them.

use serde::{Deserialize, Serialize};
use skillratings::{
    Outcomes,
    weng_lin::{WengLinConfig, WengLinRating, expected_score_multi_team, weng_lin_two_teams},
};

use super::{InvalidQueue, Member, Party};

/// A player's skill in one queue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rating {
    /// The estimate.
    pub mu: f64,
    /// Its uncertainty.
    pub sigma: f64,
    /// The results behind it.
    pub games: u32,
}

impl From<&Member> for Rating {
    fn from(member: &Member) -> Self {
        Self {
            mu: member.mu,
            sigma: member.sigma,
            games: member.games,
        }
    }
}

/// A rating with the season in which it last moved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct StoredRating {
    pub rating: Rating,
    pub season: u32,
}

/// Where a queue's ratings start, and how they move.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RatingScale {
    /// A newcomer's rating. 1,500 unless set.
    pub mu: f64,
    /// A newcomer's uncertainty. 500 unless set.
    pub sigma: f64,
    /// The lead with which a known player wins two games in three. 250 unless set.
    pub beta: f64,
    /// Raising it begins a new season.
    pub season: u32,
    /// The least uncertainty of a rating from an earlier season. Half of `sigma` unless set.
    pub season_sigma: Option<f64>,
}

impl Default for RatingScale {
    fn default() -> Self {
        Self {
            mu: 1500.0,
            sigma: 500.0,
            beta: 250.0,
            season: 0,
            season_sigma: None,
        }
    }
}

impl RatingScale {
    pub(super) fn validate(&self) -> Result<(), InvalidQueue> {
        const MAX: f64 = Party::MAX_RATING;
        for (key, number, least) in [
            ("rating.mu", self.mu, -MAX),
            ("rating.sigma", self.sigma, 0.001),
            ("rating.beta", self.beta, 0.001),
            ("rating.season_sigma", self.season_sigma.unwrap_or(0.0), 0.0),
        ] {
            if !(least..=MAX).contains(&number) {
                let fix = format!("is {number}; use a number from {least} to {MAX}");
                return Err(InvalidQueue::new(key, fix));
            }
        }
        Ok(())
    }

    /// What a stored rating counts as now. Widening it here spares a new season any rewriting.
    pub(super) fn current(&self, stored: Option<&StoredRating>) -> Rating {
        match stored {
            None => Rating {
                mu: self.mu,
                sigma: self.sigma,
                games: 0,
            },
            Some(&StoredRating { rating, season }) if season < self.season => Rating {
                sigma: rating
                    .sigma
                    .max(self.season_sigma.unwrap_or(self.sigma / 2.0)),
                ..rating
            },
            Some(stored) => stored.rating,
        }
    }

    /// Each team's chance of coming first.
    pub(super) fn win_probabilities(&self, teams: &[Vec<Rating>]) -> Vec<f64> {
        let teams = relative(teams);
        let teams: Vec<_> = teams.iter().map(Vec::as_slice).collect();
        expected_score_multi_team(&teams, &self.config())
    }

    /// The ratings after a match in which a lower rank beat a higher one.
    ///
    /// A team moves by the mean of its updates against each other team. Weng-Lin's own sum would
    /// count one game of a hundred players as 99, and leave a newcomer with no uncertainty.
    pub(super) fn rate(&self, teams: &[Vec<Rating>], ranks: &[u32]) -> Vec<Vec<Rating>> {
        let (before, config) = (relative(teams), self.config());
        let share = 1.0 / (teams.len() - 1) as f64;
        let mut after = teams.to_vec();
        let mut shift = |team: usize, updated: Vec<WengLinRating>| {
            for ((rating, old), new) in after[team].iter_mut().zip(&before[team]).zip(updated) {
                // Certain or wildly distant teams divide zero by zero, and learn nothing.
                if (new.rating + new.uncertainty).is_finite() {
                    rating.mu += share * (new.rating - old.rating);
                    rating.sigma += share * (new.uncertainty - old.uncertainty);
                }
            }
        };
        for second in 1..teams.len() {
            for first in 0..second {
                let outcome = match ranks[first].cmp(&ranks[second]) {
                    std::cmp::Ordering::Less => Outcomes::WIN,
                    std::cmp::Ordering::Equal => Outcomes::DRAW,
                    std::cmp::Ordering::Greater => Outcomes::LOSS,
                };
                let new = weng_lin_two_teams(&before[first], &before[second], &outcome, &config);
                shift(first, new.0);
                shift(second, new.1);
            }
        }
        for rating in after.iter_mut().flatten() {
            rating.mu = rating.mu.clamp(-Party::MAX_RATING, Party::MAX_RATING);
            rating.games = rating.games.saturating_add(1);
        }
        after
    }

    fn config(&self) -> WengLinConfig {
        WengLinConfig {
            beta: self.beta,
            ..WengLinConfig::new()
        }
    }
}

/// Counts ratings from the best team's mean, so that the model's exponentials cannot overflow.
fn relative(teams: &[Vec<Rating>]) -> Vec<Vec<WengLinRating>> {
    let mean = |team: &Vec<Rating>| team.iter().map(|r| r.mu).sum::<f64>() / team.len() as f64;
    let best = teams.iter().map(mean).fold(f64::MIN, f64::max);
    let from_best = |rating: &Rating| WengLinRating {
        rating: rating.mu - best,
        uncertainty: rating.sigma,
    };
    let team = |team: &Vec<Rating>| team.iter().map(from_best).collect();
    teams.iter().map(team).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn solo(mu: f64, sigma: f64) -> Vec<Rating> {
        let games = 0;
        vec![Rating { mu, sigma, games }]
    }

    #[test]
    fn a_first_win_follows_the_papers_formula() {
        let rated =
            RatingScale::default().rate(&[solo(1500.0, 500.0), solo(1500.0, 500.0)], &[1, 2]);
        // c = sqrt(2·500² + 2·250²); mu moves by 500²/c · ½; sigma² shrinks by (500/c)³ · ¼.
        assert!((rated[0][0].mu - 1658.114).abs() < 1e-3, "{rated:?}");
        assert!((rated[1][0].mu - 1341.886).abs() < 1e-3, "{rated:?}");
        assert!((rated[0][0].sigma - 483.930).abs() < 1e-3, "{rated:?}");
    }

    #[test]
    fn a_free_for_all_counts_as_one_game() {
        let ranks: Vec<_> = (0..100).collect();
        let rated = RatingScale::default().rate(&vec![solo(1500.0, 500.0); 100], &ranks);
        assert!((rated[0][0].mu - 1658.114).abs() < 1e-3);
        assert!((rated[0][0].sigma - 483.930).abs() < 1e-3);
        assert!(rated.is_sorted_by(|a, b| a[0].mu > b[0].mu));
    }

    #[test]
    fn extreme_ratings_stay_finite() {
        let scale = RatingScale::default();
        let teams = [
            solo(1e6, 0.0),
            solo(-1e6, 1e6),
            solo(-1e6, 0.0),
            solo(0.0, 1.0),
        ];
        for rating in scale.rate(&teams, &[4, 1, 2, 2]).concat() {
            assert!(rating.mu.abs() <= 1e6 && (0.0..=1e6).contains(&rating.sigma));
        }
        let chances = scale.win_probabilities(&[solo(1e6, 0.0), solo(-1e6, 0.0)]);
        assert_eq!(chances, [1.0, 0.0]);
    }
}
