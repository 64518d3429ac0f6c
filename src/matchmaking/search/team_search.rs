//! Packs tickets into teams of any shape, by a depth-first search over their teams and seatings.
//!
//! With few tickets the search is exact: it tries every packing that could cost less than the best
//! so far. With many, it finds one with the fewest players off their first role, and swaps then even
//! out the teams.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{
    balance::{Balance, RatedTicket, TeamTotal, extent},
    context::PassContext,
    hash::hash,
    open_seats::OpenSeats,
    outcome::Limit,
    participant::{Participant, players_in},
    player_rules::{NO_TEAM, PlayerRules, Progress},
    profile::SeatedTicket,
    seats::{ROLE_NUMBERS, Seats},
    vacancies::{TeamOrder, Vacancies},
};

/// Up to this many tickets, every packing is tried.
pub(super) const MAX_EXACT_TICKETS: usize = 12;
/// The placements that one search may try for each ticket before it gives up.
const TRIES_PER_TICKET: usize = 24;
/// The same for an exact search, and for one of an exhaustive look.
const EXACT_TRIES_PER_TICKET: [usize; 2] = [64, 192];
const MAX_SWAP_ROUNDS: usize = 3;

/// A group to pack.
pub(super) struct PackingTask<'a> {
    pub group: &'a [Participant],
    /// The open match whose players are the group's first tickets. They keep their places.
    pub open: Option<&'a OpenSeats>,
    pub progress: Progress,
    /// The spread of the tickets' own ratings.
    pub spread: f32,
    /// Whether a ticket's rating depends on its seating, and so the spread does too.
    pub has_role_ratings: bool,
    /// Other than 0, it picks some packing other than the best, for a scorer that refused that.
    pub shuffle: u64,
    /// A packing that costs this much or more is of no use.
    pub ceiling: f32,
    pub is_exhaustive: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Packing {
    pub balance: Balance,
    /// What the balance, the roles and the choice of teams cost the mean player.
    pub cost: f32,
}

/// The buffers of the search.
#[derive(Debug, Default)]
pub(super) struct TeamSearch {
    vacancies: Vacancies,
    /// The tickets that need a place, in the order in which they get one.
    order: Vec<usize>,
    team_of: Vec<u8>,
    seating_of: Vec<u8>,
    seated: Vec<SeatedTicket>,
    /// The places that a search which is not exact has found best, as team and seating.
    rough: Vec<(u8, u8)>,
}

/// One run of the search.
struct Run<'r, 'c, 'p> {
    task: &'r PackingTask<'r>,
    context: PassContext<'c>,
    rules: &'r mut PlayerRules<'p>,
    state: &'r mut TeamSearch,
    /// The team and seating of each ticket in the best packing.
    places: (&'r mut Vec<u8>, &'r mut Vec<u8>),
    best: Result<Packing, Limit>,
    /// Placements that cannot lead below this cost are not followed.
    ceiling: f32,
    /// What a player off their first role costs the mean player.
    off_role_cost: f32,
    depends_on_teams: bool,
    is_exact: bool,
    team_order: TeamOrder,
    tries: usize,
    /// How many players without a place have each role as their first.
    wishes: [i16; ROLE_NUMBERS],
}

impl TeamSearch {
    /// Writes the team and seating of each ticket to `places`.
    pub fn pack(
        &mut self,
        task: &PackingTask,
        context: PassContext,
        rules: &mut PlayerRules,
        places: (&mut Vec<u8>, &mut Vec<u8>),
    ) -> Result<Packing, Limit> {
        let (group, settings) = (task.group, context.settings);
        let (shape, players) = (&settings.shape, players_in(group));
        self.sort_tickets(task, context);
        let mut run = Run {
            task,
            context,
            state: self,
            places,
            best: Err(if shape.has_roles() {
                Limit::Roles
            } else {
                Limit::PartySizes
            }),
            ceiling: task.ceiling,
            off_role_cost: settings.off_role_weight / players as f32,
            depends_on_teams: rules.depend_on_teams(group),
            rules,
            is_exact: false,
            team_order: TeamOrder::Every,
            tries: 0,
            wishes: [0; ROLE_NUMBERS],
        };
        // Swaps do nearly as well for plain teams, and much sooner.
        let needs_care = !shape.is_plain
            || run.depends_on_teams
            || task.is_exhaustive
            || task.open.is_some()
            || context.queue.max_team_gap.is_some();
        let is_exact =
            needs_care && task.shuffle == 0 && run.state.order.len() <= MAX_EXACT_TICKETS;
        // Fewer teams are fuller, so they come first.
        for teams in task.open.map_or(shape.min_teams, |it| it.game.teams)..=shape.teams.len() {
            run.begin(teams);
            let (vacancies, newcomers) = (&run.state.vacancies, run.players_to_place());
            if !(vacancies.lacking..=vacancies.free).contains(&newcomers) {
                continue;
            }
            if !(is_exact && run.search_exactly()) {
                run.search_roughly();
                if run.best.is_ok() {
                    break;
                }
            }
        }
        run.best
    }

    /// Puts the tickets that are hardest to place first: the largest, and then the least flexible.
    fn sort_tickets(&mut self, task: &PackingTask, context: PassContext) {
        let group = task.group;
        self.order.clear();
        self.order
            .extend(task.open.map_or(0, |it| it.slots.len())..group.len());
        self.order.sort_unstable_by_key(|&index| {
            let ticket = &group[index];
            let rank = match task.shuffle {
                0 => ticket.order(),
                shuffle => hash((shuffle, index)),
            };
            (
                Reverse(ticket.size),
                context.waiting.profile(ticket.slot).seating_count(),
                Reverse(rank),
            )
        });
    }
}

impl Run<'_, '_, '_> {
    /// Empties the first so many `teams`, except for those who play in them already.
    fn begin(&mut self, teams: usize) {
        let (group, shape, state) = (
            self.task.group,
            &self.context.settings.shape,
            &mut *self.state,
        );
        match self.task.open {
            Some(open) => state.vacancies.reset(open.teams(shape).take(teams), teams),
            None => state
                .vacancies
                .reset(shape.teams[..teams].iter().copied(), teams),
        }
        state.team_of.clear();
        state.team_of.resize(group.len(), NO_TEAM);
        state.seating_of.clear();
        state.seating_of.resize(group.len(), 0);
        state.seated.clear();
        state.seated.extend(
            group
                .iter()
                .map(|it| self.context.waiting.profile(it.slot).seated(it, 0)),
        );
        self.wishes = [0; ROLE_NUMBERS];
        (0..group.len()).for_each(|index| self.count_wishes(index, 1));
        for (index, playing) in self
            .task
            .open
            .iter()
            .flat_map(|it| &it.game.playing)
            .enumerate()
        {
            self.count_wishes(index, -1);
            self.put(index, playing.team, 0);
        }
    }

    fn players_to_place(&self) -> usize {
        self.state
            .order
            .iter()
            .map(|&index| self.task.group[index].players())
            .sum()
    }

    /// Tells whether it has tried every packing.
    fn search_exactly(&mut self) -> bool {
        (self.is_exact, self.team_order) = (true, TeamOrder::Every);
        self.ceiling = self.best.map_or(self.task.ceiling, |best| best.cost);
        self.tries =
            EXACT_TRIES_PER_TICKET[usize::from(self.task.is_exhaustive)] * self.task.group.len();
        self.place_from(0, self.off_role_of_placed(), self.players_to_place());
        self.tries > 0
    }

    fn search_roughly(&mut self) {
        // Spreading out the large parties makes even teams. Where that leaves a party without room,
        // filling the teams one by one may still work.
        let spreading = if self.depends_on_teams {
            TeamOrder::Every
        } else {
            TeamOrder::EmptiestFirst
        };
        self.state.rough.clear();
        for team_order in [spreading, TeamOrder::FullestFirst] {
            (self.is_exact, self.team_order, self.ceiling) = (false, team_order, self.task.ceiling);
            self.tries = TRIES_PER_TICKET * self.task.group.len();
            self.place_from(0, self.off_role_of_placed(), self.players_to_place());
            if !self.state.rough.is_empty() {
                for rank in 0..self.state.order.len() {
                    let index = self.state.order[rank];
                    let (team, seating) = self.state.rough[index];
                    self.put(index, team.into(), seating);
                }
                if self.task.shuffle == 0 {
                    (0..MAX_SWAP_ROUNDS).find(|_| !self.swap_round());
                }
                if let Some(cost) = self.cost_so_far(self.off_role_of_placed()) {
                    self.keep_if_best(cost);
                }
                return;
            }
        }
    }

    /// Places the tickets from `order[rank]` on, which have so many `players`. `off_role` counts
    /// the players who have a place and not their first role.
    fn place_from(&mut self, rank: usize, off_role: usize, players: usize) {
        let vacancies = &self.state.vacancies;
        if vacancies.lacking > players {
            return;
        }
        let unmet = self
            .wishes
            .iter()
            .zip(&vacancies.free_by_role)
            .map(|(wishes, free)| (wishes - free).max(0));
        let unmet = if self.context.settings.shape.has_roles() {
            unmet.sum::<i16>() as usize
        } else {
            0
        };
        let Some(cost) = self.cost_so_far(off_role + unmet) else {
            return;
        };
        let least_cost = cost + self.least_cost_of_balance();
        let Some(&index) = self.state.order.get(rank) else {
            return self.finish(cost, least_cost);
        };
        let ticket = &self.task.group[index];
        let profile = self.context.waiting.profile(ticket.slot);
        self.count_wishes(index, -1);
        for seating in 0..profile.seating_count() {
            let seated = profile.seated(ticket, seating);
            let mut tried = SmallVec::<[u8; 16]>::new();
            while self.tries > 0
                && least_cost < self.ceiling
                && let Some(team) =
                    self.state
                        .vacancies
                        .next_team(seated.seats, &tried, self.team_order)
            {
                self.tries -= 1;
                tried.push(team as u8);
                self.put(index, team, seating);
                self.place_from(
                    rank + 1,
                    off_role + usize::from(seated.off_role),
                    players - ticket.players(),
                );
                self.state
                    .vacancies
                    .release(team, seated.seats, ticket.size);
                self.state.team_of[index] = NO_TEAM;
            }
        }
        self.count_wishes(index, 1);
    }

    /// Notes a packing in which every ticket has its place. `cost` is that without the balance.
    fn finish(&mut self, cost: f32, least_cost: f32) {
        let max_size_gap = self
            .task
            .open
            .map_or(self.context.settings.shape.max_size_gap, |it| {
                it.max_size_gap
            });
        if least_cost >= self.ceiling
            || max_size_gap < usize::MAX && self.state.vacancies.size_gap() > max_size_gap
        {
            return;
        }
        if self.is_exact {
            self.keep_if_best(cost);
        } else {
            let state = &mut *self.state;
            state.rough.clear();
            state.rough.extend(
                state
                    .team_of
                    .iter()
                    .copied()
                    .zip(state.seating_of.iter().copied()),
            );
            self.ceiling = least_cost;
        }
    }

    fn keep_if_best(&mut self, cost: f32) {
        let (settings, wait) = (self.context.settings, self.task.progress.wait);
        let spread = match self.task.has_role_ratings {
            true => extent(self.state.seated.iter().map(|it| it.rating)),
            false => self.task.spread,
        };
        let balance = Balance::of(
            self.rated_tickets(),
            self.state.vacancies.teams.len(),
            spread,
        );
        let cost = cost + balance.cost(settings);
        if spread > settings.skill_window.after(wait) {
            self.note_failure(Limit::SkillWindow);
        } else if balance.team_gap > settings.max_team_gap.after(wait) {
            self.note_failure(Limit::TeamGap);
        } else if cost < self.best.map_or(self.task.ceiling, |best| best.cost) {
            (self.best, self.ceiling) = (Ok(Packing { balance, cost }), cost);
            self.places.0.clone_from(&self.state.team_of);
            self.places.1.clone_from(&self.state.seating_of);
        }
    }

    /// What the roles and the choice of teams cost at least, unless a rule forbids that choice.
    #[inline]
    fn cost_so_far(&mut self, off_role: usize) -> Option<f32> {
        let cost = self.off_role_cost * off_role as f32;
        if !self.depends_on_teams {
            return Some(cost);
        }
        let (task, state) = (self.task, &*self.state);
        let of_teams =
            self.rules
                .cost_of_teams(task.group, &state.team_of, &state.vacancies, task.progress);
        Some(cost + of_teams.map_err(|limit| self.note_failure(limit)).ok()?)
    }

    fn least_cost_of_balance(&self) -> f32 {
        match self.task.has_role_ratings {
            true => 0.0,
            false => self.context.settings.spread_weight * self.task.spread,
        }
    }

    /// Keeps the limit of the packing that came closest to passing.
    fn note_failure(&mut self, limit: Limit) {
        if self.best.is_err_and(|earlier| earlier != Limit::TeamGap) {
            self.best = Err(limit);
        }
    }

    #[inline]
    fn put(&mut self, index: usize, team: usize, seating: u8) {
        let (ticket, state) = (&self.task.group[index], &mut *self.state);
        let seated = self
            .context
            .waiting
            .profile(ticket.slot)
            .seated(ticket, seating);
        state.vacancies.take(team, seated.seats, ticket.size);
        (
            state.team_of[index],
            state.seating_of[index],
            state.seated[index],
        ) = (team as u8, seating, seated);
    }

    fn count_wishes(&mut self, index: usize, sign: i16) {
        let seatings = self
            .context
            .waiting
            .profile(self.task.group[index].slot)
            .seatings
            .as_ref();
        for (role, count) in seatings.map_or(Seats::NONE, |it| it.first).by_role() {
            self.wishes[usize::from(role)] += sign * i16::from(count);
        }
    }

    fn off_role_of_placed(&self) -> usize {
        let placed = self
            .state
            .seated
            .iter()
            .zip(&self.state.team_of)
            .filter(|pair| *pair.1 != NO_TEAM);
        placed.map(|pair| usize::from(pair.0.off_role)).sum()
    }

    fn rated_tickets(&self) -> impl Iterator<Item = RatedTicket> {
        let (group, state) = (self.task.group, &*self.state);
        (0..group.len()).map(move |index| RatedTicket {
            team: state.team_of[index],
            size: group[index].size,
            rating: state.seated[index].rating - group[0].rating,
        })
    }

    /// Gives each ticket the swap, with one that takes the same seats, that brings the means of the
    /// teams closest together. Tells whether any did.
    fn swap_round(&mut self) -> bool {
        let mut totals = TeamTotal::of(self.rated_tickets(), self.state.vacancies.teams.len());
        let sum = |measure: fn(&TeamTotal) -> f32| totals.iter().map(measure).sum::<f32>();
        let mean = sum(|team| team.rating_sum) / sum(|team| team.players);
        let mut has_swapped = false;
        for rank in 0..self.state.order.len() {
            let (first, state) = (self.state.order[rank], &*self.state);
            let (own, size) = (
                usize::from(state.team_of[first]),
                self.task.group[first].size,
            );
            let mut best = (0.0, first, 0.0);
            for &second in state
                .order
                .iter()
                .filter(|&&it| state.seated[it].seats == state.seated[first].seats)
            {
                let other = usize::from(state.team_of[second]);
                let shift =
                    f32::from(size) * (state.seated[first].rating - state.seated[second].rating);
                // This is what the swap takes off the squared distances of the teams from the mean.
                let gain = |team: &TeamTotal, shift: f32| {
                    shift * (2.0 * (team.rating_sum - mean * team.players) - shift)
                        / (team.players * team.players)
                };
                let gain = gain(&totals[own], shift) + gain(&totals[other], -shift);
                if gain > best.0 && other != own {
                    best = (gain, second, shift);
                }
            }
            let (_, second, shift) = best;
            let other = usize::from(state.team_of[second]);
            if second != first && self.try_swap(first, second) {
                totals[own].rating_sum -= shift;
                totals[other].rating_sum += shift;
                has_swapped = true;
            }
        }
        has_swapped
    }

    /// Swaps the teams of two tickets, unless that makes the choice of teams cost more.
    fn try_swap(&mut self, first: usize, second: usize) -> bool {
        let before = self.cost_so_far(0);
        self.state.team_of.swap(first, second);
        let is_no_worse = self
            .cost_so_far(0)
            .is_some_and(|after| Some(after) <= before);
        if !is_no_worse {
            self.state.team_of.swap(first, second);
        }
        is_no_worse
    }
}
