//! Two coordinators on threads of their own, racing for the same players in a real database.

use std::thread;

use bevy_wonder::{Database, Role, matchmaking::*, testing::TestBed};

use crate::rig::*;

const PLAYERS: u32 = 120;
/// The submits between two updates.
const BATCH: u32 = 10;

#[cfg(feature = "sqlite")]
#[test]
fn each_player_gets_one_ticket_on_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    race(Database::sqlite(folder.path().join("wonder.db")));
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn each_player_gets_one_ticket_on_postgres() {
    race(crate::schema::new_schema().parse().unwrap());
}

fn race(database: Database) {
    let bed = TestBed::default().with_database(database);
    // This creates the tables, so that both are ready from their first update.
    drop(Rig::on(&bed, Role::Worker, [duel()]));
    let [east, west] = thread::scope(|scope| {
        let bed = &bed;
        let nodes = ["east", "west"].map(|name| scope.spawn(move || submit_everyone(bed, name)));
        nodes.map(|node| node.join().unwrap())
    });
    for (player, statuses) in (0..PLAYERS).zip(east.into_iter().zip(west)) {
        let taken = refused(TicketRefusal::AlreadyQueued(id(&player.to_string())));
        let waiting = TicketStatus::Waiting;
        assert!(
            statuses == (waiting.clone(), taken.clone()) || statuses == (taken, waiting),
            "player {player}: {statuses:?}"
        );
    }
}

/// Coordinates the queue `name`, and tells how each player's ticket for it fared.
fn submit_everyone(bed: &TestBed, name: &str) -> Vec<TicketStatus> {
    let mut rig = Rig::on(bed, Role::Orchestrator, [queue(name, 1)]);
    let ticket_id = |player| format!("{name}-{player}");
    for player in 0..PLAYERS {
        // Too far apart to match, so that each ticket goes on holding its player.
        let member = member(&player.to_string(), f64::from(player) * 1000.0);
        let request = ticket(name, &ticket_id(player), [member]);
        rig.world_mut().write_message(request);
        if player % BATCH == 0 {
            rig.update();
        }
    }
    rig.settle();
    let statuses = (0..PLAYERS).map(|player| rig.status(&ticket_id(player)));
    statuses.collect()
}
