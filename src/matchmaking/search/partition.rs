//! Partitions a run of tickets into matches, by dynamic programming along the ratings.
//!
//! Each match takes the next tickets in order. It may leave out one or two, to make the parties
//! fit or the teams even. Those are deferred to a later match, or dropped: left unmatched, which
//! counts their wait cost. For teams of one, where only the skill window binds, the result is
//! optimal.
//!
//! Paths that have dropped different numbers of players end their matches at different tickets, so
//! they never merge, and a 5v5 table carries ten of them side by side. A long run is therefore
//! solved twice: roughly, to learn how many players to drop where, and then thoroughly along that
//! one path.

use super::{
    hard_rules::HardRules,
    participant::Participant,
    plan::{Lineups, Plan},
    route::RegionNumber,
};

/// A match may leave out some of its first this many tickets.
const OPTIONAL_FIRST: usize = 2;
/// It may also leave out some of its last this many.
const OPTIONAL_LAST: usize = 10;
/// The most players that a rough step leaves out, unless it finds no match that way.
const MAX_ROUGH_DEFERRED: usize = 3;
/// A rough path is thorough for this many matches at each end of a run, where ratings lie far apart.
const END_MATCHES: usize = 8;
/// Within this many matches of a ticket that the rough path dropped, every path is followed.
const MATCHES_NEAR_A_DROP: usize = 4;

/// How hard a partition tries.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    /// The most players that can be deferred at once.
    pub deferred_players: usize,
    /// The paths that are kept for each position and number of deferred players.
    pub paths: usize,
    pub care: Care,
}

/// How carefully a step chooses its match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Care {
    /// It tries many tickets to leave out, and packs the teams of each match.
    Thorough,
    /// It leaves out one of the last few tickets at most, and only checks that a team can be filled.
    Quick,
    /// Like a quick step, but it ignores the teams. Its matches only serve to guide thorough steps.
    Rough,
}

/// The last step of a path, which is one way to partition the run up to some position.
#[derive(Clone, Copy, Debug)]
struct Step {
    /// The cost of the path's matches, plus the wait costs of the players that it dropped.
    cost: f64,
    /// The least that its deferred tickets will add to the cost.
    deferred_cost: f32,
    /// Bit `i` defers the ticket that is `i + 1` positions back.
    deferred: u32,
    /// The step before this one, as an index into the table.
    previous: u32,
    left_out: LeftOut,
    deferred_players: u8,
    made_match: bool,
}

/// The tickets that a match leaves out, as rising indexes into those that it could have taken.
type LeftOut = [u16; 2];
const NOBODY: u16 = u16::MAX;

impl Step {
    const UNREACHED: Self = Self {
        cost: f64::INFINITY,
        deferred_cost: 0.0,
        deferred: 0,
        previous: 0,
        left_out: [NOBODY; 2],
        deferred_players: 0,
        made_match: false,
    };

    fn rank(&self) -> f64 {
        self.cost + f64::from(self.deferred_cost)
    }
}

/// Adds to `plan` the best matches within `run`, which is in order of rating.
pub(super) fn partition(
    region: RegionNumber,
    run: &[Participant],
    effort: Effort,
    rules: &mut HardRules,
    plan: &mut Plan,
) {
    let players = rules.settings.players;
    let mut partitioner = Partitioner::new(run, effort, rules);
    let matches = (partitioner.solve_along_rough_path())
        .or_else(|| partitioner.solve(|_| effort.care, |_, _| true));
    let (mut lineups, mut group) = (Lineups::default(), Vec::new());
    let mut filled = 0;
    for position in matches.into_iter().flatten() {
        group.push(run[position]);
        filled += run[position].players();
        if filled == players {
            if lineups.try_add(region, &group, 0, rules) {
                plan.take(&lineups.list[0], &lineups);
            }
            lineups.clear();
            group.clear();
            filled = 0;
        }
    }
}

/// For each position, how many players a path must have deferred there if it has dropped as many
/// as the path that `matched` those positions. It is `None` within `margin` of a dropped ticket.
fn required_deferrals(
    run: &[Participant],
    matched: &[usize],
    margin: usize,
    players: usize,
) -> Vec<Option<usize>> {
    let mut is_matched = vec![false; run.len()];
    for &position in matched {
        is_matched[position] = true;
    }
    let mut kept_players = 0;
    let required = |position: usize| {
        let beyond_full_matches = kept_players % players;
        if is_matched[position] {
            kept_players += run[position].players();
        }
        let nearby = position.saturating_sub(margin)..(position + margin).min(run.len());
        (!is_matched[nearby].contains(&false)).then_some(beyond_full_matches)
    };
    (0..run.len()).map(required).collect()
}

struct Partitioner<'a, 'b> {
    run: &'a [Participant],
    effort: Effort,
    /// The steps at each position: one with nothing deferred, then `paths` for each number of
    /// deferred players.
    width: usize,
    table: Vec<Step>,
    rules: &'a mut HardRules<'b>,
    /// The positions that the next match could take.
    open: Vec<usize>,
    group: Vec<Participant>,
}

impl<'a, 'b> Partitioner<'a, 'b> {
    fn new(run: &'a [Participant], effort: Effort, rules: &'a mut HardRules<'b>) -> Self {
        Self {
            run,
            effort,
            width: 1 + effort.deferred_players * effort.paths,
            table: Vec::new(),
            rules,
            open: Vec::new(),
            group: Vec::new(),
        }
    }

    /// Solves a long run roughly, and then thoroughly along the path that it found. There is no
    /// answer if that would save nothing, or if the path cannot be followed with real teams.
    fn solve_along_rough_path(&mut self) -> Option<Vec<usize>> {
        let (run, settings) = (self.run, self.rules.settings);
        let margin = END_MATCHES * settings.players;
        if self.effort.care != Care::Thorough || settings.team_size == 1 || run.len() < 4 * margin {
            return None;
        }
        let care_at = |position| match (margin..run.len() - margin).contains(&position) {
            true => Care::Rough,
            false => Care::Thorough,
        };
        let rough = self.solve(care_at, |_, _| true)?;
        let required = required_deferrals(
            run,
            &rough,
            MATCHES_NEAR_A_DROP * settings.players,
            settings.players,
        );
        let is_on_path = |position: usize, deferred: usize| {
            required[position].is_none_or(|required| deferred % settings.players == required)
        };
        let thorough = self.solve(|_| Care::Thorough, is_on_path)?;
        // Where real teams forced it to drop more players, another path may do better.
        let players =
            |matched: &[usize]| matched.iter().map(|&at| run[at].players()).sum::<usize>();
        (players(&thorough) >= players(&rough)).then_some(thorough)
    }

    /// The positions that the best path matches, match by match. A path goes on only while
    /// `may_continue` accepts its position and number of deferred players, so it can happen that
    /// none reaches the end.
    fn solve(
        &mut self,
        care_at: impl Fn(usize) -> Care,
        may_continue: impl Fn(usize, usize) -> bool,
    ) -> Option<Vec<usize>> {
        self.table.clear();
        self.table
            .resize((self.run.len() + 1) * self.width, Step::UNREACHED);
        self.table[0].cost = 0.0;
        for position in 0..self.run.len() {
            for from in position * self.width..(position + 1) * self.width {
                let step = &self.table[from];
                if step.cost.is_finite() && may_continue(position, step.deferred_players.into()) {
                    self.drop_next(position, from);
                    self.match_next(position, from, care_at(position));
                }
            }
        }
        let end = self.run.len() * self.width;
        self.table[end]
            .cost
            .is_finite()
            .then(|| self.trace_back(end))
    }

    /// Continues the path at table index `from` by dropping the ticket at `position`.
    fn drop_next(&mut self, position: usize, from: usize) {
        let step = self.table[from];
        if step.deferred.leading_zeros() == 0 {
            return;
        }
        let mut next = Step {
            cost: step.cost + self.wait_cost(position),
            deferred: step.deferred << 1,
            deferred_players: step.deferred_players,
            previous: from as u32,
            ..Step::UNREACHED
        };
        if let Some(to) = self.replaceable_step(position + 1, &mut next) {
            self.table[to] = next;
        }
    }

    /// Continues the path at table index `from` with each match that could come next.
    fn match_next(&mut self, position: usize, from: usize, care: Care) {
        let needed = self.rules.settings.players;
        let step = self.table[from];
        self.open.clear();
        self.open
            .extend(deferred_positions(position, step.deferred));
        let mut players = usize::from(step.deferred_players);
        let mut has_tried = false;
        for last in position..self.run.len() {
            self.open.push(last);
            players += self.run[last].players();
            let Some(excess) = players.checked_sub(needed) else {
                continue;
            };
            let has_enough = care == Care::Rough && has_tried && excess > MAX_ROUGH_DEFERRED;
            if has_enough || excess > self.effort.deferred_players {
                break;
            }
            has_tried |= match care {
                _ if excess == 0 => {
                    self.try_match(from, [NOBODY; 2], care);
                    true
                }
                Care::Thorough => self.leave_out_any(from, excess, care),
                Care::Quick => self.leave_out_latest(from, excess, care),
                // A rough path must not drop a ticket only because it tried too little.
                Care::Rough => {
                    self.leave_out_latest(from, excess, care)
                        || !has_tried && self.leave_out_any(from, excess, care)
                }
            };
        }
    }

    /// Tries the match that leaves out the latest party of `excess` players, and tells whether
    /// there is one.
    ///
    /// Here and below, the last open ticket is never left out, since that match has been tried.
    fn leave_out_latest(&mut self, from: usize, excess: usize, care: Care) -> bool {
        let fits = |&index: &usize| self.run[self.open[index]].players() == excess;
        let latest = (0..self.open.len() - 1)
            .rev()
            .take(OPTIONAL_LAST)
            .find(fits);
        if let Some(index) = latest {
            self.try_match(from, [index as u16, NOBODY], care);
        }
        latest.is_some()
    }

    /// Tries each match that leaves out one or two optional tickets with `excess` players in all,
    /// and tells whether there is any.
    fn leave_out_any(&mut self, from: usize, excess: usize, care: Care) -> bool {
        let end = self.open.len() - 1;
        let first_few = OPTIONAL_FIRST.min(end);
        let optional = (0..first_few).chain(end.saturating_sub(OPTIONAL_LAST).max(first_few)..end);
        // The optional tickets, each with its number of players.
        let mut sizes = [(0, 0); OPTIONAL_FIRST + OPTIONAL_LAST];
        let mut count = 0;
        for index in optional {
            sizes[count] = (index as u16, self.run[self.open[index]].players());
            count += 1;
        }
        let mut has_tried = false;
        for (rank, &(first, size)) in sizes[..count].iter().enumerate() {
            let alone = (size == excess).then_some(NOBODY);
            let later = sizes[rank + 1..count].iter();
            let seconds = later.filter(|it| size + it.1 == excess).map(|it| it.0);
            for second in alone.into_iter().chain(seconds) {
                self.try_match(from, [first, second], care);
                has_tried = true;
            }
        }
        has_tried
    }

    /// Tries the match of `self.open` without `left_out`, who are then deferred or dropped.
    fn try_match(&mut self, from: usize, left_out: LeftOut, care: Care) {
        let settings = self.rules.settings;
        let end = self.open[self.open.len() - 1] + 1;
        let lowest = match left_out {
            [0, 1] => 2,
            [0, _] => 1,
            _ => 0,
        };
        let spread = self.run[end - 1].rating - self.run[self.open[lowest]].rating;
        if spread > settings.skill_window.after(settings.timeout) {
            return;
        }
        let cost_of_spread = settings.spread_weight * spread;
        let mut deferring = Step {
            cost: self.table[from].cost + f64::from(settings.players as f32 * cost_of_spread),
            previous: from as u32,
            left_out,
            made_match: true,
            ..Step::UNREACHED
        };
        let mut dropping = deferring;
        for index in left_out.into_iter().filter(|&index| index != NOBODY) {
            let position = self.open[usize::from(index)];
            dropping.cost += self.wait_cost(position);
            if let Some(bit) = 1_u32.checked_shl((end - 1 - position) as u32) {
                deferring.deferred |= bit;
                deferring.deferred_players += self.run[position].size;
            } else {
                deferring.cost += self.wait_cost(position);
            }
        }
        // Packing teams is the costly part, so it waits until the match could be of use.
        let targets = [
            self.replaceable_step(end, &mut dropping),
            (deferring.deferred != 0)
                .then(|| self.replaceable_step(end, &mut deferring))
                .flatten(),
        ];
        if targets == [None; 2] {
            return;
        }
        self.group.clear();
        self.group
            .extend(kept(&self.open, left_out).map(|position| self.run[position]));
        let cost = match care {
            Care::Thorough => self.rules.assess(&self.group, 0).ok().map(|it| it.cost),
            Care::Quick if !can_fill_a_team(&self.group, settings.team_size) => None,
            Care::Quick | Care::Rough => self.rules.least_cost(&self.group),
        };
        let Some(cost) = cost else { return };
        for (target, mut step) in targets.into_iter().zip([dropping, deferring]) {
            step.cost += f64::from(settings.players as f32 * (cost - cost_of_spread));
            if let Some(to) = target.filter(|&to| step.rank() < self.table[to].rank()) {
                self.table[to] = step;
            }
        }
    }

    /// Sets the step's deferred cost, and finds a worse step at `position` for it to replace.
    #[inline(always)]
    fn replaceable_step(&self, position: usize, step: &mut Step) -> Option<usize> {
        let mut index = position * self.width;
        if let Some(oldest) = deferred_positions(position, step.deferred).next() {
            let settings = self.rules.settings;
            let lag = self.run.get(position)?.rating - self.run[oldest].rating;
            step.deferred_cost = settings.players as f32 * settings.spread_weight * lag;
            let first = index + 1 + usize::from(step.deferred_players - 1) * self.effort.paths;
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
        (step.rank() < self.table[index].rank()).then_some(index)
    }

    /// The positions that are matched on the path that ends at table index `index`.
    fn trace_back(&mut self, mut index: usize) -> Vec<usize> {
        let mut matched = Vec::with_capacity(self.run.len());
        while index > 0 {
            let step = self.table[index];
            let previous = step.previous as usize;
            if step.made_match {
                let (start, end) = (previous / self.width, index / self.width);
                self.open.clear();
                self.open
                    .extend(deferred_positions(start, self.table[previous].deferred));
                self.open.extend(start..end);
                matched.extend(kept(&self.open, step.left_out));
            }
            index = previous;
        }
        matched
    }

    fn wait_cost(&self, position: usize) -> f64 {
        let participant = &self.run[position];
        f64::from(f32::from(participant.size) * participant.wait_cost)
    }
}

/// False only if no choice of the group's parties fills a team exactly.
fn can_fill_a_team(group: &[Participant], team_size: usize) -> bool {
    // Bit `n` tells whether some of the parties add up to `n` players.
    let sums = group
        .iter()
        .fold(1_u64, |sums, it| sums | sums.unbounded_shl(it.size.into()));
    team_size >= 64 || sums >> team_size & 1 == 1
}

/// The `open` positions that are not left out.
fn kept(open: &[usize], left_out: LeftOut) -> impl Iterator<Item = usize> {
    let [first, second] = left_out.map(|index| usize::from(index).min(open.len()));
    let between = |skipped: usize, end: usize| open.get(skipped + 1..end).unwrap_or_default();
    let later = between(first, second)
        .iter()
        .chain(between(second, open.len()));
    open[..first].iter().chain(later).copied()
}

/// The positions that `deferred` marks before `position`, lowest first.
fn deferred_positions(position: usize, mut deferred: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = deferred.checked_ilog2()?;
        deferred ^= 1 << bit;
        Some(position - 1 - bit as usize)
    })
}
