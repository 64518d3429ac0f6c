//! What a page of a leaderboard costs, on a short ladder and on a long one.

use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use bevy_wonder::{Role, matchmaking::*};
use rand::prelude::*;

use crate::{
    measure::{at_most, process_time},
    server::{Server, queue},
    site::NewSite,
};

const PAGE: usize = 50;
const REQUESTS: usize = 20_000;

/// How many pages have come, and how many players the last said that there are.
#[derive(Resource, Default)]
struct Pages(usize, usize);

pub fn measure(new_site: NewSite) {
    let (site, queues) = (new_site(), [queue("duel")]);
    let start = || Server::start(&site.database(), Role::Local, &queues, 1);
    let [short, long] = [2_000, 300_000].map(|players| {
        let mut server = start();
        while 2 * server.tally().results < players {
            server.run(Duration::from_millis(100), 15_000.0, &queues, 1000);
        }
        server.run_until(|server| server.unanswered() == 0);
        drop(server);
        time_a_page(start(), &queues[0].id)
    });
    at_most(
        "a page of the long against the short",
        long.div_duration_f64(short),
        3.0,
    );
}

fn time_a_page(mut server: Server, queue: &QueueId) -> Duration {
    (server.app.init_resource::<Pages>()).add_observer(
        |page: On<LeaderboardFound>, mut pages: ResMut<Pages>| {
            *pages = Pages(pages.0 + 1, page.total)
        },
    );
    let mut ask = |skips: Vec<usize>| {
        let wanted = server.app.world().resource::<Pages>().0 + skips.len();
        let requests = skips
            .into_iter()
            .map(|skip| FindLeaderboard::page(queue.clone(), skip, PAGE));
        server.app.world_mut().write_message_batch(requests);
        server.run_until(|server| server.app.world().resource::<Pages>().0 == wanted);
        server.app.world().resource::<Pages>().1
    };
    let start = Instant::now();
    let players = ask(vec![0]);
    let (first, mut rng) = (start.elapsed(), SmallRng::seed_from_u64(0));
    let skips = Vec::from_iter((0..REQUESTS).map(|_| rng.random_range(..players - PAGE)));
    let before = process_time();
    ask(skips);
    let page = (process_time() - before) / REQUESTS as u32;
    println!(
        "  {players} players: the first page {first:.1?} after a start, and then {page:.1?} each"
    );
    page
}
