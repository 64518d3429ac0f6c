//! What a deposit costs with durability on: submit, match, redeem and settle.
//!
//! Run it with `.ci/postgres cargo bench --features postgres --bench store`. Without a server it
//! measures SQLite alone. Name `throughput`, `saves`, `tick`, `history` or `distance` after `--` to
//! run only that.

mod bare;
mod distance;
mod game;
#[path = "../support/measure.rs"]
#[expect(dead_code, reason = "other benchmarks use the rest")]
mod measure;
#[path = "../support/site.rs"]
#[expect(dead_code, reason = "other benchmarks use the rest")]
mod site;

use std::{thread, time::Instant};

use self::{
    game::{Game, Saves},
    measure::{TICK, at_most, quantile, resident_mebibytes, thread_time},
    site::{NewSite, Site},
};

const DEPOSITS: usize = 100_000;
const ROUNDS: usize = 5;
const WAITING: usize = 100_000;
const FINISHED: usize = 1_000_000;

/// As in the `wonder` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    Site::run_parts(&[
        ("throughput", "sqlite postgres", throughput),
        ("saves", "sqlite postgres", saves),
        ("tick", "sqlite postgres", tick),
        ("history", "sqlite postgres", history),
        ("distance", "postgres", distance::measure),
    ]);
}

/// Seconds for each deposit.
fn deposit_time(site: &Site, saves: Saves) -> f64 {
    let mut game = Game::start(&site.database(), saves);
    game.populate();
    timed(|| game.trade(DEPOSITS)) / DEPOSITS as f64
}

fn saves(new_site: NewSite) {
    let rate = 1.0 / deposit_time(&new_site(), Saves::Bundled);
    println!("  deposits a second, with the bundled saves: {rate:.0}");
}

fn throughput(new_site: NewSite) {
    let round = |_| {
        let bare = bare::insert_time(&new_site(), DEPOSITS);
        let round = [bare, deposit_time(&new_site(), Saves::Free)];
        println!(
            "  microseconds for each: {:.1?}",
            round.map(|time| time * 1e6)
        );
        round
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(round));
    let of = |figure: fn(&[f64; 2]) -> f64| quantile(rounds.iter().map(figure), 0.5);
    println!("  bare inserts a second: {:.0}", of(|round| 1.0 / round[0]));
    println!("  deposits a second: {:.0}", of(|round| 1.0 / round[1]));
    at_most(
        "bare inserts a deposit",
        of(|round| round[1] / round[0]),
        if matches!(new_site(), Site::Sqlite(_)) {
            8.0
        } else {
            15.0
        },
    );
}

/// A whole update is timed, so Bevy's own work and the game's storage count against the plugin.
fn tick(new_site: NewSite) {
    const RATE: f64 = 2_000.0;
    let site = new_site();
    let mut game = Game::start(&site.database(), Saves::Free);
    game.populate();
    let start = Instant::now();
    let mut offered = 0;
    let ticks = (1..=1280).map(|tick| {
        let next = TICK * tick;
        offered += game.offer((next.as_secs_f64() * RATE) as usize - offered);
        let before = thread_time();
        game.update();
        let time = (thread_time() - before).as_secs_f64();
        thread::sleep(next.saturating_sub(start.elapsed()));
        time * 1e3
    });
    let ticks = Vec::from_iter(ticks);
    let rate = game.settled() as f64 / start.elapsed().as_secs_f64();
    println!("  deposits a second: {rate:.0}");
    println!(
        "  a tick's thread time, ms: median {:.2}",
        quantile(ticks.clone(), 0.5)
    );
    at_most("the same at p99", quantile(ticks, 0.99), 2.0);
}

fn history(new_site: NewSite) {
    let (fresh, worn) = (new_site(), new_site());
    let mut game = Game::start(&worn.database(), Saves::Free);
    game.populate();
    let resident = [FINISHED / 5, FINISHED - FINISHED / 5].map(|deposits| {
        game.trade(deposits);
        resident_mebibytes()
    });
    if let [Some(early), Some(late)] = resident {
        println!("  MiB resident after a fifth of {FINISHED} deposits: {early}; after all: {late}");
    }
    game.hoard(WAITING);
    Game::start(&fresh.database(), Saves::Free).hoard(WAITING);

    let start_up = |site: &Site| {
        let mut game = None;
        timed(|| {
            game.insert(Game::start(&site.database(), Saves::Free))
                .run_until_waiting(WAITING)
        })
    };
    let rounds = Vec::from_iter((0..7).map(|_| (start_up(&fresh), start_up(&worn))));
    let of = |figure: fn(&(f64, f64)) -> f64| quantile(rounds.iter().map(figure), 0.5);
    println!(
        "  seconds to start with {WAITING} waiting: {:.2}",
        of(|round| round.0)
    );
    at_most(
        "times as long with those deposits behind it",
        of(|round| round.1 / round.0),
        1.5,
    );
}

fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}
