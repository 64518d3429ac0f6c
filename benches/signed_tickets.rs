//! The plugin's share of a tick while 5,000 signed tickets arrive a second, beside the same tickets
//! unsigned.
//!
//! `cargo bench --features signed_pings --bench signed_tickets` runs in real time at 64 ticks a
//! second, on a temporary SQLite file. Every player is new, so no certificate is known in advance.

use std::{
    error::Error,
    fs, thread,
    time::{Duration, Instant},
};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimeUpdateStrategy;
use bevy_wonder::{
    Clock, Database, NodePlugin, PlayerId, RegionId, StorePlugin, beacon::*, matchmaking::*,
};
use rand::prelude::*;

const RATE: usize = 5_000;
const SECONDS: usize = 15;
const TICKS_A_SECOND: usize = 64;
const REGIONS: usize = 15;
const QUEUE: &str = "duel";

#[derive(Resource, Default)]
struct Tally {
    admitted: usize,
    refused: usize,
    matches: usize,
    /// From each submit to the news that it is committed.
    delays: Vec<Duration>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let platform = PlatformKey::generate();
    for (title, signer) in [("unsigned", None), ("signed", Some(&platform))] {
        let tickets = tickets(signer)?;
        let folder = tempfile::tempdir()?;
        let mut queue = Queue::new(QUEUE.parse()?, 2, 1);
        queue.signed_pings = signer.is_some();
        let verifier = PingVerifier::new([platform.public()]).with_max_lifetime(Duration::MAX);
        let mut app = App::new();
        app.add_plugins((
            NodePlugin::default(),
            StorePlugin::new(Database::sqlite(folder.path().join("wonder.db"))),
            MatchmakingPlugin::new(Queues::new([queue])?).with_verifier(verifier),
        ))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .init_resource::<Tally>()
        .add_observer(count_ticket)
        .add_observer(|_: On<MatchFound>, mut tally: ResMut<Tally>| tally.matches += 1)
        .finish();

        run(&mut app, Vec::new(), 1);
        let (mut whole, mut running): (Vec<_>, Vec<_>) =
            run(&mut app, tickets, SECONDS).into_iter().unzip();
        let mut tally = app.world_mut().resource_mut::<Tally>();
        println!(
            "{title}: of {} tickets {} were committed in time and {} refused; {} matches",
            RATE * SECONDS,
            tally.admitted,
            tally.refused,
            tally.matches
        );
        println!("  tick                     {}", quantiles(&mut whole));
        println!("  less waiting for a core  {}", quantiles(&mut running));
        println!(
            "  submit to committed      {}",
            quantiles(&mut tally.delays)
        );
    }
    println!("target: a signed tick under 2 ms at p99");
    Ok(())
}

/// The same players each time. The clients' share of the work is done here, before the clock starts.
fn tickets(signer: Option<&PlatformKey>) -> Result<Vec<SubmitTicket>, Box<dyn Error>> {
    let regions = (0..REGIONS).map(|index| RegionId::new(format!("region-{index}")));
    let regions = regions.collect::<Result<Vec<_>, _>>()?;
    let (queue, mut rng): (QueueId, _) = (QUEUE.parse()?, StdRng::seed_from_u64(1));
    let expires = Clock::default().now() + Duration::from_secs(600);
    let ticket = |number: u64| {
        let (player, home) = (PlayerId::from(number), rng.random_range(..REGIONS));
        let pings = PingVector::from_iter(regions.iter().enumerate().map(|(index, region)| {
            let rtt = 25.0 * index.abs_diff(home) as f32 + rng.random_range(10.0..30.0);
            (region.clone(), Ping::new(rtt, 1.5, 0.0))
        }));
        let member = Member::new(player.clone(), rng.random_range(1000.0..2000.0), 100.0);
        let ticket = SubmitTicket::new(number.into(), queue.clone(), Party::new([member]));
        let Some(platform) = signer else {
            return ticket.with_pings(&player, &pings);
        };
        let device = DeviceKey::generate();
        let certificate = platform.certify(player.clone(), &device.public(), expires);
        ticket.with_signed_pings(&player, device.sign(&certificate, &pings, expires))
    };
    Ok((0..(RATE * SECONDS) as u64).map(ticket).collect())
}

/// Times each whole update, with and without its waits for a core. The App holds only the plugin.
fn run(app: &mut App, tickets: Vec<SubmitTicket>, seconds: usize) -> Vec<(Duration, Duration)> {
    let (start, mut tickets, mut sent) = (Instant::now(), tickets.into_iter(), 0);
    let tick = |number: usize| {
        let due = number * RATE / TICKS_A_SECOND;
        app.world_mut()
            .write_message_batch(tickets.by_ref().take(due - sent));
        sent = due;
        let (waited, began) = (waited_for_a_core(), Instant::now());
        app.update();
        let (took, waited) = (began.elapsed(), waited_for_a_core() - waited);
        let next = Duration::from_secs(number as u64) / TICKS_A_SECOND as u32;
        thread::sleep(next.saturating_sub(start.elapsed()));
        (took, took.saturating_sub(waited))
    };
    (1..=seconds * TICKS_A_SECOND).map(tick).collect()
}

/// This thread's total so far, as Linux counts it. Elsewhere it is zero.
fn waited_for_a_core() -> Duration {
    let figures = fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    let nanos = figures
        .split(' ')
        .nth(1)
        .and_then(|nanos| nanos.parse().ok());
    Duration::from_nanos(nanos.unwrap_or(0))
}

fn count_ticket(change: On<TicketChanged>, clock: Res<Clock>, mut tally: ResMut<Tally>) {
    match change.ticket.status() {
        TicketStatus::Waiting => {
            tally.admitted += 1;
            tally.delays.push(clock.now() - change.ticket.since());
        }
        TicketStatus::Refused(_) => tally.refused += 1,
        _ => {}
    }
}

fn quantiles(times: &mut [Duration]) -> String {
    times.sort_unstable();
    let at = |percent: usize| times[(times.len() - 1) * percent / 100];
    format!(
        "p50 {:.2?}  p99 {:.2?}  max {:.2?}",
        at(50),
        at(99),
        at(100)
    )
}
