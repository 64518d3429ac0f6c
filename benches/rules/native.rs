//! The example rules again, in native Rust.

use std::time::Duration;

use bevy_wonder::matchmaking::*;

pub type Rule = fn(Candidate) -> Verdict;

pub struct Native(pub Rule);

impl Scorer for Native {
    fn score(&mut self, batch: &Candidates, verdicts: &mut [Verdict]) -> Result<(), ScoreError> {
        for (candidate, verdict) in batch.iter().zip(verdicts) {
            *verdict = self.0(candidate);
        }
        Ok(())
    }
}

pub fn placement(candidate: Candidate) -> Verdict {
    let (mut new, mut settled, mut long_wait, mut worst) = (false, false, false, 0_f32);
    for ticket in candidate.tickets() {
        long_wait |= ticket.waited() >= Duration::from_secs(30);
        for (player, round_trip) in ticket.players() {
            new |= player.games < 10;
            settled |= player.games >= 10;
            worst = worst.max(round_trip.millis);
        }
    }
    if new && settled && !long_wait {
        return Verdict::Veto;
    }
    Verdict::Quality(1000.0 / (1000.0 + worst))
}

pub fn anti_smurf(candidate: Candidate) -> Verdict {
    let suspicion = |player: &Member| {
        let win_rate = (player.games < 50).then(|| player.attributes.get("win_rate"))??;
        let deviations = (win_rate - 0.5) * 2.0 * f64::from(player.games).sqrt();
        let returning = player.attributes.get("account_days") > Some(365.0);
        Some(((deviations - if returning { 2.0 } else { 1.0 }) / 2.0).clamp(0.0, 1.0))
    };
    let (mut weakest, mut strongest) = (f64::INFINITY, f64::NEG_INFINITY);
    let (mut suspect_met, mut beginner_met) = (false, false);
    for team in candidate.tickets().chunk_by(|a, b| a.team() == b.team()) {
        let (mut suspect, mut beginner, mut total, mut size) = (false, false, 0.0, 0.0);
        for player in team.iter().flat_map(|ticket| &ticket.party().players) {
            let suspicion = suspicion(player).unwrap_or(0.0);
            suspect |= suspicion >= 0.5;
            beginner |= suspicion == 0.0 && player.games < 50;
            total += player.mu + suspicion * 3.0 * player.sigma;
            size += 1.0;
        }
        if (suspect && beginner_met) || (beginner && suspect_met) {
            return Verdict::Veto;
        }
        (suspect_met, beginner_met) = (suspect_met | suspect, beginner_met | beginner);
        (weakest, strongest) = (weakest.min(total / size), strongest.max(total / size));
    }
    Verdict::Quality((1.0 - (strongest - weakest) / 600.0).clamp(0.0, 1.0) as f32)
}
