//! Keeps experienced players on new accounts away from real beginners.
//!
//! The game gives each player the attribute `win_rate`, from 0 to 1, and perhaps `account_days`.

use wonder_guest::{Candidate, Player, Verdict};

wonder_guest::score!(score, "win_rate", "account_days");
const WIN_RATE: usize = 0;
const ACCOUNT_DAYS: usize = 1;

/// After this many games a rating has caught up with its player.
const SETTLED_GAMES: u32 = 50;
/// A suspect is taken to be this many `sigma` better than their rating says.
const HIDDEN_SIGMAS: f64 = 3.0;
/// The gap between the teams' likely ratings at which the quality is 0.
const WORST_GAP: f64 = 600.0;

fn score(candidate: &Candidate) -> Verdict {
    let (mut weakest, mut strongest) = (f64::INFINITY, f64::NEG_INFINITY);
    let (mut suspect_met, mut beginner_met) = (false, false);
    for team in candidate.teams() {
        let (mut suspect, mut beginner, mut total) = (false, false, 0.0);
        for player in team {
            let suspicion = suspicion(player);
            suspect |= suspicion >= 0.5;
            beginner |= suspicion == 0.0 && player.games < SETTLED_GAMES;
            total += player.mu + suspicion * HIDDEN_SIGMAS * player.sigma;
        }
        if (suspect && beginner_met) || (beginner && suspect_met) {
            return Verdict::Veto;
        }
        (suspect_met, beginner_met) = (suspect_met | suspect, beginner_met | beginner);
        let likely = total / team.len() as f64;
        weakest = if likely < weakest { likely } else { weakest };
        strongest = if likely > strongest {
            likely
        } else {
            strongest
        };
    }
    Verdict::Quality((1.0 - (strongest - weakest) / WORST_GAP).clamp(0.0, 1.0) as f32)
}

/// From 0 to 1: how far a new player wins more than luck explains.
fn suspicion(player: &Player) -> f64 {
    let (Some(win_rate), ..SETTLED_GAMES) = (player.attribute(WIN_RATE), player.games) else {
        return 0.0;
    };
    // In fair matches the win rate has a standard deviation of 0.5 / sqrt(games).
    let deviations = (win_rate - 0.5) * 2.0 * f64::from(player.games).sqrt();
    // An old account with few games is more often a returning player.
    let returning = player
        .attribute(ACCOUNT_DAYS)
        .is_some_and(|days| days > 365.0);
    let benefit_of_doubt = if returning { 2.0 } else { 1.0 };
    ((deviations - benefit_of_doubt) / 2.0).clamp(0.0, 1.0)
}
