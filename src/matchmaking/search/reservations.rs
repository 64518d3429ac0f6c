//! What planning ahead keeps between passes: matches that are reserved, and those it foresees.

use super::{
    context::PassContext,
    hard_rules::HardRules,
    plan::{Lineups, Plan},
    route::RegionNumber,
    slot_lookup::Slot,
    wait_cost::FINAL_SECONDS,
};

/// The most looks that planning ahead can take at a stretch.
const MAX_LOOKS: usize = 4096;
/// The looks that each new ticket gives back.
const LOOKS_PER_TICKET: usize = 4;

/// A match for now or later.
#[derive(Clone, Debug)]
pub(super) struct PlannedMatch {
    pub region: RegionNumber,
    pub slots: Vec<Slot>,
    pub players: usize,
    /// What it saves its players, compared with timing out.
    pub value: f32,
}

#[derive(Debug, Default)]
pub(super) struct Reservations {
    /// These are made as soon as their limits allow, and no other match gets their tickets.
    pub reserved: Vec<PlannedMatch>,
    /// The last plan for the other tickets, which binds nobody. The next plan starts from it.
    pub foreseen: Option<Vec<PlannedMatch>>,
    looks_taken: usize,
}

impl Reservations {
    /// Drops all plans, as the queue has changed in a way that they did not foresee.
    pub fn clear(&mut self) {
        self.reserved.clear();
        self.foreseen = None;
    }

    pub fn record_insert(&mut self) {
        self.clear();
        self.looks_taken = self.looks_taken.saturating_sub(LOOKS_PER_TICKET);
    }

    pub fn record_removal(&mut self, slot: Slot) {
        for matches in self.foreseen.iter_mut().chain([&mut self.reserved]) {
            matches.retain(|it| !it.slots.contains(&slot));
        }
    }

    pub fn looks_left(&self) -> usize {
        MAX_LOOKS.saturating_sub(self.looks_taken)
    }

    pub fn record_looks(&mut self, looks: usize) {
        self.looks_taken += looks;
    }

    /// Adds to `plan` the reserved matches that are allowed now, and marks the tickets of the others
    /// as taken. One that is still not allowed in a ticket's last second is given up.
    pub fn redeem(&mut self, context: PassContext, plan: &mut Plan) {
        let (mut rules, mut lineups) = (HardRules::new(context), Lineups::default());
        self.release(plan);
        self.reserved.retain(|PlannedMatch { region, slots, .. }| {
            let group: Option<Vec<_>> = slots
                .iter()
                .map(|&slot| context.participant(slot, *region))
                .collect();
            lineups.clear();
            if group.is_some_and(|group| lineups.try_add(*region, &group, 0, &mut rules)) {
                plan.take(&lineups.list[0], &lineups);
                return false;
            }
            let last_second = context.settings.timeout - FINAL_SECONDS;
            let has_time = slots
                .iter()
                .all(|&it| context.waiting[it].waited(context.now) < last_second);
            slots
                .iter()
                .for_each(|&slot| plan.taken[slot as usize] = has_time);
            has_time
        });
    }

    /// Takes back the marks that [`Self::redeem`] set, so that only matched tickets are taken.
    pub fn release(&self, plan: &mut Plan) {
        for &slot in self.reserved.iter().flat_map(|it| &it.slots) {
            plan.taken[slot as usize] = false;
        }
    }
}
