//! Six players queue by role for a 3v3. One leaves the match, and a newcomer takes the seat. The
//! result counts against the leaver, as the leaderboard shows.
//!
//! `cargo run --example backfill`

use std::{error::Error, time::Duration};

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_wonder::{Database, NodePlugin, StorePlugin, matchmaking::*};

const QUEUES: &str = r#"(queues: [(
    id: "arena",
    regions: ["eu-west-1"],
    teams: 2,
    team_size: 3,
    roles: {"tank": 1, "damage": 1, "support": 1},
    require: [Shared(key: "maps")],
    backfill_seconds: 300,
    weights: (wait: 100),
    rating: (dynamics: 5, leaver_penalty: 25),
)])"#;

fn main() -> Result<AppExit, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let mut app = App::new();
    app.add_plugins((
        ScheduleRunnerPlugin::run_loop(Duration::from_millis(16)),
        NodePlugin::default(),
        StorePlugin::new(Database::sqlite(folder.path().join("wonder.db"))),
        MatchmakingPlugin::new(Queues::from_ron(QUEUES)?),
    ))
    .add_systems(Startup, queue_the_players)
    .add_observer(start_the_match)
    .add_observer(follow_the_match)
    .add_observer(ask_for_the_leaderboard)
    .add_observer(show_the_leaderboard);
    Ok(app.run())
}

/// A ticket for one player, whose `roles` are listed best first.
fn ticket(name: &str, roles: &[&str], maps: &[&str]) -> Result<SubmitTicket> {
    let mut player = Member::with_stored_rating(name.parse()?);
    player.roles = roles
        .iter()
        .map(|role| role.parse())
        .collect::<Result<_, _>>()?;
    player.tags = Tags::default().with("maps", maps);
    Ok(SubmitTicket::new(
        name.parse()?,
        "arena".parse()?,
        Party::new([player]),
    ))
}

fn queue_the_players(mut commands: Commands) -> Result {
    commands.trigger(ticket("ash", &["damage"], &["docks", "dunes"])?);
    commands.trigger(ticket("gary", &["damage"], &["docks"])?);
    commands.trigger(ticket("may", &["damage", "tank"], &["docks", "dunes"])?);
    commands.trigger(ticket("brock", &["tank"], &["docks"])?);
    commands.trigger(ticket("misty", &["support"], &["docks", "reef"])?);
    commands.trigger(ticket("joy", &["support"], &["docks"])?);
    Ok(())
}

fn start_the_match(found: On<MatchFound>, mut commands: Commands) -> Result {
    let game = &found.game;
    println!("a match on the {}", game.chosen["maps"]);
    show_teams(game);
    commands.trigger(ReportLeavers::new(
        game.queue.clone(),
        game.id,
        ["misty".parse()?],
    ));
    Ok(())
}

fn follow_the_match(changed: On<MatchChanged>, mut commands: Commands) -> Result {
    let game = &changed.game;
    match &changed.change {
        MatchChange::Left(players) => {
            println!("{} has left", players[0]);
            commands.trigger(ticket("dawn", &["tank", "support"], &["docks"])?);
        }
        MatchChange::Joined(players) => {
            println!("{} has joined", players[0]);
            commands.trigger(ReportResult::new(game.queue.clone(), game.id, [1, 2]));
        }
        _ => {}
    }
    show_teams(game);
    Ok(())
}

fn show_teams(game: &Match) {
    for team in &game.teams {
        let players = team
            .players_and_roles()
            .map(|(player, role)| (player.id.as_str(), role));
        let empty = team
            .empty_seats
            .iter()
            .map(|role| ("nobody", role.as_ref()));
        let seats = players
            .chain(empty)
            .filter_map(|(name, role)| Some(format!("{name} as {}", role?)));
        println!("  {}", Vec::from_iter(seats).join(", "));
    }
}

fn ask_for_the_leaderboard(rated: On<MatchRated>, mut commands: Commands) {
    commands.trigger(FindLeaderboard::page(rated.game.queue.clone(), 0, 10));
}

fn show_the_leaderboard(page: On<LeaderboardFound>, mut exit: MessageWriter<AppExit>) {
    println!("the leaderboard");
    for line in &page.players {
        println!("  {}. {}, {:.0}", line.rank, line.player, line.rating.mu);
    }
    exit.write(AppExit::Success);
}
