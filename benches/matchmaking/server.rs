//! A node with a game that submits solo tickets, and reports a result for each match.
//!
//! Ratings lie on a grid that is wider than the skill window, so a ticket can meet only one on its
//! own point. With half the points taken, half of the arrivals match at once and the depth stays
//! level. Every ticket has 16 regions, and random UUIDs for its id and for its player.

use std::{
    collections::VecDeque,
    thread,
    time::{Duration, Instant},
};

use bevy_app::{Plugins, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::TimeUpdateStrategy;
use bevy_wonder::{Clock, Timestamp, Uuid, matchmaking::*, prelude::*};
use rand::prelude::*;

use crate::measure::{TICK, at_least, at_most, quantile, thread_time};

const REGIONS: usize = 16;

/// A result is reported once this many later matches have begun, so that it has to be read back.
pub const MATCHES_IN_PLAY: usize = 5_000;

pub fn queue(name: &str) -> Queue {
    let mut queue = Queue::new(name.parse().unwrap(), 2, 1);
    (queue.skill_window, queue.timeout_seconds) = (Widening::fixed(0.4), 1e6);
    (queue.history_seconds, queue.max_tickets) = (600.0, 2_000_000);
    queue
}

pub struct PlayerMaker {
    regions: Vec<RegionId>,
    rng: SmallRng,
}

impl PlayerMaker {
    pub fn new() -> Self {
        let regions = (0..REGIONS).map(|index| RegionId::new(format!("region-{index}")).unwrap());
        Self {
            regions: regions.collect(),
            rng: rand::make_rng(),
        }
    }

    /// A player, and an id for their ticket. The players of one point share a home region, so that
    /// they can meet.
    pub fn make(&mut self, point: u64) -> (TicketId, Member) {
        let [id, player] = [(); 2].map(|()| Uuid::from_u128(self.rng.random()));
        let mut player = Member::new(player.into(), point as f64 - 1e6, 100.0);
        let home = (point / 2) as usize % REGIONS;
        let rtts = self.regions.iter().enumerate().map(|(index, region)| {
            let distance = 25.0 * index.abs_diff(home) as f32;
            (region.clone(), distance + self.rng.random_range(10.0..30.0))
        });
        player.rtts = rtts.collect();
        (id.into(), player)
    }
}

/// What the game has been told.
#[derive(Resource, Default)]
pub struct Tally {
    pub admitted: u64,
    pub refused: u64,
    pub matches: u64,
    pub results: u64,
    /// For each admitted ticket, the time on the node's clock from its submit to the news.
    pub delays: Vec<Duration>,
    /// For each ticket that timed out, the time from its submit to the news.
    pub timeouts: Vec<Duration>,
    /// Whether the results come from outside the App.
    pub is_remote: bool,
    in_play: VecDeque<(QueueId, Uuid)>,
}

pub struct Server {
    pub app: App,
    pub submitted: u64,
    /// The processor time that went into making tickets, which is the game's and not the plugin's.
    pub game_time: Duration,
    /// How many times as fast as real time the node's clock runs, and since when.
    speed: (u32, Instant),
    players: PlayerMaker,
    rng: SmallRng,
}

impl Server {
    pub fn start(database: &Database, role: Role, queues: &[Queue], speed: u32) -> Self {
        Self::start_with(database, role, queues, speed, ())
    }

    pub fn start_with<M>(
        database: &Database,
        role: Role,
        queues: &[Queue],
        speed: u32,
        more: impl Plugins<M>,
    ) -> Self {
        let clock = match speed {
            1 => Clock::default(),
            _ => Clock::manual(Timestamp::default()),
        };
        let mut app = App::new();
        app.insert_resource(clock)
            .add_plugins((NodePlugin::new(role), StorePlugin::new(database.clone())))
            .add_plugins(MatchmakingPlugin::new(
                Queues::new(queues.to_vec()).unwrap(),
            ))
            .add_plugins(more)
            .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .init_resource::<Tally>()
            .add_observer(count_ticket)
            .add_observer(report_a_result)
            .add_observer(|_: On<MatchRated>, mut tally: ResMut<Tally>| tally.results += 1);
        app.finish();
        Self {
            app,
            submitted: 0,
            game_time: Duration::ZERO,
            speed: (speed, Instant::now()),
            players: PlayerMaker::new(),
            rng: rand::make_rng(),
        }
    }

    pub fn tally(&mut self) -> &mut Tally {
        self.app.world_mut().resource_mut::<Tally>().into_inner()
    }

    pub fn unanswered(&mut self) -> u64 {
        self.submitted - self.tally().admitted - self.tally().refused
    }

    /// Whether every ticket and every result has been answered, and every match has been made and
    /// told. Tickets on different `points` cannot meet, so that many may be left.
    pub fn has_caught_up(&mut self, points: u64) -> bool {
        let waiting: usize = self.queue_statuses().iter().map(|it| it.tickets).sum();
        let (unanswered, tally) = (self.unanswered(), self.tally());
        let reported = tally.matches - tally.in_play.len() as u64;
        let open = tally.admitted - 2 * tally.matches - tally.timeouts.len() as u64;
        unanswered == 0 && tally.results == reported && open == waiting as u64 && open <= points
    }

    pub fn queue_statuses(&mut self) -> Vec<QueueStatus> {
        let world = self.app.world_mut();
        world.query::<&QueueStatus>().iter(world).cloned().collect()
    }

    pub fn submit(&mut self, queue: &Queue, point: u64) {
        self.submitted += 1;
        let (id, player) = self.players.make(point);
        let request = SubmitTicket::new(id, queue.id.clone(), Party::new([player]));
        self.app.world_mut().write_message(request);
    }

    /// Puts a ticket on every other point, and ticks until all are committed.
    pub fn fill(&mut self, queue: &Queue, waiting: u64) {
        for point in 0..waiting {
            self.submit(queue, 2 * point);
            if point % 1000 == 0 {
                self.run_until(|server| server.unanswered() <= 10_000);
            }
        }
        self.run_until(|server| server.unanswered() == 0);
    }

    /// Runs one update, and tells how much of its thread's time that took. The App has nothing in
    /// it but the plugin and the observers here.
    pub fn update(&mut self) -> Duration {
        let (speed, start) = self.speed;
        let now = Timestamp::default() + start.elapsed() * speed;
        self.app.world().resource::<Clock>().set(now);
        let before = thread_time();
        self.app.update();
        thread_time() - before
    }

    pub fn run_until(&mut self, holds: impl Fn(&mut Self) -> bool) {
        while !holds(self) {
            thread::sleep(TICK.saturating_sub(self.update()));
        }
    }

    /// Has tickets arrive at random among `points` points of the queues, and gives each update's time.
    pub fn run(
        &mut self,
        length: Duration,
        rate: f64,
        queues: &[Queue],
        points: u64,
    ) -> Vec<Duration> {
        let (start, mut arrived, mut ticks) = (Instant::now(), 0, Vec::new());
        while start.elapsed() < length {
            let (due, before) = ((start.elapsed().as_secs_f64() * rate) as u64, thread_time());
            for _ in std::mem::replace(&mut arrived, due)..due {
                let (queue, point) = (
                    queues.choose(&mut self.rng),
                    self.rng.random_range(..points),
                );
                self.submit(queue.unwrap(), point);
            }
            self.game_time += thread_time() - before;
            ticks.push(self.update());
            thread::sleep((TICK * ticks.len() as u32).saturating_sub(start.elapsed()));
        }
        ticks
    }
}

fn count_ticket(change: On<TicketChanged>, clock: Res<Clock>, mut tally: ResMut<Tally>) {
    let waited = clock.now() - change.ticket.since();
    match change.ticket.status() {
        TicketStatus::Waiting => {
            tally.admitted += 1;
            tally.delays.push(waited);
        }
        TicketStatus::Matched { .. } => {}
        TicketStatus::Ended(Ending::TimedOut) => tally.timeouts.push(waited),
        TicketStatus::Refused(TicketRefusal::Unavailable) => tally.refused += 1,
        other => panic!("a ticket should wait or match: {other:?}"),
    }
}

fn report_a_result(
    found: On<MatchFound>,
    mut tally: ResMut<Tally>,
    mut results: MessageWriter<ReportResult>,
) {
    tally.matches += 1;
    let game = &found.game;
    tally.in_play.push_back((game.queue.clone(), game.id));
    if tally.in_play.len() > MATCHES_IN_PLAY
        && !tally.is_remote
        && let Some((queue, id)) = tally.in_play.pop_front()
    {
        results.write(ReportResult::new(queue, id, [1, 2]));
    }
}

/// Prints how long the updates took, and what share of the tickets were committed in a second.
pub fn print_latencies(ticks: &[Duration], delays: &[Duration], arrivals: u64, speed: u32) {
    let millis = |time: &Duration| time.as_secs_f64() * 1e3;
    let tick = |share| quantile(ticks.iter().map(millis), share);
    let delay = |share| quantile(delays.iter().map(millis), share) / f64::from(speed);
    println!(
        "  a tick's thread time, ms: median {:.2}, most {:.1}",
        tick(0.5),
        tick(1.0)
    );
    at_most("the same at p99", tick(0.99), 2.0);
    println!(
        "  from submit to committed, ms: median {:.0}, p99 {:.0}",
        delay(0.5),
        delay(0.99)
    );
    let in_time = delays
        .iter()
        .filter(|it| **it <= Duration::from_secs(speed.into()));
    let share = 100.0 * in_time.count() as f64 / arrivals as f64;
    at_least("percent committed within a second", share, 99.0);
}
