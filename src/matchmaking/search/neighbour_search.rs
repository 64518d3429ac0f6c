//! Drafts the best groupings around one ticket, the anchor, over the regions that it can use.

use smallvec::SmallVec;

use super::{
    context::PassContext,
    group_selector::GroupSelector,
    hard_rules::{Extent, HardRules},
    hash::hash,
    participant::{Participant, RegionOrder, ordered_bits},
    plan::Lineups,
    route::RegionNumber,
    slot_lookup::Slot,
};

/// What a scout is asked for.
#[derive(Clone, Copy, Debug)]
pub(super) struct SearchBounds {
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
    pub only_always_refused: bool,
}

pub(super) struct NeighbourSearch<'a> {
    context: PassContext<'a>,
    regions: Vec<RegionOrder>,
    rules: HardRules<'a>,
    selector: GroupSelector,
    /// Nearest first.
    neighbours: Vec<Participant>,
    best: Vec<Participant>,
    /// Each with its gain.
    pairs: Vec<(f32, RegionNumber, [Participant; 2])>,
}

/// Which neighbours are of use.
#[derive(Clone, Copy)]
struct NeighbourFilter {
    /// The least gain of a match with them.
    floor: f32,
    /// The players wanted of each party size, so that a glut of one size cannot hide the others.
    quota: usize,
    thinning: u64,
    only_always_refused: bool,
}

impl<'a> NeighbourSearch<'a> {
    /// A scout among the tickets that are not `taken`.
    pub fn new(context: PassContext<'a>, taken: &[bool]) -> Self {
        let mut regions = vec![Vec::new(); context.regions.len()];
        for (slot, ticket, waited) in context
            .unexpired()
            .filter(|ticket| !taken[ticket.0 as usize])
        {
            for &route in &ticket.routes {
                regions[usize::from(route.region)].extend(Participant::new(
                    slot,
                    ticket,
                    route,
                    waited,
                    context.settings,
                ));
            }
        }
        Self {
            context,
            regions: regions.into_iter().map(RegionOrder::new).collect(),
            rules: HardRules::new(context.waiting, context.settings),
            selector: GroupSelector::default(),
            neighbours: Vec::new(),
            best: Vec::new(),
            pairs: Vec::new(),
        }
    }

    /// Drafts the grouping that gains most, and tells whether any is worth making.
    pub fn add_best(
        &mut self,
        bounds: SearchBounds,
        taken: &[bool],
        lineups: &mut Lineups,
    ) -> bool {
        let players = self.context.settings.players;
        let mut filter = NeighbourFilter {
            floor: 0.0,
            quota: 8 + 2 * players,
            thinning: 1,
            only_always_refused: false,
        };
        let mut best_lane = None;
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
                        (filter.floor, best_lane) = (gain, Some(region));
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
                (filter.floor, best_lane) = (gain, Some(region));
                self.best.clone_from(&self.selector.group);
            }
        }
        best_lane.is_some_and(|region| lineups.try_add(region, &self.best, 0, &mut self.rules))
    }

    /// Follows [`Self::add_best`] with other groupings, whether worth making or not.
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
        // Each region gets half of what the cheaper ones have left.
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
        // The first is the best, which has been drafted.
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
        let (settings, waiting, region) = (
            self.context.settings,
            self.context.waiting,
            &self.regions[usize::from(region)],
        );
        let seats = settings.players - anchor.players();
        let most_gain = anchor.total_saving() + seats as f32 * region.highest_saving - filter.floor;
        let window = settings.skill_window.after(region.longest_wait);
        let mut players_by_size = SmallVec::<[usize; 8]>::from_elem(0, region.largest_party);
        let alone = Extent::of(&[*anchor]);
        self.neighbours.clear();
        for other in region
            .around(anchor, taken)
            .take(bounds.reach + filter.quota * filter.thinning as usize)
        {
            let extent = alone.with(other);
            if extent.spread() > window
                || settings.players as f32 * settings.spread_weight * extent.spread() > most_gain
            {
                break;
            }
            let of_size = &mut players_by_size[other.players() - 1];
            // In a larger match, a third ticket's wait may widen the limits.
            let wait = if settings.players == 2 {
                extent.longest_wait
            } else {
                region.longest_wait
            };
            if *of_size >= filter.quota
                || (other.always_refused != anchor.always_refused
                    && (other.always_refused || filter.only_always_refused))
                || filter.thinning > 1
                    && !hash((bounds.seed, other.slot)).is_multiple_of(filter.thinning)
                || extent.check(wait, settings).is_err()
                || !self.rules.compatible(anchor, other)
            {
                continue;
            }
            *of_size += other.players();
            let mut other = *other;
            if self.rules.weighs_traits() {
                other.saving -= waiting[anchor.slot]
                    .traits
                    .mismatch(waiting[other.slot].traits, settings);
            }
            self.neighbours.push(other);
            if players_by_size
                .iter()
                .all(|&players| players >= filter.quota)
            {
                break;
            }
        }
        players_by_size.iter().sum::<usize>() >= seats
    }
}
