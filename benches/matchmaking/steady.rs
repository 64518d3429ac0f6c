//! One node in steady state, while results come in and old history is deleted.
//!
//! The node's clock runs fast, so that the shortest history that a queue can have is full within a
//! minute. That makes the passes and the checkpoints more frequent than they would really be.

use std::time::Duration;

use bevy_wonder::Role;

use crate::{
    arrivals_a_second,
    measure::{at_least, at_most, process_time, resident_mebibytes, sort_time},
    server::{Server, print_latencies, queue},
    site::NewSite,
};

const CLOCK_SPEED: u32 = 10;
/// Longer than the history, so that it is being deleted.
const WARM_UP: Duration = Duration::from_secs(70);
/// The time from one checkpoint to the next.
const MEASURED: Duration = Duration::from_secs(30);

/// What a ticket's whole life costs, in a queue where tickets wait for a few seconds.
pub fn measure_lives(new_site: NewSite) {
    at_least("lives for one sort", measure(new_site, 2_500), 500.0);
}

/// The same while 100,000 wait, whose tickets have all left the processor's caches.
pub fn measure_crowd(new_site: NewSite) {
    println!("  lives for one sort: {:.0}", measure(new_site, 100_000));
}

/// Gives the lives for the processor time of one sort.
fn measure(new_site: NewSite, waiting: u64) -> f64 {
    let (site, queues, rate) = (new_site(), [queue("duel")], arrivals_a_second());
    let (sort_before, idle_memory) = (sort_time(), resident_mebibytes());
    let mut server = Server::start(&site.database(), Role::Local, &queues, CLOCK_SPEED);
    server.fill(&queues[0], waiting);
    server.run(WARM_UP, rate, &queues, 2 * waiting);
    server.run_until(|server| server.unanswered() == 0);

    server.tally().delays.clear();
    let (submitted, results) = (server.submitted, server.tally().results);
    let before = process_time() - server.game_time;
    let ticks = server.run(MEASURED, rate, &queues, 2 * waiting);
    let time = process_time() - server.game_time - before;
    let lives = 2 * (server.tally().results - results);
    server.run_until(|server| server.unanswered() == 0);

    let (sort, life) = (sort_time().min(sort_before), time / lives as u32);
    let waiting = server.queue_statuses()[0].tickets;
    println!(
        "  {rate} tickets a second, {waiting} waiting, {} refused",
        server.tally().refused
    );
    println!("  a sort takes {sort:.1?}, and a ticket's whole life {life:.1?}");
    let arrivals = server.submitted - submitted;
    print_latencies(&ticks, &server.tally().delays, arrivals, CLOCK_SPEED);

    // The size counts all else too: the snapshots, the ratings for good, and the free pages.
    let remembered = rate * queues[0].history_seconds / f64::from(CLOCK_SPEED);
    at_most(
        "bytes on disk for each remembered ticket",
        site.bytes() as f64 / remembered,
        1500.0,
    );
    if let (Some(idle), Some(now)) = (idle_memory, resident_mebibytes()) {
        println!("  MiB resident: {}", now - idle);
    }
    sort.div_duration_f64(life)
}
