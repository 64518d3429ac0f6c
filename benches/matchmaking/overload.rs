//! One node that is offered twice what it can take, and is then left to recover.

use std::time::{Duration, Instant};

use bevy_wonder::Role;

use crate::{
    measure::{at_most, quantile, resident_mebibytes},
    server::{Server, queue},
    site::NewSite,
};

const POINTS: u64 = 20_000;
const PHASE: Duration = Duration::from_secs(10);

/// More than any node can take.
const FLOOD: f64 = 60_000.0;

pub fn measure(new_site: NewSite) {
    let (site, mut lonely) = (new_site(), queue("lonely"));
    lonely.timeout_seconds = 5.0;
    let queues = [queue("duel"), lonely];
    let (busy, lonely) = (&queues[..1], &queues[1]);
    let mut server = Server::start(&site.database(), Role::Local, &queues, 1);
    server.run(PHASE, FLOOD, busy, POINTS);
    let capacity = server.tally().admitted as f64 / PHASE.as_secs_f64();
    println!("  it takes {capacity:.0} tickets a second");
    server.run_until(|server| server.has_caught_up(POINTS));

    // These meet nobody, and time out in the midst of the overload.
    (0..100).for_each(|point| server.submit(lonely, point));
    for phase in 1..=3 {
        let before = (server.tally().admitted, server.tally().refused);
        server.tally().delays.clear();
        server.run(PHASE, 2.0 * capacity, busy, POINTS);
        let waiting: usize = server.queue_statuses().iter().map(|it| it.tickets).sum();
        let tally = server.tally();
        let delay = quantile(tally.delays.iter().map(Duration::as_secs_f64), 0.99);
        println!(
            "  twice that, until {:?}: {} admitted, within {delay:.1} s at p99; {} refused; \
             {waiting} waiting; {} MiB",
            PHASE * phase,
            tally.admitted - before.0,
            tally.refused - before.1,
            resident_mebibytes().unwrap_or_default(),
        );
    }
    let timeouts = &server.tally().timeouts;
    let latest = quantile(timeouts.iter().map(Duration::as_secs_f64), 1.0);
    println!("  {} of 100 deadlines fired", timeouts.len());
    at_most(
        "seconds that the last came late",
        latest - lonely.timeout_seconds,
        5.0,
    );

    let start = Instant::now();
    server.run_until(|server| server.has_caught_up(POINTS));
    at_most("seconds to catch up", start.elapsed().as_secs_f64(), 10.0);
    let refused = server.tally().refused;
    server.run(PHASE / 2, capacity / 4.0, busy, POINTS);
    at_most(
        "refused at a quarter of it",
        (server.tally().refused - refused) as f64,
        0.0,
    );
}
