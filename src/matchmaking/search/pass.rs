//! One pass: price the tickets that are due, plan the matches, and take them out of the pool.

use super::{
    bulk::HomeRegions,
    estimator::{WaitCostEstimator, refresh_sample},
    greedy::{match_greedily, most_scored_anchors},
    outcome::{Grouping, Pass, Placed},
    plan::{Plan, ScorerOutcome},
    scorer_batch::ScorerBatch,
    slot_lookup::Slot,
    state::Search,
    tuning::REFUSAL_PREMIUM,
    wait_cost::{FINAL_SECONDS, from_estimate},
    wait_history,
};
use crate::{
    Timestamp,
    matchmaking::{OnFailure, ScoreError, Scorer},
};

/// The most tickets that one pass appraises. With more due, it prices them as a crowd.
const MAX_ESTIMATES: usize = 512;
/// The most tickets that a pass searches around after a sweep. The others stay due.
const MAX_ANCHORS: usize = 1 << 13;
/// An estimate changes slowly, so it serves for several looks.
const LOOKS_PER_ESTIMATE: u8 = 4;

impl Search {
    /// Makes the matches that are worth making at `now`, and removes their tickets.
    pub fn pass(&mut self, now: Timestamp, scorer: Option<&mut dyn Scorer>) -> Pass {
        self.last_pass = now;
        let due = self
            .context(now)
            .unexpired()
            .filter(|&(_, ticket, waited)| waited >= ticket.next_look);
        let mut anchors: Vec<Slot> = due.map(|(slot, ..)| slot).collect();
        let scored = scorer.map(|scorer| self.scored_plan(&mut anchors, now, scorer));
        let (plan, failure) = scored
            .transpose()
            .map_or_else(|failure| (None, Some(failure)), |plan| (plan, None));
        if !anchors.is_empty() {
            self.held = failure.is_some() && self.queue.rules.on_failure == OnFailure::Hold;
        }
        let plan = match plan {
            Some(plan) => plan,
            None if self.held => Plan::new(self.waiting.slots()),
            None => self.plan(&mut anchors, now),
        };
        self.schedule(&anchors, &plan, now);
        Pass {
            matches: self.remove_matched(&plan, now),
            failure,
        }
    }

    /// A sweep weighs too many groupings to ask a scorer about each, so this is an auction alone.
    fn scored_plan(
        &mut self,
        anchors: &mut Vec<Slot>,
        now: Timestamp,
        scorer: &mut dyn Scorer,
    ) -> Result<Plan, ScoreError> {
        let mut plan = Plan::new(self.waiting.slots());
        if anchors.len() > MAX_ESTIMATES {
            self.store_wait_costs(&HomeRegions::with_wait_costs(self.context(now)), &plan);
        }
        self.keep_longest_due(anchors, most_scored_anchors(self.settings.players));
        self.update_wait_costs(anchors, now);
        match_greedily(
            self.context(now),
            anchors,
            Some(&mut ScorerBatch::new(scorer, &self.queue)),
            &mut plan,
        )?;
        Ok(plan)
    }

    /// Leaves in `anchors` those that it has searched around.
    fn plan(&mut self, anchors: &mut Vec<Slot>, now: Timestamp) -> Plan {
        if anchors.len() > MAX_ESTIMATES {
            let homes = HomeRegions::with_wait_costs(self.context(now));
            let plan = homes.partition(self.context(now));
            self.store_wait_costs(&homes, &plan);
            drop(homes);
            anchors.retain(|&slot| !plan.taken[slot as usize]);
            self.keep_longest_due(anchors, MAX_ANCHORS);
            self.update_wait_costs(anchors, now);
            return self.complete(plan, anchors, now);
        }
        self.update_wait_costs(anchors, now);
        let greedy = self.complete(Plan::new(self.waiting.slots()), anchors, now);
        // Taking the best match first can strand its neighbours, which a sweep would not.
        let new = anchors
            .iter()
            .filter(|&&slot| self.waiting[slot].is_new())
            .count();
        if greedy.matches.list.is_empty() || 2 * new < self.waiting.len() {
            return greedy;
        }
        let partitioned = self.complete(
            HomeRegions::gather(self.context(now)).partition(self.context(now)),
            anchors,
            now,
        );
        if partitioned.gain() > greedy.gain() {
            partitioned
        } else {
            greedy
        }
    }

    fn complete(&self, mut plan: Plan, anchors: &[Slot], now: Timestamp) -> Plan {
        match_greedily(self.context(now), anchors, None, &mut plan)
            .expect("only a scorer can fail");
        plan
    }

    fn keep_longest_due(&self, anchors: &mut Vec<Slot>, most: usize) {
        if anchors.len() > most {
            let mut due: Vec<_> = anchors
                .iter()
                .map(|&slot| (self.waiting[slot].due(), slot))
                .collect();
            let (first, ..) = due.select_nth_unstable(most);
            *anchors = first.iter().map(|pair| pair.1).collect();
        }
    }

    fn store_wait_costs(&mut self, homes: &HomeRegions, plan: &Plan) {
        for participant in homes
            .participants()
            .filter(|participant| !plan.taken[participant.slot as usize])
        {
            self.waiting[participant.slot].wait_cost = participant.wait_cost;
        }
    }

    fn update_wait_costs(&mut self, anchors: &[Slot], now: Timestamp) {
        if anchors.is_empty() {
            return;
        }
        let (settings, regions) = (&self.settings, self.regions.len());
        refresh_sample(&mut self.arrivals, now, regions, settings);
        let mut estimator = WaitCostEstimator::new(&self.arrivals, regions, settings);
        let mut estimates = 0..MAX_ESTIMATES;
        for &slot in anchors {
            let ticket = &mut self.waiting[slot];
            let waited = ticket.waited(now);
            let stale =
                ticket.looks.is_multiple_of(LOOKS_PER_ESTIMATE) || waited > 0.9 * settings.timeout;
            if (stale || ticket.estimate.is_none()) && estimates.next().is_some() {
                ticket.estimate = Some(estimator.estimate(ticket, waited));
            }
            let wait_cost = ticket.estimate.map_or(ticket.wait_cost, |estimate| {
                from_estimate(estimate, ticket.size, waited, settings)
            });
            // The matches that it counted on are being refused, so it has to take dearer ones.
            let raised = wait_cost * REFUSAL_PREMIUM.powi(ticket.refusals.min(32).into());
            ticket.wait_cost = raised
                .min(settings.unmatched_cost)
                .max(wait_cost)
                .max(from_estimate(0.0, ticket.size, waited, settings));
        }
    }

    /// Sets when each anchor that stays is looked at again.
    fn schedule(&mut self, anchors: &[Slot], plan: &Plan, now: Timestamp) {
        let final_wait = self.settings.timeout - FINAL_SECONDS;
        for &slot in anchors.iter().filter(|&&slot| !plan.taken[slot as usize]) {
            let ticket = &mut self.waiting[slot];
            let waited = ticket.waited(now);
            ticket.looks = ticket.looks.wrapping_add(1);
            // A larger match has more members to find it, so each can look less often.
            let interval = if self.settings.players == 2 { 1.0 } else { 2.5 };
            let interval = if ticket.always_refused {
                2.0 * interval
            } else {
                interval
            };
            ticket.next_look = if waited < final_wait {
                final_wait.min(waited + f32::min(interval, self.settings.timeout / 8.0))
            } else {
                waited + FINAL_SECONDS / 4.0
            };
        }
        for &(slot, outcome) in &plan.refused {
            let ticket = &mut self.waiting[slot];
            ticket.refusals = ticket.refusals.saturating_add(1);
            ticket.always_refused |= outcome == ScorerOutcome::Refused;
        }
    }

    fn remove_matched(&mut self, plan: &Plan, now: Timestamp) -> Vec<Grouping> {
        let places = plan.matches.all_tickets();
        for place in places
            .iter()
            .step_by(places.len() / wait_history::REMEMBERED + 1)
        {
            self.wait_history.record(&self.waiting[place.slot], now);
        }
        let matches = plan.matches.list.iter().map(|lineup| {
            let tickets = plan.matches.tickets_of(lineup).iter().map(|place| {
                let ticket = self.waiting.remove(place.slot);
                Placed {
                    key: ticket.key,
                    party: ticket.party,
                    since: ticket.since,
                    team: place.team.into(),
                }
            });
            Grouping {
                tickets: tickets.collect(),
                at: now,
                region: self.regions.name(lineup.region).clone(),
                cost: lineup.measures.cost,
                spread: lineup.measures.spread,
                team_gap: lineup.measures.team_gap,
                quality: lineup.quality,
            }
        });
        let matches = matches.collect();
        self.next_look = self
            .context(now)
            .unexpired()
            .map(|(_, ticket, _)| ticket.due())
            .min();
        matches
    }
}
