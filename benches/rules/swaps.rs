//! The longest update of a running server between a publish and the new module's first tick.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use bevy_app::prelude::*;
use bevy_ecs::message::Messages;
use bevy_time::TimeUpdateStrategy;
use bevy_wonder::{
    Clock, Properties,
    matchmaking::{MatchmakingPlugin, Member, Party, Queue, Queues, SubmitTicket, Widening},
    prelude::*,
    rules::*,
    trade::{ChannelRule, QueueEntry},
};

const SWAPS: u32 = 15;
const WAITING: u64 = 500;
const LEVEL_BANDS: &str = include_str!("../../examples/rules/level_bands.wat");

pub fn report() {
    println!("\n{WAITING} waiting; medians of {SWAPS} swaps");
    println!("swap in a  usual update  longest update  publish to force");
    let mut queue = Queue::new("duel".parse().unwrap(), 2, 1);
    queue.regions = vec!["eu".parse().unwrap()];
    queue.skill_window = Widening::fixed(1.0);
    queue.rules.module = Some("rule".into());
    let mut channel = Channel::new("main".parse().unwrap());
    channel.rule = Some(ChannelRule::new("rule"));

    let mut server = Server::new(Channels::built_in(), crate::PLACEMENT, |app| {
        app.add_plugins(MatchmakingPlugin::new(
            Queues::new([queue.clone()]).unwrap(),
        ));
    });
    for id in 0..WAITING {
        let party = Party::new([Member::new(id.into(), id as f64 * 10.0, 50.0)]);
        let ticket = SubmitTicket::new(id.into(), queue.id.clone(), party);
        server.app.world_mut().write_message(ticket);
    }
    server.swap_often("queue", |n| {
        crate::PLACEMENT.replace("f32.const 30", &format!("f32.const {}", 31 + n))
    });

    // A band for each level, so that every entry goes on waiting and none is like another.
    let apart = LEVEL_BANDS.replace("(i32.const 10)", "(i32.const 1)");
    channel.max_level = u32::MAX;
    let mut server = Server::new(Channels::default().with_channel(channel), &apart, |_| {});
    let world = server.app.world_mut();
    let players: Vec<_> = (0..WAITING)
        .map(|id| world.spawn(Player(id.into())).id())
        .collect();
    server.idle();
    for (id, player) in (0..).zip(players) {
        let mut pokemon = "eevee".parse::<Properties>().unwrap().create(id.into());
        pokemon.level = 5 + id as u32;
        let world = server.app.world_mut();
        world
            .get_mut::<Trainer>(player)
            .unwrap()
            .give(pokemon)
            .unwrap();
        world.write_message(TradeRequest::submit(player, id.into()));
    }
    server.swap_often("channel", |n| {
        apart.replace("first.", &format!("now {n:02}"))
    });
    let world = server.app.world_mut();
    assert_eq!(
        world.query::<&QueueEntry>().iter(world).count() as u64,
        WAITING
    );
}

struct Server {
    app: App,
    published: Published,
}

impl Server {
    fn new(channels: Channels, first: &str, more: impl FnOnce(&mut App)) -> Self {
        let database = Database::memory(Clock::default());
        let plugins = WonderPlugins
            .build()
            .set(StorePlugin::new(database.clone()));
        let mut app = App::new();
        app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .add_plugins((
                plugins.set(TradePlugin::new(channels)),
                PartyPlugin::default(),
            ));
        more(&mut app);
        app.finish();
        let published = Published::new(database);
        let mut server = Self { app, published };
        server.swap(first);
        server
    }

    fn update(&mut self) -> Duration {
        sleep(Duration::from_millis(4));
        let start = Instant::now();
        self.app.update();
        start.elapsed()
    }

    fn idle(&mut self) -> Duration {
        median((0..200).map(|_| self.update()))
    }

    /// The longest update, and how long the module took to come into force.
    fn swap(&mut self, text: &str) -> (Duration, Duration) {
        let module = RuleModule::compile(text.as_bytes()).unwrap();
        let (name, start) = ("rule".parse().unwrap(), Instant::now());
        self.published
            .publish(&name, &module, "", Clock::default().now())
            .unwrap();
        let mut longest = Duration::ZERO;
        while !self.has_swapped() {
            longest = longest.max(self.update());
        }
        (longest, start.elapsed())
    }

    fn has_swapped(&mut self) -> bool {
        let mut loaded = self.app.world_mut().resource_mut::<Messages<RuleLoaded>>();
        loaded.drain().count() > 0
    }

    fn swap_often(&mut self, name: &str, version: impl Fn(u32) -> String) {
        let usual = self.idle();
        let swaps: Vec<_> = (0..SWAPS).map(|n| self.swap(&version(n))).collect();
        let longest = median(swaps.iter().map(|swap| swap.0));
        let delay = median(swaps.iter().map(|swap| swap.1));
        println!("{name:<9}{usual:>14.0?}{longest:>16.0?}{delay:>18.0?}");
    }
}

fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<_> = times.collect();
    times.sort_unstable();
    times[times.len() / 2]
}
