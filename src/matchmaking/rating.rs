//! Weng-Lin ratings: where they start, what they predict and how a result moves them.
//!
//! The formulas are the Bradley-Terry ones of Weng and Lin, "A Bayesian Approximation Method for
//! Online Ranking" (2011), with a weight on each player so that unlike sides can be compared.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{Attributes, InvalidQueue, Member, Party};

/// One result never takes more of a variance than all but this share.
const LEAST_VARIANCE_KEPT: f64 = 1e-6;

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

/// The ratings that one queue matches a player by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct PlayerRatings {
    /// That of their first role, where they have one for each.
    pub first: Rating,
    pub role_mus: Attributes,
}

impl PlayerRatings {
    pub fn of(player: &Member) -> Self {
        Self {
            first: player.into(),
            role_mus: player.role_mus.clone(),
        }
    }

    pub fn give_to(&self, player: &mut Member) {
        let Rating { mu, sigma, games } = self.first;
        (player.mu, player.sigma, player.games) = (mu, sigma, games);
        player.role_mus = self.role_mus.clone();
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
    /// How far a player's skill is expected to drift from one game to the next. With 0, which it is
    /// unless set, a rating moves less and less.
    pub dynamics: f64,
    /// Whether a player has a rating for each role.
    pub per_role: bool,
    /// If set, a leaver is rated as if they came last, loses this many points more, and gets the
    /// queue's cooldown. Otherwise they are rated with their team.
    pub leaver_penalty: Option<f64>,
    /// The fewest games with which a player is on the leaderboard.
    pub leaderboard_games: u32,
}

impl Default for RatingScale {
    fn default() -> Self {
        Self {
            mu: 1500.0,
            sigma: 500.0,
            beta: 250.0,
            season: 0,
            season_sigma: None,
            dynamics: 0.0,
            per_role: false,
            leaver_penalty: None,
            leaderboard_games: 0,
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
            ("rating.dynamics", self.dynamics, 0.0),
            (
                "rating.leaver_penalty",
                self.leaver_penalty.unwrap_or(0.0),
                0.0,
            ),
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

    /// A rating as it enters a game: its player may have changed since the last. It never grows
    /// less certain than a newcomer's in this way.
    pub(super) fn drifted(&self, rating: Rating) -> Rating {
        let widened = rating.sigma.hypot(self.dynamics);
        let sigma = widened.min(self.sigma.max(rating.sigma));
        Rating { sigma, ..rating }
    }

    /// Each team's chance of coming first. A team without players has none.
    pub(super) fn win_probabilities(&self, teams: &[Strength]) -> impl Iterator<Item = f64> {
        let spread = self.spread(teams.iter().map(|team| team.variance).sum());
        let playing = || teams.iter().filter(|team| team.has_players);
        // Counted from the best, the exponentials cannot overflow.
        let best = playing().map(|team| team.mu).fold(f64::MIN, f64::max);
        let odds = move |team: &Strength| ((team.mu - best) / spread).exp();
        let total: f64 = playing().map(odds).sum();
        teams.iter().map(move |team| match team.has_players {
            true => odds(team) / total,
            false => 0.0,
        })
    }

    /// One player's rating after a match. Each opposing team comes with how the player's rank
    /// compares to its rank, in which less is better.
    ///
    /// The player moves by the mean of their updates against those teams. Weng-Lin's own sum would
    /// count one game of a hundred players as 99, and leave a newcomer with no uncertainty.
    pub(super) fn rate<'a>(
        &self,
        player: Rating,
        team: &Strength,
        opponents: impl Iterator<Item = (&'a Strength, Ordering)>,
    ) -> Rating {
        let (mut count, mut mu_change, mut sigma_change) = (0.0, 0.0, 0.0);
        for (opponent, outcome) in opponents.filter(|it| it.0.has_players) {
            let spread = self.spread(team.variance + opponent.variance);
            let expected = 1.0 / (1.0 + ((opponent.mu - team.mu) / spread).exp());
            let score = match outcome {
                Ordering::Less => 1.0,
                Ordering::Equal => 0.5,
                Ordering::Greater => 0.0,
            };
            let information = team.variance.sqrt() / spread.powi(3) * expected * (1.0 - expected);
            let variance_kept = 1.0 - (team.weight * player.sigma).powi(2) * information;
            mu_change += team.weight * player.sigma.powi(2) / spread * (score - expected);
            sigma_change += player.sigma * (variance_kept.max(LEAST_VARIANCE_KEPT).sqrt() - 1.0);
            count += 1.0;
        }
        let share = 1.0 / f64::max(count, 1.0);
        Rating {
            mu: (player.mu + share * mu_change).clamp(-Party::MAX_RATING, Party::MAX_RATING),
            sigma: player.sigma + share * sigma_change,
            games: player.games.saturating_add(1),
        }
    }

    /// How far a game's outcome scatters around the teams' strengths, given their variances.
    fn spread(&self, variance: f64) -> f64 {
        (2.0 * self.beta.powi(2) + variance).sqrt()
    }
}

/// The sum of one team's ratings.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strength {
    /// What each player counts for.
    weight: f64,
    mu: f64,
    variance: f64,
    has_players: bool,
}

impl Strength {
    /// A team with nobody in its `seats` yet, in a match whose smallest team has `fewest_seats`.
    ///
    /// Sides that differ in size by design are taken to be even when both are full, so a player of
    /// the larger counts for less. An empty seat counts for nothing, so a short team is weaker.
    pub fn new(seats: usize, fewest_seats: usize) -> Self {
        Self {
            weight: fewest_seats.max(1) as f64 / seats.max(1) as f64,
            mu: 0.0,
            variance: 0.0,
            has_players: false,
        }
    }

    pub fn with_player(mut self, player: Rating) -> Self {
        self.mu += self.weight * player.mu;
        self.has_players = true;
        self.with_uncertainty_of(player)
    }

    /// For a player who is rated with the team, and whose seat another has taken.
    pub fn with_uncertainty_of(mut self, player: Rating) -> Self {
        self.variance += (self.weight * player.sigma).powi(2);
        self
    }
}

#[cfg(test)]
mod tests {
    use skillratings::{Outcomes, weng_lin::*};

    use super::*;

    fn rating(mu: f64, sigma: f64) -> Rating {
        let games = 0;
        Rating { mu, sigma, games }
    }

    fn strengths(teams: &[Vec<Rating>], seats: &[usize]) -> Vec<Strength> {
        let fewest = *seats.iter().min().unwrap();
        let strength = |(team, &seats): (&Vec<Rating>, _)| {
            let empty = Strength::new(seats, fewest);
            team.iter().copied().fold(empty, Strength::with_player)
        };
        teams.iter().zip(seats).map(strength).collect()
    }

    /// Rates full teams.
    fn rate(teams: &[Vec<Rating>], ranks: &[u32]) -> Vec<Vec<Rating>> {
        let strengths = strengths(teams, &Vec::from_iter(teams.iter().map(Vec::len)));
        let rate = |own: usize, player: Rating| {
            let others = (0..teams.len()).filter(|&other| other != own);
            let opponents = others.map(|it| (&strengths[it], ranks[own].cmp(&ranks[it])));
            RatingScale::default().rate(player, &strengths[own], opponents)
        };
        let team = |own: usize| teams[own].iter().map(|it| rate(own, *it)).collect();
        (0..teams.len()).map(team).collect()
    }

    fn chances(teams: &[Vec<Rating>], seats: &[usize]) -> Vec<f64> {
        let (scale, strengths) = (RatingScale::default(), strengths(teams, seats));
        scale.win_probabilities(&strengths).collect()
    }

    #[test]
    fn a_first_win_follows_the_papers_formula() {
        let rated = rate(&vec![vec![rating(1500.0, 500.0)]; 2], &[1, 2]);
        // c = sqrt(2·500² + 2·250²); mu moves by 500²/c · ½; sigma² shrinks by (500/c)³ · ¼.
        assert!((rated[0][0].mu - 1658.114).abs() < 1e-3, "{rated:?}");
        assert!((rated[1][0].mu - 1341.886).abs() < 1e-3, "{rated:?}");
        assert!((rated[0][0].sigma - 483.930).abs() < 1e-3, "{rated:?}");
    }

    #[test]
    fn equal_teams_are_rated_as_another_implementation_rates_them() {
        let teams = [
            vec![rating(1200.0, 80.0), rating(1900.0, 400.0)],
            vec![rating(1450.0, 150.0), rating(1500.0, 500.0)],
        ];
        let [first, second] = teams.each_ref().map(|team| {
            Vec::from_iter(team.iter().map(|it| WengLinRating::from((it.mu, it.sigma))))
        });
        let config = WengLinConfig {
            beta: 250.0,
            ..WengLinConfig::new()
        };
        for (ranks, outcome) in [([2, 1], Outcomes::LOSS), ([1, 1], Outcomes::DRAW)] {
            let theirs = weng_lin_two_teams(&first, &second, &outcome, &config);
            let theirs = [theirs.0, theirs.1].concat();
            for (ours, theirs) in rate(&teams, &ranks).concat().iter().zip(theirs) {
                assert!((ours.mu - theirs.rating).abs() < 1e-9);
                assert!((ours.sigma - theirs.uncertainty).abs() < 1e-9);
            }
        }
        let theirs = expected_score_multi_team(&[&first, &second], &config);
        assert!((chances(&teams, &[2, 2])[0] - theirs[0]).abs() < 1e-12);
    }

    #[test]
    fn a_free_for_all_counts_as_one_game() {
        let ranks: Vec<_> = (0..100).collect();
        let rated = rate(&vec![vec![rating(1500.0, 500.0)]; 100], &ranks);
        assert!((rated[0][0].mu - 1658.114).abs() < 1e-3);
        assert!((rated[0][0].sigma - 483.930).abs() < 1e-3);
        assert!(rated.is_sorted_by(|a, b| a[0].mu > b[0].mu));
    }

    #[test]
    fn an_extra_player_counts_only_where_teams_are_meant_to_be_equal() {
        let team = |players| vec![rating(1500.0, 100.0); players];
        assert!(chances(&[team(4), team(3)], &[4, 4])[0] > 0.95);
        assert_eq!(chances(&[team(4), team(1)], &[4, 1]), [0.5, 0.5]);
        assert_eq!(
            chances(&[team(2), team(0), team(2)], &[2; 3]),
            [0.5, 0.0, 0.5]
        );
    }

    #[test]
    fn drift_keeps_a_veterans_rating_moving() {
        let win_after_a_thousand_games = |dynamics| {
            let scale = RatingScale {
                dynamics,
                ..RatingScale::default()
            };
            let play = |player, ranks: &[u32]| rate(&vec![vec![scale.drifted(player)]; 2], ranks);
            let veteran = (0..1000).fold(rating(1500.0, 500.0), |it, _| play(it, &[1, 1])[0][0]);
            play(veteran, &[1, 2])[0][0].mu - veteran.mu
        };
        assert!(win_after_a_thousand_games(0.0) < 4.0);
        assert!((9.0..12.0).contains(&win_after_a_thousand_games(5.0)));
    }

    #[test]
    fn extreme_ratings_stay_finite() {
        let teams = [(1e6, 0.0), (-1e6, 1e6), (-1e6, 0.0), (0.0, 1.0)];
        let teams = teams.map(|(mu, sigma)| vec![rating(mu, sigma)]);
        for rating in rate(&teams, &[4, 1, 2, 2]).concat() {
            assert!(rating.mu.abs() <= 1e6 && (0.0..=1e6).contains(&rating.sigma));
        }
        let distant = [vec![rating(1e6, 0.0)], vec![rating(-1e6, 0.0)]];
        assert_eq!(chances(&distant, &[1, 1]), [1.0, 0.0]);
    }
}
