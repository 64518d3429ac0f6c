//! A ticket's wait cost: what each of its players can be expected to cost by waiting on.
//!
//! A match is worth making once it costs less than the wait costs of its players.

use super::{
    participant::Participant,
    settings::{PASS_INTERVAL, Settings},
    tuning::*,
};

/// For this long before its time-out, a ticket takes any match that beats timing out.
pub(super) const FINAL_SECONDS: f32 = 1.0;

/// Sets the wait costs of tickets in order of rating from how densely they lie. That is rougher
/// than an estimate from the arrivals, and a small fraction of its work.
pub(super) fn estimate_from_density(run: &mut [Participant], settings: &Settings) {
    const NEIGHBOURS: usize = 16;
    let seconds = run
        .iter()
        .map(|participant| participant.waited)
        .fold(1.0, f32::max);
    for index in 0..run.len() {
        let (first, last) = (
            index.saturating_sub(NEIGHBOURS),
            (index + NEIGHBOURS).min(run.len() - 1),
        );
        let span = run[last].rating - run[first].rating;
        // If arrivals are spread evenly, they save `wait_cost² / sparseness` a second.
        let sparseness = cost_of_distance(settings) * span * seconds / (last - first).max(1) as f32;
        let participant = &mut run[index];
        let estimate = (required_savings(settings) * sparseness).sqrt()
            + urgency(participant.waited, settings) * sparseness;
        let estimate = estimate + participant.latency_cost;
        *participant = participant.with_wait_cost(from_estimate(
            estimate,
            participant.size,
            participant.waited,
            settings,
        ));
    }
}

/// What a point of distance in rating is expected to cost in a match with a future arrival.
pub(super) fn cost_of_distance(settings: &Settings) -> f32 {
    let has_many_teams = settings.shape.teams.len() > 4 && settings.team_size > 1;
    let gap = if has_many_teams {
        GAP_AMONG_MANY_TEAMS * settings.gap_weight
    } else {
        0.0
    };
    DISTANCE * (settings.spread_weight + gap)
}

/// The savings a second that make waiting worth while.
pub(super) fn required_savings(settings: &Settings) -> f32 {
    REQUIRED_SAVINGS * settings.wait_weight * settings.players as f32
}

/// The share of its wait cost that a ticket must also save each second, as its time runs out.
pub(super) fn urgency(waited: f32, settings: &Settings) -> f32 {
    URGENCY * (settings.players - 1) as f32 / (settings.timeout - waited).max(FINAL_SECONDS)
}

/// Turns an estimate into a wait cost.
pub(super) fn from_estimate(estimate: f32, size: u8, waited: f32, settings: &Settings) -> f32 {
    let premium = 1.0 + PARTY_PREMIUM * f32::from(size - 1);
    let wait_so_far = if settings.shape.is_plain {
        WAIT_SO_FAR
    } else {
        WAIT_SO_FAR_IF_SHAPED
    };
    let adjusted = premium * estimate.max(0.0) + wait_so_far * settings.wait_weight * waited;
    if waited >= settings.timeout - FINAL_SECONDS {
        ceiling(waited, settings)
    } else {
        adjusted.max(floor(settings)).min(ceiling(waited, settings))
    }
}

/// The highest wait cost, which is what timing out would cost from here on.
pub(super) fn ceiling(waited: f32, settings: &Settings) -> f32 {
    // A time-out costs `unmatched` in place of the wait, not on top of it.
    let giving_up = settings.unmatched_cost
        - (settings.wait_weight * waited).min(settings.unmatched_cost / 2.0);
    giving_up.max(floor(settings))
}

/// The lowest wait cost, which is that of waiting for the next pass. It is above zero, so that
/// matches are made even in a queue whose weights are all zero.
fn floor(settings: &Settings) -> f32 {
    (settings.wait_weight * PASS_INTERVAL.as_secs_f32()).max(1e-3)
}
