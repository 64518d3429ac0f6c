//! The hard rules and the objective once more, in the plainest code, to check the search against.

use std::{collections::BTreeSet, time::Duration};

use bevy_wonder::{PlayerId, RegionId, matchmaking::*};

/// The search works in `f32`.
const SLACK: f64 = 0.01;

/// A match that was made, or one that might be.
#[derive(Clone)]
pub struct Game<'a> {
    pub queue: &'a Queue,
    pub region: RegionId,
    pub tickets: Vec<Entry<'a>>,
}

#[derive(Clone)]
pub struct Entry<'a> {
    pub party: &'a Party,
    pub waited: Duration,
    pub team: usize,
    pub roles: Vec<PlayerRole>,
}

impl<'a> Game<'a> {
    pub fn of(queue: &'a Queue, found: &'a Grouping) -> Self {
        let entry = |ticket: &'a Placed| Entry {
            party: &ticket.party,
            waited: found.at - ticket.since,
            team: ticket.team,
            roles: ticket.roles.to_vec(),
        };
        Self {
            queue,
            region: found.region.clone(),
            tickets: found.tickets().iter().map(entry).collect(),
        }
    }

    /// The first rule that it breaks.
    pub fn broken_rule(&self) -> Option<Limit> {
        (self.broken_by_tickets())
            .or_else(|| self.broken_by_sizes())
            .or_else(|| self.broken_by_teams())
    }

    /// The first rule that its tickets break together, whatever their teams.
    pub fn broken_by_tickets(&self) -> Option<Limit> {
        let (queue, everyone, longest) = (self.queue, self.players(None), self.longest_wait());
        let ids: BTreeSet<_> = everyone.iter().map(|player| &player.id).collect();
        let millis = |player: &Member| {
            player
                .rtts
                .get(&self.region)
                .map_or(f64::INFINITY, |it| it.millis.into())
        };
        let within_reach = |ticket: &Entry| {
            (ticket.party.players.iter())
                .all(|it| millis(it) <= queue.max_rtt.after(ticket.waited) + SLACK)
        };
        let is_content = |(index, Entry { party, .. }): (usize, &Entry)| {
            let others = self
                .tickets
                .iter()
                .enumerate()
                .filter(|other| other.0 != index);
            let largest = others
                .map(|other| other.1.party.players.len())
                .max()
                .unwrap_or(0);
            party.avoid.iter().all(|id| !ids.contains(id))
                && party
                    .max_party_size
                    .is_none_or(|most| largest <= most.into())
                && (!party.same_input_only
                    || everyone.iter().all(|it| it.input == everyone[0].input))
                && (!party.same_platform_only
                    || everyone
                        .iter()
                        .all(|it| it.platform == everyone[0].platform))
        };
        let fewest = match longest.as_secs_f64() >= queue.short_after_seconds {
            true => queue
                .team_shapes()
                .take(self.fewest_teams())
                .map(|team| team.min_size)
                .sum(),
            false => queue.players(),
        };
        let is_in_region = queue.regions.is_empty() || queue.regions.contains(&self.region);
        let disparity = extent(everyone.iter().map(|it| millis(it)));
        first_broken([
            (
                Limit::Players,
                ids.len() == everyone.len() && ids.len() >= fewest && longest <= queue.timeout(),
            ),
            (
                Limit::MaxRtt,
                is_in_region && self.tickets.iter().all(within_reach),
            ),
            (
                Limit::RttDisparity,
                disparity <= queue.rtt_disparity.after(longest) + SLACK,
            ),
            (
                Limit::SkillWindow,
                self.spread() <= queue.skill_window.after(longest) + SLACK,
            ),
            (
                Limit::Demands,
                self.tickets.iter().enumerate().all(is_content),
            ),
            (
                Limit::Requirements,
                self.meets_hard_requirements(Scope::Match),
            ),
        ])
    }

    pub fn broken_by_sizes(&self) -> Option<Limit> {
        let (queue, teams) = (self.queue, self.teams());
        let shapes: Vec<_> = queue.team_shapes().collect();
        let size = |team: usize| self.players(Some(team)).len();
        let is_even = |a: usize, b: usize| {
            shapes[a].side != shapes[b].side
                || size(a).abs_diff(size(b)) <= queue.max_size_gap.unwrap_or(usize::MAX)
        };
        let fits = (self.fewest_teams()..=shapes.len()).contains(&teams)
            && (0..teams)
                .all(|team| (shapes[team].min_size..=shapes[team].size).contains(&size(team)))
            && (0..teams).all(|a| (0..a).all(|b| is_even(a, b)));
        (!fits).then_some(Limit::PartySizes)
    }

    /// The first rule that its choice of teams and roles breaks.
    pub fn broken_by_teams(&self) -> Option<Limit> {
        let (queue, longest) = (self.queue, self.longest_wait());
        let has_roles = |ticket: &Entry| {
            let seats = queue.team_shapes().nth(ticket.team).unwrap().roles;
            let team = self
                .tickets
                .iter()
                .filter(|other| other.team == ticket.team);
            let taken = |role| {
                team.clone()
                    .flat_map(|it| &it.roles)
                    .filter(|it| *it == role)
                    .count()
            };
            let mut given = ticket.party.players.iter().zip(&ticket.roles);
            ticket.roles.len()
                == if seats.is_empty() {
                    0
                } else {
                    ticket.party.players.len()
                }
                && given.all(|(player, role)| {
                    player.roles.contains(role) && Some(&taken(role)) <= seats.get(role)
                })
        };
        let is_content = |it: &Entry| !self.has_any(Some(it.team), &it.party.avoid_as_teammates);
        let is_within = |limit: Option<Widening>, value: &dyn Fn() -> f64| {
            limit.is_none_or(|limit| value() <= limit.after(longest) + SLACK)
        };
        first_broken([
            (Limit::Roles, self.tickets.iter().all(has_roles)),
            (Limit::Demands, self.tickets.iter().all(is_content)),
            (
                Limit::Requirements,
                self.meets_hard_requirements(Scope::Team),
            ),
            (
                Limit::TeamGap,
                is_within(queue.max_team_gap, &|| self.team_gap()),
            ),
            (Limit::MaxCost, is_within(queue.max_cost, &|| self.cost())),
        ])
    }

    /// The mean cost of a player, without the waiting.
    pub fn cost(&self) -> f64 {
        let (queue, weights, everyone) = (self.queue, self.queue.weights, self.players(None));
        let own_cost = |ticket: &Entry, index: usize| {
            let player = &ticket.party.players[index];
            let trip = player.rtts.get(&self.region).unwrap_or_default();
            let allowed = player
                .rtts
                .iter()
                .filter(|it| queue.regions.is_empty() || queue.regions.contains(it.0));
            let best = allowed.map(|pair| pair.1.millis).fold(f32::MAX, f32::min);
            let has_roles = queue.team_shapes().any(|team| !team.roles.is_empty());
            weights.latency * f64::from(trip.millis - best)
                + weights.jitter * f64::from(trip.jitter)
                + weights.loss * 100.0 * f64::from(trip.loss)
                + weights.off_role
                    * f64::from(has_roles && ticket.roles.get(index) != player.roles.first())
                + weights.avoid * f64::from(self.has_any(None, &ticket.party.avoid_softly))
        };
        let own_costs = self
            .tickets
            .iter()
            .flat_map(|it| (0..it.party.players.len()).map(move |index| own_cost(it, index)));
        let sigma = |ticket: &Entry| mean(ticket.party.players.iter().map(|player| player.sigma));
        let largest_party = |team: usize| {
            let tickets = self.tickets.iter().filter(|it| it.team == team);
            tickets.map(|it| it.party.players.len()).max().unwrap() as f64
        };
        let broken = queue.require.iter().filter(|it| !self.meets(it));
        weights.skill * (self.spread() + self.team_gap()) / 2.0
            + weights.team_gap * self.team_gap()
            + mean(own_costs)
            + weights.empty * (1.0 - everyone.len() as f64 / queue.players() as f64)
            + weights.sigma * extent(self.tickets.iter().map(sigma))
            + weights.mixed_input
                * f64::from(everyone.iter().any(|it| it.input != everyone[0].input))
            + weights.uneven_parties * extent((0..self.teams()).map(largest_party))
            + broken.filter_map(|it| options(it).1).sum::<f64>()
    }

    pub fn spread(&self) -> f64 {
        extent(self.tickets.iter().map(|ticket| self.rating(ticket)))
    }

    pub fn team_gap(&self) -> f64 {
        extent((0..self.teams()).map(|team| {
            let tickets = self.tickets.iter().filter(|it| it.team == team);
            mean(tickets.flat_map(|it| it.party.players.iter().map(|_| self.rating(it))))
        }))
    }

    fn rating(&self, ticket: &Entry) -> f64 {
        let players = ticket.party.players.iter().enumerate();
        let mus = players.map(|(index, player)| player.mu_as(ticket.roles.get(index)));
        let (mean, highest) = (mean(mus.clone()), mus.fold(f64::MIN, f64::max));
        match self.queue.party_rating {
            PartyRating::Highest => highest,
            PartyRating::Blend(share) => share * highest + (1.0 - share) * mean,
            _ => mean,
        }
    }

    fn meets_hard_requirements(&self, scope: Scope) -> bool {
        let mut hard = self
            .queue
            .require
            .iter()
            .filter(|it| options(it).1.is_none());
        hard.all(|it| options(it).2 != scope || self.meets(it))
    }

    fn meets(&self, requirement: &Requirement) -> bool {
        let (until, _, scope) = options(requirement);
        let groups: Vec<_> = match scope {
            Scope::Team => (0..self.teams())
                .map(|team| self.players(Some(team)))
                .collect(),
            _ => vec![self.players(None)],
        };
        let holds = |group: &Vec<&Member>| {
            let lists =
                |key: &str| Vec::from_iter(group.iter().map(|it| it.tags.get(key).unwrap()));
            match requirement {
                Requirement::Same { key, .. } => lists(key).iter().all(|it| *it == lists(key)[0]),
                Requirement::Shared { key, .. } => lists(key)[0]
                    .iter()
                    .any(|value| lists(key).iter().all(|it| it.contains(value))),
                Requirement::Distinct { key, .. } => {
                    BTreeSet::from_iter(lists(key).concat()).len() == lists(key).concat().len()
                }
                Requirement::Within { key, limit, .. } => {
                    extent(group.iter().map(|it| it.attributes.get(key).unwrap()))
                        <= limit.after(self.longest_wait())
                }
                Requirement::Count {
                    key,
                    value,
                    min,
                    max,
                    ..
                } => {
                    let count = lists(key).iter().filter(|it| it.contains(value)).count();
                    (*min..=max.unwrap_or(usize::MAX)).contains(&count)
                }
                Requirement::AnyOf(list) => list.of.iter().any(|part| self.meets(part)),
                Requirement::AllOf(list) => list.of.iter().all(|part| self.meets(part)),
                _ => unimplemented!("{requirement}"),
            }
        };
        until.is_some_and(|at| self.longest_wait().as_secs_f64() >= at) || groups.iter().all(holds)
    }

    fn longest_wait(&self) -> Duration {
        self.tickets
            .iter()
            .map(|ticket| ticket.waited)
            .max()
            .unwrap()
    }

    fn teams(&self) -> usize {
        self.tickets
            .iter()
            .map(|ticket| ticket.team + 1)
            .max()
            .unwrap()
    }

    fn fewest_teams(&self) -> usize {
        self.queue.min_teams.unwrap_or(self.queue.teams)
    }

    fn players(&self, team: Option<usize>) -> Vec<&'a Member> {
        let tickets = self
            .tickets
            .iter()
            .filter(|it| team.is_none_or(|team| it.team == team));
        tickets.flat_map(|ticket| &ticket.party.players).collect()
    }

    fn has_any(&self, team: Option<usize>, ids: &[PlayerId]) -> bool {
        !ids.is_empty()
            && self
                .players(team)
                .iter()
                .any(|player| ids.contains(&player.id))
    }
}

/// A requirement's `until_seconds`, `weight` and `per`.
pub fn options(requirement: &Requirement) -> (Option<f64>, Option<f64>, Scope) {
    match requirement {
        Requirement::Same {
            until_seconds,
            weight,
            per,
            ..
        }
        | Requirement::Distinct {
            until_seconds,
            weight,
            per,
            ..
        }
        | Requirement::Within {
            until_seconds,
            weight,
            per,
            ..
        }
        | Requirement::Count {
            until_seconds,
            weight,
            per,
            ..
        } => (*until_seconds, *weight, *per),
        Requirement::Shared {
            until_seconds,
            weight,
            ..
        } => (*until_seconds, *weight, Scope::Match),
        Requirement::AnyOf(list) | Requirement::AllOf(list) => {
            (list.until_seconds, list.weight, Scope::Match)
        }
        _ => unimplemented!("{requirement}"),
    }
}

/// Checks that a match breaks no rule, and that its figures are true.
pub fn check(queue: &Queue, found: &Grouping, seed: u64) {
    let game = Game::of(queue, found);
    assert_eq!(game.broken_rule(), None, "seed {seed}: {found:#?}");
    for (reported, actual) in [
        (found.cost, game.cost()),
        (found.spread, game.spread()),
        (found.team_gap, game.team_gap()),
    ] {
        assert!(
            (f64::from(reported) - actual).abs() < 0.01,
            "seed {seed}: {reported} is not {actual}"
        );
    }
    for (key, value) in found.chosen.iter() {
        let has_value = |player: &&Member| player.tags.get(key).unwrap().contains(&value[0]);
        assert!(
            game.players(None).iter().all(has_value),
            "seed {seed}: {key}"
        );
    }
}

fn first_broken<const N: usize>(rules: [(Limit, bool); N]) -> Option<Limit> {
    rules.into_iter().find(|rule| !rule.1).map(|rule| rule.0)
}

fn mean(numbers: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = numbers.fold((0.0, 0.0), |(sum, count), number| {
        (sum + number, count + 1.0)
    });
    sum / count
}

fn extent(numbers: impl Iterator<Item = f64>) -> f64 {
    let (lowest, highest) = numbers.fold((f64::MAX, f64::MIN), |(low, high), number| {
        (low.min(number), high.max(number))
    });
    highest - lowest
}
