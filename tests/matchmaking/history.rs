//! What stays in the database, and for how long.

use async_io::block_on;
use bevy_wonder::{Database, Role, matchmaking::*, testing::TestBed};
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use crate::rig::*;

fn count(url: &str, rows: &str) -> i64 {
    let mut connection = block_on(SqliteConnection::connect(url)).unwrap();
    let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT count(*) FROM {rows}")));
    block_on(count.fetch_one(&mut connection)).unwrap()
}

#[test]
fn all_but_the_ratings_is_deleted_in_its_time_also_for_a_removed_queue() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wonder.db");
    let url = format!("sqlite://{}", path.display());
    let queues = [("brief", 600.0), ("removed", 600.0), ("long", 3000.0)].map(|(name, history)| {
        let mut queue = queue(name, 1);
        queue.history_seconds = history;
        queue
    });
    let bed = TestBed::default().with_database(Database::sqlite(path));
    let mut rig = Rig::on(&bed, Role::Local, queues.clone());
    for name in ["brief", "removed", "long"] {
        let players = [1, 2].map(|number| format!("{name}-{number}"));
        (players.iter()).for_each(|player| rig.send(solo(name, player, 1500.0)));
        rig.wait(1);
        let match_id = rig.one_match().id;
        match name {
            "brief" => rig.send(ReportNoShow::new(id(name), match_id, [id(&players[0])])),
            _ => rig.send(ReportResult::new(id(name), match_id, [1, 2])),
        }
    }
    rig.set_queues([queues[0].clone(), queues[2].clone()]);

    let mut pass_minutes = |minutes| (0..minutes / 5).for_each(|_| rig.wait(300));
    pass_minutes(30);
    let events_of = |queue: &str| {
        count(
            &url,
            &format!("wonder_journal WHERE lease = 'match/{queue}'"),
        )
    };
    assert_eq!((events_of("brief"), events_of("removed")), (0, 0));
    assert!(events_of("long") > 0 && count(&url, "wonder_index") > 0);
    pass_minutes(30);
    let tables = [
        "wonder_journal WHERE stream = 'match'",
        "wonder_index",
        "wonder_records",
        "wonder_small_records",
    ];
    assert_eq!(tables.map(|rows| count(&url, rows)), [0, 0, 0, 4]);

    rig.restart();
    let ratings = rig.record::<RatingFound>();
    rig.send(FindRating::new(id("long"), id("long-1")));
    assert_eq!(ratings.take()[0].rating.unwrap().games, 1);
}
