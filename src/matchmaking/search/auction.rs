//! Lets the groupings around many anchors compete for their tickets.

use std::{collections::VecDeque, ops::Range};

use super::{
    View,
    draft::{Draft, Drafts, Plan},
    lane::ordered_bits,
    panel::Panel,
    pool::{Slot, hash},
    scout::{Alternatives, Errand, Scout},
};
use crate::matchmaking::{Candidates, ScoreError};

/// The players drafted in one round, over all its groupings.
const PLAYERS_A_ROUND: usize = 4096;
/// The neighbours that a pass may walk past, shared among its anchors.
const SHARED_REACH: usize = 1 << 17;
/// How often an anchor tries again after a better grouping took one of its tickets.
const MAX_DEFEATS: u8 = 8;
/// The groupings that a scorer first sees of an anchor. Each refusal doubles them.
const FIRST_CHOICE: usize = 4;
const MAX_REFUSALS: u8 = 5;

/// An anchor's turn.
#[derive(Clone, Copy, Debug)]
struct Bid {
    anchor: Slot,
    defeats: u8,
    refusals: u8,
}

/// What a scorer made of an anchor's groupings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reception {
    /// It accepted one that is worth making.
    InPlay,
    /// It accepted only those that are not.
    TooDear,
    /// It accepted none.
    Refused,
}

/// The most anchors of a scored auction. They leave half of the scorer's work for second tries.
pub(super) fn most_scored_anchors(players: usize) -> usize {
    Candidates::MAX_PLAYERS_A_PASS / 2 / (FIRST_CHOICE * players)
}

/// Adds to `plan` the groupings around `anchors` that are worth making, the best first.
pub(super) fn auction(
    view: View,
    anchors: &[Slot],
    mut panel: Option<&mut Panel>,
    plan: &mut Plan,
) -> Result<(), ScoreError> {
    let players = view.terms.players;
    // In a large match, a search is dear and neighbours would find the same one, so a few stand
    // for all. They take turns.
    let stride = 1 + players * players / 400;
    let first = hash(view.now) as usize % stride.min(anchors.len()).max(1);
    let open = anchors[first..]
        .iter()
        .step_by(stride)
        .filter(|&&anchor| !plan.taken[anchor as usize]);
    let mut bids: VecDeque<_> = open
        .map(|&anchor| Bid {
            anchor,
            defeats: 0,
            refusals: 0,
        })
        .collect();
    if bids.is_empty() {
        return Ok(());
    }
    let reach = SHARED_REACH / bids.len();
    let mut allowance = Candidates::MAX_PLAYERS_A_PASS / players;
    let mut scout = Scout::new(view, &plan.taken);
    let (mut drafts, mut round) = (Drafts::default(), Vec::new());
    while !bids.is_empty() {
        drafts.clear();
        while drafts.list.len() * players < PLAYERS_A_ROUND
            && let Some(bid) = bids.pop_front()
        {
            if plan.taken[bid.anchor as usize] {
                continue;
            }
            let (start, errand) = (drafts.list.len(), bid.errand(view, reach));
            let others = panel.is_some().then(|| bid.alternatives(view));
            let affordable = others.is_none_or(|others| others.count < allowance);
            // A scorer is not troubled with an anchor that would rather wait.
            if !(affordable && scout.draft_best(errand, &plan.taken, &mut drafts)) {
                plan.refused
                    .extend((bid.refusals > 0).then_some((bid.anchor, Reception::TooDear)));
                continue;
            }
            if let Some(others) = others {
                scout.draft_others(errand, others, &plan.taken, &mut drafts);
                allowance -= drafts.list.len() - start;
            }
            round.push((bid, start..drafts.list.len()));
        }
        if let Some(panel) = &mut panel {
            panel.score(view, &mut drafts)?;
        }
        let ranges = round.iter().map(|pair| pair.1.clone());
        let receptions = award(ranges, &drafts, panel.as_deref(), plan);
        for ((mut bid, _), reception) in round.drain(..).zip(receptions) {
            match reception {
                Reception::InPlay if bid.defeats == MAX_DEFEATS => continue,
                Reception::InPlay => bid.defeats += 1,
                Reception::TooDear if bid.refusals == 0 => bid.refusals += 1,
                Reception::Refused if bid.refusals < MAX_REFUSALS => bid.refusals += 1,
                Reception::TooDear | Reception::Refused => {
                    plan.refused.push((bid.anchor, reception));
                    continue;
                }
            }
            bids.push_back(bid);
        }
    }
    Ok(())
}

/// Makes matches of the drafts in order of merit, and tells how each anchor's range of them fared.
fn award(
    ranges: impl Iterator<Item = Range<usize>>,
    drafts: &Drafts,
    panel: Option<&Panel>,
    plan: &mut Plan,
) -> Vec<Reception> {
    let merit = |draft: &Draft| panel.map_or(Some(draft.gain), |panel| panel.merit(draft));
    let mut ranking = Vec::new();
    let enter = |range: Range<usize>| {
        let accepted = range.filter_map(|index| Some((index, merit(&drafts.list[index])?)));
        let is_ripe = |index: usize| drafts.list[index].gain > 0.0;
        let ripe = accepted.clone().filter(|pair| is_ripe(pair.0));
        let Some(bar) = ripe.map(|pair| pair.1).reduce(f32::max) else {
            return if accepted.count() == 0 {
                Reception::Refused
            } else {
                Reception::TooDear
            };
        };
        // A grouping that costs too much can still win on its quality.
        let entries = accepted.filter(|&(index, merit)| is_ripe(index) || merit > bar);
        ranking.extend(entries.map(|(index, merit)| (!ordered_bits(merit), index)));
        Reception::InPlay
    };
    let receptions = ranges.map(enter).collect();
    ranking.sort_unstable();
    for (_, index) in ranking {
        plan.take(&drafts.list[index], drafts);
    }
    receptions
}

impl Bid {
    fn errand(self, view: View, shared_reach: usize) -> Errand {
        let ticket = &view.pool[self.anchor];
        // Every second look goes twice as far, every fourth four times, and so on. That finds a
        // rare partner in a long queue at a small mean cost.
        let turn = ticket.looks.wrapping_add(hash(ticket.key) as u8);
        Errand {
            anchor: self.anchor,
            reach: shared_reach.max(4 << turn.trailing_zeros()),
            seed: hash((ticket.key, ticket.looks)),
        }
    }

    fn alternatives(self, view: View) -> Alternatives {
        let size = FIRST_CHOICE << self.refusals;
        let thinning = if self.refusals == MAX_REFUSALS {
            1 << (view.pool[self.anchor].refusals % 8)
        } else {
            1
        };
        // Each earlier try began with the best grouping, and this one does too.
        let seen = size - FIRST_CHOICE - usize::from(self.refusals);
        Alternatives {
            skip: if thinning == 1 { seen } else { 0 },
            count: size - 1,
            thinning,
            among_kin: self.refusals.is_multiple_of(2),
        }
    }
}
