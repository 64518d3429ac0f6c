//! One pass: price the tickets that are due, plan the matches, and take them out of the pool.

use super::{
    Grouping, Pass, Placed, Search,
    appraiser::{Appraiser, reprice},
    auction::{Reception, auction, most_scored_anchors},
    crowd::Crowds,
    draft::Plan,
    outlook,
    panel::Panel,
    pool::Slot,
    price::{LAST_CALL_SECONDS, settle},
    tuning::REFUSAL_PREMIUM,
};
use crate::{
    Timestamp,
    matchmaking::{OnFailure, ScoreError, Scorer},
};

/// The most tickets that one pass appraises. With more due, it prices them as a crowd.
const MAX_APPRAISALS: usize = 512;
/// The most tickets that a pass searches around after a sweep. The others stay due.
const MAX_ANCHORS: usize = 1 << 13;
/// An estimate changes slowly, so it serves for several looks.
const LOOKS_AN_APPRAISAL: u8 = 4;

impl Search {
    /// Makes the matches that are worth making at `now`, and removes their tickets.
    pub fn pass(&mut self, now: Timestamp, scorer: Option<&mut dyn Scorer>) -> Pass {
        self.last_pass = now;
        let due = self
            .view(now)
            .waiting()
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
            None if self.held => Plan::new(self.pool.slots()),
            None => self.plan(&mut anchors, now),
        };
        self.schedule(&anchors, &plan, now);
        Pass {
            matches: self.carry_out(&plan, now),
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
        let mut plan = Plan::new(self.pool.slots());
        if anchors.len() > MAX_APPRAISALS {
            self.adopt_prices(&Crowds::priced(self.view(now)), &plan);
        }
        self.keep_longest_due(anchors, most_scored_anchors(self.terms.players));
        self.appraise(anchors, now);
        auction(
            self.view(now),
            anchors,
            Some(&mut Panel::new(scorer, &self.queue)),
            &mut plan,
        )?;
        Ok(plan)
    }

    /// Leaves in `anchors` those that it has searched around.
    fn plan(&mut self, anchors: &mut Vec<Slot>, now: Timestamp) -> Plan {
        if anchors.len() > MAX_APPRAISALS {
            let crowds = Crowds::priced(self.view(now));
            let plan = crowds.sweep(self.view(now));
            self.adopt_prices(&crowds, &plan);
            drop(crowds);
            anchors.retain(|&slot| !plan.taken[slot as usize]);
            self.keep_longest_due(anchors, MAX_ANCHORS);
            self.appraise(anchors, now);
            return self.complete(plan, anchors, now);
        }
        self.appraise(anchors, now);
        let auctioned = self.complete(Plan::new(self.pool.slots()), anchors, now);
        // Taking the best match first can strand its neighbours, which a sweep would not.
        let new = anchors
            .iter()
            .filter(|&&slot| self.pool[slot].is_new())
            .count();
        if auctioned.matches.list.is_empty() || 2 * new < self.pool.len() {
            return auctioned;
        }
        let swept = self.complete(
            Crowds::gather(self.view(now)).sweep(self.view(now)),
            anchors,
            now,
        );
        if swept.gain() > auctioned.gain() {
            swept
        } else {
            auctioned
        }
    }

    fn complete(&self, mut plan: Plan, anchors: &[Slot], now: Timestamp) -> Plan {
        auction(self.view(now), anchors, None, &mut plan).expect("only a scorer can fail");
        plan
    }

    fn keep_longest_due(&self, anchors: &mut Vec<Slot>, most: usize) {
        if anchors.len() > most {
            let mut due: Vec<_> = anchors
                .iter()
                .map(|&slot| (self.pool[slot].due(), slot))
                .collect();
            let (first, ..) = due.select_nth_unstable(most);
            *anchors = first.iter().map(|pair| pair.1).collect();
        }
    }

    fn adopt_prices(&mut self, crowds: &Crowds, plan: &Plan) {
        for entrant in crowds
            .entrants()
            .filter(|entrant| !plan.taken[entrant.slot as usize])
        {
            self.pool[entrant.slot].price = entrant.price;
        }
    }

    fn appraise(&mut self, anchors: &[Slot], now: Timestamp) {
        if anchors.is_empty() {
            return;
        }
        let (terms, lanes) = (&self.terms, self.regions.len());
        reprice(&mut self.arrivals, now, lanes, terms);
        let mut appraiser = Appraiser::new(&self.arrivals, lanes, terms);
        let mut appraisals = 0..MAX_APPRAISALS;
        for &slot in anchors {
            let ticket = &mut self.pool[slot];
            let waited = ticket.waited(now);
            let stale =
                ticket.looks.is_multiple_of(LOOKS_AN_APPRAISAL) || waited > 0.9 * terms.timeout;
            if (stale || ticket.estimate.is_none()) && appraisals.next().is_some() {
                ticket.estimate = Some(appraiser.estimate(ticket, waited));
            }
            let price = ticket.estimate.map_or(ticket.price, |estimate| {
                settle(estimate, ticket.size, waited, terms)
            });
            // The matches that it counted on are being refused, so it has to take dearer ones.
            let raised = price * REFUSAL_PREMIUM.powi(ticket.refusals.min(32).into());
            ticket.price =
                raised
                    .min(terms.unmatched)
                    .max(price)
                    .max(settle(0.0, ticket.size, waited, terms));
        }
    }

    /// Sets when each anchor that stays is looked at again.
    fn schedule(&mut self, anchors: &[Slot], plan: &Plan, now: Timestamp) {
        let last_call = self.terms.timeout - LAST_CALL_SECONDS;
        for &slot in anchors.iter().filter(|&&slot| !plan.taken[slot as usize]) {
            let ticket = &mut self.pool[slot];
            let waited = ticket.waited(now);
            ticket.looks = ticket.looks.wrapping_add(1);
            // A larger match has more members to find it, so each can look less often.
            let interval = if self.terms.players == 2 { 1.0 } else { 2.5 };
            let interval = if ticket.shunned {
                2.0 * interval
            } else {
                interval
            };
            ticket.next_look = if waited < last_call {
                last_call.min(waited + f32::min(interval, self.terms.timeout / 8.0))
            } else {
                waited + LAST_CALL_SECONDS / 4.0
            };
        }
        for &(slot, reception) in &plan.refused {
            let ticket = &mut self.pool[slot];
            ticket.refusals = ticket.refusals.saturating_add(1);
            ticket.shunned |= reception == Reception::Refused;
        }
    }

    fn carry_out(&mut self, plan: &Plan, now: Timestamp) -> Vec<Grouping> {
        let places = plan.matches.all_places();
        for place in places
            .iter()
            .step_by(places.len() / outlook::REMEMBERED + 1)
        {
            self.waits.record(&self.pool[place.slot], now);
        }
        let matches = plan.matches.list.iter().map(|draft| {
            let tickets = plan.matches.places(draft).iter().map(|place| {
                let ticket = self.pool.remove(place.slot);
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
                region: self.regions.name(draft.lane).clone(),
                cost: draft.figures.cost,
                spread: draft.figures.spread,
                team_gap: draft.figures.team_gap,
                quality: draft.quality,
            }
        });
        let matches = matches.collect();
        self.next_look = self
            .view(now)
            .waiting()
            .map(|(_, ticket, _)| ticket.due())
            .min();
        matches
    }
}
