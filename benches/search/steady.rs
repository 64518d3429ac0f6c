//! Ten passes a second over a queue whose length stays level while tickets come and go.

use std::{collections::VecDeque, hint::black_box, sync::Arc, time::Duration};

use bevy_wonder::{
    Timestamp,
    matchmaking::{Party, Queue, Search, Widening},
};
use rand::{RngExt, seq::SliceRandom};

use crate::{
    measure::time_on_thread,
    workload::{Generator, REGIONS, Workload},
};

const PASS_MILLIS: u64 = 100;
/// This many passes settle the queue, and as many again are measured.
const PASSES: u32 = 300;
const OUTLOOKS: usize = 1000;

/// What keeps the queue long.
#[derive(Clone, Copy, Debug)]
pub enum Backlog {
    /// Ratings lie on a grid that is wider than the skill window, and no point has enough players
    /// for a match. Each solo arrival takes a random point, and now and then completes a match.
    Grid,
    /// Every ticket has many neighbours, but no teams can be made. The oldest tickets are cancelled.
    OnlyDuos,
    /// Nothing does: normal ratings and the default limits leave as many waiting as they will.
    None,
}

/// One row of the table.
#[derive(Clone, Copy)]
pub struct Load {
    pub backlog: Backlog,
    pub team_size: usize,
    pub waiting: usize,
    pub new_per_pass: usize,
}

/// The processor time that a load takes.
#[derive(Default)]
pub struct Costs {
    pub mean_pass: Duration,
    pub longest_pass: Duration,
    /// All inserts, removals and passes, divided by the tickets that arrived.
    pub per_ticket: Duration,
    pub outlook: Duration,
    pub waiting_at_end: usize,
}

impl Load {
    pub fn run(self) -> Costs {
        let mut generator = Generator::new();
        let mut search = Search::new(self.queue()).unwrap();
        // The first tickets have the waits that they would have had at this rate of arrivals.
        let arrival =
            |key: u64| Timestamp::from_millis(key * PASS_MILLIS / self.new_per_pass as u64);
        let mut keys = VecDeque::new();
        let mut next_key = 0..;
        let mut insert = |search: &mut Search, keys: &mut VecDeque<u64>, party| {
            let key = next_key.next().unwrap();
            search.insert(key, party, arrival(key)).unwrap();
            keys.push_back(key);
        };
        for party in self.first_parties(&mut generator) {
            insert(&mut search, &mut keys, party);
        }
        let mut costs = Costs::default();
        for number in 0..2 * PASSES {
            let new = (0..self.new_per_pass).map(|_| self.arrival(&mut generator));
            let new: Vec<_> = new.collect();
            let (changes, ()) = time_on_thread(|| {
                for party in &new {
                    insert(&mut search, &mut keys, party.clone());
                }
                if let Backlog::OnlyDuos = self.backlog {
                    for key in keys.drain(..self.new_per_pass) {
                        search.remove(key);
                    }
                }
            });
            let now = arrival(keys[keys.len() - 1]);
            let (pass, _) = time_on_thread(|| black_box(search.pass(now, None)));
            if number >= PASSES {
                costs.mean_pass += pass / PASSES;
                costs.longest_pass = costs.longest_pass.max(pass);
                costs.per_ticket += changes + pass;
            }
        }
        costs.per_ticket /= PASSES * self.new_per_pass as u32;
        let now = arrival(keys[keys.len() - 1]);
        let outlooks = keys
            .iter()
            .rev()
            .filter_map(|&key| search.outlook(key, now));
        let (time, count) = time_on_thread(|| outlooks.take(OUTLOOKS).count());
        costs.outlook = time / count.max(1) as u32;
        costs.waiting_at_end = search.len();
        costs
    }

    fn queue(self) -> Queue {
        let mut queue = Workload::SixteenRegions.queue(self.team_size);
        if let Backlog::Grid = self.backlog {
            (queue.skill_window, queue.timeout_seconds) = (Widening::fixed(0.25), 3600.0);
        }
        queue
    }

    fn first_parties(self, generator: &mut Generator) -> Vec<Arc<Party>> {
        let Backlog::Grid = self.backlog else {
            return (0..self.waiting).map(|_| self.arrival(generator)).collect();
        };
        let mut parties = Vec::new();
        for point in 0..self.grid_points() {
            let players = generator.rng.random_range(0..2 * self.team_size);
            parties.extend((0..players).map(|_| solo_on_grid(point, generator)));
        }
        parties.shuffle(&mut generator.rng);
        parties
    }

    fn arrival(self, generator: &mut Generator) -> Arc<Party> {
        match self.backlog {
            Backlog::Grid => {
                let point = generator.rng.random_range(0..self.grid_points());
                solo_on_grid(point, generator)
            }
            Backlog::OnlyDuos => Workload::OnlyDuos.party(self.team_size, generator),
            Backlog::None => Workload::SixteenRegions.party(self.team_size, generator),
        }
    }

    /// A point holds from no players to one too few for a match, so half of that on average.
    fn grid_points(self) -> usize {
        2 * self.waiting / (2 * self.team_size - 1)
    }
}

/// The players of one point share a home region, so that they can meet.
fn solo_on_grid(point: usize, generator: &mut Generator) -> Arc<Party> {
    generator.party(1, point as f64 / 2.0, point % REGIONS, true)
}
