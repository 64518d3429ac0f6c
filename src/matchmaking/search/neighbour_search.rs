//! Finds the best lineups around one ticket, the anchor, in the regions that it can play in.

use super::{
    context::PassContext,
    extent::Extent,
    group_selector::GroupSelector,
    hard_rules::HardRules,
    hash::hash,
    neighbours::{NeighbourFilter, Neighbours, SearchBounds},
    open_seats::OpenSeats,
    participant::{Participant, players_in},
    plan::Lineups,
    rating_order::ordered_bits,
    route::RegionNumber,
    settings::Settings,
};

/// The neighbours that a look at a ticket's last chance considers, besides four for each player.
const THOROUGH_NEIGHBOURS: usize = 256;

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
    rules: HardRules<'a>,
    selector: GroupSelector,
    neighbours: Neighbours,
    best: Vec<Participant>,
    /// The possible matches of two players, each with its gain and region.
    pairs: Vec<(f32, RegionNumber, [Participant; 2])>,
}

impl<'a> NeighbourSearch<'a> {
    pub fn new(context: PassContext<'a>) -> Self {
        Self {
            rules: HardRules::new(context),
            selector: GroupSelector::default(),
            neighbours: Neighbours::default(),
            best: Vec::new(),
            pairs: Vec::new(),
        }
    }

    /// The group of the last lineup that [`Self::add_best`] added.
    pub fn best_group(&self) -> &[Participant] {
        &self.best
    }

    /// Adds the lineup that gains most, and tells whether any is worth making.
    pub fn add_best(
        &mut self,
        mut bounds: SearchBounds,
        taken: &[bool],
        lineups: &mut Lineups,
    ) -> bool {
        let (context, settings) = (bounds.context, bounds.context.settings);
        (self.rules.open, self.rules.is_exhaustive) = (None, false);
        // A ticket with nobody near it in any region is spared a walk in each.
        let widest_window = settings.skill_window.after(context.longest_wait());
        if bounds
            .position
            .nearest(widest_window, |_| true)
            .next()
            .is_none()
            && usize::from(context.waiting[bounds.anchor].size) < settings.shape.min_players
        {
            return false;
        }
        let mut filter = usual_filter(settings);
        if settings.players > 2 && (bounds.exhaustive_tries > 0 || context.last_chance.is_some()) {
            filter.quota =
                (THOROUGH_NEIGHBOURS + 4 * settings.players).min(filter.quota + bounds.reach);
            bounds.reach = 0;
        }
        let (mut best_region, mut exhaustive_tries) = (None, bounds.exhaustive_tries);
        for (region, anchor) in context.participants(bounds.anchor) {
            if !self.neighbours.collect(
                (&[anchor], region),
                &bounds,
                filter,
                taken,
                &mut self.rules,
            ) {
                continue;
            }
            let neighbours = &self.neighbours.list;
            if settings.makes_pairs() && anchor.size == 1 {
                for other in neighbours {
                    let pair = [anchor, *other];
                    if let Some(gain) = self.rules.gain_above(&pair, filter.floor) {
                        (filter.floor, best_region) = (gain, Some(region));
                        self.best.clear();
                        self.best.extend(pair);
                    }
                }
            } else if let Some(gain) = self.selector.select(
                anchor,
                neighbours,
                filter.floor,
                &mut exhaustive_tries,
                &mut self.rules,
            ) {
                (filter.floor, best_region) = (gain, Some(region));
                self.best.clone_from(&self.selector.group);
            }
        }
        best_region.is_some_and(|region| lineups.try_add(region, &self.best, 0, &mut self.rules))
    }

    /// Adds the backfill of an open match that gains most, and tells whether any is worth making.
    /// For a scorer it adds the next best too, each without a newcomer of those before.
    pub fn add_backfills(
        &mut self,
        open: &'a OpenSeats,
        bounds: SearchBounds,
        count: usize,
        taken: &[bool],
        lineups: &mut Lineups,
    ) -> bool {
        let (waiting, settings) = (bounds.context.waiting, bounds.context.settings);
        (self.rules.open, self.rules.is_exhaustive) = (Some(open), false);
        let waited = open.game.longest_wait.as_secs_f32();
        let playing = open.slots.iter();
        let mut playing: Vec<_> = playing
            .map(|&it| Participant::on_route(it, &waiting[it], waiting[it].routes[0], waited))
            .collect();
        // Those who play wait for nothing. What they stand to save is what their match costs now.
        let extent = Extent::of(&playing);
        let least_cost = settings.spread_weight * extent.spread()
            + settings.cost_of_empty_seats(players_in(&playing));
        let cost = self
            .rules
            .assess(&playing, 0)
            .map_or(least_cost, |it| it.cost);
        playing
            .iter_mut()
            .for_each(|ticket| *ticket = ticket.with_wait_cost(cost));
        let bounds = SearchBounds {
            position: waiting
                .by_rating(bounds.anchor)
                .position(extent.middle_rating(), bounds.anchor),
            ..bounds
        };
        let filter = NeighbourFilter {
            quota: usual_filter(settings).quota + count,
            ..usual_filter(settings)
        };
        self.neighbours.collect(
            (&playing, open.region),
            &bounds,
            filter,
            taken,
            &mut self.rules,
        );
        let (start, neighbours) = (lineups.list.len(), &mut self.neighbours.list);
        for _ in 0..count {
            if self
                .selector
                .select_newcomers(&playing, neighbours, &mut self.rules)
                .is_none()
            {
                break;
            }
            let group = &self.selector.group;
            lineups.try_add(open.region, group, 0, &mut self.rules);
            neighbours.retain(|other| other.slot != group[playing.len()].slot);
        }
        lineups.list.len() > start
    }

    /// Follows [`Self::add_best`] with other lineups, whether they are worth making or not.
    pub fn add_alternatives(
        &mut self,
        bounds: SearchBounds,
        wanted: Alternatives,
        taken: &[bool],
        lineups: &mut Lineups,
    ) {
        let (settings, skip, count) = (bounds.context.settings, wanted.skip, wanted.count);
        let filter = NeighbourFilter {
            floor: f32::NEG_INFINITY,
            quota: skip + count + 3 * settings.players,
            thinning: wanted.thinning,
            only_always_refused: wanted.only_always_refused
                && settings.players > 2
                && bounds.context.waiting[bounds.anchor].is_always_refused(),
        };
        if settings.makes_pairs() {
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
        let mut participants = bounds.context.participants(bounds.anchor).peekable();
        while !variants.is_empty()
            && let Some((region, anchor)) = participants.next()
        {
            if !self.neighbours.collect(
                (&[anchor], region),
                &bounds,
                filter,
                taken,
                &mut self.rules,
            ) {
                continue;
            }
            let share = if participants.peek().is_some() {
                variants.len().div_ceil(2)
            } else {
                count
            };
            for variant in variants.by_ref().take(share) {
                let random = hash((bounds.seed, variant));
                if self.selector.vary(
                    anchor,
                    &self.neighbours.list,
                    variant,
                    random,
                    &mut self.rules,
                ) {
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
        for (region, anchor) in bounds.context.participants(bounds.anchor) {
            self.neighbours
                .collect((&[anchor], region), &bounds, filter, taken, &mut self.rules);
            for other in &self.neighbours.list {
                let pair = [anchor, *other];
                self.pairs.extend(
                    self.rules
                        .gain_above(&pair, f32::NEG_INFINITY)
                        .map(|gain| (gain, region, pair)),
                );
            }
        }
        self.pairs.sort_by_key(|pair| !ordered_bits(pair.0));
        // The first pair is the best, which has been added already.
        for (_, region, pair) in self.pairs.iter().skip(1 + wanted.skip).take(wanted.count) {
            lineups.try_add(*region, pair, 0, &mut self.rules);
        }
    }
}

fn usual_filter(settings: &Settings) -> NeighbourFilter {
    NeighbourFilter {
        floor: 0.0,
        quota: 8 + 2 * settings.players,
        thinning: 1,
        only_always_refused: false,
    }
}
