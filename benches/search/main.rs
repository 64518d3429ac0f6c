//! What a pass over many waiting tickets costs, next to a sort, and the memory of a ticket.
//!
//! Run it with `cargo bench --bench search`. A word after `--` picks the rows that contain it, and
//! `-- plot` draws `docs/growth.svg` instead.

mod plot;

use std::{
    alloc::{GlobalAlloc, Layout, System},
    hint::black_box,
    sync::{
        Arc,
        atomic::{AtomicIsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use bevy_wonder::{
    RegionId, Timestamp,
    matchmaking::{Member, Party, Queue, Search, Widening},
};
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rand_distr::StandardNormal;

const TICKETS: usize = 1_000_000;
const ROUNDS: usize = 3;
const REGIONS: usize = 16;
const MAX_GROWTH: f64 = 13.0;
const MAX_BYTES: isize = 512;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Workload {
    /// Normal ratings, and one of six regions a ticket.
    OneRegion,
    SixteenRegions,
    OneRating,
    /// Every two ratings are further apart than the skill window.
    NoneCanMatch,
    /// No teams of five can be made of them.
    OnlyDuos,
}

fn main() {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    if filter.as_deref() == Some("plot") {
        return plot::draw().unwrap();
    }
    let wanted = |row: &str| filter.as_ref().is_none_or(|filter| row.contains(filter));
    println!(
        "{:<20} {:>9} {:>9} {:>8} {:>7} {:>7}",
        "pass", "100,000", "million", "matched", "sorts", "growth"
    );
    for (team_size, max_sorts) in [(1, 30.0), (5, 100.0)] {
        use Workload::*;
        for workload in [OneRegion, SixteenRegions, OneRating, NoneCanMatch, OnlyDuos] {
            let row = format!("{team_size}v{team_size} {workload:?}");
            if !wanted(&row) || (workload == OnlyDuos && team_size == 1) {
                continue;
            }
            let parties = workload.parties(TICKETS, team_size);
            let queue = workload.queue(team_size);
            let ([mut sort, mut small, mut large], mut matched) = ([Duration::MAX; 3], 0.0);
            for _ in 0..ROUNDS {
                sort = sort.min(time_sort(TICKETS));
                small = small.min(time_pass(&queue, &parties[..TICKETS / 10]).0);
                let (time, share) = time_pass(&queue, &parties);
                (large, matched) = (large.min(time), share * 100.0);
            }
            let (sorts, growth) = (large.div_duration_f64(sort), large.div_duration_f64(small));
            let met = growth <= MAX_GROWTH && (workload != OneRegion || sorts <= max_sorts);
            println!(
                "{row:<20} {small:>9.1?} {large:>9.2?} {matched:>7.1}% {sorts:>7.1} {growth:>7.1}  {}",
                verdict(met)
            );
        }
    }
    for workload in [Workload::OneRegion, Workload::SixteenRegions] {
        let row = format!("memory {workload:?}");
        if wanted(&row) {
            let before = ALLOCATED.load(Relaxed);
            let search = fill(&workload.queue(1), &workload.parties(TICKETS, 1));
            let bytes = (ALLOCATED.load(Relaxed) - before) / search.len() as isize;
            println!(
                "{row}: {bytes} bytes a solo ticket  {}",
                verdict(bytes <= MAX_BYTES)
            );
        }
    }
}

fn verdict(met: bool) -> &'static str {
    if met { "ok" } else { "MISSES ITS TARGET" }
}

fn time_sort(count: usize) -> Duration {
    let mut rng = SmallRng::seed_from_u64(0);
    let mut ratings: Vec<f32> = (0..count).map(|_| normal_rating(&mut rng) as f32).collect();
    let start = Instant::now();
    black_box(&mut ratings).sort_unstable_by(f32::total_cmp);
    start.elapsed()
}

/// The time of one pass, and the share of the tickets that it matched.
fn time_pass(queue: &Queue, parties: &[Arc<Party>]) -> (Duration, f64) {
    let mut search = fill(queue, parties);
    let start = Instant::now();
    let pass = black_box(search.pass(Timestamp::from_millis(10_000), None));
    let time = start.elapsed();
    drop(pass);
    (time, 1.0 - search.len() as f64 / parties.len() as f64)
}

fn fill(queue: &Queue, parties: &[Arc<Party>]) -> Search {
    let mut search = Search::new(queue.clone()).unwrap();
    for (key, party) in (0..).zip(parties) {
        search
            .insert(key, party.clone(), Timestamp::default())
            .unwrap();
    }
    search
}

impl Workload {
    fn queue(self, team_size: usize) -> Queue {
        let mut queue = Queue::new("bench".parse().unwrap(), 2, team_size);
        if self == Self::NoneCanMatch {
            queue.skill_window = Widening::fixed(0.5);
        }
        queue
    }

    fn parties(self, count: usize, team_size: usize) -> Vec<Arc<Party>> {
        let mut rng = SmallRng::seed_from_u64(1);
        let regions: Vec<RegionId> = (0..REGIONS)
            .map(|index| format!("region-{index}").parse().unwrap())
            .collect();
        let party = |ticket: u64| {
            let mu = match self {
                Self::OneRating => 1500.0,
                // A stride with no factor in common with the count visits every rating once.
                Self::NoneCanMatch => (ticket * 618_033 % count as u64) as f64,
                _ => normal_rating(&mut rng),
            };
            let size = match (self, team_size, rng.random_range(0..100)) {
                (Self::OnlyDuos, ..) => 2,
                (_, 1, _) | (.., ..60) => 1,
                (.., ..85) => 2,
                _ => 3,
            };
            let home = rng.random_range(
                0..if self == Self::SixteenRegions {
                    REGIONS
                } else {
                    6
                },
            );
            let player = |seat: u64| {
                let mut player = Member::new((ticket * 8 + seat).into(), mu, 60.0);
                let last_mile = rng.random_range(8.0..35.0_f32);
                // The regions lie on a ring, 30 ms apart.
                let round_trip = |(index, region): (usize, &RegionId)| {
                    let hops = home.abs_diff(index).min(REGIONS - home.abs_diff(index));
                    (hops == 0 || self == Self::SixteenRegions)
                        .then(|| (region.clone(), last_mile + 30.0 * hops as f32))
                };
                player.rtts = regions.iter().enumerate().filter_map(round_trip).collect();
                player
            };
            Arc::new(Party::new((0..size).map(player)))
        };
        (0..count as u64).map(party).collect()
    }
}

fn normal_rating(rng: &mut SmallRng) -> f64 {
    1500.0 + 300.0 * rng.sample::<f64, _>(StandardNormal)
}

static ALLOCATED: AtomicIsize = AtomicIsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.fetch_add(layout.size().cast_signed(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        ALLOCATED.fetch_sub(layout.size().cast_signed(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        ALLOCATED.fetch_add(size.cast_signed() - layout.size().cast_signed(), Relaxed);
        unsafe { System.realloc(pointer, layout, size) }
    }
}
