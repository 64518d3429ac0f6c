//! Replaces a queue's rule under load, then with one that loops for ever, and loses no ticket.
//!
//! Run it with `cargo run --features wasm --example hot_swap`.

use std::{error::Error, process::ExitCode, thread, time::Duration};

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_wonder::{
    Clock, Database, NodePlugin, StorePlugin,
    matchmaking::*,
    rules::{Published, RuleFailed, RuleLoaded, RuleModule, RulesPlugin},
};

const PLACEMENT: &str = include_str!("rules/placement.wat");
const QUEUES: &str = r#"(queues: [(
    id: "duel", teams: 2, team_size: 1, regions: ["eu"], timeout_seconds: 30,
    skill_window: (start: 100, per_second: 200, max: 2000),
    max_rtt: (start: 100, per_second: 0, max: 100),
    rtt_disparity: (start: 100, per_second: 0, max: 100),
    weights: (wait: 200, unmatched: 50000),
    rules: (module: "placement", on_failure: FallBack),
)])"#;

#[derive(Resource, Default)]
struct Tally {
    submitted: u64,
    matched: u64,
    lost: u64,
    /// The matches of each module's hash, in the order of their first.
    by_scorer: Vec<(String, u64)>,
    closing: bool,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let database = Database::memory(Clock::default());
    let published = Published::new(database.clone());
    // What `wonder rules publish` does, from any machine that reaches the database.
    let publish = move |text: &str| {
        let module = RuleModule::compile(text.as_bytes()).expect("the module is valid");
        let name = "placement".parse().expect("it is a name");
        let version = published.publish(&name, &module, "", Clock::default().now());
        version.expect("a memory database does not fail");
    };
    publish(PLACEMENT);
    let operator = thread::spawn(move || {
        let stricter = PLACEMENT.replace("(i32.const 10)", "(i32.const 20)");
        let endless = PLACEMENT.replace("(loop $candidates", "(loop $candidates (br $candidates)");
        for text in [stricter, endless] {
            thread::sleep(Duration::from_secs(2));
            publish(&text);
        }
    });

    let exit = App::new()
        .add_plugins((
            ScheduleRunnerPlugin::run_loop(Duration::from_millis(10)),
            NodePlugin::default(),
            StorePlugin::new(database),
            MatchmakingPlugin::new(Queues::from_ron(QUEUES)?),
            RulesPlugin,
        ))
        .init_resource::<Tally>()
        .add_observer(|loaded: On<RuleLoaded>| {
            let version = loaded.version.unwrap_or_default();
            println!("version {version} is in force: {}", loaded.hash);
        })
        .add_observer(|failed: On<RuleFailed>, mut tally: ResMut<Tally>| {
            println!("`{}` failed: {}", failed.module, failed.error);
            tally.closing = true;
        })
        .add_systems(Update, (submit, count, finish).chain())
        .run();
    operator.join().expect("the operator has finished");
    Ok(ExitCode::from(u8::from(exit.is_error())))
}

/// About 400 tickets a second, until the endless loop has shown itself.
fn submit(mut tally: ResMut<Tally>, mut submits: MessageWriter<SubmitTicket>) {
    for _ in 0..if tally.closing { 0 } else { 4 } {
        let id = tally.submitted;
        let mut player = Member::new(id.into(), rand::random_range(1200.0..1800.0), 80.0);
        player.games = rand::random_range(0..60);
        let queue = "duel".parse().expect("it is an id");
        submits.write(SubmitTicket::new(id.into(), queue, Party::new([player])));
        tally.submitted += 1;
    }
}

fn count(
    mut tally: ResMut<Tally>,
    mut found: MessageReader<MatchFound>,
    mut changes: MessageReader<TicketChanged>,
) {
    for MatchFound { game, .. } in found.read() {
        let scorer = game.scored_by.as_deref().unwrap_or("the built-in cost");
        match tally.by_scorer.iter_mut().find(|known| known.0 == scorer) {
            Some((_, matches)) => *matches += 1,
            None => tally.by_scorer.push((scorer.into(), 1)),
        }
    }
    for change in changes.read() {
        match change.ticket.status() {
            TicketStatus::Matched { .. } => tally.matched += 1,
            status => tally.lost += u64::from(!status.is_live()),
        }
    }
}

fn finish(tally: Res<Tally>, mut exit: MessageWriter<AppExit>) {
    let Tally {
        submitted,
        matched,
        lost,
        ..
    } = *tally;
    if tally.closing && matched + lost == submitted {
        for (scorer, matches) in &tally.by_scorer {
            println!("{matches:>5} matches by {scorer}");
        }
        println!("{submitted} tickets submitted, {matched} matched, {lost} lost");
        exit.write(AppExit::from_code(u8::from(lost > 0)));
    }
}
