//! Matches many tickets at once, each in its home region.
//!
//! The tickets of a region are divided into runs, in which nearly any neighbours in rating can play
//! together. Each run is then partitioned into matches, or swept if its teams are not plain.

use std::collections::BTreeMap;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{
    context::PassContext,
    divisions::DivisionNumber,
    hard_rules::HardRules,
    participant::{Participant, players_in},
    partition::{Care, Effort, partition},
    plan::Plan,
    route::RegionNumber,
    settings::Settings,
    slot_lookup::Slot,
    sweep::Sweep,
    wait_cost::estimate_from_density,
};

/// The most tickets in one partition, which keeps its table in the processor's cache.
const MAX_RUN: usize = 1 << 14;

/// For each region and division, the tickets that have that region as their home and can play there
/// now, in order of rating.
pub(super) struct HomeRegions(Vec<(RegionNumber, Vec<Participant>)>);

impl HomeRegions {
    /// Gathers the `due` tickets. If they are a large share of the queue, it gathers all the others
    /// too, since that then adds little work. It leaves out those that are `taken`.
    pub fn gather(context: PassContext, due: &[Slot], taken: &[bool]) -> Self {
        let (waiting, settings) = (context.waiting, context.settings);
        let mut homes = IndexMap::<(DivisionNumber, RegionNumber), Vec<_>, RandomState>::default();
        let has_company = company_filter(context);
        let add = |slot: Slot| {
            let ticket = &waiting[slot];
            let (home, waited) = (ticket.routes[0], ticket.waited(context.now));
            if waited <= settings.timeout && !taken[slot as usize] && has_company(slot) {
                let participant = Participant::new(slot, ticket, home, waited, settings);
                let key = (waiting.profile(slot).division, home.region);
                homes.entry(key).or_default().extend(participant);
            }
        };
        // Reading the tickets by slot and sorting them is quicker than reading them by rating, which
        // misses the cache for each.
        if 4 * due.len() >= waiting.len() {
            waiting.occupied_slots().for_each(add);
        } else {
            due.iter().copied().for_each(add);
        }
        for participants in homes.values_mut() {
            participants.sort_unstable_by_key(Participant::order);
        }
        Self(
            homes
                .into_iter()
                .map(|(key, tickets)| (key.1, tickets))
                .collect(),
        )
    }

    /// Gives each participant a wait cost from the density of the ratings around it.
    pub fn with_wait_costs(mut self, settings: &Settings) -> Self {
        for (_, participants) in &mut self.0 {
            estimate_from_density(participants, settings);
        }
        self
    }

    pub fn participants(&self) -> impl Iterator<Item = &Participant> {
        self.0.iter().flat_map(|home| &home.1)
    }

    /// Adds the best matches that a partition or a sweep of each run finds.
    pub fn add_matches(&self, context: PassContext, plan: &mut Plan) {
        let settings = context.settings;
        let (mut rules, mut sweep) = (HardRules::new(context), Sweep::default());
        let effort = effort(self.0.iter().map(|home| home.1.len()).sum(), settings);
        let has_enough = |tickets: &[Participant]| {
            tickets.len() >= settings.players || players_in(tickets) >= settings.shape.min_players
        };
        for (region, participants) in self.0.iter().filter(|home| has_enough(&home.1)) {
            for run in divide_into_runs(participants, context) {
                if settings.is_plain() {
                    (run.chunks(MAX_RUN))
                        .for_each(|part| partition(*region, part, effort, &mut rules, plan));
                } else {
                    sweep.add_matches(*region, &run, &mut rules, plan);
                }
            }
        }
    }
}

/// Tells whether a ticket's division may have enough players for a match in its home region. In a
/// queue of very many divisions most do not, and a list for each would take longer than all the rest.
fn company_filter(context: PassContext<'_>) -> impl Fn(Slot) -> bool {
    let (waiting, settings) = (context.waiting, context.settings);
    let is_divided = !settings.requirements.dividing.is_empty();
    let mut players = vec![0_u8; if is_divided { waiting.slots() } else { 0 }];
    let (counters, regions) = (players.len(), context.regions.len());
    // Homes that share a counter only let more tickets through.
    let counter = move |slot: Slot| {
        let (division, home) = (
            waiting.profile(slot).division,
            waiting[slot].routes[0].region,
        );
        (division as usize * regions + usize::from(home)) % counters
    };
    for slot in waiting.occupied_slots().take(counters) {
        let count = &mut players[counter(slot)];
        *count = count.saturating_add(waiting[slot].size);
    }
    let fewest = settings.shape.min_players.min(u8::MAX.into());
    move |slot| !is_divided || usize::from(players[counter(slot)]) >= fewest
}

/// The more tickets there are, the closer their ratings, and the less is gained by trying hard.
fn effort(tickets: usize, settings: &Settings) -> Effort {
    let thorough = tickets * settings.players.max(10) <= 300_000;
    let (deferred_players, paths) = match (settings.team_size, thorough) {
        (1, true) => (2, 1),
        (1, false) => (0, 1),
        (_, true) => (6, 2),
        (_, false) => (3, 1),
    };
    Effort {
        deferred_players,
        paths,
        care: if thorough {
            Care::Thorough
        } else {
            Care::Quick
        },
    }
}

/// Divides the tickets of one region by round trip, input device and platform, where those would
/// keep neighbours in rating from playing together.
fn divide_into_runs(region: &[Participant], context: PassContext) -> Vec<Vec<Participant>> {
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
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for participant in region {
        let kind = (
            ((participant.rtts.highest() - lowest) / band) as u32,
            by_input.then(|| traits(participant).input),
            by_platform.then(|| traits(participant).platform),
        );
        runs.entry(kind).or_default().push(*participant);
    }
    runs.into_values().collect()
}
