//! One pass: takes the tickets that are due, plans their matches, and removes the matched tickets.

use smallvec::SmallVec;

use super::{
    bulk::HomeRegions,
    context::PassContext,
    estimator::{WaitCostEstimator, refresh_sample},
    greedy::{Anchors, match_greedily, most_scored_anchors},
    look_ahead::look_ahead,
    outcome::{Backfill, Grouping, Pass, Placed},
    plan::{Plan, ScorerOutcome},
    schedule::{next_look, postponed_look},
    scorer_batch::ScorerBatch,
    slot_lookup::Slot,
    state::Search,
    ticket::Standing,
    tuning::REFUSAL_PREMIUM,
    wait_cost::{FINAL_SECONDS, from_estimate},
    wait_history::{self, WaitEnding},
};
use crate::{
    Timestamp,
    matchmaking::{OnFailure, ScoreError, Scorer},
};

/// A pass with no more than this many tickets due never works in bulk.
const MIN_BULK: usize = 512;
/// The most looks of a pass without a scorer. It postpones the others.
const MAX_ANCHORS: usize = 1 << 13;
/// An estimate of a wait cost changes slowly, so it serves for this many looks.
const LOOKS_PER_ESTIMATE: u8 = 4;
/// A pass works out the scarcity of this many recent arrivals, and of more if it is a large one.
const MIN_SCARCITIES: usize = 64;

/// The tickets that one pass starts from.
struct Due {
    slots: Vec<Slot>,
    /// The anchors of the open matches.
    open_matches: Vec<Slot>,
    /// Whether they are so many that the pass works in bulk first.
    is_bulk: bool,
    /// Whether at least half of the queue is new.
    is_mostly_new: bool,
}

impl Search {
    /// Makes the matches that are worth making at `now`, and removes their tickets.
    pub fn pass(&mut self, now: Timestamp, scorer: Option<&mut dyn Scorer>) -> Pass {
        self.last_pass = now;
        let due = self.take_due(now);
        if !due.slots.is_empty() {
            self.held = false;
        }
        let mut pass = Pass::default();
        match scorer.map(|it| self.match_with_scorer(&due, now, it, &mut pass)) {
            Some(Ok(())) => {}
            Some(Err(failure)) if self.queue.rules.on_failure == OnFailure::Hold => {
                (self.held, pass.failure) = (true, Some(failure));
            }
            unscored => {
                pass.failure = unscored.and_then(Result::err);
                self.match_without_scorer(due, now, &mut pass);
            }
        }
        self.waiting.drop_outdated_timers();
        pass
    }

    fn take_due(&mut self, now: Timestamp) -> Due {
        let length = self.waiting.len();
        let early = self.schedule.early_looks(length);
        let slots = self.waiting.take_due(now, early, &self.settings);
        self.schedule.record_pass(slots.len(), length);
        let is_bulk =
            slots.len() > MAX_ANCHORS || slots.len() > MIN_BULK && 2 * slots.len() >= length;
        let new = slots.iter().filter(|&&slot| self.waiting[slot].is_new());
        Due {
            is_bulk,
            is_mostly_new: !is_bulk && 2 * new.count() >= length,
            slots,
            open_matches: self.take_due_matches(now),
        }
    }

    /// A partition weighs too many groups to ask a scorer about each, so this only looks around
    /// single tickets.
    fn match_with_scorer(
        &mut self,
        due: &Due,
        now: Timestamp,
        scorer: &mut dyn Scorer,
        pass: &mut Pass,
    ) -> Result<(), ScoreError> {
        self.reservations.clear();
        let mut plan = Plan::new(self.waiting.slots());
        if due.is_bulk {
            let homes = HomeRegions::gather(self.context(now), &due.slots, &plan.taken);
            self.store_wait_costs(&homes.with_wait_costs(&self.settings), &plan);
        }
        let tickets = self.begin_looks(due, most_scored_anchors(self.settings.players), now);
        let mut scorer = ScorerBatch::new(scorer, &self.queue);
        let anchors = self.anchors(&tickets, due, now);
        match_greedily(self.context(now), anchors, Some(&mut scorer), &mut plan)?;
        self.end_looks(due, &tickets, &plan, now);
        self.remove_matched(&plan, now, pass);
        Ok(())
    }

    fn match_without_scorer(&mut self, mut due: Due, now: Timestamp, pass: &mut Pass) {
        if due.is_bulk {
            self.match_in_bulk(&mut due, now, pass);
        }
        let tickets = self.begin_looks(&due, MAX_ANCHORS, now);
        let mut reservations = std::mem::take(&mut self.reservations);
        let (context, anchors) = (self.context(now), self.anchors(&tickets, &due, now));
        let mut plan = Plan::new(self.waiting.slots());
        let had_reservations = !reservations.reserved.is_empty();
        if had_reservations {
            reservations.redeem(context, &mut plan);
        }
        match_unscored(context, anchors, &mut plan);
        // Taking the best match first can leave its neighbours with none, which a partition avoids.
        if due.is_mostly_new && !had_reservations && !plan.matches.list.is_empty() {
            let mut other = Plan::new(self.waiting.slots());
            HomeRegions::gather(context, &due.slots, &other.taken).add_matches(context, &mut other);
            match_unscored(context, anchors, &mut other);
            if other.gain() > plan.gain() {
                plan = other;
            }
        }
        if plan.matches.list.is_empty() {
            // There is nothing that could strand anyone.
        } else if anchors.arrivals_have_stopped {
            look_ahead(context, &mut plan, &mut reservations);
        } else {
            reservations.foreseen = None;
        }
        reservations.release(&mut plan);
        self.reservations = reservations;
        self.end_looks(&due, &tickets, &plan, now);
        self.remove_matched(&plan, now, pass);
    }

    /// Matches the `due` tickets within their home regions, and leaves in `due` what remains.
    fn match_in_bulk(&mut self, due: &mut Due, now: Timestamp, pass: &mut Pass) {
        self.reservations.clear();
        let (context, mut plan) = (self.context(now), Plan::new(self.waiting.slots()));
        // The partition would leave nobody for the open seats, which gain more than a new match.
        match_unscored(context, self.anchors(&[], due, now), &mut plan);
        let homes =
            HomeRegions::gather(context, &due.slots, &plan.taken).with_wait_costs(&self.settings);
        homes.add_matches(context, &mut plan);
        self.store_wait_costs(&homes, &plan);
        drop(homes);
        for slots in [&mut due.slots, &mut due.open_matches] {
            slots.retain(|&slot| !plan.taken[slot as usize]);
        }
        self.remove_matched(&plan, now, pass);
    }

    fn anchors<'a>(&self, tickets: &'a [Slot], due: &'a Due, now: Timestamp) -> Anchors<'a> {
        Anchors {
            tickets,
            open_matches: &due.open_matches,
            arrivals_have_stopped: self.arrivals.have_stopped(now, &self.settings),
        }
    }

    /// Keeps the wait costs that came from the density of `homes`, for the tickets that stay.
    fn store_wait_costs(&mut self, homes: &HomeRegions, plan: &Plan) {
        for staying in homes.participants() {
            if !plan.taken[staying.slot as usize] {
                self.waiting.set_wait_cost(staying.slot, staying.wait_cost);
            }
        }
    }

    /// Returns the anchors of the pass, with fresh wait costs: the `most` tickets that have been
    /// due for longest. Every due ticket gets the time of its next look.
    fn begin_looks(&mut self, due: &Due, most: usize, now: Timestamp) -> Vec<Slot> {
        let settings = &self.settings;
        let mut anchors = due.slots.clone();
        if anchors.len() > most {
            let with_time = |&slot: &Slot| (self.waiting[slot].next_look(), slot);
            let mut by_time: Vec<_> = anchors.iter().map(with_time).collect();
            by_time.sort_unstable();
            for (rank, (_, slot)) in by_time.drain(most..).enumerate() {
                let next_look = postponed_look(rank, self.waiting[slot].waited(now), settings);
                self.waiting.set_next_look(slot, next_look, settings);
            }
            anchors = by_time.into_iter().map(|(_, slot)| slot).collect();
        }
        let length = self.waiting.len();
        self.schedule.record_length(length);
        for &slot in &anchors {
            let ticket = &self.waiting[slot];
            let next_look = next_look(ticket, ticket.waited(now), length, settings);
            self.waiting.set_next_look(slot, next_look, settings);
        }
        // In bulk, the anchors keep the rougher wait cost that came from the density.
        if !due.is_bulk {
            self.update_estimates(&anchors, now);
        }
        self.update_wait_costs(&anchors, now);
        anchors
    }

    fn update_estimates(&mut self, anchors: &[Slot], now: Timestamp) {
        let (settings, regions) = (&self.settings, self.regions.len());
        let needs_estimate = |&slot: &Slot| {
            let ticket = &self.waiting[slot];
            let waited = ticket.waited(now);
            let is_outdated = ticket.estimate().is_none()
                || ticket.looks.is_multiple_of(LOOKS_PER_ESTIMATE)
                || waited > 0.9 * settings.timeout;
            // An estimate is of no use before the ticket can play anywhere, or in its final seconds.
            let useful = ticket.first_playable_wait(settings)..settings.timeout - FINAL_SECONDS;
            is_outdated && useful.contains(&waited)
        };
        let slots: Vec<Slot> = anchors.iter().copied().filter(needs_estimate).collect();
        if slots.is_empty() {
            return;
        }
        let scarcities = MIN_SCARCITIES + slots.len() / 8;
        refresh_sample(&mut self.arrivals, now, scarcities, regions, settings);
        let mut estimator = WaitCostEstimator::new(&self.arrivals, regions, settings);
        for slot in slots {
            let marks = self.waiting.profile(slot).marks;
            let ticket = &mut self.waiting[slot];
            ticket.set_estimate(estimator.estimate(ticket, marks, ticket.waited(now)));
        }
    }

    fn update_wait_costs(&mut self, anchors: &[Slot], now: Timestamp) {
        let settings = &self.settings;
        for &slot in anchors {
            let ticket = &self.waiting[slot];
            let waited = ticket.waited(now);
            let cost_from = |estimate| from_estimate(estimate, ticket.size, waited, settings);
            let usual = ticket.estimate().map_or(ticket.wait_cost, cost_from);
            // A scorer refuses the matches that the ticket counted on, so it must take costlier ones.
            let raised = usual * REFUSAL_PREMIUM.powi(ticket.refusals.min(32).into());
            let wait_cost = raised.min(settings.unmatched_cost).max(usual);
            let wait_cost = wait_cost.max(cost_from(0.0));
            self.waiting.set_wait_cost(slot, wait_cost);
        }
    }

    /// Notes how the look at each anchor ended.
    fn end_looks(&mut self, due: &Due, anchors: &[Slot], plan: &Plan, now: Timestamp) {
        let is_behind = anchors.len() < due.slots.len();
        for &slot in anchors {
            let ticket = &mut self.waiting[slot];
            ticket.looks = ticket.looks.wrapping_add(1);
            if plan.taken[slot as usize] {
                self.schedule
                    .record_match(ticket.waited(now), is_behind, &self.settings);
            }
        }
        for &(slot, outcome) in &plan.refused {
            let ticket = &mut self.waiting[slot];
            ticket.refusals = ticket.refusals.saturating_add(1);
            if outcome == ScorerOutcome::Refused && !ticket.is_playing() {
                ticket.standing = Standing::AlwaysRefused;
            }
        }
    }

    /// Takes the plan's tickets and open matches out of the search, and adds its matches to `pass`.
    fn remove_matched(&mut self, plan: &Plan, now: Timestamp, pass: &mut Pass) {
        let (lineups, matched) = (&plan.matches, plan.matches.all_tickets());
        let stride = matched.len() / wait_history::REMEMBERED + 1;
        for member in matched
            .iter()
            .step_by(stride)
            .filter(|it| !self.waiting[it.slot].is_playing())
        {
            let (ticket, profile) = (
                &self.waiting[member.slot],
                self.waiting.profile(member.slot),
            );
            self.wait_history
                .record(ticket, profile, WaitEnding::Matched, now);
        }
        // These need the tickets' slots, so they are read before the tickets leave.
        let (context, mut details, mut roles) = (self.context(now), Vec::new(), Vec::new());
        if self.settings.keeps_profiles || !self.open_matches.is_empty() {
            details.extend(lineups.list.iter().map(|lineup| {
                let key = lineups.open_match_of(lineup, context).map(|open| open.key);
                (key, lineups.chosen_values(lineup, context))
            }));
            roles.extend(
                matched
                    .iter()
                    .map(|it| self.waiting.profile(it.slot).roles(it.seating).cloned()),
            );
        }
        let (mut details, mut roles) = (details.into_iter(), roles.into_iter());
        let mut removed = self
            .waiting
            .remove_many(matched.iter().map(|it| it.slot), &plan.taken);
        pass.matches.reserve(lineups.list.len());
        for lineup in &lineups.list {
            let members = lineups.tickets_of(lineup).iter().zip(&mut removed);
            let mut tickets = SmallVec::with_capacity(lineups.tickets_of(lineup).len());
            for (member, ticket) in members {
                let roles = roles.next().flatten().unwrap_or_default();
                if !ticket.is_playing() {
                    let (key, party, since) = (ticket.key, ticket.party, ticket.since);
                    tickets.push(Placed {
                        key,
                        party,
                        since,
                        team: member.team.into(),
                        roles,
                    });
                }
            }
            let (open_match, chosen) = details.next().unwrap_or_default();
            let grouping = Grouping {
                tickets,
                at: now,
                region: self.regions.name(lineup.region).clone(),
                cost: lineup.measures.cost,
                spread: lineup.measures.spread,
                team_gap: lineup.measures.team_gap,
                quality: lineup.quality,
                chosen,
            };
            match open_match.and_then(|key| self.open_matches.remove(key)) {
                Some(open) => pass.backfills.push(Backfill {
                    key: open.key,
                    newcomers: grouping,
                }),
                None => pass.matches.push(grouping),
            }
        }
    }
}

fn match_unscored(context: PassContext, anchors: Anchors, plan: &mut Plan) {
    match_greedily(context, anchors, None, plan).expect("only a scorer can fail");
}
