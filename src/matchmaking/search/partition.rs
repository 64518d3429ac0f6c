//! Divides a crowd in one region into matches, by dynamic programming along the ratings.
//!
//! Each match takes the next tickets in order. It may leave out one or two, to make the parties
//! fit or the teams even, and those wait for a later match of the sweep or are dropped from it.
//! Where only the skill window binds, the result is optimal for teams of one.

use super::{
    hard_rules::HardRules,
    participant::Participant,
    plan::{Lineups, Plan},
    route::RegionNumber,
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
    pub quick: bool,
}

/// The end of one way to divide the crowd up to some place.
#[derive(Clone, Copy, Debug)]
struct Step {
    /// The cost of its matches, plus the prices of the players it dropped.
    cost: f64,
    /// What its deferred tickets will add at least.
    deferred_cost: f32,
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
        cost: f64::INFINITY,
        deferred_cost: 0.0,
        deferred: 0,
        previous: 0,
        left_out: [NOBODY; 2],
        made_match: false,
    };

    fn rank(&self) -> f64 {
        self.cost + f64::from(self.deferred_cost)
    }
}

/// Adds to `plan` the best matches within `crowd`, which is in order of rating.
pub(super) fn partition(
    region: RegionNumber,
    run: &[Participant],
    effort: Effort,
    rules: &mut HardRules,
    plan: &mut Plan,
) {
    let width = 1 + effort.deferred_players * effort.paths;
    let table = vec![Step::UNREACHED; (run.len() + 1) * width];
    let mut partitioner = Partitioner {
        run,
        effort,
        width,
        table,
        rules,
        open: Vec::new(),
        group: Vec::new(),
    };
    partitioner.table[0].cost = 0.0;
    for from in 0..run.len() * width {
        if partitioner.table[from].cost.is_finite() {
            partitioner.drop_next(from);
            partitioner.match_next(from);
        }
    }
    partitioner.trace_back(region, plan);
}

struct Partitioner<'a, 'b> {
    run: &'a [Participant],
    effort: Effort,
    /// The steps for each place: one with nothing deferred, then `paths` for each number of players.
    width: usize,
    table: Vec<Step>,
    rules: &'a mut HardRules<'b>,
    /// The places that the next match could take.
    open: Vec<usize>,
    group: Vec<Participant>,
}

impl Partitioner<'_, '_> {
    fn drop_next(&mut self, from: usize) {
        let (position, step) = (from / self.width, self.table[from]);
        if step.deferred.leading_zeros() == 0 {
            return;
        }
        let next = Step {
            cost: step.cost + self.wait_cost(position),
            deferred: step.deferred << 1,
            previous: from as u32,
            ..Step::UNREACHED
        };
        if let Some((to, next)) = self.replaceable_step(position + 1, next) {
            self.table[to] = next;
        }
    }

    fn match_next(&mut self, from: usize) {
        let (position, needed) = (from / self.width, self.rules.settings.players);
        self.open.clear();
        self.open
            .extend(deferred_positions(position, self.table[from].deferred));
        let mut players: usize = self.open.iter().map(|&open| self.run[open].players()).sum();
        for last in position..self.run.len() {
            self.open.push(last);
            players += self.run[last].players();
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
            if self.effort.quick {
                let fits = |&index: &usize| self.run[self.open[index]].players() == excess;
                if let Some(index) = (0..end).rev().take(OPTIONAL_LAST).find(fits) {
                    self.try_match(from, [index as u16, NOBODY]);
                }
                continue;
            }
            let first_few = OPTIONAL_FIRST.min(end);
            let optional =
                (0..first_few).chain(end.saturating_sub(OPTIONAL_LAST).max(first_few)..end);
            for (count, first) in optional.clone().enumerate() {
                match excess.checked_sub(self.run[self.open[first]].players()) {
                    None => {}
                    Some(0) => self.try_match(from, [first as u16, NOBODY]),
                    Some(rest) => {
                        for second in optional.clone().skip(count + 1) {
                            if self.run[self.open[second]].players() == rest {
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
        let settings = self.rules.settings;
        let end = self.open[self.open.len() - 1] + 1;
        let lowest = (0..)
            .find(|index| !left_out.contains(index))
            .map_or(0, usize::from);
        let spread = self.run[end - 1].rating - self.run[self.open[lowest]].rating;
        let least_cost = settings.spread_weight * spread;
        let cost = self.table[from].cost + f64::from(settings.players as f32 * least_cost);
        let mut deferring = Step {
            cost,
            previous: from as u32,
            left_out,
            made_match: true,
            ..Step::UNREACHED
        };
        let mut dropping = deferring;
        for position in left_out
            .iter()
            .filter_map(|&index| self.open.get(usize::from(index)))
        {
            dropping.cost += self.wait_cost(*position);
            match 1_u32.checked_shl((end - 1 - position) as u32) {
                Some(bit) => deferring.deferred |= bit,
                None => deferring.cost += self.wait_cost(*position),
            }
        }
        // Packing teams is the costly part, so it waits until the match could be of use.
        let mut rest_of_cost = None;
        for mut step in [deferring, dropping]
            .into_iter()
            .take(1 + usize::from(deferring.deferred != 0))
        {
            if self.replaceable_step(end, step).is_none() {
                continue;
            }
            let rest = match rest_of_cost {
                Some(rest) => rest,
                None => {
                    self.gather(left_out);
                    let match_cost = if !self.effort.quick {
                        self.rules
                            .assess(&self.group, 0)
                            .ok()
                            .map(|measures| measures.cost)
                    } else {
                        self.rules.least_cost(&self.group)
                    };
                    let Some(match_cost) = match_cost else { return };
                    *rest_of_cost.insert(match_cost - least_cost)
                }
            };
            step.cost += f64::from(settings.players as f32 * rest);
            if let Some((to, step)) = self.replaceable_step(end, step) {
                self.table[to] = step;
            }
        }
    }

    /// The index of a worse step at `place` that `step` can replace, and `step` with its debt.
    fn replaceable_step(&self, position: usize, mut step: Step) -> Option<(usize, Step)> {
        let mut index = position * self.width;
        if let Some(oldest) = deferred_positions(position, step.deferred).next() {
            let settings = self.rules.settings;
            let lag = self.run.get(position)?.rating - self.run[oldest].rating;
            step.deferred_cost = settings.players as f32 * settings.spread_weight * lag;
            let players: usize = deferred_positions(position, step.deferred)
                .map(|position| self.run[position].players())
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

    fn trace_back(&mut self, region: RegionNumber, plan: &mut Plan) {
        let mut lineups = Lineups::default();
        let mut index = self.run.len() * self.width;
        while index > 0 {
            let step = self.table[index];
            let previous = step.previous as usize;
            if step.made_match {
                self.open.clear();
                self.open.extend(deferred_positions(
                    previous / self.width,
                    self.table[previous].deferred,
                ));
                self.open.extend(previous / self.width..index / self.width);
                self.gather(step.left_out);
                lineups.clear();
                if lineups.try_add(region, &self.group, 0, self.rules) {
                    plan.take(&lineups.list[0], &lineups);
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
        self.group
            .extend(kept.map(|(_, &position)| self.run[position]));
    }

    fn wait_cost(&self, position: usize) -> f64 {
        let participant = &self.run[position];
        f64::from(f32::from(participant.size) * participant.wait_cost)
    }
}

/// The places that `deferred` marks before `place`, lowest first.
fn deferred_positions(position: usize, mut deferred: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = deferred.checked_ilog2()?;
        deferred ^= 1 << bit;
        Some(position - 1 - bit as usize)
    })
}
