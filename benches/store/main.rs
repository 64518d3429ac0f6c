//! What a deposit costs with durability on: submit, match, redeem and settle.
//!
//! Run it with `.ci/postgres cargo bench --features postgres --bench store`. Without a server it
//! measures SQLite alone. Name `throughput`, `tick` or `history` after `--` to run only that.

mod bare;
mod game;
mod site;

use std::{env, fs, thread, time::Instant};

use self::{
    game::{Game, Saves, TICK},
    site::{NewSite, Site},
};

const DEPOSITS: usize = 100_000;
const ROUNDS: usize = 3;
const WAITING: usize = 100_000;
const FINISHED: usize = 1_000_000;

fn main() {
    let named = Vec::from_iter(env::args().skip(1).filter(|word| !word.starts_with('-')));
    let parts: [(_, fn(NewSite)); 3] = [
        ("throughput", throughput),
        ("tick", tick),
        ("history", history),
    ];
    for (database, new_site) in Site::kinds() {
        for (part, measure) in parts {
            let title = format!("{part} on {database}");
            if named.iter().all(|word| title.contains(word)) {
                println!("{title}");
                measure(new_site);
            }
        }
    }
}

fn throughput(new_site: NewSite) {
    let deposit = |saves| {
        let site = new_site();
        let mut game = Game::start(&site.database(), saves);
        game.populate();
        timed(|| game.trade(DEPOSITS)) / DEPOSITS as f64
    };
    let round = |_| {
        let bare = bare::insert_time(&new_site(), DEPOSITS);
        let round = [bare, deposit(Saves::Free), deposit(Saves::Bundled)];
        println!(
            "  microseconds for each: {:.1?}",
            round.map(|time| time * 1e6)
        );
        round
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(round));
    let of = |figure: fn(&[f64; 3]) -> f64| quantile(rounds.iter().map(figure).collect(), 0.5);
    println!("  bare inserts a second: {:.0}", of(|round| 1.0 / round[0]));
    println!("  deposits a second: {:.0}", of(|round| 1.0 / round[1]));
    println!(
        "  with the bundled saves: {:.0}",
        of(|round| 1.0 / round[2])
    );
    verdict(
        "bare inserts a deposit",
        of(|round| round[1] / round[0]),
        20.0,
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
        let time = timed(|| game.update());
        thread::sleep(next.saturating_sub(start.elapsed()));
        time * 1e3
    });
    let ticks = Vec::from_iter(ticks);
    let rate = game.settled() as f64 / start.elapsed().as_secs_f64();
    println!("  deposits a second: {rate:.0}");
    println!("  median tick, ms: {:.2}", quantile(ticks.clone(), 0.5));
    verdict("p99 tick, ms", quantile(ticks, 0.99), 2.0);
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
    let of = |figure: fn(&(f64, f64)) -> f64| quantile(rounds.iter().map(figure).collect(), 0.5);
    println!(
        "  seconds to start with {WAITING} waiting: {:.2}",
        of(|round| round.0)
    );
    verdict(
        "times as long with those deposits behind it",
        of(|round| round.1 / round.0),
        1.5,
    );
}

/// Linux only.
fn resident_mebibytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let size = status.split_once("VmRSS:")?.1.split_whitespace().next()?;
    Some(size.parse::<u64>().ok()? / 1024)
}

fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn quantile(mut figures: Vec<f64>, share: f64) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[(figures.len() as f64 * share) as usize]
}

fn verdict(name: &str, figure: f64, limit: f64) {
    let verdict = if figure <= limit { "met" } else { "MISSED" };
    println!("  {name}: {figure:.2} (target at most {limit}: {verdict})");
}
