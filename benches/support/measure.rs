//! The measurements that several benchmarks share. Those of memory work on Linux only.

use std::{fs, hint::black_box, time::Duration};

use rand::prelude::*;
use rand_distr::StandardNormal;
use rustix::time::{ClockId, clock_gettime};

/// Bevy's default: 64 ticks a second.
pub const TICK: Duration = Duration::from_micros(15_625);

/// The processor time of this thread. Unlike the wall clock, it stands while others have the core.
pub fn thread_time() -> Duration {
    read(ClockId::ThreadCPUTime)
}

/// The processor time of all threads, with what the kernel does for them.
pub fn process_time() -> Duration {
    read(ClockId::ProcessCPUTime)
}

fn read(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().expect("it is not negative")
}

/// The yardstick: the least processor time, in five runs, to sort a million normal ratings.
pub fn sort_time() -> Duration {
    let times = (0..5).map(|_| time_sort(1_000_000));
    times.min().unwrap_or_default()
}

/// The processor time to sort this many normal ratings.
pub fn time_sort(count: usize) -> Duration {
    let mut rng = SmallRng::seed_from_u64(0);
    let rating = |_| 1500.0 + 300.0 * rng.sample::<f32, _>(StandardNormal);
    let mut ratings: Vec<_> = (0..count).map(rating).collect();
    time_on_thread(|| black_box(&mut ratings).sort_unstable_by(f32::total_cmp)).0
}

/// Runs `work`, and returns the processor time that this thread spent on it.
pub fn time_on_thread<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = thread_time();
    let result = work();
    (thread_time() - start, result)
}

pub fn resident_mebibytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let size = status.split_once("VmRSS:")?.1.split_whitespace().next()?;
    Some(size.parse::<u64>().ok()? / 1024)
}

/// The figure that this share of the figures lies below.
pub fn quantile(figures: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut figures = Vec::from_iter(figures);
    figures.sort_by(f64::total_cmp);
    figures[((figures.len() - 1) as f64 * share).round() as usize]
}

pub fn at_most(name: &str, figure: f64, limit: f64) {
    verdict(name, figure, format!("at most {limit}"), figure <= limit);
}

pub fn at_least(name: &str, figure: f64, limit: f64) {
    verdict(name, figure, format!("at least {limit}"), figure >= limit);
}

fn verdict(name: &str, figure: f64, target: String, met: bool) {
    let verdict = if met { "met" } else { "MISSED" };
    println!("  {name}: {figure:.2} (target {target}: {verdict})");
}
