//! A pool trade on a server whose database is far away.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimeUpdateStrategy;
use bevy_wonder::{prelude::*, trade::Pool};

use crate::{
    measure::{TICK, at_most, quantile},
    site::NewSite,
};

const DELAY_EACH_WAY: Duration = Duration::from_millis(20);
const TRADES: u32 = 9;

#[derive(Resource, Default)]
struct Delivered(u32);

/// It is timed from the request to the delivery, with the bundled game layer's save in between.
pub fn measure(new_site: NewSite) {
    let site = new_site();
    let url = site.url();
    let address = url
        .split(['@', '/'])
        .find(|part| part.starts_with("127.0.0.1:"));
    let address = address.expect("the server is on loopback");
    let database = url.replace(address, &relay_with_delay(address.into()));

    let mut channel = Channel::new("main".parse().unwrap());
    (channel.cooldown_seconds, channel.pool_id) = (0.001, Some("main".parse().unwrap()));
    let pool = Pool::new("main".parse().unwrap(), ["ditto", "eevee"]);
    let plugins = WonderPlugins
        .set(StorePlugin::new(database.parse().unwrap()))
        .set(TradePlugin::new(
            Channels::default().with_channel(channel).with_pool(pool),
        ));
    let mut app = App::new();
    app.add_plugins((plugins, PartyPlugin::default()))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .init_resource::<Delivered>()
        .add_observer(|refused: On<TradeRefused>| -> () { panic!("{:?}", refused.reason) })
        .add_observer(|_: On<TradeDelivered>, mut count: ResMut<Delivered>| count.0 += 1);
    app.finish();
    let ash = app.world_mut().spawn(Player("ash".parse().unwrap())).id();
    run_until(&mut app, |world| world.get::<Trainer>(ash).is_some());
    let mut trainer = app.world_mut().get_mut::<Trainer>(ash).unwrap();
    trainer.give(Pokemon::new(1.into(), "pidgey", 5)).unwrap();

    let trade = |number| {
        // The last trade settles first, and each meets the node's polling at another point.
        let rested = Instant::now() + Duration::from_secs(2) + DELAY_EACH_WAY * number;
        run_until(&mut app, |_| Instant::now() > rested);
        let pokemon = app.world().get::<Trainer>(ash).unwrap().party()[0]
            .id
            .clone();
        app.world_mut()
            .write_message(TradeRequest::submit(ash, pokemon));
        let start = Instant::now();
        run_until(&mut app, |world| world.resource::<Delivered>().0 == number);
        start.elapsed().as_secs_f64()
    };
    let times = Vec::from_iter((1..=TRADES).map(trade));
    println!("  seconds for each: {times:.2?}");
    at_most("median seconds for a pool trade", quantile(times, 0.5), 0.8);
}

fn run_until(app: &mut App, holds: impl Fn(&World) -> bool) {
    while !holds(app.world()) {
        let start = Instant::now();
        app.update();
        thread::sleep(TICK.saturating_sub(start.elapsed()));
    }
}

/// Gives the address of a relay to `server`. It lasts as long as the process.
fn relay_with_delay(server: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&server).unwrap();
            copy_with_delay(client.try_clone().unwrap(), server.try_clone().unwrap());
            copy_with_delay(server, client);
        }
    });
    address
}

fn copy_with_delay(mut from: TcpStream, mut to: TcpStream) {
    let (under_way, arriving) = mpsc::channel::<(Instant, Vec<u8>)>();
    to.set_nodelay(true).unwrap();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let bytes = buffer[..length].to_vec();
            under_way
                .send((Instant::now() + DELAY_EACH_WAY, bytes))
                .ok();
        }
    });
    thread::spawn(move || {
        for (arrival, bytes) in arriving {
            thread::sleep(arrival.saturating_duration_since(Instant::now()));
            to.write_all(&bytes).ok();
        }
        to.shutdown(Shutdown::Both).ok();
    });
}
