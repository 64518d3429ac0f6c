//! Selects the tickets of a match of more than two players, from an anchor's neighbours in one
//! region.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::{
    extent::Extent,
    hard_rules::HardRules,
    hash::hash,
    participant::{Participant, players_in},
    pick::Pick,
    rating_order::ordered_bits,
    rating_ranges::RatingRanges,
    team_filler::{Choice, Diligence, TeamFiller, usual_tries},
    vacancies::Vacancies,
};

/// In a match of more players, one ticket changes too little to be worth a further search.
const MAX_SMALL_MATCH: usize = 24;
/// The most seatings of the anchor that an ordinary look tries.
const MAX_ANCHOR_SEATINGS: usize = 4;

/// Holds the last group that it selected, and buffers that it reuses.
#[derive(Debug, Default)]
pub(super) struct GroupSelector {
    /// The selected tickets, starting with the anchor or with those who play.
    pub group: Vec<Participant>,
    ranges: RatingRanges,
    filler: TeamFiller,
    /// The picks of the neighbours, starting with the highest saving.
    ranked: Vec<Pick>,
    shortlist: Vec<Pick>,
    /// Hashes of the groups that have been judged, since the filler can reach one in many ways.
    judged: HashSet<u64>,
}

impl GroupSelector {
    /// Selects the best group that gains more than `floor`, and returns its gain. `neighbours` come
    /// nearest first. With `exhaustive_tries`, it goes on for that long to miss no group.
    pub fn select(
        &mut self,
        anchor: Participant,
        neighbours: &[Participant],
        floor: f32,
        exhaustive_tries: &mut usize,
        rules: &mut HardRules,
    ) -> Option<f32> {
        let (settings, waiting) = (rules.settings, rules.waiting);
        let is_exhaustive = *exhaustive_tries > 0;
        // Dead ends are rare where two plain teams, or teams of one, are filled.
        let is_simple =
            settings.is_plain() && (settings.shape.teams.len() <= 2 || settings.team_size == 1);
        let diligence = if is_simple {
            Diligence::Quick
        } else {
            Diligence::Careful
        };
        // The ranges' bounds leave out these costs, so a better match may lie outside the best ranges.
        let has_other_costs = settings.uneven_parties_weight > 0.0;
        let (mut best, mut is_ranked) = (None, false);
        self.ranges.prepare(&anchor, neighbours, waiting, settings);
        let seatings = Pick::all_of(anchor, 0, waiting.profile(anchor.slot), settings);
        for seated in seatings.take(if is_exhaustive {
            usize::MAX
        } else {
            MAX_ANCHOR_SEATINGS
        }) {
            let (before, mut is_settled) = (best, false);
            self.ranges
                .find(&seated, anchor.rating, best.unwrap_or(floor), settings);
            if self.ranges.list.is_empty() && !is_exhaustive {
                continue;
            }
            if !std::mem::replace(&mut is_ranked, true) {
                self.rank(neighbours, rules);
            }
            let choice = Choice::around(seated, &[], floor, settings);
            for index in 0..self.ranges.list.len() {
                let range = self.ranges.list[index];
                if is_settled || best.is_some_and(|gain| range.bound <= gain) {
                    break;
                }
                self.shortlist(&seated, rules, |other| {
                    (range.lowest..=range.highest).contains(&other.rating)
                });
                self.attempt(
                    Choice {
                        diligence,
                        ..choice
                    },
                    &mut best,
                    rules,
                );
                // The next ranges of a large match hold nearly the same tickets.
                is_settled = self.filler.has_judged && settings.players > MAX_SMALL_MATCH;
            }
            if (best != before || is_settled) && !has_other_costs && !is_exhaustive {
                continue;
            }
            // The best ranges may all break a rule, so this attempt takes neighbours of any rating.
            self.shortlist(&seated, rules, |_| true);
            self.attempt(choice, &mut best, rules);
            if best.is_none() && self.filler.tries_left == 0 && !self.filler.has_judged {
                self.attempt_largest_first(choice, &mut best, rules);
            }
            if *exhaustive_tries > 0 {
                let (diligence, tries) = (Diligence::Exhaustive, *exhaustive_tries);
                self.judged.clear();
                rules.is_exhaustive = true;
                self.shortlist(&seated, rules, |_| true);
                self.attempt(
                    Choice {
                        diligence,
                        tries,
                        ..choice
                    },
                    &mut best,
                    rules,
                );
                *exhaustive_tries = self.filler.tries_left;
            }
        }
        Some(self.improve_by_swaps(best?, floor, rules)).filter(|&gain| gain > floor)
    }

    /// Selects the newcomers who gain most by joining those who are `playing` in the open match of
    /// `rules`, and returns the gain if it is above zero.
    pub fn select_newcomers(
        &mut self,
        playing: &[Participant],
        neighbours: &[Participant],
        rules: &mut HardRules,
    ) -> Option<f32> {
        let (settings, open) = (rules.settings, rules.open?);
        let vacancies = &mut self.filler.vacancies;
        vacancies.reset(open.teams(&settings.shape), open.game.teams);
        for (ticket, party) in playing.iter().zip(&open.game.playing) {
            let seats = rules.waiting.profile(ticket.slot).seated(ticket, 0).seats;
            vacancies.take(party.team, seats, ticket.size);
        }
        self.rank(neighbours, rules);
        let choice = Choice {
            playing,
            anchor: None,
            others: &self.ranked,
            floor: 0.0,
            takes_first: false,
            tests_requirements: true,
            // Which newcomer is best depends on the team gap, which their savings do not show.
            diligence: Diligence::Exhaustive,
            tries: 4 * usual_tries(settings),
        };
        let gain = self
            .filler
            .fill(&choice, rules, &mut judge_once(&mut self.judged))?;
        self.group.clone_from(&self.filler.best);
        Some(gain)
    }

    /// Selects a group at random, and tells whether it found one. A higher `distance` draws it from
    /// further away.
    pub fn vary(
        &mut self,
        anchor: Participant,
        neighbours: &[Participant],
        distance: usize,
        random: u64,
        rules: &mut HardRules,
    ) -> bool {
        let settings = rules.settings;
        let disorder = ((1 + distance) * settings.players) as u64;
        self.list_picks(neighbours, rules);
        self.ranked.sort_by_cached_key(|pick| {
            u64::from(pick.number) + hash((random, u64::from(pick.number))) % disorder
        });
        let mut best = None;
        Pick::all_of(anchor, 0, rules.waiting.profile(anchor.slot), settings).any(|seated| {
            self.shortlist(&seated, rules, |_| true);
            let choice = Choice {
                takes_first: true,
                diligence: if settings.is_plain() {
                    Diligence::Quick
                } else {
                    Diligence::Careful
                },
                ..Choice::around(seated, &[], f32::NEG_INFINITY, settings)
            };
            self.attempt(choice, &mut best, rules);
            best.is_some()
        })
    }

    /// Begins a new selection, with the picks in the order of the `neighbours`.
    fn list_picks(&mut self, neighbours: &[Participant], rules: &HardRules) {
        self.judged.clear();
        self.ranked.clear();
        for (number, &other) in (0..=u16::MAX).zip(neighbours) {
            self.ranked.extend(Pick::all_of(
                other,
                number,
                rules.waiting.profile(other.slot),
                rules.settings,
            ));
        }
    }

    fn rank(&mut self, neighbours: &[Participant], rules: &HardRules) {
        self.list_picks(neighbours, rules);
        self.ranked
            .sort_by_cached_key(|pick| !ordered_bits(pick.ticket.saving));
    }

    fn shortlist(
        &mut self,
        anchor: &Pick,
        rules: &HardRules,
        eligible: impl Fn(&Participant) -> bool,
    ) {
        self.shortlist.clear();
        self.shortlist
            .extend(self.ranked.iter().filter(|it| eligible(&it.ticket)));
        let sizes = self
            .shortlist
            .iter()
            .chain([anchor])
            .map(|it| it.ticket.size);
        let usable = rules.settings.shape.usable_sizes(sizes);
        self.shortlist.retain(|it| usable.contains(it.ticket.size));
    }

    /// Fills a group from the shortlist, and keeps it if it gains more than `best`.
    fn attempt(&mut self, choice: Choice, best: &mut Option<f32>, rules: &mut HardRules) {
        let choice = Choice {
            others: &self.shortlist,
            floor: best.map_or(choice.floor, |gain| gain.max(choice.floor)),
            ..choice
        };
        if let Some(gain) =
            self.filler
                .fill_new_match(&choice, rules, &mut judge_once(&mut self.judged))
        {
            *best = Some(gain);
            self.group.clone_from(&self.filler.best);
        }
    }

    /// Takes any group, the largest and nearest parties first. Where a search by savings has spent
    /// the solos that larger parties need, this still fills the teams.
    fn attempt_largest_first(
        &mut self,
        choice: Choice,
        best: &mut Option<f32>,
        rules: &mut HardRules,
    ) {
        self.shortlist
            .sort_by_key(|pick| (Reverse(pick.ticket.size), pick.number));
        let mut gain = None;
        self.attempt(
            Choice {
                floor: f32::NEG_INFINITY,
                takes_first: true,
                ..choice
            },
            &mut gain,
            rules,
        );
        *best = gain;
    }

    /// Swaps members of the group for neighbours of their size while that raises its gain.
    fn improve_by_swaps(&mut self, mut gain: f32, floor: f32, rules: &mut HardRules) -> f32 {
        let (settings, waiting) = (rules.settings, rules.waiting);
        if settings.players > MAX_SMALL_MATCH {
            return gain;
        }
        let players = players_in(&self.group);
        for member in (1..self.group.len()).rev() {
            let mut kept = self.group[member];
            let rest = || self.group[..member].iter().chain(&self.group[member + 1..]);
            let extent = rest().fold(Extent::of(&[]), Extent::with);
            let saving: f32 = rest().map(Participant::total_saving).sum();
            let (leaving, profile) = (kept, waiting.profile(kept.slot));
            let has_seats = |seats| {
                (0..profile.seating_count()).any(|it| profile.seated(&leaving, it).seats == seats)
            };
            for pick in self
                .ranked
                .iter()
                .filter(|it| it.ticket.size == leaving.size)
            {
                let other = pick.ticket;
                let bound = saving + other.total_saving()
                    - settings.least_match_cost(players, extent.with(&other).spread());
                if bound <= gain.max(floor)
                    || !has_seats(pick.seats)
                    || self.group.iter().any(|it| it.slot == other.slot)
                {
                    continue;
                }
                self.group[member] = other;
                match rules.gain_above(&self.group, gain) {
                    Some(better) => (gain, kept) = (better, other),
                    None => self.group[member] = kept,
                }
            }
        }
        gain
    }
}

/// Judges each group by its gain, but only the first time that it comes.
fn judge_once<'a>(
    judged: &mut HashSet<u64>,
) -> impl FnMut(&mut HardRules<'a>, &[Participant], &Vacancies, f32) -> Option<f32> {
    |rules, group, _, floor| {
        let slots = group.iter().fold(0, |sum, ticket| sum ^ hash(ticket.slot));
        judged
            .insert(slots)
            .then(|| rules.gain_above(group, floor))?
    }
}
