//! Sorts many tickets into crowds whose members can nearly all play together, and sweeps each.

use super::{
    View,
    draft::Plan,
    lane::Entrant,
    price::price_crowd,
    referee::Referee,
    route::LaneId,
    sweep::{Effort, sweep},
};

/// The most tickets in one sweep, which keeps its table in the cache.
const MAX_SWEEP: usize = 1 << 14;

/// The tickets that can play in their home region now, by lane and in order of rating.
pub(super) struct Crowds(Vec<Vec<Entrant>>);

impl Crowds {
    pub fn gather(view: View) -> Self {
        let mut lanes = vec![Vec::new(); view.regions.len()];
        for (slot, ticket, waited) in view.waiting() {
            let home = ticket.routes[0];
            lanes[usize::from(home.lane)]
                .extend(Entrant::new(slot, ticket, home, waited, view.terms));
        }
        lanes
            .iter_mut()
            .for_each(|lane| lane.sort_unstable_by_key(Entrant::order));
        Self(lanes)
    }

    /// The crowds, with every ticket priced from the density of its lane.
    pub fn priced(view: View) -> Self {
        let mut crowds = Self::gather(view);
        crowds
            .0
            .iter_mut()
            .for_each(|lane| price_crowd(lane, view.terms));
        crowds
    }

    pub fn entrants(&self) -> impl Iterator<Item = &Entrant> {
        self.0.iter().flatten()
    }

    pub fn sweep(&self, view: View) -> Plan {
        let mut plan = Plan::new(view.pool.slots());
        let mut referee = Referee::new(view.pool, view.terms);
        let effort = effort(view);
        for (lane, entrants) in (0..=LaneId::MAX).zip(&self.0) {
            for crowd in divide(entrants, view) {
                for part in crowd.chunks(MAX_SWEEP) {
                    sweep(lane, part, effort, &mut referee, &mut plan);
                }
            }
        }
        plan
    }
}

/// The longer the queue, the closer its neighbours and the less there is to gain by trying hard.
fn effort(view: View) -> Effort {
    let thorough = view.pool.len() * view.terms.players.max(10) <= 300_000;
    let (deferred_players, paths) = match (view.terms.team_size, thorough) {
        (1, true) => (2, 1),
        (1, false) => (0, 1),
        (_, true) => (6, 2),
        (_, false) => (3, 1),
    };
    Effort {
        deferred_players,
        paths,
        hasty: !thorough,
    }
}

/// Divides a lane by round trip, input device and platform, where they would keep neighbours apart.
fn divide(lane: &[Entrant], view: View) -> Vec<Vec<Entrant>> {
    let terms = view.terms;
    let traits = |entrant: &Entrant| view.pool[entrant.slot].traits;
    let demands = || lane.iter().filter(|entrant| entrant.demanding).map(traits);
    let by_input = terms.mixed_input > 0.0 || demands().any(|traits| traits.same_input_only);
    let by_platform = demands().any(|traits| traits.same_platform_only);
    let shortest_wait = lane
        .iter()
        .map(|entrant| entrant.waited)
        .fold(f32::MAX, f32::min);
    let band = terms.rtt_disparity.after(shortest_wait);
    let lowest = lane
        .iter()
        .map(|entrant| entrant.rtts.highest())
        .fold(f32::MAX, f32::min);
    let mut crowds = std::collections::BTreeMap::<_, Vec<_>>::new();
    for entrant in lane {
        let kind = (
            ((entrant.rtts.highest() - lowest) / band) as u32,
            by_input.then(|| traits(entrant).input),
            by_platform.then(|| traits(entrant).platform),
        );
        crowds.entry(kind).or_default().push(*entrant);
    }
    crowds.into_values().collect()
}
