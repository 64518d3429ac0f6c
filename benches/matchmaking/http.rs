//! What the gateway adds. Its callers are in another process, so their time is not counted.

use std::{num::NonZeroU32, time::Duration};

use bevy_wonder::{
    Role,
    gateway::{GatewayPlugin, Keys, Limits},
    matchmaking::Queue,
};

use crate::{
    arrivals_a_second,
    http_clients::{API_KEY, Clients, Job, Style},
    measure::{at_most, process_time, quantile, resident_mebibytes},
    server::{Server, queue},
    site::{NewSite, Site},
};

const WAITING: u64 = 2_500;
const WAITING_CLIENTS: u64 = 10_000;
/// Long enough for results to come in.
const WARM_UP: Duration = Duration::from_secs(6);
const MEASURED: Duration = Duration::from_secs(10);

/// A ticket's whole life over HTTP against the same through the plugin.
pub fn measure_cost(new_site: NewSite) {
    turn_off_huge_pages();
    let (queues, rate) = ([queue("duel")], arrivals_a_second());
    let site = new_site();
    let mut server = Server::start(&site.database(), Role::Local, &queues, 1);
    let plugin = time_a_life(&mut server, &queues, rate);
    println!("  a ticket's whole life through the plugin: {plugin:.1?}");
    drop(server);

    for (name, style) in [
        ("in batches, with the event stream", Style::Batches),
        ("as PUT ?wait and half a result", Style::HeldPut),
        ("as PUT, GET ?wait and half a result", Style::PutThenGet),
    ] {
        let site = new_site();
        let (mut server, address) = start_gateway(&site, &queues);
        server.tally().is_remote = true;
        let points = 2 * WAITING;
        let _clients = Clients::start(
            address,
            Job::Play {
                rate,
                points,
                style,
            },
        );
        let http = time_a_life(&mut server, &queues, 0.0);
        println!("  the same {name}: {http:.1?}");
        at_most("times the plugin's", http.div_duration_f64(plugin), 2.0);
    }
}

/// The processor time of all threads for each ticket, while the App itself submits at `rate`.
fn time_a_life(server: &mut Server, queues: &[Queue], rate: f64) -> Duration {
    server.run(WARM_UP, rate, queues, 2 * WAITING);
    let (results, before) = (server.tally().results, process_time() - server.game_time);
    server.run(MEASURED, rate, queues, 2 * WAITING);
    let (time, lives) = (
        process_time() - server.game_time - before,
        2 * (server.tally().results - results),
    );
    println!(
        "  {:.0} lives a second",
        lives as f64 / MEASURED.as_secs_f64()
    );
    time / lives as u32
}

/// The memory of clients that are held in a long wait, and the tick with and without them.
pub fn measure_waiting_clients(new_site: NewSite) {
    turn_off_huge_pages();
    let (site, queues) = (new_site(), [queue("duel")]);
    let (mut server, address) = start_gateway(&site, &queues);
    server.run(Duration::from_secs(1), 0.0, &queues, 1);
    let before = resident_mebibytes();
    // Their points lie past those of the load, so they are never matched.
    let clients = Clients::start(
        address,
        Job::Wait(2 * WAITING..2 * WAITING + WAITING_CLIENTS),
    );
    server.run_until(|server| server.tally().admitted == WAITING_CLIENTS);
    server.run(Duration::from_secs(2), 0.0, &queues, 1);
    if let (Some(before), Some(after)) = (before, resident_mebibytes()) {
        let each = (after - before) as f64 * 1024.0 / WAITING_CLIENTS as f64;
        at_most("KiB resident for a client, with its ticket", each, 20.0);
    }

    let mut measure_ticks = |name: &str| {
        server.run(WARM_UP, arrivals_a_second(), &queues, 2 * WAITING);
        let ticks = server.run(MEASURED, arrivals_a_second(), &queues, 2 * WAITING);
        let millis = |share| quantile(ticks.iter().map(|it| it.as_secs_f64() * 1e3), share);
        let (median, high) = (millis(0.5), millis(0.99));
        println!("  a tick's thread time {name}, ms: median {median:.2}, p99 {high:.2}");
    };
    measure_ticks("while they wait");
    drop(clients);
    measure_ticks("once they have hung up");
}

/// As `wonder serve` does. It holds for the rest of the process, so both sides of a ratio have it.
fn turn_off_huge_pages() {
    #[cfg(target_os = "linux")]
    rustix::thread::disable_transparent_huge_pages(true).unwrap();
}

fn start_gateway(site: &Site, queues: &[Queue]) -> (Server, std::net::SocketAddr) {
    let mut limits = Limits::default();
    limits.ticket_idle_seconds = NonZeroU32::MAX;
    let keys = Keys::new(API_KEY, "the-admin-key").unwrap();
    let gateway = GatewayPlugin::bind("127.0.0.1:0", keys).unwrap();
    let (address, gateway) = (gateway.address(), gateway.with_limits(limits));
    let mut server = Server::start_with(&site.database(), Role::Local, queues, 1, gateway);
    server.run_until(|server| {
        server
            .queue_statuses()
            .iter()
            .any(|it| it.coordinator.is_some())
    });
    (server, address)
}
