//! Chooses the tickets of a match by branch and bound, and gives each a seat as it goes.

use std::ops::Range;

use smallvec::SmallVec;

use super::{
    extent::Extent,
    hard_rules::HardRules,
    participant::{Participant, players_in},
    pick::Pick,
    player_rules::Progress,
    seats::Seats,
    settings::Settings,
    shape::TeamPlan,
    supply::Supply,
    vacancies::{TeamOrder, Vacancies},
};

/// The picks that an ordinary search may try, for each player of a match.
const TRIES_PER_PLAYER: usize = 6;
/// The most picks that it may try beyond one for each player. In a large match they gain little.
const MAX_SPARE_TRIES: usize = 80;

/// Holds the best group that it found, and buffers that it reuses.
#[derive(Debug, Default)]
pub(super) struct TeamFiller {
    /// The best group, starting with the playing tickets or the anchor.
    pub best: Vec<Participant>,
    /// The seats to fill. The caller sets them before each search.
    pub vacancies: Vacancies,
    /// The picks that the last search could still have tried.
    pub tries_left: usize,
    /// Whether the last search got as far as a whole group.
    pub has_judged: bool,
    group: Vec<Participant>,
    /// A stack of lists of indexes into the picks, one for each level of the search.
    lists: Vec<u32>,
    supply: Supply,
}

/// What a group is chosen from, and how.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    /// The tickets that have their seats already.
    pub playing: &'a [Participant],
    /// A pick that the group must have.
    pub anchor: Option<Pick>,
    /// The picks that suit those. Unless the search takes any group, the highest saving comes first.
    pub others: &'a [Pick],
    /// A group must gain more than this.
    pub floor: f32,
    pub takes_first: bool,
    pub tests_requirements: bool,
    pub diligence: Diligence,
    pub tries: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Diligence {
    /// It notices a dead end only when it gets there, which is quickest where those are rare.
    Quick,
    /// After each pick it drops those that no longer fit, and checks that the rest are enough.
    Careful,
    /// Like a careful search, but it skips no choice for being much like one that it has tried.
    Exhaustive,
}

/// Gives the gain of a whole group, if it is a match that gains more than the last argument.
pub(super) type Judge<'j, 'a> =
    &'j mut dyn FnMut(&mut HardRules<'a>, &[Participant], &Vacancies, f32) -> Option<f32>;

impl<'a> Choice<'a> {
    /// An ordinary search for the best group with `anchor`.
    pub fn around(anchor: Pick, others: &'a [Pick], floor: f32, settings: &Settings) -> Self {
        Self {
            playing: &[],
            anchor: Some(anchor),
            others,
            floor,
            takes_first: false,
            tests_requirements: true,
            diligence: Diligence::Careful,
            tries: usual_tries(settings),
        }
    }

    /// The longest wait that a group could have.
    pub fn longest_wait(&self) -> f32 {
        let picks = self
            .others
            .iter()
            .chain(&self.anchor)
            .map(|pick| &pick.ticket);
        picks.chain(self.playing).fold(0.0, |longest, it| {
            if it.waited > longest {
                it.waited
            } else {
                longest
            }
        })
    }
}

pub(super) fn usual_tries(settings: &Settings) -> usize {
    (16 + TRIES_PER_PLAYER * settings.players).min(MAX_SPARE_TRIES + settings.players)
}

/// The teams of a new match with this longest wait, and how many of them must play.
pub(super) fn teams_to_fill(
    wait: f32,
    settings: &Settings,
) -> (impl Iterator<Item = TeamPlan>, usize) {
    let shape = &settings.shape;
    let may_be_short = wait >= shape.short_after;
    let teams = shape.teams.iter().map(move |&team| TeamPlan {
        min_size: if may_be_short {
            team.min_size
        } else {
            team.size
        },
        ..team
    });
    (
        teams,
        if may_be_short {
            shape.min_teams
        } else {
            shape.teams.len()
        },
    )
}

impl TeamFiller {
    /// Like [`Self::fill`], for the empty teams of a new match.
    pub fn fill_new_match<'a>(
        &mut self,
        choice: &Choice,
        rules: &mut HardRules<'a>,
        judge: Judge<'_, 'a>,
    ) -> Option<f32> {
        let (teams, required) = teams_to_fill(choice.longest_wait(), rules.settings);
        self.vacancies.reset(teams, required);
        self.fill(choice, rules, judge)
    }

    /// Searches for the group that gains most, and returns its gain if it found one.
    pub fn fill<'a>(
        &mut self,
        choice: &Choice,
        rules: &mut HardRules<'a>,
        judge: Judge<'_, 'a>,
    ) -> Option<f32> {
        self.group.clear();
        self.group.extend(choice.playing);
        self.lists.clear();
        self.lists.extend(0..choice.others.len() as u32);
        (self.tries_left, self.has_judged) = (choice.tries, false);
        if choice.diligence != Diligence::Quick {
            self.supply.reset(
                choice
                    .others
                    .iter()
                    .map(|it| usize::from(it.number) + 1)
                    .max()
                    .unwrap_or(0),
            );
        }
        let start = Partial {
            extent: Extent::of(choice.playing),
            saving: choice.playing.iter().map(Participant::total_saving).sum(),
            highest_saving: f32::INFINITY,
            players: players_in(choice.playing),
            values: u64::MAX,
            wait: choice.longest_wait(),
            is_demanding: false,
        };
        let must_be_full = self.vacancies.lacking == self.vacancies.free;
        let must_be_even = !must_be_full && rules.settings.shape.max_size_gap < usize::MAX;
        let mut run = Run {
            must_be_full,
            team_order: if must_be_even {
                TeamOrder::EmptiestFirst
            } else {
                TeamOrder::FullestFirst
            },
            filler: self,
            choice,
            settings: rules.settings,
            rules,
            judge,
            floor: choice.floor,
            has_found: false,
        };
        let everyone = 0..choice.others.len();
        match &choice.anchor {
            Some(anchor) => run.seat(start, anchor, everyone),
            None => run.extend(start, None, everyone),
        };
        run.has_found.then_some(run.floor)
    }
}

/// One run of the search.
struct Run<'r, 'a> {
    filler: &'r mut TeamFiller,
    choice: &'r Choice<'r>,
    settings: &'a Settings,
    rules: &'r mut HardRules<'a>,
    judge: Judge<'r, 'a>,
    must_be_full: bool,
    team_order: TeamOrder,
    /// The gain of the best group so far, or else the choice's floor.
    floor: f32,
    has_found: bool,
}

/// The sums of an unfinished group.
#[derive(Clone, Copy)]
struct Partial {
    extent: Extent,
    saving: f32,
    /// The most that `saving` can come to in a full match.
    highest_saving: f32,
    players: usize,
    /// The values of the marked requirement that all its tickets have.
    values: u64,
    /// The longest wait that it can come to have.
    wait: f32,
    /// Whether a ticket that the search chose makes demands.
    is_demanding: bool,
}

/// How a branch of the search ended, from the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BranchEnd {
    /// The seats could not be filled.
    Stuck,
    /// It held no better match.
    NoBetter,
    Better,
}

impl Run<'_, '_> {
    /// Adds `pick` to the group, in each team that is worth trying, and goes on with the picks in
    /// `lists[rest]`.
    fn seat(&mut self, partial: Partial, pick: &Pick, rest: Range<usize>) -> BranchEnd {
        let (ticket, is_chosen) = (
            &pick.ticket,
            self.choice.anchor.is_none() || !self.filler.group.is_empty(),
        );
        let next = Partial {
            extent: partial.extent.with(ticket),
            saving: partial.saving + ticket.total_saving(),
            players: partial.players + ticket.players(),
            values: partial.values & pick.values,
            is_demanding: partial.is_demanding || is_chosen && ticket.demanding,
            ..partial
        };
        self.filler.group.push(*ticket);
        let (mut end, mut tried) = (BranchEnd::Stuck, SmallVec::<[u8; 16]>::new());
        let progress = Progress {
            wait: partial.wait,
            to_come: self.filler.vacancies.free.saturating_sub(ticket.players()),
        };
        let is_allowed = !(self.choice.tests_requirements
            && self.settings.requirements.reads_tags())
            || self
                .rules
                .players
                .cost_of_requirements(&self.filler.group, progress)
                .is_some();
        while is_allowed
            && !self.is_done()
            && (end == BranchEnd::Stuck || self.choice.diligence == Diligence::Exhaustive)
            && let Some(team) = self
                .filler
                .vacancies
                .next_team(pick.seats, &tried, self.team_order)
        {
            self.filler.tries_left -= 1;
            tried.push(team as u8);
            self.filler.vacancies.take(team, pick.seats, ticket.size);
            end = end.max(self.extend(next, Some(pick), rest.clone()));
            self.filler.vacancies.release(team, pick.seats, ticket.size);
        }
        self.filler.group.pop();
        end
    }

    /// Completes the group, whose `latest` pick is new, from the picks in `lists[rest]`.
    fn extend(
        &mut self,
        mut partial: Partial,
        latest: Option<&Pick>,
        rest: Range<usize>,
    ) -> BranchEnd {
        let mut end = BranchEnd::Stuck;
        if self.filler.vacancies.free == 0 {
            // There is nobody to add.
        } else if self.choice.diligence == Diligence::Quick {
            end = self.try_each(partial, rest.clone(), rest.end);
        } else {
            let start = self.filler.lists.len();
            end = match self.narrow(&mut partial, latest, rest) {
                Ok(starts) => {
                    self.try_each(partial, start..start + starts, self.filler.lists.len())
                }
                Err(end) => end,
            };
            self.filler.lists.truncate(start);
        }
        // A fuller match is nearly always better, so the group is judged after those that extend it.
        if self.filler.vacancies.lacking == 0 && latest.is_some() {
            end = end.max(self.judge(partial));
        }
        end
    }

    /// Lists the picks of `lists[rest]` that still fit, and tells how many of them can come next.
    fn narrow(
        &mut self,
        partial: &mut Partial,
        latest: Option<&Pick>,
        rest: Range<usize>,
    ) -> Result<usize, BranchEnd> {
        let (others, start) = (self.choice.others, self.filler.lists.len());
        let roomiest = self.filler.vacancies.roomiest();
        let (mut wait, mut is_bounded) = (partial.extent.longest_wait, false);
        for position in rest {
            let index = self.filler.lists[position];
            let pick = &others[index as usize];
            let suits_latest = |it: &Pick| {
                it.ticket.slot != pick.ticket.slot
                    && (!partial.is_demanding && !pick.ticket.demanding
                        || self.rules.players.compatible(&it.ticket, &pick.ticket))
            };
            if !roomiest.iter().any(|seats| seats.contains(pick.seats))
                || !self.is_within_limits(partial, pick)
            {
                continue;
            }
            if self.spreads_too_far(partial, pick) {
                is_bounded = true;
            } else if latest.is_none_or(suits_latest) {
                wait = wait.max(pick.ticket.waited);
                self.filler.lists.push(index);
            }
        }
        let dead_end = if is_bounded {
            BranchEnd::NoBetter
        } else {
            BranchEnd::Stuck
        };
        partial.wait = wait;
        partial
            .extent
            .check(wait, self.settings)
            .map_err(|_| dead_end)?;
        let TeamFiller {
            lists,
            supply,
            vacancies,
            ..
        } = &mut *self.filler;
        let picks = || lists[start..].iter().map(|&index| &others[index as usize]);
        let starts = supply.possible_starts(picks(), vacancies).ok_or(dead_end)?;
        if self.floor == f32::NEG_INFINITY {
            return Ok(starts);
        }
        let spread = partial.extent.spread();
        let highest_gain = if self.must_be_full {
            partial.highest_saving = partial.saving + supply.highest_saving(picks(), vacancies);
            partial.highest_saving
                - self
                    .settings
                    .least_match_cost(self.settings.players, spread)
        } else {
            partial.saving
                + supply.highest_net_saving(
                    picks(),
                    vacancies,
                    (partial.players, spread),
                    self.settings,
                )
        };
        (highest_gain > self.floor)
            .then_some(starts)
            .ok_or(BranchEnd::NoBetter)
    }

    /// Tries each pick of `lists[starts]` as the next, with those after it up to `lists[last]`.
    fn try_each(&mut self, partial: Partial, starts: Range<usize>, last: usize) -> BranchEnd {
        let (settings, others, diligence) =
            (self.settings, self.choice.others, self.choice.diligence);
        let value =
            partial.saving - settings.least_match_cost(settings.players, partial.extent.spread());
        let free = self.filler.vacancies.free;
        let (mut end, mut seats_tried) = (BranchEnd::Stuck, SmallVec::<[Seats; 4]>::new());
        for position in starts {
            let pick = &others[self.filler.lists[position] as usize];
            if self.is_done() {
                break;
            } else if self.must_be_full && value + free as f32 * pick.ticket.saving <= self.floor {
                return end.max(BranchEnd::NoBetter);
            }
            let is_ruled_out = match diligence {
                _ if seats_tried.contains(&pick.seats) => true,
                Diligence::Quick => {
                    pick.ticket.players() > free || !self.suits_group(&partial, pick)
                }
                Diligence::Careful | Diligence::Exhaustive => self.spreads_too_far(&partial, pick),
            };
            if is_ruled_out {
                continue;
            }
            let branch = self.seat(partial, pick, position + 1..last);
            end = end.max(branch);
            // A second pick for the same seats saves less. It can only do better than the first if
            // that ruled out or spoiled others.
            let is_enough = match diligence {
                Diligence::Quick => !pick.ticket.demanding,
                Diligence::Careful => {
                    branch == BranchEnd::Better || !self.constrains(&partial, pick)
                }
                Diligence::Exhaustive => false,
            };
            seats_tried.extend(is_enough.then_some(pick.seats));
        }
        end
    }

    fn judge(&mut self, partial: Partial) -> BranchEnd {
        let value = partial.saving
            - self
                .settings
                .least_match_cost(partial.players, partial.extent.spread());
        if value <= self.floor || self.has_found && self.choice.takes_first {
            return BranchEnd::NoBetter;
        }
        let filler = &mut *self.filler;
        // Evening out the teams compares every two tickets, which takes as long as many picks.
        filler.tries_left = filler
            .tries_left
            .saturating_sub(filler.group.len().pow(2) / 12);
        filler.has_judged = true;
        let Some(gain) = (self.judge)(self.rules, &filler.group, &filler.vacancies, self.floor)
        else {
            return BranchEnd::NoBetter;
        };
        (self.floor, self.has_found) = (gain, true);
        filler.best.clone_from(&filler.group);
        BranchEnd::Better
    }

    fn is_done(&self) -> bool {
        self.filler.tries_left == 0 || self.has_found && self.choice.takes_first
    }

    #[inline]
    fn is_within_limits(&self, partial: &Partial, pick: &Pick) -> bool {
        partial
            .extent
            .with(&pick.ticket)
            .check(partial.wait, self.settings)
            .is_ok()
            && self
                .settings
                .requirements
                .allows_values(partial.values & pick.values, partial.wait)
    }

    #[inline]
    fn spreads_too_far(&self, partial: &Partial, pick: &Pick) -> bool {
        let spread = partial.extent.with(&pick.ticket).spread();
        partial.highest_saving
            - self
                .settings
                .least_match_cost(self.settings.players, spread)
            <= self.floor
    }

    fn suits_group(&self, partial: &Partial, pick: &Pick) -> bool {
        let suits = |member| self.rules.players.compatible(member, &pick.ticket);
        self.is_within_limits(partial, pick)
            && (!partial.is_demanding && !pick.ticket.demanding
                || self.filler.group.iter().all(suits))
    }

    /// Whether the pick could rule out others that the group allows so far, or make it cost more.
    fn constrains(&self, partial: &Partial, pick: &Pick) -> bool {
        let (before, after) = (partial.extent, partial.extent.with(&pick.ticket));
        pick.ticket.demanding
            || after.spread() > before.spread()
            || after.disparity() > before.disparity()
            || partial.values & !pick.values != 0
            || self.settings.requirements.reads_tags()
            || self.settings.rematch_weight > 0.0
    }
}
