//! Drafts the best groupings around one ticket, the anchor, in each region that it can use.

use super::{
    View,
    draft::Drafts,
    fill::{Choice, Filler},
    lane::{Entrant, Lane, ordered_bits},
    pool::{Slot, hash},
    referee::{Extent, Referee},
    route::{LaneId, RttRange},
    tune,
    windows::{Window, Windows},
};

/// What a scout is asked for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Errand {
    pub anchor: Slot,
    /// How many neighbours it may pass in each lane.
    pub reach: usize,
    pub wanted: Wanted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wanted {
    /// The best grouping, if it is worth making.
    Best,
    /// A choice for a scorer, worth making or not: `count` more, after `skip` have been refused.
    Choice { skip: usize, count: usize },
}

pub(super) struct Scout<'a> {
    view: View<'a>,
    lanes: Vec<Lane>,
    referee: Referee<'a>,
    windows: Windows,
    filler: Filler,
    /// Nearest first until the windows are found, then highest worth first.
    neighbours: Vec<Entrant>,
    shortlist: Vec<Entrant>,
    /// A lane, a group in it and its gain, for each pair or for the best group.
    pairs: Vec<(f32, LaneId, [Entrant; 2])>,
    group: Vec<Entrant>,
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
            windows: Windows::default(),
            filler: Filler::default(),
            neighbours: Vec::new(),
            shortlist: Vec::new(),
            pairs: Vec::new(),
            group: Vec::new(),
        }
    }

    pub fn draft(&mut self, errand: Errand, taken: &[bool], drafts: &mut Drafts) {
        let terms = self.view.terms;
        let ticket = &self.view.pool[errand.anchor];
        let (waited, seed) = (
            ticket.waited(self.view.now),
            hash((ticket.key, ticket.looks)),
        );
        let mut floor = if errand.wanted == Wanted::Best {
            0.0
        } else {
            f32::NEG_INFINITY
        };
        let first_draft = drafts.list.len();
        self.pairs.clear();
        for &route in &ticket.routes {
            let Some(anchor) = Entrant::new(errand.anchor, ticket, route, waited, terms) else {
                continue;
            };
            if !self.meet_neighbours(&anchor, route.lane, errand, floor, taken) {
                continue;
            }
            if terms.players == 2 {
                self.list_pairs(anchor, route.lane, floor);
                continue;
            }
            self.windows.find(&anchor, &self.neighbours, floor, terms);
            if self.windows.list.is_empty() {
                continue;
            }
            self.neighbours
                .sort_by_key(|neighbour| !ordered_bits(neighbour.worth));
            if let Some(gain) = self.best_group(anchor, seed, floor) {
                self.add(route.lane, 0, drafts);
                if errand.wanted == Wanted::Best {
                    floor = gain;
                }
            }
            if let Wanted::Choice { skip, count } = errand.wanted {
                if drafts.list.len() - first_draft < 2 * count {
                    self.vary(anchor, route.lane, seed, skip..skip + count, drafts);
                }
            }
        }
        let (skip, count) = match errand.wanted {
            Wanted::Best => (0, 1),
            Wanted::Choice { skip, count } => (skip, count),
        };
        self.pairs.sort_by_key(|pair| !ordered_bits(pair.0));
        for (_, lane, pair) in self.pairs.iter().skip(skip).take(count) {
            if let Ok(figures) = self.referee.assess(pair, 0) {
                drafts.add(*lane, pair, figures, &self.referee);
            }
        }
    }

    /// Collects the nearest tickets that could share a match with the anchor which gains `floor`.
    /// Tells whether they are enough for one.
    fn meet_neighbours(
        &mut self,
        anchor: &Entrant,
        lane: LaneId,
        errand: Errand,
        floor: f32,
        taken: &[bool],
    ) -> bool {
        let (terms, pool, lane) = (
            self.view.terms,
            self.view.pool,
            &self.lanes[usize::from(lane)],
        );
        let seats = terms.players - anchor.players();
        let most_gain = anchor.total_worth() + seats as f32 * lane.highest_worth - floor;
        let window = terms.skill_window.after(lane.longest_wait);
        // A quota for each party size keeps a glut of one size from hiding the others.
        let quota = match errand.wanted {
            Wanted::Best => 8 + 3 * terms.players,
            Wanted::Choice { skip, count } => skip + count + 3 * (terms.players - 2),
        };
        let mut players_by_size = smallvec::SmallVec::<[usize; 8]>::from_elem(0, terms.team_size);
        let alone = Extent::of(&[*anchor]);
        self.neighbours.clear();
        for other in lane.around(anchor, taken).take(errand.reach + quota) {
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
            if *of_size >= quota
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
            if players_by_size.iter().all(|&players| players >= quota) {
                break;
            }
        }
        players_by_size.iter().sum::<usize>() >= seats
    }

    fn list_pairs(&mut self, anchor: Entrant, lane: LaneId, floor: f32) {
        for other in &self.neighbours {
            let pair = [anchor, *other];
            if let Ok(figures) = self.referee.assess(&pair, 0) {
                let gain = self.referee.gain(&pair, figures);
                if gain >= floor {
                    self.pairs.push((gain, lane, pair));
                }
            }
        }
    }

    /// Leaves in `self.group` the best group that gains `floor` or more, and returns its gain.
    fn best_group(&mut self, anchor: Entrant, seed: u64, floor: f32) -> Option<f32> {
        let mut best = None;
        let tried = self.windows.list.len().min(tune(16) as usize);
        let whole = Window {
            lowest: f32::MIN,
            highest: f32::MAX,
            bound: self.windows.list[0].bound,
        };
        for attempt in 0..tried + tune(17) as usize {
            let window = if attempt < tried {
                self.windows.list[attempt]
            } else {
                whole
            };
            if best.is_some_and(|gain| window.bound <= gain) {
                break;
            }
            // The best windows may all break a rule, so the last attempts range freely.
            let band = (attempt > tried).then(|| self.band(&anchor, hash((seed, attempt))));
            let disparity = self.view.terms.rtt_disparity.after(anchor.waited);
            self.shortlist.clear();
            self.shortlist
                .extend(self.neighbours.iter().filter(|other| {
                    (window.lowest..=window.highest).contains(&other.rating)
                        && band.is_none_or(|band| band.join(other.rtts).disparity() <= disparity)
                }));
            if let Some(gain) = self
                .fill(anchor)
                .filter(|&gain| best.is_none_or(|best| gain > best))
            {
                best = Some(gain);
                self.group.clone_from(&self.filler.best);
            }
        }
        Some(self.polish(best?)).filter(|&gain| gain >= floor)
    }

    /// A random range of round trips, as wide as the anchor's limit, that holds the anchor's.
    fn band(&self, anchor: &Entrant, random: u64) -> RttRange {
        let width = self.view.terms.rtt_disparity.after(anchor.waited);
        let slack = (width - anchor.rtts.disparity()).max(0.0);
        let top = anchor.rtts.highest() + slack * (random % 5) as f32 / 4.0;
        RttRange::at(top - 0.1).join(RttRange::at(top - width + 0.1))
    }

    /// Fills a group from the shortlist into `self.filler.best`, and returns its gain.
    fn fill(&mut self, anchor: Entrant) -> Option<f32> {
        let longest_wait = Extent::of(&self.shortlist).longest_wait;
        // The widest limits hold only if the ticket that has waited longest is chosen.
        for wait in [longest_wait, 0.0] {
            let choice = Choice {
                anchor,
                others: &self.shortlist,
                wait,
            };
            if !self.filler.fill(&choice, &self.referee) {
                return None;
            }
            if let Ok(figures) = self.referee.assess(&self.filler.best, 0) {
                return Some(self.referee.gain(&self.filler.best, figures));
            }
        }
        None
    }

    /// Swaps members of `self.group` for neighbours of their size while that raises its gain.
    fn polish(&mut self, mut gain: f32) -> f32 {
        let terms = self.view.terms;
        if terms.players > 24 {
            return gain;
        }
        for member in 1..self.group.len() {
            let mut kept = self.group.swap_remove(member);
            let rest = Extent::of(&self.group);
            let worth: f32 = self.group.iter().map(Entrant::total_worth).sum();
            self.group.push(kept);
            let last = self.group.len() - 1;
            self.group.swap(member, last);
            for other in self.neighbours.iter() {
                let bound = worth + other.total_worth()
                    - terms.players as f32 * terms.spread * rest.with(other).spread();
                if other.size != kept.size
                    || bound <= gain.max(0.0)
                    || self.group.iter().any(|member| member.slot == other.slot)
                {
                    continue;
                }
                self.group[member] = *other;
                match self
                    .referee
                    .assess(&self.group, 0)
                    .map(|figures| self.referee.gain(&self.group, figures))
                {
                    Ok(better) if better > gain => (gain, kept) = (better, *other),
                    _ => self.group[member] = kept,
                }
            }
        }
        gain
    }

    /// Drafts other groups and other splits into teams, at random.
    fn vary(
        &mut self,
        anchor: Entrant,
        lane: LaneId,
        seed: u64,
        variants: std::ops::Range<usize>,
        drafts: &mut Drafts,
    ) {
        for variant in variants {
            let random = hash((seed, variant));
            self.shortlist.clone_from(&self.neighbours);
            self.shortlist
                .sort_by_key(|other| hash((random, other.slot)));
            if self.fill(anchor).is_some() {
                self.group.clone_from(&self.filler.best);
                self.add(lane, random * (variant as u64 & 1), drafts);
            }
        }
    }

    fn add(&mut self, lane: LaneId, shuffle: u64, drafts: &mut Drafts) {
        if let Ok(figures) = self.referee.assess(&self.group, shuffle) {
            drafts.add(lane, &self.group, figures, &self.referee);
        }
    }
}
