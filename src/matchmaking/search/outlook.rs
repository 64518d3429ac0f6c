//! Tells a waiting ticket how long it may wait, and what holds it back.

use std::{cmp, time::Duration};

use super::{
    context::PassContext,
    extent::Extent,
    hard_rules::HardRules,
    outcome::{Limit, Outlook},
    participant::{Participant, players_in},
    pick::Pick,
    player_rules::Progress,
    rating_order::ordered_bits,
    route::RegionNumber,
    seats::{ANY_ROLE, Seats},
    shape::TeamPlan,
    slot_lookup::Slot,
    state::Search,
    team_filler::{Choice, Diligence, Judge, TeamFiller, teams_to_fill, usual_tries},
    vacancies::Vacancies,
};
use crate::Timestamp;

/// The most tickets that an outlook reads in one region, besides four for each player of a match.
const NEIGHBOURHOOD: usize = 256;
/// The picks that each of its searches may try, times the tickets that it has read.
const WORK: usize = 1 << 15;
/// Before the teams are tested, this many players count as enough for any match.
const MAX_COUNTED: usize = 128;
/// The limits in the order in which they are tested. A ticket that is stopped by a later one is
/// closer to a match.
const LIMITS_IN_ORDER: [Limit; 11] = [
    Limit::MaxRtt,
    Limit::RttDisparity,
    Limit::SkillWindow,
    Limit::Demands,
    Limit::Requirements,
    Limit::PartySizes,
    Limit::Roles,
    Limit::TeamGap,
    Limit::MaxCost,
    Limit::Unmatched,
    Limit::BetterMatchLikely,
];

impl Search {
    /// What a waiting ticket can expect. It reads the tickets nearest to it in rating.
    pub fn outlook(&self, key: u64, now: Timestamp) -> Option<Outlook> {
        let slot = self.waiting.slot_of(key)?;
        let (context, ticket) = (self.context(now).at_last_chance(), &self.waiting[slot]);
        let limit = match limit(context, slot) {
            Limit::BetterMatchLikely if self.held || ticket.refusals > 0 => Limit::Scorer,
            limit => limit,
        };
        let waited = ticket.waited(now);
        let opens = ticket.first_playable_wait(&self.settings);
        let expected = self
            .wait_history
            .expected(ticket, self.waiting.profile(slot), waited);
        let estimate = expected.map(|wait| {
            Duration::from_secs_f32((wait.max(opens).min(self.settings.timeout) - waited).max(0.0))
        });
        Some(Outlook { estimate, limit })
    }
}

fn rank(limit: Limit) -> Option<usize> {
    LIMITS_IN_ORDER.iter().position(|&other| other == limit)
}

/// The limit that stops the ticket in the region where it gets furthest.
fn limit(context: PassContext, slot: Slot) -> Limit {
    let (waiting, settings) = (context.waiting, context.settings);
    let division = context.position(slot).nearest(f32::INFINITY, |_| true);
    let tickets = [slot]
        .into_iter()
        .chain(division)
        .map(|slot| &waiting[slot]);
    let unexpired = tickets.filter(|it| it.waited(context.now) <= settings.timeout);
    let (players, wait) = unexpired
        .take(settings.players)
        .fold((0, 0.0), |(players, wait), it| {
            (
                players + usize::from(it.size),
                it.waited(context.now).max(wait),
            )
        });
    let needed = settings.fewest_players(wait);
    if players < needed {
        let is_divided = !settings.requirements.dividing.is_empty();
        return if is_divided && waiting.players() >= needed {
            Limit::Requirements
        } else {
            Limit::Players
        };
    }
    let mut furthest = Limit::MaxRtt;
    let (mut rules, mut filler) = (HardRules::new(context), TeamFiller::default());
    rules.is_exhaustive = true;
    for (region, anchor) in context.participants(slot) {
        let mut trial = Trial {
            anchor,
            neighbours: neighbourhood(context, region, &anchor),
            rules: &mut rules,
            filler: &mut filler,
        };
        furthest = cmp::max_by_key(furthest, trial.limit(), |&limit| rank(limit));
        if furthest == Limit::BetterMatchLikely {
            break;
        }
    }
    furthest
}

/// The tickets nearest to the anchor in rating that can play in the region now.
fn neighbourhood(
    context: PassContext,
    region: RegionNumber,
    anchor: &Participant,
) -> Vec<Participant> {
    let settings = context.settings;
    let widest_window = settings.skill_window.after(context.longest_wait());
    let nearest = (context.position(anchor.slot))
        .nearest(f32::INFINITY, move |it| it.ever.may_contain(region))
        .take(NEIGHBOURHOOD + 4 * settings.players)
        .filter_map(|slot| context.participant(slot, region));
    let (mut others, alone) = (Vec::new(), Extent::of(&[*anchor]));
    let mut players_within_disparity = anchor.players();
    for other in nearest {
        let pair = alone.with(&other);
        // A ticket outside the skill window only matters as proof that round trips are not the limit.
        if pair.spread() > widest_window && players_within_disparity >= 3 * settings.players - 4 {
            break;
        }
        if pair.check(pair.longest_wait, settings) != Err(Limit::RttDisparity) {
            players_within_disparity += other.players();
        }
        others.push(other);
    }
    others
}

/// Searches among the anchor's neighbours in one region, under more and more of the rules.
struct Trial<'t, 'a> {
    anchor: Participant,
    neighbours: Vec<Participant>,
    rules: &'t mut HardRules<'a>,
    filler: &'t mut TeamFiller,
}

impl<'a> Trial<'_, 'a> {
    /// The first limit that, together with those before it, leaves the anchor without a match.
    fn limit(&mut self) -> Limit {
        let settings = self.rules.settings;
        let wait = Extent::of(&self.neighbours).with(&self.anchor).longest_wait;
        if self.anchor.players() + players_in(&self.neighbours) < settings.fewest_players(wait) {
            return Limit::MaxRtt;
        }
        if self.search(Limit::Unmatched, &mut |rules, group, _, floor| {
            rules.gain_above(group, floor)
        }) {
            return Limit::BetterMatchLikely;
        }
        let has_demands = self.anchor.demanding || self.neighbours.iter().any(|it| it.demanding);
        let stages = [
            (Limit::RttDisparity, true),
            (Limit::SkillWindow, true),
            (Limit::Demands, has_demands),
            (Limit::Requirements, settings.keeps_profiles),
            (Limit::PartySizes, settings.team_size > 1),
            (Limit::Roles, settings.shape.has_roles()),
        ];
        for (limit, _) in stages.into_iter().filter(|stage| stage.1) {
            if !self.search(limit, &mut |rules, group, seats, _| {
                passes(limit, rules, group, seats).then_some(0.0)
            }) {
                return limit;
            }
        }
        // There are teams. What is left to fail is how they are made up, and what they cost.
        let mut furthest = Limit::Demands;
        let is_legal = self.search(Limit::MaxCost, &mut |rules, group, seats, _| {
            let assessed =
                passes(Limit::Roles, rules, group, seats).then(|| rules.assess(group, 0))?;
            assessed
                .map(|_| 0.0)
                .map_err(|limit| furthest = cmp::max_by_key(furthest, limit, |&it| rank(it)))
                .ok()
        });
        if is_legal { Limit::Unmatched } else { furthest }
    }

    /// Whether `judge` accepts some group that keeps `last` and the limits before it.
    fn search(&mut self, last: Limit, judge: Judge<'_, 'a>) -> bool {
        let (settings, waiting) = (self.rules.settings, self.rules.waiting);
        let applies = |limit| rank(limit) <= rank(last);
        let [window, demands, requirements, sizes, roles] = [
            Limit::SkillWindow,
            Limit::Demands,
            Limit::Requirements,
            Limit::PartySizes,
            Limit::Roles,
        ]
        .map(applies);
        let anchor = self.anchor;
        // A rule that does not apply is kept from mattering by making all the tickets alike in it.
        let picks_of = |number: u16, ticket: Participant| {
            let picks = Pick::all_of(ticket, number, waiting.profile(ticket.slot), settings);
            picks
                .take(if roles { usize::MAX } else { 1 })
                .map(move |mut pick| {
                    pick.ticket.demanding &= demands;
                    pick.ticket.rating = if window {
                        pick.ticket.rating
                    } else {
                        anchor.rating
                    };
                    pick.values = if requirements { pick.values } else { u64::MAX };
                    if !roles {
                        let seats = Seats::of(ANY_ROLE, ticket.size);
                        (pick.seats, pick.most, pick.roles) = (seats, seats, seats.role_bits());
                    }
                    pick
                })
        };
        let wait = Extent::of(&self.neighbours).with(&anchor).longest_wait;
        let suits = |it: &&Participant| !demands || self.rules.players.compatible(&anchor, it);
        let mut others = Vec::new();
        for (number, &ticket) in (0..).zip(self.neighbours.iter().filter(suits)) {
            others.extend(picks_of(number, ticket));
        }
        if sizes {
            let usable = settings
                .shape
                .usable_sizes(others.iter().map(|it| it.ticket.size).chain([anchor.size]));
            others.retain(|it| usable.contains(it.ticket.size) && usable.contains(anchor.size));
        }
        let floor = if last == Limit::Unmatched {
            0.0
        } else {
            f32::NEG_INFINITY
        };
        match last {
            Limit::Unmatched => others.sort_by_cached_key(|it| !ordered_bits(it.ticket.saving)),
            _ if sizes => others.sort_by_key(|it| cmp::Reverse(it.ticket.size)),
            _ => {}
        }
        let largest_party = self
            .neighbours
            .iter()
            .fold(anchor.size, |size, it| size.max(it.size));
        picks_of(0, anchor).any(|seated| {
            let (teams, required) = teams_to_fill(wait, settings);
            let without_roles = |team: TeamPlan| TeamPlan {
                seats: Seats::of(ANY_ROLE, team.size),
                ..team
            };
            match (sizes, roles) {
                (true, true) => self.filler.vacancies.reset(teams, required),
                (true, false) => self
                    .filler
                    .vacancies
                    .reset(teams.map(without_roles), required),
                (false, _) => {
                    // One team stands for the whole match, and its last party may overflow it.
                    let size = settings.players.min(MAX_COUNTED) as u8 + (largest_party - 1);
                    let min_size = settings.fewest_players(wait).min(MAX_COUNTED) as u8;
                    let everyone = TeamPlan {
                        side: 0,
                        size,
                        min_size,
                        seats: Seats::NONE,
                    };
                    self.filler.vacancies.reset([without_roles(everyone)], 1);
                }
            }
            let choice = Choice {
                takes_first: true,
                tests_requirements: requirements,
                diligence: Diligence::Exhaustive,
                tries: usual_tries(settings) + WORK / (1 + others.len()),
                ..Choice::around(seated, &others, floor, settings)
            };
            self.filler.fill(&choice, self.rules, judge).is_some()
        })
    }
}

/// Checks what the filler leaves to its judge: the rules up to `last` at the group's own longest wait.
fn passes(last: Limit, rules: &mut HardRules, group: &[Participant], seats: &Vacancies) -> bool {
    let (settings, extent) = (rules.settings, Extent::of(group));
    let (wait, players) = (extent.longest_wait, players_in(group));
    let is_beyond = |limit| rank(limit) > rank(last);
    extent.check(wait, settings).is_ok()
        && players >= settings.fewest_players(wait).min(MAX_COUNTED)
        && (is_beyond(Limit::Requirements)
            || rules
                .players
                .cost_of_requirements(group, Progress { wait, to_come: 0 })
                .is_some())
        && (is_beyond(Limit::PartySizes) || seats.size_gap() <= settings.shape.max_size_gap)
}
