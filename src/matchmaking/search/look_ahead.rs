//! Keeps the best matches of a pass from stranding other tickets, once no more are expected.
//!
//! It plans a match for every ticket that can have one by its time-out. Where tickets are left over,
//! one of them takes its partners from other matches, and those who are then left over try again. A
//! chain of such moves is kept if it ends with more players matched, at a lower cost.

use std::{cmp::Reverse, time::Duration};

use super::{
    context::PassContext,
    extent::Extent,
    hash::hash,
    neighbour_search::NeighbourSearch,
    neighbours::SearchBounds,
    participant::{Participant, players_in},
    plan::{Lineup, Lineups, Plan},
    rating_order::ordered_bits,
    reservations::{PlannedMatch, Reservations},
    slot_lookup::Slot,
    tuning::UNDOING_MARGIN,
    wait_cost::{FINAL_SECONDS, ceiling},
};

/// A longer queue is not planned ahead.
const MAX_TICKETS: usize = 512;
/// The moves in one chain, after which the next starts from the best plan again.
const CHAIN: usize = 12;
/// It gives up after this many chains in a row that end no better.
const FRUITLESS_CHAINS: i32 = 3;

/// Matches for now and later.
#[derive(Clone)]
struct Forecast {
    /// Each with its index in the pass's plan, if the pass has chosen it.
    matches: Vec<(PlannedMatch, Option<usize>)>,
    taken: Vec<bool>,
}

impl Forecast {
    fn players(&self) -> usize {
        self.matches.iter().map(|it| it.0.players).sum()
    }

    /// Whether it matches more players, and saves over `margin` for each of them.
    fn is_better_than(&self, other: &Self, margin: f32) -> bool {
        let value = |forecast: &Self| forecast.matches.iter().map(|it| it.0.value).sum::<f32>();
        let more = self.players().saturating_sub(other.players());
        more > 0 && value(self) - value(other) > margin * more as f32
    }

    /// Adds a match in place of those that share a ticket with it, and returns their tickets.
    fn add(&mut self, planned: PlannedMatch, index: Option<usize>) -> Vec<Slot> {
        let shares =
            |it: &mut (PlannedMatch, _)| it.0.slots.iter().any(|slot| planned.slots.contains(slot));
        let displaced: Vec<Slot> = self
            .matches
            .extract_if(.., shares)
            .flat_map(|it| it.0.slots)
            .collect();
        displaced
            .iter()
            .for_each(|&slot| self.taken[slot as usize] = false);
        planned
            .slots
            .iter()
            .for_each(|&slot| self.taken[slot as usize] = true);
        self.matches.push((planned, index));
        displaced
    }
}

/// Undoes the matches of `plan` that would strand others, and reserves others in their place.
pub(super) fn look_ahead(context: PassContext, plan: &mut Plan, reservations: &mut Reservations) {
    let foreseen = reservations.foreseen.take();
    if context.waiting.len() > MAX_TICKETS || reservations.looks_left() == 0 {
        return;
    }
    // A backfill is not up for change.
    let is_open_to_change =
        |(_, lineup): &(usize, &Lineup)| plan.matches.open_match_of(lineup, context).is_none();
    let chosen = plan
        .matches
        .list
        .iter()
        .enumerate()
        .filter(is_open_to_change)
        .map(|(index, lineup)| {
            let tickets = plan.matches.tickets_of(lineup).iter();
            let group: Vec<_> = tickets
                .filter_map(|it| context.participant(it.slot, lineup.region))
                .collect();
            (planned(&group, lineup, 0.0, context), index)
        });
    let chosen: Vec<_> = chosen.collect();
    let mut fixed = plan.taken.clone();
    (chosen.iter().flat_map(|it| &it.0.slots)).for_each(|&slot| fixed[slot as usize] = false);

    let mut planner = LookAhead::new(context, fixed, reservations);
    let best = planner.best_forecast(foreseen, &chosen);
    let is_undone = |index| {
        chosen.iter().any(|it| it.1 == index) && best.matches.iter().all(|it| it.1 != Some(index))
    };
    let undone: Vec<Slot> = chosen
        .iter()
        .filter(|it| is_undone(it.1))
        .flat_map(|it| it.0.slots.clone())
        .collect();
    plan.retain(|index| !is_undone(index));
    let later = best
        .matches
        .into_iter()
        .filter(|it| it.1.is_none())
        .map(|it| it.0);
    let (reserved, foreseen): (Vec<_>, _) =
        later.partition(|it| it.slots.iter().any(|slot| undone.contains(slot)));
    reservations.reserved.extend(reserved);
    reservations.redeem(context, plan);
    reservations.foreseen = Some(foreseen);
}

struct LookAhead<'a> {
    context: PassContext<'a>,
    search: NeighbourSearch<'a>,
    lineups: Lineups,
    /// The tickets that may still get a match, starting with the oldest and lowest.
    tickets: Vec<Slot>,
    /// The tickets that are not up for change.
    fixed: Vec<bool>,
    /// How often each slot's ticket has been left over.
    times_left_over: Vec<u8>,
    priorities: Vec<f32>,
    reservations: &'a mut Reservations,
}

impl<'a> LookAhead<'a> {
    fn new(context: PassContext<'a>, fixed: Vec<bool>, reservations: &'a mut Reservations) -> Self {
        let waiting = context.waiting;
        let is_open = |&slot: &Slot| {
            !fixed[slot as usize] && waiting[slot].waited(context.now) <= context.settings.timeout
        };
        let mut tickets: Vec<Slot> = waiting.occupied_slots().filter(is_open).collect();
        tickets.sort_by_key(|&slot| (waiting[slot].since, ordered_bits(waiting[slot].rating)));
        Self {
            context,
            search: NeighbourSearch::new(context),
            lineups: Lineups::default(),
            tickets,
            times_left_over: vec![0; fixed.len()],
            priorities: vec![0.0; fixed.len()],
            fixed,
            reservations,
        }
    }

    /// The best plan that it finds, from what was `foreseen` and what the pass has `chosen`.
    fn best_forecast(
        &mut self,
        foreseen: Option<Vec<PlannedMatch>>,
        chosen: &[(PlannedMatch, usize)],
    ) -> Forecast {
        let mut anchors = if foreseen.is_some() {
            Vec::new()
        } else {
            self.tickets.clone()
        };
        let is_possible =
            |it: &PlannedMatch| it.slots.iter().all(|slot| self.tickets.contains(slot));
        let mut before = Forecast {
            matches: Vec::new(),
            taken: self.fixed.clone(),
        };
        foreseen
            .into_iter()
            .flatten()
            .filter(is_possible)
            .for_each(|it| drop(before.add(it, None)));
        let mut after = before.clone();
        anchors.extend(
            chosen
                .iter()
                .flat_map(|(planned, index)| after.add(planned.clone(), Some(*index))),
        );
        self.extend(&mut after, anchors);
        // The pass's matches are better than planned ones, so it first tries to do without their tickets.
        let open_to_change = self.fixed.clone();
        (chosen.iter().flat_map(|it| &it.0.slots))
            .for_each(|&slot| self.fixed[slot as usize] = true);
        let (tickets, with_chosen) = (self.tickets.clone(), self.improve(after, 0.0));
        (self.tickets, self.fixed) = (tickets, open_to_change);
        let margin = UNDOING_MARGIN * ceiling(0.0, self.context.settings);
        match before.is_better_than(&with_chosen, margin) {
            true => before,
            false => self.improve(with_chosen, margin),
        }
    }

    fn improve(&mut self, mut best: Forecast, margin: f32) -> Forecast {
        let mut fruitless = 0;
        while fruitless < FRUITLESS_CHAINS {
            // Each further chain cares more for whom a move takes, and less for the quality of its match.
            let urge = 8_f32.powi(fruitless) / 4.0;
            fruitless += 1;
            let mut current = best.clone();
            for _ in 0..CHAIN {
                if self.reservations.looks_left() == 0 || !self.could_match_more(&current) {
                    return best;
                }
                let moved = self.make_move(&current, urge);
                current = moved
                    .filter(|it| it.players() >= current.players())
                    .unwrap_or(current);
                if current.is_better_than(&best, margin) {
                    (best, fruitless) = (current, 0);
                    break;
                }
            }
        }
        best
    }

    fn left_over(&self, forecast: &Forecast) -> impl Iterator<Item = Slot> {
        self.tickets
            .iter()
            .copied()
            .filter(|&slot| !forecast.taken[slot as usize])
    }

    fn could_match_more(&self, forecast: &Forecast) -> bool {
        let (waiting, settings) = (self.context.waiting, self.context.settings);
        let players: usize = self
            .left_over(forecast)
            .map(|it| usize::from(waiting[it].size))
            .sum();
        players >= settings.players || players > 0 && settings.shape.min_players < settings.players
    }

    /// Gives a ticket that is left over its match, and finds new ones for those whom that displaces.
    fn make_move(&mut self, forecast: &Forecast, urge: f32) -> Option<Forecast> {
        let seed = self.reservations.looks_left();
        let unit = urge * ceiling(0.0, self.context.settings);
        for slot in self.left_over(forecast).collect::<Vec<_>>() {
            let times = &mut self.times_left_over[slot as usize];
            *times = (*times + 1).min(16);
            self.priorities[slot as usize] = unit * (1.0 + f32::from(*times) / 64.0);
        }
        // Those who are left over come first, and then the tickets of a few matches that are drawn at
        // random, so that few matches are broken up.
        for (index, (planned, _)) in forecast.matches.iter().enumerate() {
            let rank = hash((index, seed)) as usize % forecast.matches.len();
            for &slot in &planned.slots {
                self.priorities[slot as usize] = unit * 0.5 / (1 + rank) as f32;
            }
        }
        let anchor = self
            .left_over(forecast)
            .min_by_key(|&slot| hash((seed, slot)))?;
        let Some(found) = self.look(anchor, &self.fixed.clone()) else {
            // It has no match even if it can have any partners.
            self.tickets.retain(|&slot| slot != anchor);
            return None;
        };
        let mut moved = forecast.clone();
        let (mut displaced, waiting) = (moved.add(found, None), self.context.waiting);
        displaced.sort_by_key(|&slot| (waiting[slot].since, Reverse(waiting[slot].size)));
        self.extend(&mut moved, displaced);
        Some(moved)
    }

    fn extend(&mut self, forecast: &mut Forecast, anchors: Vec<Slot>) {
        for anchor in anchors {
            if !forecast.taken[anchor as usize]
                && self.could_match_more(forecast)
                && let Some(found) = self.look(anchor, &forecast.taken)
            {
                forecast.add(found, None);
            }
        }
    }

    /// The best match that the anchor could have in its last second.
    fn look(&mut self, anchor: Slot, taken: &[bool]) -> Option<PlannedMatch> {
        let (settings, now) = (self.context.settings, self.context.now);
        if self.reservations.looks_left() == 0 {
            return None;
        }
        // A look for a large match takes as long as several.
        self.reservations
            .record_looks(1 + settings.players * settings.players / 128);
        let last_second = Duration::from_secs_f32(settings.timeout - FINAL_SECONDS);
        let context = PassContext {
            now: now.max(self.context.waiting[anchor].since + last_second),
            last_chance: Some(&self.priorities),
            ..self.context
        };
        let bounds = SearchBounds {
            anchor,
            context,
            position: context.position(anchor),
            reach: MAX_TICKETS,
            seed: 0,
            exhaustive_tries: 0,
        };
        self.lineups.clear();
        let lineup = self
            .search
            .add_best(bounds, taken, &mut self.lineups)
            .then(|| &self.lineups.list[0])?;
        let found = planned(
            self.search.best_group(),
            lineup,
            (context.now - now).as_secs_f32(),
            context,
        );
        Some(found).filter(|it| it.value > 0.0)
    }
}

/// Values a group that was found some seconds `ahead`, by when its limits will first allow it.
fn planned(
    group: &[Participant],
    lineup: &Lineup,
    ahead: f32,
    context: PassContext,
) -> PlannedMatch {
    let (settings, extent) = (context.settings, Extent::of(group));
    let widened = (settings.skill_window.wait_to_allow(extent.spread()))
        .max(settings.rtt_disparity.wait_to_allow(extent.disparity()));
    let to_spare = group
        .iter()
        .map(|it| it.waited - settings.max_rtt.wait_to_allow(it.rtts.highest()));
    let sooner = to_spare
        .fold(ahead.min(extent.longest_wait - widened), f32::min)
        .max(0.0);
    let cost = lineup.measures.cost + settings.wait_weight * (ahead - sooner);
    let saving =
        |it: &Participant| f32::from(it.size) * (ceiling(it.waited - ahead, settings) - cost);
    PlannedMatch {
        region: lineup.region,
        slots: group.iter().map(|it| it.slot).collect(),
        players: players_in(group),
        value: group.iter().map(saving).sum(),
    }
}
