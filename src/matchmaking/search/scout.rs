//! Drafts the best groupings around one ticket, the anchor, over the regions that it can use.

use smallvec::SmallVec;

use super::{
    View,
    draft::Drafts,
    lane::{Entrant, Lane, ordered_bits},
    pool::{Slot, hash},
    referee::{Extent, Referee},
    route::LaneId,
    selector::Selector,
};

/// What a scout is asked for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Errand {
    pub anchor: Slot,
    /// How many neighbours it may pass in each lane, besides those it needs.
    pub reach: usize,
    pub seed: u64,
}

/// The other groupings that a scorer is to see.
#[derive(Clone, Copy, Debug)]
pub(super) struct Alternatives {
    /// How many it has refused already.
    pub skip: usize,
    pub count: usize,
    /// One neighbour in this many is considered, to get past a long run of refused ones.
    pub thinning: u64,
    /// Whether a shunned anchor tries to fill a match with other shunned tickets alone. They are
    /// often of one kind, such as newcomers, and chance would never draw enough of them.
    pub among_kin: bool,
}

pub(super) struct Scout<'a> {
    view: View<'a>,
    lanes: Vec<Lane>,
    referee: Referee<'a>,
    selector: Selector,
    /// Nearest first.
    neighbours: Vec<Entrant>,
    best: Vec<Entrant>,
    /// Each with its gain.
    pairs: Vec<(f32, LaneId, [Entrant; 2])>,
}

/// Which neighbours are of use.
#[derive(Clone, Copy)]
struct Need {
    /// The least gain of a match with them.
    floor: f32,
    /// The players wanted of each party size, so that a glut of one size cannot hide the others.
    quota: usize,
    thinning: u64,
    only_shunned: bool,
}

impl<'a> Scout<'a> {
    /// A scout among the tickets that are not `taken`.
    pub fn new(view: View<'a>, taken: &[bool]) -> Self {
        let mut lanes = vec![Vec::new(); view.regions.len()];
        for (slot, ticket, waited) in view.waiting().filter(|ticket| !taken[ticket.0 as usize]) {
            for &route in &ticket.routes {
                lanes[usize::from(route.lane)]
                    .extend(Entrant::new(slot, ticket, route, waited, view.terms));
            }
        }
        Self {
            view,
            lanes: lanes.into_iter().map(Lane::new).collect(),
            referee: Referee::new(view.pool, view.terms),
            selector: Selector::default(),
            neighbours: Vec::new(),
            best: Vec::new(),
            pairs: Vec::new(),
        }
    }

    /// Drafts the grouping that gains most, and tells whether any is worth making.
    pub fn draft_best(&mut self, errand: Errand, taken: &[bool], drafts: &mut Drafts) -> bool {
        let players = self.view.terms.players;
        let mut need = Need {
            floor: 0.0,
            quota: 8 + 2 * players,
            thinning: 1,
            only_shunned: false,
        };
        let mut best_lane = None;
        for (lane, anchor) in self.view.entrants(errand.anchor) {
            if !self.meet_neighbours(&anchor, lane, errand, need, taken) {
                continue;
            }
            if players == 2 {
                for other in &self.neighbours {
                    let pair = [anchor, *other];
                    if let Some(gain) = self
                        .referee
                        .gain_of(&pair)
                        .filter(|&gain| gain > need.floor)
                    {
                        (need.floor, best_lane) = (gain, Some(lane));
                        self.best.clear();
                        self.best.extend(pair);
                    }
                }
            } else if let Some(gain) = self.selector.select(
                anchor,
                &self.neighbours,
                need.floor,
                errand.seed,
                &mut self.referee,
            ) {
                (need.floor, best_lane) = (gain, Some(lane));
                self.best.clone_from(&self.selector.group);
            }
        }
        best_lane.is_some_and(|lane| drafts.try_add(lane, &self.best, 0, &mut self.referee))
    }

    /// Follows [`Self::draft_best`] with other groupings, whether worth making or not.
    pub fn draft_others(
        &mut self,
        errand: Errand,
        wanted: Alternatives,
        taken: &[bool],
        drafts: &mut Drafts,
    ) {
        let (terms, skip, count) = (self.view.terms, wanted.skip, wanted.count);
        let need = Need {
            floor: f32::NEG_INFINITY,
            quota: skip + count + 3 * terms.players,
            thinning: wanted.thinning,
            only_shunned: wanted.among_kin
                && terms.players > 2
                && self.view.pool[errand.anchor].shunned,
        };
        if terms.players == 2 {
            return self.draft_other_pairs(
                errand,
                wanted,
                Need {
                    quota: skip + count + 1,
                    ..need
                },
                taken,
                drafts,
            );
        }
        let mut variants = skip..skip + count;
        if terms.team_size > 1 {
            let lane = drafts.list[drafts.list.len() - 1].lane;
            for variant in variants.by_ref().take(count.div_ceil(4)) {
                drafts.try_add(
                    lane,
                    &self.best,
                    hash((errand.seed, variant)),
                    &mut self.referee,
                );
            }
        }
        // Each region gets half of what the cheaper ones have left.
        let mut entrants = self.view.entrants(errand.anchor).peekable();
        while !variants.is_empty()
            && let Some((lane, anchor)) = entrants.next()
        {
            if !self.meet_neighbours(&anchor, lane, errand, need, taken) {
                continue;
            }
            let share = if entrants.peek().is_some() {
                variants.len().div_ceil(2)
            } else {
                count
            };
            for variant in variants.by_ref().take(share) {
                let random = hash((errand.seed, variant));
                if self
                    .selector
                    .vary(anchor, &self.neighbours, variant, random, &mut self.referee)
                {
                    let shuffle = if variant % 4 == 0 { random } else { 0 };
                    drafts.try_add(lane, &self.selector.group, shuffle, &mut self.referee);
                }
            }
        }
    }

    fn draft_other_pairs(
        &mut self,
        errand: Errand,
        wanted: Alternatives,
        need: Need,
        taken: &[bool],
        drafts: &mut Drafts,
    ) {
        self.pairs.clear();
        for (lane, anchor) in self.view.entrants(errand.anchor) {
            self.meet_neighbours(&anchor, lane, errand, need, taken);
            for other in &self.neighbours {
                let pair = [anchor, *other];
                self.pairs
                    .extend(self.referee.gain_of(&pair).map(|gain| (gain, lane, pair)));
            }
        }
        self.pairs.sort_by_key(|pair| !ordered_bits(pair.0));
        // The first is the best, which has been drafted.
        for (_, lane, pair) in self.pairs.iter().skip(1 + wanted.skip).take(wanted.count) {
            drafts.try_add(*lane, pair, 0, &mut self.referee);
        }
    }

    /// Collects the nearest tickets that could share a match with the anchor, and tells whether
    /// they are enough for one.
    fn meet_neighbours(
        &mut self,
        anchor: &Entrant,
        lane: LaneId,
        errand: Errand,
        need: Need,
        taken: &[bool],
    ) -> bool {
        let (terms, pool, lane) = (
            self.view.terms,
            self.view.pool,
            &self.lanes[usize::from(lane)],
        );
        let seats = terms.players - anchor.players();
        let most_gain = anchor.total_worth() + seats as f32 * lane.highest_worth - need.floor;
        let window = terms.skill_window.after(lane.longest_wait);
        let mut players_by_size = SmallVec::<[usize; 8]>::from_elem(0, lane.largest_party);
        let alone = Extent::of(&[*anchor]);
        self.neighbours.clear();
        for other in lane
            .around(anchor, taken)
            .take(errand.reach + need.quota * need.thinning as usize)
        {
            let extent = alone.with(other);
            if extent.spread() > window
                || terms.players as f32 * terms.spread * extent.spread() > most_gain
            {
                break;
            }
            let of_size = &mut players_by_size[other.players() - 1];
            // In a larger match, a third ticket's wait may widen the limits.
            let wait = if terms.players == 2 {
                extent.longest_wait
            } else {
                lane.longest_wait
            };
            if *of_size >= need.quota
                || (other.shunned != anchor.shunned && (other.shunned || need.only_shunned))
                || need.thinning > 1
                    && !hash((errand.seed, other.slot)).is_multiple_of(need.thinning)
                || extent.check(wait, terms).is_err()
                || !self.referee.compatible(anchor, other)
            {
                continue;
            }
            *of_size += other.players();
            let mut other = *other;
            if self.referee.weighs_traits() {
                other.worth -= pool[anchor.slot]
                    .traits
                    .mismatch(pool[other.slot].traits, terms);
            }
            self.neighbours.push(other);
            if players_by_size.iter().all(|&players| players >= need.quota) {
                break;
            }
        }
        players_by_size.iter().sum::<usize>() >= seats
    }
}
