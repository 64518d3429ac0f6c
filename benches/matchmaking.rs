//! The plugin's share of a tick, with 100,000 tickets waiting and 5,000 arriving a second.
//!
//! `cargo bench --bench matchmaking` runs on a temporary SQLite file, in real time, at 64 ticks a
//! second. `WONDER_DATABASE` names another database, which must be empty, or `memory`. A number
//! after `--` is another rate of arrivals.
//!
//! Ratings lie on a grid that is wider than the skill window, and half its points have a ticket. An
//! arrival takes a random point, so half of them match at once and the depth stays level.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    env,
    error::Error,
    sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimeUpdateStrategy;
use bevy_wonder::{Clock, Database, NodePlugin, RegionId, StorePlugin, matchmaking::*};
use rand::prelude::*;

const WAITING: u64 = 100_000;
const ARRIVALS_A_SECOND: f64 = 5_000.0;
const REGIONS: usize = 16;
const TICK: Duration = Duration::from_micros(15_625);
const MEASURED: Duration = Duration::from_secs(20);

#[derive(Resource, Default)]
struct Tally {
    admitted: u64,
    /// Refused because the database fell too far behind.
    refused: u64,
    matches: u64,
    /// From each submit to the news that it is committed.
    delays: Vec<Duration>,
}

struct Load {
    app: App,
    regions: Vec<RegionId>,
    rng: StdRng,
    submitted: u64,
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let database = match env::var("WONDER_DATABASE").as_deref() {
        Ok("memory") => Database::memory(Clock::default()),
        Ok(url) => url.parse()?,
        Err(_) => Database::sqlite(folder.path().join("wonder.db")),
    };
    let rate = env::args().skip(1).find(|word| !word.starts_with('-'));
    let rate = rate.map_or(Ok(ARRIVALS_A_SECOND), |rate| rate.parse())?;
    let mut load = Load::new(database)?;
    load.drain();

    COUNTING.store(true, Relaxed);
    for point in 0..WAITING {
        load.submit(2 * point);
        if point % 1000 == 999 {
            load.drain();
        }
    }
    load.app.world_mut().resource_mut::<Tally>().delays = Vec::new();
    // Lets the last pass end and the messages expire.
    load.run(Duration::from_secs(2), 0.0);
    COUNTING.store(false, Relaxed);

    let mut ticks = load.run(MEASURED, rate);
    let behind = load.unanswered();
    let world = load.app.world_mut();
    let depth = world.query::<&QueueStatus>().single(world)?.tickets;
    let mut tally = world.remove_resource::<Tally>().ok_or("no tally")?;
    println!("tick          {}", quantiles(&mut ticks));
    println!("to committed  {}", quantiles(&mut tally.delays));
    println!(
        "in {MEASURED:?}        {} arrivals, {} matches, {} refused",
        load.submitted - WAITING,
        tally.matches,
        tally.refused,
    );
    println!("at the end    {depth} waiting, {behind} not yet committed");
    let bytes = BYTES.load(Relaxed) / WAITING as isize;
    println!("heap          {bytes} bytes a waiting ticket, with its entity and indexes");
    Ok(())
}

impl Load {
    fn new(database: Database) -> Result<Self, Box<dyn Error>> {
        let mut queue = Queue::new("duel".parse()?, 2, 1);
        (queue.skill_window, queue.timeout_seconds) = (Widening::fixed(4.0), 3600.0);
        let mut app = App::new();
        app.add_plugins((NodePlugin::default(), StorePlugin::new(database)))
            .add_plugins(MatchmakingPlugin::new(Queues::new([queue])?))
            .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .init_resource::<Tally>()
            .add_observer(count_admission)
            .add_observer(|_: On<MatchFound>, mut tally: ResMut<Tally>| tally.matches += 1);
        app.finish();
        let regions = (0..REGIONS).map(|index| RegionId::new(format!("region-{index}")));
        Ok(Self {
            app,
            regions: regions.collect::<Result<_, _>>()?,
            rng: StdRng::seed_from_u64(1),
            submitted: 0,
        })
    }

    fn unanswered(&self) -> u64 {
        let tally = self.app.world().resource::<Tally>();
        self.submitted - tally.admitted - tally.refused
    }

    /// The players of one point share a home region, so that they can meet.
    fn submit(&mut self, point: u64) {
        self.submitted += 1;
        let mut player = Member::new(self.submitted.into(), 10.0 * point as f64 - 1e6, 100.0);
        let home = (point / 2) as usize % REGIONS;
        let rtts = self.regions.iter().enumerate().map(|(index, region)| {
            let distance = 25.0 * index.abs_diff(home) as f32;
            (region.clone(), distance + self.rng.random_range(10.0..30.0))
        });
        player.rtts = rtts.collect();
        let queue = "duel".parse().expect("a valid id");
        let request = SubmitTicket::new(self.submitted.into(), queue, Party::new([player]));
        self.app.world_mut().write_message(request);
    }

    /// Ticks until every ticket so far is committed.
    fn drain(&mut self) {
        self.run(4 * TICK, 0.0);
        while self.unanswered() > 0 {
            self.run(TICK, 0.0);
        }
    }

    /// Returns how long each whole update took. The App has nothing in it but the plugin.
    fn run(&mut self, duration: Duration, arrivals_a_second: f64) -> Vec<Duration> {
        let (start, before, mut ticks) = (Instant::now(), self.submitted, Vec::new());
        while start.elapsed() < duration {
            let due = (start.elapsed().as_secs_f64() * arrivals_a_second) as u64;
            for _ in self.submitted - before..due {
                let point = self.rng.random_range(0..2 * WAITING);
                self.submit(point);
            }
            let began = Instant::now();
            self.app.update();
            ticks.push(began.elapsed());
            thread::sleep((TICK * ticks.len() as u32).saturating_sub(start.elapsed()));
        }
        ticks
    }
}

fn count_admission(change: On<TicketChanged>, clock: Res<Clock>, mut tally: ResMut<Tally>) {
    match change.ticket.status() {
        TicketStatus::Waiting => {
            tally.admitted += 1;
            tally.delays.push(clock.now() - change.ticket.since());
        }
        TicketStatus::Matched { .. } => {}
        TicketStatus::Refused(TicketRefusal::Unavailable) => tally.refused += 1,
        other => panic!("a ticket should wait or match: {other:?}"),
    }
}

fn quantiles(times: &mut [Duration]) -> String {
    times.sort_unstable();
    let at = |share: f64| times[((times.len() - 1) as f64 * share) as usize];
    format!(
        "p50 {:.2?}  p90 {:.2?}  p99 {:.2?}  max {:.2?}",
        at(0.5),
        at(0.9),
        at(0.99),
        at(1.0)
    )
}

/// Counting is off while ticks are timed, since threads would contend for the counter.
static COUNTING: AtomicBool = AtomicBool::new(false);
static BYTES: AtomicIsize = AtomicIsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

fn count(bytes: isize) {
    if COUNTING.load(Relaxed) {
        BYTES.fetch_add(bytes, Relaxed);
    }
}

// SAFETY: every call is passed on unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { System.realloc(pointer, layout, size) }
    }
}
