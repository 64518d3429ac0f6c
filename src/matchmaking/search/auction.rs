//! Lets the groupings around many anchors compete for their tickets.

use std::{collections::VecDeque, ops::Range};

use super::{
    View,
    draft::{Draft, Drafts, Plan},
    lane::ordered_bits,
    panel::Panel,
    pool::{Slot, hash},
    scout::{Errand, Scout, Wanted},
};
use crate::matchmaking::ScoreError;

/// The players drafted in one round, over all its groupings.
const PLAYERS_A_ROUND: usize = 4096;
/// The neighbours that a pass may walk past, shared among its anchors.
const SHARED_REACH: usize = 1 << 17;
/// How often an anchor tries again after a better grouping took one of its tickets.
const MAX_DEFEATS: u8 = 8;
/// The groupings that a scorer first sees of an anchor. Each refusal doubles them.
const FIRST_CHOICE: usize = 4;
const MAX_REFUSALS: u8 = 5;
/// The players that a pass may draft after refusals, besides a few matches for each anchor.
const SPARE_PLAYERS: usize = 1 << 16;

/// An anchor's turn.
#[derive(Clone, Copy, Debug)]
struct Bid {
    anchor: Slot,
    defeats: u8,
    refusals: u8,
}

/// Adds to `plan` the groupings around `anchors` that are worth making, the best first.
pub(super) fn auction(
    view: View,
    anchors: &[Slot],
    mut panel: Option<&mut Panel>,
    plan: &mut Plan,
) -> Result<(), ScoreError> {
    let open = anchors
        .iter()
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
    let players = view.terms.players;
    let reach = SHARED_REACH / bids.len();
    let mut spare_drafts = SPARE_PLAYERS / players + FIRST_CHOICE * bids.len();
    let mut scout = Scout::new(view, &plan.taken);
    let (mut drafts, mut round, mut ranking) = (Drafts::default(), Vec::new(), Vec::new());
    while !bids.is_empty() {
        drafts.clear();
        while drafts.list.len() * players < PLAYERS_A_ROUND
            && let Some(bid) = bids.pop_front()
        {
            if plan.taken[bid.anchor as usize] {
                continue;
            }
            let errand = bid.errand(view, reach, panel.is_some());
            let start = drafts.list.len();
            scout.draft(errand, &plan.taken, &mut drafts);
            // A scorer is not troubled with an anchor that would rather wait.
            if drafts.list[start..].iter().any(is_ripe) {
                round.push((bid, start..drafts.list.len()));
            } else {
                drafts.list.truncate(start);
                plan.refused
                    .extend((bid.refusals > 0).then_some(bid.anchor));
            }
        }
        if let Some(panel) = &mut panel {
            panel.score(view, &mut drafts)?;
        }
        let accepted = |draft: &Draft| panel.as_ref().is_none_or(|panel| panel.accepts(draft));
        let in_play = |range: &Range<usize>| {
            drafts.list[range.clone()]
                .iter()
                .any(|draft| accepted(draft) && is_ripe(draft))
        };
        ranking.clear();
        for (_, range) in round.iter().filter(|pair| in_play(&pair.1)) {
            ranking.extend(
                range
                    .clone()
                    .filter(|&index| accepted(&drafts.list[index]))
                    .map(|index| {
                        let draft = &drafts.list[index];
                        let penalty = panel.as_ref().map_or(0.0, |panel| panel.penalty(draft));
                        (!ordered_bits(draft.gain - players as f32 * penalty), index)
                    }),
            );
        }
        ranking.sort_unstable();
        for &(_, index) in &ranking {
            plan.take(&drafts.list[index], &drafts);
        }
        for (mut bid, range) in round
            .drain(..)
            .filter(|pair| !plan.taken[pair.0.anchor as usize])
        {
            if in_play(&range) {
                bid.defeats += 1;
                bids.extend((bid.defeats <= MAX_DEFEATS).then_some(bid));
            } else if bid.refusals < MAX_REFUSALS && spare_drafts >= 2 * range.len() {
                spare_drafts -= 2 * range.len();
                bid.refusals += 1;
                bids.push_back(bid);
            } else {
                plan.refused.push(bid.anchor);
            }
        }
    }
    Ok(())
}

fn is_ripe(draft: &Draft) -> bool {
    draft.gain >= 0.0
}

impl Bid {
    fn errand(self, view: View, shared_reach: usize, scored: bool) -> Errand {
        let ticket = &view.pool[self.anchor];
        // Every second look goes twice as far, every fourth four times, and so on. That finds a
        // rare partner in a long queue at a small mean cost.
        let turn = ticket.looks.wrapping_add(hash(ticket.key) as u8);
        let count = FIRST_CHOICE << self.refusals;
        Errand {
            anchor: self.anchor,
            reach: shared_reach.max(4 << turn.trailing_zeros()),
            wanted: if scored {
                Wanted::Choice {
                    skip: count - FIRST_CHOICE,
                    count,
                }
            } else {
                Wanted::Best
            },
        }
    }
}
