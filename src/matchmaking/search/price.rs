//! A ticket's price: what each of its players can be expected to cost by waiting on.
//!
//! A match is worth making once it costs less than the prices of its players.

use super::{PASS_INTERVAL, lane::Entrant, terms::Terms, tuning::*};

/// For this long before its time-out, a ticket takes any match that beats timing out.
pub(super) const LAST_CALL_SECONDS: f32 = 1.0;

/// Prices a crowd in order of rating from its own density, at a fraction of an appraisal's work.
pub(super) fn price_crowd(crowd: &mut [Entrant], terms: &Terms) {
    const NEIGHBOURS: usize = 16;
    let seconds = crowd
        .iter()
        .map(|entrant| entrant.waited)
        .fold(1.0, f32::max);
    for place in 0..crowd.len() {
        let (first, last) = (
            place.saturating_sub(NEIGHBOURS),
            (place + NEIGHBOURS).min(crowd.len() - 1),
        );
        let span = crowd[last].rating - crowd[first].rating;
        // With arrivals spread evenly, savings come at `price² / sparseness` a second.
        let sparseness = DISTANCE * terms.spread * span * seconds / (last - first).max(1) as f32;
        let entrant = &mut crowd[place];
        let estimate =
            (patience(terms) * sparseness).sqrt() + urgency(entrant.waited, terms) * sparseness;
        entrant.price = settle(estimate + entrant.toll, entrant.size, entrant.waited, terms);
    }
}

/// The savings a second that make waiting worth while.
pub(super) fn patience(terms: &Terms) -> f32 {
    PATIENCE * terms.wait * terms.players as f32
}

/// The share of its price that a ticket must save each second besides, as its time runs out.
pub(super) fn urgency(waited: f32, terms: &Terms) -> f32 {
    URGENCY * (terms.players - 1) as f32 / (terms.timeout - waited).max(LAST_CALL_SECONDS)
}

/// Turns an estimate into a price.
pub(super) fn settle(estimate: f32, size: u8, waited: f32, terms: &Terms) -> f32 {
    let premium = 1.0 + PARTY_PREMIUM * f32::from(size - 1);
    let doubted = premium * estimate.max(0.0) + DOUBT * terms.wait * waited;
    if waited >= terms.timeout - LAST_CALL_SECONDS {
        ceiling(waited, terms)
    } else {
        doubted.max(floor(terms)).min(ceiling(waited, terms))
    }
}

/// The highest price: what timing out would cost from here on.
pub(super) fn ceiling(waited: f32, terms: &Terms) -> f32 {
    // A time-out costs `unmatched` in place of the wait, not on top of it.
    let giving_up = terms.unmatched - (terms.wait * waited).min(terms.unmatched / 2.0);
    giving_up.max(floor(terms))
}

/// The wait for the next pass. Even where nothing has a weight, a match must beat waiting.
fn floor(terms: &Terms) -> f32 {
    (terms.wait * PASS_INTERVAL.as_secs_f32()).max(1e-3)
}
