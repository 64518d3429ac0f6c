//! Finds the best lineup around each anchor, and takes the lineups in order of gain.
//!
//! An anchor whose lineup loses a ticket to a better one, or is refused by a scorer, tries again.

use std::{collections::VecDeque, ops::Range};

use super::{
    context::PassContext,
    hash::hash,
    neighbour_search::{Alternatives, NeighbourSearch},
    neighbours::SearchBounds,
    plan::{Lineup, Lineups, Plan, ScorerOutcome},
    rating_order::ordered_bits,
    scorer_batch::ScorerBatch,
    slot_lookup::Slot,
    wait_cost::FINAL_SECONDS,
};
use crate::matchmaking::{Candidates, ScoreError};

/// The most players in all the lineups that compete in one round.
const PLAYERS_PER_ROUND: usize = 4096;
/// How many neighbours a pass may consider in a region, shared among its anchors.
const SHARED_REACH: usize = 1 << 17;
/// How often an anchor tries again after a better lineup took one of its tickets.
const MAX_CONFLICTS: u8 = 8;
/// How many of an anchor's lineups a scorer sees at first. Each refusal doubles the number.
const FIRST_LINEUPS: usize = 4;
const MAX_REFUSALS: u8 = 5;
/// The picks that a pass may try for tickets that are about to time out, in order to miss no match.
const SHARED_EXHAUSTIVE_TRIES: usize = 1 << 12;
/// The most of them for one ticket.
const MAX_EXHAUSTIVE_TRIES: usize = 1 << 10;
/// The most tickets that get such a look in one pass.
const MAX_EXHAUSTIVE_LOOKS: usize = 32;

/// What one pass looks around.
#[derive(Clone, Copy)]
pub(super) struct Anchors<'a> {
    pub tickets: &'a [Slot],
    pub open_matches: &'a [Slot],
    /// Whether no more tickets are to be expected.
    pub arrivals_have_stopped: bool,
}

/// One try to find a match for an anchor, with the counts of how its earlier tries ended.
#[derive(Clone, Copy, Debug)]
struct Attempt {
    anchor: Slot,
    conflicts: u8,
    refusals: u8,
    /// Whether the anchor is about to time out, and gets an exhaustive look.
    is_final: bool,
}

/// The most anchors of a pass with a scorer. They leave half of the scorer's work for second tries.
pub(super) fn most_scored_anchors(players: usize) -> usize {
    Candidates::MAX_PLAYERS_A_PASS / 2 / (FIRST_LINEUPS * players)
}

/// Adds to `plan` the lineups around `anchors` that are worth making, the best first.
pub(super) fn match_greedily(
    context: PassContext,
    anchors: Anchors,
    mut scorer: Option<&mut ScorerBatch>,
    plan: &mut Plan,
) -> Result<(), ScoreError> {
    let players = context.settings.players;
    let mut attempts = first_attempts(context, anchors, plan);
    if attempts.is_empty() {
        return Ok(());
    }
    let reach = SHARED_REACH / attempts.len();
    let final_looks = attempts.iter().filter(|attempt| attempt.is_final).count();
    let mut allowance = Candidates::MAX_PLAYERS_A_PASS / players;
    let mut neighbour_search = NeighbourSearch::new(context);
    let (mut lineups, mut round) = (Lineups::default(), Vec::new());
    while !attempts.is_empty() {
        lineups.clear();
        while lineups.list.len() * players < PLAYERS_PER_ROUND
            && let Some(attempt) = attempts.pop_front()
        {
            if plan.taken[attempt.anchor as usize] {
                continue;
            }
            let (start, mut bounds) = (lineups.list.len(), attempt.bounds(context, reach));
            if attempt.is_final {
                bounds.exhaustive_tries =
                    MAX_EXHAUSTIVE_TRIES.min(SHARED_EXHAUSTIVE_TRIES / final_looks);
                // Its partners may hope for better, unless nobody else is coming.
                if anchors.arrivals_have_stopped {
                    bounds.context = context.at_last_chance();
                }
            }
            let others = scorer.is_some().then(|| attempt.alternatives(context));
            let affordable = others.is_none_or(|others| others.count < allowance);
            let open = context.open_matches.at(attempt.anchor);
            // A scorer is not asked about an anchor that would rather wait.
            let has_found = affordable
                && match open {
                    Some(open) => {
                        let count = others.map_or(1, |others| 1 + others.count);
                        neighbour_search.add_backfills(
                            open,
                            bounds,
                            count,
                            &plan.taken,
                            &mut lineups,
                        )
                    }
                    None => neighbour_search.add_best(bounds, &plan.taken, &mut lineups),
                };
            if !has_found {
                plan.refused.extend(
                    (attempt.refusals > 0).then_some((attempt.anchor, ScorerOutcome::TooCostly)),
                );
                continue;
            }
            if let Some(others) = others {
                if open.is_none() {
                    neighbour_search.add_alternatives(bounds, others, &plan.taken, &mut lineups);
                }
                allowance -= lineups.list.len() - start;
            }
            round.push((attempt, start..lineups.list.len()));
        }
        if let Some(scorer) = &mut scorer {
            scorer.score(context, &mut lineups)?;
        }
        let ranges = round.iter().map(|pair| pair.1.clone());
        let outcomes = take_best_first(ranges, &lineups, scorer.as_deref(), plan);
        for ((mut attempt, _), outcome) in round.drain(..).zip(outcomes) {
            match outcome {
                ScorerOutcome::Accepted if attempt.conflicts == MAX_CONFLICTS => continue,
                ScorerOutcome::Accepted => attempt.conflicts += 1,
                ScorerOutcome::TooCostly if attempt.refusals == 0 => attempt.refusals += 1,
                ScorerOutcome::Refused if attempt.refusals < MAX_REFUSALS => attempt.refusals += 1,
                ScorerOutcome::TooCostly | ScorerOutcome::Refused => {
                    plan.refused.push((attempt.anchor, outcome));
                    continue;
                }
            }
            attempts.push_back(attempt);
        }
    }
    Ok(())
}

fn first_attempts(context: PassContext, anchors: Anchors, plan: &Plan) -> VecDeque<Attempt> {
    let settings = context.settings;
    // For a large match, a look is costly and neighbours would all find the same lineup. So only
    // some anchors are used, and different ones in each pass.
    let stride = 1 + settings.players * settings.players / 400;
    let first = hash(context.now) as usize % stride.min(anchors.tickets.len()).max(1);
    let is_ending = |slot: &Slot| {
        context.waiting[*slot].waited(context.now) >= settings.timeout - FINAL_SECONDS
    };
    let mut ending: Vec<Slot> = anchors.tickets.iter().copied().filter(is_ending).collect();
    if ending.len() > MAX_EXHAUSTIVE_LOOKS {
        ending.select_nth_unstable_by_key(MAX_EXHAUSTIVE_LOOKS, |&slot| hash((slot, context.now)));
        ending.truncate(MAX_EXHAUSTIVE_LOOKS);
    }
    let in_turn = anchors.tickets[first..].iter().step_by(stride);
    let ordinary = anchors
        .open_matches
        .iter()
        .chain(in_turn.filter(|slot| !ending.contains(slot)));
    let all = ending
        .iter()
        .map(|&slot| (slot, true))
        .chain(ordinary.map(|&slot| (slot, false)));
    let attempt = |(anchor, is_final)| Attempt {
        anchor,
        conflicts: 0,
        refusals: 0,
        is_final,
    };
    all.filter(|&(slot, _)| !plan.taken[slot as usize])
        .map(attempt)
        .collect()
}

/// Takes the lineups in order of their scored gain. Each of `ranges` holds the lineups of one
/// anchor, and the result tells what the scorer made of each range.
fn take_best_first(
    ranges: impl Iterator<Item = Range<usize>>,
    lineups: &Lineups,
    scorer: Option<&ScorerBatch>,
    plan: &mut Plan,
) -> Vec<ScorerOutcome> {
    let scored_gain =
        |lineup: &Lineup| scorer.map_or(Some(lineup.gain), |scorer| scorer.scored_gain(lineup));
    let mut ranking = Vec::new();
    let enter = |range: Range<usize>| {
        let accepted = range.filter_map(|index| Some((index, scored_gain(&lineups.list[index])?)));
        let is_worth_making = |index: usize| lineups.list[index].gain > 0.0;
        let worth_making = accepted.clone().filter(|pair| is_worth_making(pair.0));
        let Some(best) = worth_making.map(|pair| pair.1).reduce(f32::max) else {
            return if accepted.count() == 0 {
                ScorerOutcome::Refused
            } else {
                ScorerOutcome::TooCostly
            };
        };
        // A lineup that is not worth making by its cost can still win by its quality.
        let entries =
            accepted.filter(|&(index, scored_gain)| is_worth_making(index) || scored_gain > best);
        ranking.extend(entries.map(|(index, scored_gain)| (!ordered_bits(scored_gain), index)));
        ScorerOutcome::Accepted
    };
    let outcomes = ranges.map(enter).collect();
    ranking.sort_unstable();
    for (_, index) in ranking {
        plan.take(&lineups.list[index], lineups);
    }
    outcomes
}

impl Attempt {
    fn bounds(self, context: PassContext, shared_reach: usize) -> SearchBounds {
        let ticket = &context.waiting[self.anchor];
        // Every second look goes twice as far, every fourth four times, and so on. That finds a
        // rare partner in a long queue at a small mean cost.
        let turn = ticket.looks.wrapping_add(hash(ticket.key) as u8);
        SearchBounds {
            anchor: self.anchor,
            context,
            position: context.position(self.anchor),
            reach: shared_reach.max(4 << turn.trailing_zeros()),
            seed: hash((ticket.key, ticket.looks)),
            exhaustive_tries: 0,
        }
    }

    fn alternatives(self, context: PassContext) -> Alternatives {
        let size = FIRST_LINEUPS << self.refusals;
        let thinning = if self.refusals == MAX_REFUSALS {
            1 << (context.waiting[self.anchor].refusals % 8)
        } else {
            1
        };
        // The scorer has seen this many alternatives. Each try begins with the best lineup, which
        // does not count as one.
        let seen = size - FIRST_LINEUPS - usize::from(self.refusals);
        Alternatives {
            skip: if thinning == 1 { seen } else { 0 },
            count: size - 1,
            thinning,
            only_always_refused: self.refusals.is_multiple_of(2),
        }
    }
}
