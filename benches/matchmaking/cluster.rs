//! Several nodes on one database, each on threads of its own.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use bevy_wonder::{Node, Role};

use crate::{
    arrivals_a_second,
    measure::{at_most, process_time},
    server::{Server, print_latencies, queue},
    site::NewSite,
};

const NODES: usize = 3;
const QUEUES: usize = 8;
const POINTS: u64 = 10_000;

/// Long enough for the nodes to share the queues out.
const WARM_UP: Duration = Duration::from_secs(35);
const MEASURED: Duration = Duration::from_secs(20);

const TAKEN_OVER: u64 = 1_000_000;

/// Each node submits to every queue, so two thirds of the requests go through the database.
pub fn measure_three_nodes(new_site: NewSite) {
    let (site, rate) = (new_site(), arrivals_a_second() / NODES as f64);
    let database = site.database();
    let queues = Vec::from_iter((0..QUEUES).map(|number| queue(&format!("queue-{number}"))));
    let node = || {
        let mut server = Server::start(&database, Role::Orchestrator, &queues, 1);
        server.run(WARM_UP, rate / 10.0, &queues, POINTS);
        server.tally().delays.clear();
        let (unanswered, submitted) = (server.unanswered(), server.submitted);
        let before = process_time();
        let ticks = server.run(MEASURED, rate, &queues, POINTS);
        let time = process_time() - before;
        let arrivals = server.submitted - submitted + unanswered;
        server.run(Duration::from_secs(2), 0.0, &queues, POINTS);
        let own = server.app.world().resource::<Node>().id();
        let statuses = server.queue_statuses().into_iter();
        let leases = statuses.filter(|it| it.coordinator == own).count();
        (ticks, server.tally().delays.clone(), arrivals, leases, time)
    };
    let nodes = thread::scope(|scope| {
        [(); NODES]
            .map(|()| scope.spawn(node))
            .map(|it| it.join().unwrap())
    });
    let ticks = Vec::from_iter(nodes.iter().flat_map(|node| node.0.clone()));
    let delays = Vec::from_iter(nodes.iter().flat_map(|node| node.1.clone()));
    let arrivals: u64 = nodes.iter().map(|node| node.2).sum();
    println!(
        "  queues on each node: {:?}",
        nodes.each_ref().map(|node| node.3)
    );
    println!(
        "  {arrivals} tickets, for {:.1?} each on all nodes together",
        nodes[0].4 / arrivals as u32
    );
    print_latencies(&ticks, &delays, arrivals, 1);
}

/// The successor starts cold once the coordinator is dead. It has taken over when it matches a new
/// ticket with the last of those that were waiting.
pub fn measure_takeover(new_site: NewSite) {
    let (site, queues) = (new_site(), [queue("duel")]);
    let (database, is_done) = (site.database(), AtomicBool::new(false));
    let coordinate = || {
        let mut server = Server::start(&database, Role::Orchestrator, &queues, 1);
        server.run_until(|_| is_done.load(Relaxed));
    };
    let mut worker = Server::start(&database, Role::Worker, &queues, 1);
    thread::scope(|scope| {
        let first = scope.spawn(coordinate);
        worker.fill(&queues[0], TAKEN_OVER);
        is_done.store(true, Relaxed);
        worker.run_until(|_| first.is_finished());
    });

    is_done.store(false, Relaxed);
    let start = Instant::now();
    thread::scope(|scope| {
        scope.spawn(coordinate);
        worker.submit(&queues[0], 2 * (TAKEN_OVER - 1));
        worker.run_until(|worker| worker.unanswered() == 0);
        println!(
            "  seconds until a new ticket is admitted: {:.1}",
            start.elapsed().as_secs_f64()
        );
        worker.run_until(|worker| worker.tally().matches == 1);
        at_most(
            "seconds until it is matched",
            start.elapsed().as_secs_f64(),
            30.0,
        );
        is_done.store(true, Relaxed);
    });
    println!("  {} were waiting", worker.queue_statuses()[0].tickets + 1);
}
