//! Sorts many tickets into crowds whose members can nearly all play together, and sweeps each.

use super::{
    context::PassContext,
    hard_rules::HardRules,
    participant::Participant,
    partition::{Effort, partition},
    plan::Plan,
    route::RegionNumber,
    wait_cost::estimate_from_density,
};

/// The most tickets in one sweep, which keeps its table in the cache.
const MAX_RUN: usize = 1 << 14;

/// The tickets that can play in their home region now, by lane and in order of rating.
pub(super) struct HomeRegions(Vec<Vec<Participant>>);

impl HomeRegions {
    pub fn gather(context: PassContext) -> Self {
        let mut regions = vec![Vec::new(); context.regions.len()];
        for (slot, ticket, waited) in context.unexpired() {
            let home = ticket.routes[0];
            regions[usize::from(home.region)].extend(Participant::new(
                slot,
                ticket,
                home,
                waited,
                context.settings,
            ));
        }
        regions
            .iter_mut()
            .for_each(|region| region.sort_unstable_by_key(Participant::order));
        Self(regions)
    }

    /// The crowds, with every ticket priced from the density of its lane.
    pub fn with_wait_costs(context: PassContext) -> Self {
        let mut homes = Self::gather(context);
        homes
            .0
            .iter_mut()
            .for_each(|region| estimate_from_density(region, context.settings));
        homes
    }

    pub fn participants(&self) -> impl Iterator<Item = &Participant> {
        self.0.iter().flatten()
    }

    pub fn partition(&self, context: PassContext) -> Plan {
        let mut plan = Plan::new(context.waiting.slots());
        let mut rules = HardRules::new(context.waiting, context.settings);
        let effort = effort(context);
        for (region, participants) in (0..=RegionNumber::MAX).zip(&self.0) {
            for run in divide(participants, context) {
                for part in run.chunks(MAX_RUN) {
                    partition(region, part, effort, &mut rules, &mut plan);
                }
            }
        }
        plan
    }
}

/// The longer the queue, the closer its neighbours and the less there is to gain by trying hard.
fn effort(context: PassContext) -> Effort {
    let thorough = context.waiting.len() * context.settings.players.max(10) <= 300_000;
    let (deferred_players, paths) = match (context.settings.team_size, thorough) {
        (1, true) => (2, 1),
        (1, false) => (0, 1),
        (_, true) => (6, 2),
        (_, false) => (3, 1),
    };
    Effort {
        deferred_players,
        paths,
        quick: !thorough,
    }
}

/// Divides a lane by round trip, input device and platform, where they would keep neighbours apart.
fn divide(region: &[Participant], context: PassContext) -> Vec<Vec<Participant>> {
    let settings = context.settings;
    let traits = |participant: &Participant| context.waiting[participant.slot].traits;
    let demands = || {
        region
            .iter()
            .filter(|participant| participant.demanding)
            .map(traits)
    };
    let by_input =
        settings.mixed_input_weight > 0.0 || demands().any(|traits| traits.same_input_only);
    let by_platform = demands().any(|traits| traits.same_platform_only);
    let shortest_wait = region
        .iter()
        .map(|participant| participant.waited)
        .fold(f32::MAX, f32::min);
    let band = settings.rtt_disparity.after(shortest_wait);
    let lowest = region
        .iter()
        .map(|participant| participant.rtts.highest())
        .fold(f32::MAX, f32::min);
    let mut homes = std::collections::BTreeMap::<_, Vec<_>>::new();
    for participant in region {
        let kind = (
            ((participant.rtts.highest() - lowest) / band) as u32,
            by_input.then(|| traits(participant).input),
            by_platform.then(|| traits(participant).platform),
        );
        homes.entry(kind).or_default().push(*participant);
    }
    homes.into_values().collect()
}
