//! Divides a crowd in one region into matches, by dynamic programming along the ratings.
//!
//! Each match takes the next tickets in order. It may leave out one or two, to make the parties
//! fit or the teams even, and those wait for a later match of the sweep or are dropped from it.
//! Where only the skill window binds, the result is optimal for teams of one.

use super::{
    draft::{Drafts, Plan},
    lane::Entrant,
    referee::Referee,
    route::LaneId,
};

/// A match may leave out its first few tickets or its last few.
const OPTIONAL_FIRST: usize = 2;
const OPTIONAL_LAST: usize = 10;

/// How hard a sweep tries.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    /// The most players that can be left over for a later match.
    pub deferred_players: usize,
    /// The paths kept for each place and number of deferred players.
    pub paths: usize,
    /// A hasty sweep leaves out one of the last few tickets at most, and packs the teams only of
    /// the matches that it chooses.
    pub hasty: bool,
}

/// The end of one way to divide the crowd up to some place.
#[derive(Clone, Copy, Debug)]
struct Step {
    /// The cost of its matches, plus the prices of the players it dropped.
    loss: f64,
    /// What its deferred tickets will add at least.
    debt: f32,
    /// Bit `i` defers the ticket `i + 1` places back.
    deferred: u32,
    /// The step before, as an index into the table.
    previous: u32,
    /// The tickets that its match left out, as indexes into those it could have taken.
    left_out: LeftOut,
    made_match: bool,
}

type LeftOut = [u16; 2];
const NOBODY: u16 = u16::MAX;

impl Step {
    const UNREACHED: Self = Self {
        loss: f64::INFINITY,
        debt: 0.0,
        deferred: 0,
        previous: 0,
        left_out: [NOBODY; 2],
        made_match: false,
    };

    fn rank(&self) -> f64 {
        self.loss + f64::from(self.debt)
    }
}

/// Adds to `plan` the best matches within `crowd`, which is in order of rating.
pub(super) fn sweep(
    lane: LaneId,
    crowd: &[Entrant],
    effort: Effort,
    referee: &mut Referee,
    plan: &mut Plan,
) {
    let width = 1 + effort.deferred_players * effort.paths;
    let table = vec![Step::UNREACHED; (crowd.len() + 1) * width];
    let mut sweep = Sweep {
        crowd,
        effort,
        width,
        table,
        referee,
        open: Vec::new(),
        group: Vec::new(),
    };
    sweep.table[0].loss = 0.0;
    for from in 0..crowd.len() * width {
        if sweep.table[from].loss.is_finite() {
            sweep.drop_next(from);
            sweep.match_next(from);
        }
    }
    sweep.trace_back(lane, plan);
}

struct Sweep<'a, 'b> {
    crowd: &'a [Entrant],
    effort: Effort,
    /// The steps for each place: one with nothing deferred, then `paths` for each number of players.
    width: usize,
    table: Vec<Step>,
    referee: &'a mut Referee<'b>,
    /// The places that the next match could take.
    open: Vec<usize>,
    group: Vec<Entrant>,
}

impl Sweep<'_, '_> {
    fn drop_next(&mut self, from: usize) {
        let (place, step) = (from / self.width, self.table[from]);
        if step.deferred.leading_zeros() == 0 {
            return;
        }
        let next = Step {
            loss: step.loss + self.price(place),
            deferred: step.deferred << 1,
            previous: from as u32,
            ..Step::UNREACHED
        };
        if let Some((to, next)) = self.vacancy(place + 1, next) {
            self.table[to] = next;
        }
    }

    fn match_next(&mut self, from: usize) {
        let (place, needed) = (from / self.width, self.referee.terms.players);
        self.open.clear();
        self.open
            .extend(deferred_places(place, self.table[from].deferred));
        let mut players: usize = self
            .open
            .iter()
            .map(|&open| self.crowd[open].players())
            .sum();
        for last in place..self.crowd.len() {
            self.open.push(last);
            players += self.crowd[last].players();
            let Some(excess) = players.checked_sub(needed) else {
                continue;
            };
            if excess > self.effort.deferred_players {
                break;
            } else if excess == 0 {
                self.try_match(from, [NOBODY; 2]);
                continue;
            }
            // Leaving out the last ticket would repeat a match that has been tried.
            let end = self.open.len() - 1;
            if self.effort.hasty {
                let fits = |&index: &usize| self.crowd[self.open[index]].players() == excess;
                if let Some(index) = (0..end).rev().take(OPTIONAL_LAST).find(fits) {
                    self.try_match(from, [index as u16, NOBODY]);
                }
                continue;
            }
            let head = OPTIONAL_FIRST.min(end);
            let optional = (0..head).chain(end.saturating_sub(OPTIONAL_LAST).max(head)..end);
            for (count, first) in optional.clone().enumerate() {
                match excess.checked_sub(self.crowd[self.open[first]].players()) {
                    None => {}
                    Some(0) => self.try_match(from, [first as u16, NOBODY]),
                    Some(rest) => {
                        for second in optional.clone().skip(count + 1) {
                            if self.crowd[self.open[second]].players() == rest {
                                self.try_match(from, [first as u16, second as u16]);
                            }
                        }
                    }
                }
            }
        }
    }

    /// Tries the match of `self.open` without `left_out`, who are then deferred or dropped.
    fn try_match(&mut self, from: usize, left_out: LeftOut) {
        let terms = self.referee.terms;
        let end = self.open[self.open.len() - 1] + 1;
        let lowest = (0..)
            .find(|index| !left_out.contains(index))
            .map_or(0, usize::from);
        let spread = self.crowd[end - 1].rating - self.crowd[self.open[lowest]].rating;
        let least_cost = terms.spread * spread;
        let loss = self.table[from].loss + f64::from(terms.players as f32 * least_cost);
        let mut deferring = Step {
            loss,
            previous: from as u32,
            left_out,
            made_match: true,
            ..Step::UNREACHED
        };
        let mut dropping = deferring;
        for place in left_out
            .iter()
            .filter_map(|&index| self.open.get(usize::from(index)))
        {
            dropping.loss += self.price(*place);
            match 1_u32.checked_shl((end - 1 - place) as u32) {
                Some(bit) => deferring.deferred |= bit,
                None => deferring.loss += self.price(*place),
            }
        }
        // Packing teams is the costly part, so it waits until the match could be of use.
        let mut rest_of_cost = None;
        for mut step in [deferring, dropping]
            .into_iter()
            .take(1 + usize::from(deferring.deferred != 0))
        {
            if self.vacancy(end, step).is_none() {
                continue;
            }
            let rest = match rest_of_cost {
                Some(rest) => rest,
                None => {
                    self.gather(left_out);
                    let cost = if !self.effort.hasty {
                        self.referee
                            .assess(&self.group, 0)
                            .ok()
                            .map(|figures| figures.cost)
                    } else {
                        self.referee.glance(&self.group)
                    };
                    let Some(cost) = cost else { return };
                    *rest_of_cost.insert(cost - least_cost)
                }
            };
            step.loss += f64::from(terms.players as f32 * rest);
            if let Some((to, step)) = self.vacancy(end, step) {
                self.table[to] = step;
            }
        }
    }

    /// The index of a worse step at `place` that `step` can replace, and `step` with its debt.
    fn vacancy(&self, place: usize, mut step: Step) -> Option<(usize, Step)> {
        let mut index = place * self.width;
        if let Some(oldest) = deferred_places(place, step.deferred).next() {
            let terms = self.referee.terms;
            let lag = self.crowd.get(place)?.rating - self.crowd[oldest].rating;
            step.debt = terms.players as f32 * terms.spread * lag;
            let players: usize = deferred_places(place, step.deferred)
                .map(|place| self.crowd[place].players())
                .sum();
            let first = index + 1 + (players - 1) * self.effort.paths;
            index = first;
            for rival in first..first + self.effort.paths {
                if self.table[rival].deferred == step.deferred {
                    index = rival;
                    break;
                } else if self.table[rival].rank() > self.table[index].rank() {
                    index = rival;
                }
            }
        }
        (step.rank() < self.table[index].rank()).then_some((index, step))
    }

    fn trace_back(&mut self, lane: LaneId, plan: &mut Plan) {
        let mut drafts = Drafts::default();
        let mut index = self.crowd.len() * self.width;
        while index > 0 {
            let step = self.table[index];
            let previous = step.previous as usize;
            if step.made_match {
                self.open.clear();
                self.open.extend(deferred_places(
                    previous / self.width,
                    self.table[previous].deferred,
                ));
                self.open.extend(previous / self.width..index / self.width);
                self.gather(step.left_out);
                drafts.clear();
                if drafts.try_add(lane, &self.group, 0, self.referee) {
                    plan.take(&drafts.list[0], &drafts);
                }
            }
            index = previous;
        }
    }

    fn gather(&mut self, left_out: LeftOut) {
        let kept = (0..)
            .zip(&self.open)
            .filter(|(index, _)| !left_out.contains(index));
        self.group.clear();
        self.group.extend(kept.map(|(_, &place)| self.crowd[place]));
    }

    fn price(&self, place: usize) -> f64 {
        let entrant = &self.crowd[place];
        f64::from(f32::from(entrant.size) * entrant.price)
    }
}

/// The places that `deferred` marks before `place`, lowest first.
fn deferred_places(place: usize, mut deferred: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = deferred.checked_ilog2()?;
        deferred ^= 1 << bit;
        Some(place - 1 - bit as usize)
    })
}
