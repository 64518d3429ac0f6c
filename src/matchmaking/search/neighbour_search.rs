//! Finds the best lineups around one ticket, the anchor, in the regions that it can play in.

use smallvec::SmallVec;

use super::{
    context::PassContext,
    group_selector::GroupSelector,
    hard_rules::{Extent, HardRules},
    hash::hash,
    participant::Participant,
    plan::Lineups,
    rating_order::{Position, ordered_bits},
    route::RegionNumber,
    slot_lookup::Slot,
};

/// A walk reads some tickets that turn out not to be able to play in its region yet. It gives up
/// once it has read this many for each neighbour that it may consider.
const READS_PER_NEIGHBOUR: usize = 8;

/// Where one look starts, and how far it may go.
#[derive(Clone, Copy)]
pub(super) struct SearchBounds<'a> {
    pub anchor: Slot,
    /// Where the anchor stands in the order of ratings.
    pub position: Position<'a>,
    /// How many neighbours the look may consider in each region, besides those that it needs.
    pub reach: usize,
    pub seed: u64,
}

/// Which lineups besides the best a scorer is to see.
#[derive(Clone, Copy, Debug)]
pub(super) struct Alternatives {
    /// How many alternatives the scorer has refused already.
    pub skip: usize,
    pub count: usize,
    /// One neighbour in this many is considered, to get past a long run of refused ones.
    pub thinning: u64,
    /// Whether an anchor that is always refused tries to fill a match only with tickets that are
    /// too. They are often of one kind, such as newcomers, and chance would never draw enough of
    /// them.
    pub only_always_refused: bool,
}

pub(super) struct NeighbourSearch<'a> {
    context: PassContext<'a>,
    rules: HardRules<'a>,
    selector: GroupSelector,
    /// The anchor's neighbours in one region, nearest first.
    neighbours: Vec<Participant>,
    best: Vec<Participant>,
    /// The possible matches of two players, each with its gain and region.
    pairs: Vec<(f32, RegionNumber, [Participant; 2])>,
}

/// Decides which neighbours are collected.
#[derive(Clone, Copy)]
struct NeighbourFilter {
    /// The gain that a match with the neighbours must exceed.
    floor: f32,
    /// How many players are collected of each party size, so that many parties of one size cannot
    /// hide the others.
    quota: usize,
    thinning: u64,
    only_always_refused: bool,
}

impl<'a> NeighbourSearch<'a> {
    pub fn new(context: PassContext<'a>) -> Self {
        Self {
            context,
            rules: HardRules::new(context.waiting, context.settings),
            selector: GroupSelector::default(),
            neighbours: Vec::new(),
            best: Vec::new(),
            pairs: Vec::new(),
        }
    }

    /// Adds the lineup that gains most, and tells whether any is worth making.
    pub fn add_best(
        &mut self,
        bounds: SearchBounds,
        taken: &[bool],
        lineups: &mut Lineups,
    ) -> bool {
        let settings = self.context.settings;
        let players = settings.players;
        // A ticket with nobody near it in any region is spared a walk in each.
        let widest_window = settings.skill_window.after(self.context.longest_wait());
        if bounds
            .position
            .nearest(widest_window, |_| true)
            .next()
            .is_none()
        {
            return false;
        }
        let mut filter = NeighbourFilter {
            floor: 0.0,
            quota: 8 + 2 * players,
            thinning: 1,
            only_always_refused: false,
        };
        let mut best_region = None;
        for (region, anchor) in self.context.participants(bounds.anchor) {
            if !self.collect_neighbours(&anchor, region, bounds, filter, taken) {
                continue;
            }
            if players == 2 {
                for other in &self.neighbours {
                    let pair = [anchor, *other];
                    if let Some(gain) = self
                        .rules
                        .gain_of(&pair)
                        .filter(|&gain| gain > filter.floor)
                    {
                        (filter.floor, best_region) = (gain, Some(region));
                        self.best.clear();
                        self.best.extend(pair);
                    }
                }
            } else if let Some(gain) = self.selector.select(
                anchor,
                &self.neighbours,
                filter.floor,
                bounds.seed,
                &mut self.rules,
            ) {
                (filter.floor, best_region) = (gain, Some(region));
                self.best.clone_from(&self.selector.group);
            }
        }
        best_region.is_some_and(|region| lineups.try_add(region, &self.best, 0, &mut self.rules))
    }

    /// Follows [`Self::add_best`] with other lineups, whether they are worth making or not.
    pub fn add_alternatives(
        &mut self,
        bounds: SearchBounds,
        wanted: Alternatives,
        taken: &[bool],
        lineups: &mut Lineups,
    ) {
        let (settings, skip, count) = (self.context.settings, wanted.skip, wanted.count);
        let filter = NeighbourFilter {
            floor: f32::NEG_INFINITY,
            quota: skip + count + 3 * settings.players,
            thinning: wanted.thinning,
            only_always_refused: wanted.only_always_refused
                && settings.players > 2
                && self.context.waiting[bounds.anchor].always_refused,
        };
        if settings.players == 2 {
            return self.add_alternative_pairs(
                bounds,
                wanted,
                NeighbourFilter {
                    quota: skip + count + 1,
                    ..filter
                },
                taken,
                lineups,
            );
        }
        let mut variants = skip..skip + count;
        if settings.team_size > 1 {
            let region = lineups.list[lineups.list.len() - 1].region;
            for variant in variants.by_ref().take(count.div_ceil(4)) {
                lineups.try_add(
                    region,
                    &self.best,
                    hash((bounds.seed, variant)),
                    &mut self.rules,
                );
            }
        }
        // Each region gets half of the alternatives that the cheaper regions have left.
        let mut participants = self.context.participants(bounds.anchor).peekable();
        while !variants.is_empty()
            && let Some((region, anchor)) = participants.next()
        {
            if !self.collect_neighbours(&anchor, region, bounds, filter, taken) {
                continue;
            }
            let share = if participants.peek().is_some() {
                variants.len().div_ceil(2)
            } else {
                count
            };
            for variant in variants.by_ref().take(share) {
                let random = hash((bounds.seed, variant));
                if self
                    .selector
                    .vary(anchor, &self.neighbours, variant, random, &mut self.rules)
                {
                    let shuffle = if variant % 4 == 0 { random } else { 0 };
                    lineups.try_add(region, &self.selector.group, shuffle, &mut self.rules);
                }
            }
        }
    }

    fn add_alternative_pairs(
        &mut self,
        bounds: SearchBounds,
        wanted: Alternatives,
        filter: NeighbourFilter,
        taken: &[bool],
        lineups: &mut Lineups,
    ) {
        self.pairs.clear();
        for (region, anchor) in self.context.participants(bounds.anchor) {
            self.collect_neighbours(&anchor, region, bounds, filter, taken);
            for other in &self.neighbours {
                let pair = [anchor, *other];
                self.pairs
                    .extend(self.rules.gain_of(&pair).map(|gain| (gain, region, pair)));
            }
        }
        self.pairs.sort_by_key(|pair| !ordered_bits(pair.0));
        // The first pair is the best, which has been added already.
        for (_, region, pair) in self.pairs.iter().skip(1 + wanted.skip).take(wanted.count) {
            lineups.try_add(*region, pair, 0, &mut self.rules);
        }
    }

    /// Collects the nearest tickets that could share a match with the anchor, and tells whether
    /// they are enough for one.
    fn collect_neighbours(
        &mut self,
        anchor: &Participant,
        region: RegionNumber,
        bounds: SearchBounds,
        filter: NeighbourFilter,
        taken: &[bool],
    ) -> bool {
        let context = self.context;
        let (settings, waiting) = (context.settings, context.waiting);
        let (extremes, longest_wait) = (waiting.extremes(), context.longest_wait());
        let seats = settings.players - anchor.players();
        // Beyond some distance, the spread would cost more than any partners could save.
        let worth_walking = |partners_saving: f32| {
            let most_gain = anchor.total_saving() + seats as f32 * partners_saving - filter.floor;
            most_gain / (settings.players as f32 * settings.spread_weight)
        };
        let max_distance = (settings.skill_window.after(longest_wait))
            .min(worth_walking(extremes.highest_wait_cost));
        let reach = bounds.reach + filter.quota * filter.thinning as usize;
        let others = (bounds.position)
            .nearest(max_distance, move |it| it.soon.may_contain(region))
            .filter(|&slot| !taken[slot as usize])
            .take(READS_PER_NEIGHBOUR * reach)
            .filter_map(|slot| context.participant(slot, region));
        let mut players_by_size = SmallVec::<[usize; 8]>::from_elem(0, extremes.largest_party());
        let alone = Extent::of(&[*anchor]);
        let mut highest_saving = f32::MIN;
        self.neighbours.clear();
        for mut other in others.take(reach) {
            let extent = alone.with(&other);
            // Once there is a choice, the walk goes on only as far as partners like the best so
            // far would be worth. A ticket beyond that which saves more finds the match itself.
            if self.neighbours.len() >= settings.players
                && extent.spread() > worth_walking(highest_saving)
            {
                break;
            }
            let of_size = &mut players_by_size[other.players() - 1];
            // In a larger match, a third ticket's wait may widen the limits.
            let wait = if settings.players == 2 {
                extent.longest_wait
            } else {
                longest_wait
            };
            if *of_size >= filter.quota
                || (other.always_refused != anchor.always_refused
                    && (other.always_refused || filter.only_always_refused))
                || filter.thinning > 1
                    && !hash((bounds.seed, other.slot)).is_multiple_of(filter.thinning)
                || extent.check(wait, settings).is_err()
                || !self.rules.compatible(anchor, &other)
            {
                continue;
            }
            *of_size += other.players();
            if self.rules.weighs_traits() {
                other.saving -= waiting[anchor.slot]
                    .traits
                    .mismatch(waiting[other.slot].traits, settings);
            }
            highest_saving = highest_saving.max(other.saving);
            self.neighbours.push(other);
            let is_complete =
                |(size, &players)| players >= filter.quota || !extremes.has_party_of(size);
            if (1..).zip(&players_by_size).all(is_complete) {
                break;
            }
        }
        players_by_size.iter().sum::<usize>() >= seats
    }
}
