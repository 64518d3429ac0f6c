//! Twelve players queue for duels from two continents. Each match is played at once, and its result
//! moves their ratings.
//!
//! `cargo run --example matchmaking`

use std::{error::Error, time::Duration};

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_wonder::{Database, NodePlugin, PlayerId, RegionId, StorePlugin, matchmaking::*};

const PLAYERS: u64 = 12;

fn main() -> Result<AppExit, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let mut app = App::new();
    app.add_plugins((
        ScheduleRunnerPlugin::run_loop(Duration::from_millis(16)),
        NodePlugin::default(),
        StorePlugin::new(Database::sqlite(folder.path().join("wonder.db"))),
        // `default()` would read `assets/queues.ron`, which holds these same queues.
        MatchmakingPlugin::new(Queues::built_in()),
    ))
    .add_systems(Startup, find_matches)
    .add_observer(show_ticket)
    .add_observer(play)
    .add_observer(show_ratings);
    Ok(app.run())
}

fn find_matches(mut submits: MessageWriter<SubmitTicket>) -> Result {
    let (europe, america) = (RegionId::new("eu-west-1")?, RegionId::new("us-east-1")?);
    for number in 0..PLAYERS {
        let id = PlayerId::new(format!("player-{number}"))?;
        // `Member::with_stored_rating` takes the rating that earlier results left instead.
        let mut player = Member::new(id, 1400.0 + 5.0 * number as f64, 200.0);
        let (east, west) = if number < 6 {
            (18.0, 85.0)
        } else {
            (92.0, 24.0)
        };
        player.rtts = RoundTrips::from_iter([(europe.clone(), east), (america.clone(), west)]);
        submits.write(SubmitTicket::new(
            number.into(),
            "duel".parse()?,
            Party::new([player]),
        ));
    }
    Ok(())
}

fn show_ticket(change: On<TicketChanged>, mut exit: MessageWriter<AppExit>) {
    match change.ticket.status() {
        TicketStatus::Waiting => println!("ticket {} is waiting", change.ticket.id()),
        status @ (TicketStatus::Refused(_) | TicketStatus::Ended(_)) => {
            eprintln!("ticket {}: {status:?}", change.ticket.id());
            exit.write(AppExit::error());
        }
        _ => {}
    }
}

fn play(found: On<MatchFound>, mut results: MessageWriter<ReportResult>) {
    let game = &found.game;
    let names: Vec<_> = game.players().map(|player| player.id.as_str()).collect();
    println!(
        "{} in {}: {} points apart, and the first has a {:.0}% chance",
        names.join(" against "),
        game.region,
        game.spread,
        100.0 * game.teams[0].win_probability,
    );
    results.write(ReportResult::new(game.queue.clone(), game.id, [1, 2]));
}

fn show_ratings(rated: On<MatchRated>, mut done: Local<u64>, mut exit: MessageWriter<AppExit>) {
    for change in &rated.changes {
        println!(
            "{}: {:.0} to {:.0}",
            change.player, change.before.mu, change.after.mu
        );
        *done += 1;
    }
    if *done == PLAYERS {
        exit.write(AppExit::Success);
    }
}
