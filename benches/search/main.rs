//! What the search costs, next to a sort: a pass over many new tickets, passes in steady state, a
//! burst through `wonder match`, and the memory of a ticket. All times are processor time.
//!
//! Run it with `cargo bench --bench search`, and add `--features cli` for the burst. A word after
//! `--` picks the rows that contain it, and `-- plot` draws `docs/growth.svg` instead.

#[cfg(feature = "cli")]
mod burst;
#[path = "../support/measure.rs"]
#[expect(dead_code, reason = "other benchmarks use the rest")]
mod measure;
mod plot;
mod steady;
mod workload;

use std::{
    alloc::{GlobalAlloc, Layout, System},
    hint::black_box,
    sync::{
        Arc,
        atomic::{AtomicIsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bevy_wonder::{
    Timestamp,
    matchmaking::{Party, Queue, Search},
};

use self::{
    measure::{sort_time, time_on_thread, time_sort},
    steady::{Backlog, Load},
    workload::Workload,
};

const TICKETS: usize = 1_000_000;
const ROUNDS: usize = 3;
const MAX_GROWTH: f64 = 13.0;
const MAX_SORTS_WITH_ROLES: f64 = 150.0;
const MAX_BYTES: isize = 512;
const MAX_STEADY_SORTS: f64 = 2.0;

fn main() {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    if filter.as_deref() == Some("plot") {
        return plot::draw().unwrap();
    }
    let wanted = |row: &str| filter.as_ref().is_none_or(|filter| row.contains(filter));
    #[cfg(feature = "cli")]
    if wanted("burst") {
        print_burst();
    }
    print_steady_passes(wanted);
    print_first_passes(wanted);
    print_memory(wanted);
}

#[cfg(feature = "cli")]
fn print_burst() {
    const MAX_SORTS: f64 = 10.0;
    let runs = (0..ROUNDS).map(|_| burst::run().unwrap());
    let (time, matches) = runs.min().unwrap();
    let sorts = time.div_duration_f64(sort_time());
    println!(
        "burst through `wonder match`: {time:.0?}, {matches} matches, {sorts:.1} sorts  {}",
        verdict(sorts <= MAX_SORTS)
    );
}

fn print_steady_passes(wanted: impl Fn(&str) -> bool) {
    println!(
        "{:<28} {:>8} {:>6} {:>7} {:>8} {:>9} {:>8}",
        "steady", "waiting", "new", "sorts", "longest", "a ticket", "outlook"
    );
    for (backlog, team_size, waiting, new_per_pass) in [
        (Backlog::Grid, 1, TICKETS, 1000),
        (Backlog::Grid, 5, TICKETS, 1000),
        (Backlog::OnlyDuos, 5, TICKETS, 1000),
        (Backlog::Grid, 1, TICKETS / 10, 500),
        (Backlog::None, 1, 0, 500),
        (Backlog::None, 5, 0, 500),
    ] {
        let row = format!("steady {team_size}v{team_size} {backlog:?}");
        if !wanted(&row) {
            continue;
        }
        let costs = Load {
            backlog,
            team_size,
            waiting,
            new_per_pass,
        }
        .run();
        let sort = sort_time();
        let [mean, longest] =
            [costs.mean_pass, costs.longest_pass].map(|it| it.div_duration_f64(sort));
        println!(
            "{row:<28} {:>8} {new_per_pass:>6} {mean:>7.2} {longest:>8.2} {:>9.1?} {:>8.1?}  {}",
            costs.waiting_at_end,
            costs.per_ticket,
            costs.outlook,
            verdict(mean <= MAX_STEADY_SORTS)
        );
    }
}

fn print_first_passes(wanted: impl Fn(&str) -> bool) {
    println!(
        "{:<20} {:>9} {:>9} {:>8} {:>7} {:>7}",
        "pass", "100,000", "million", "matched", "sorts", "growth"
    );
    for (team_size, max_sorts) in [(1, 30.0), (5, 100.0)] {
        use Workload::*;
        let plain = [OneRegion, SixteenRegions, OneRating, NoneCanMatch];
        let of_teams = [OnlyDuos, Roles, RolesManyValues, RolesNoTank, RolesFarApart];
        for workload in plain
            .into_iter()
            .chain(of_teams.into_iter().filter(|_| team_size > 1))
        {
            let row = format!("{team_size}v{team_size} {workload:?}");
            if !wanted(&row) {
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
            let met = growth <= MAX_GROWTH
                && (workload != OneRegion || sorts <= max_sorts)
                && (!workload.has_roles() || sorts <= MAX_SORTS_WITH_ROLES);
            println!(
                "{row:<20} {small:>9.1?} {large:>9.2?} {matched:>7.1}% {sorts:>7.1} {growth:>7.1}  {}",
                verdict(met)
            );
        }
    }
}

fn print_memory(wanted: impl Fn(&str) -> bool) {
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

/// The time of one pass, and the share of the tickets that it matched.
fn time_pass(queue: &Queue, parties: &[Arc<Party>]) -> (Duration, f64) {
    let mut search = fill(queue, parties);
    let now = Timestamp::from_millis(10_000);
    let (time, _) = time_on_thread(|| black_box(search.pass(now, None)));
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
