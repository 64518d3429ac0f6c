//! A large database of format 1 is upgraded, also by servers that are killed in the middle.
//!
//! `WONDER_TEST_DEPOSITS=1000000` makes the full run.

use std::{
    env,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use bevy_wonder::{Node, audit, inspect::Inspector, matchmaking::*, prelude::*, testing::TestBed};

use crate::scene::{self, find, id};

/// More than two pages of matchmaking's own upgrade, with a player's latest ticket for each.
const OLD_TICKETS: u64 = 5000;

fn deposits() -> u64 {
    env::var("WONDER_TEST_DEPOSITS").map_or(5000, |count| count.parse().unwrap())
}

/// SQL for both databases that repeats two things of the scene: the deposit that `may` cancelled,
/// which has events 10 to 12, and the ticket of `red`.
fn history() -> String {
    const DEPOSIT: &str = "019b76da-f620-0000-0001-000000000009";
    let (deposits, copy) = (
        deposits(),
        "'019b76da-f620-0000-0002-' || (100000000000 + n)",
    );
    let numbers = |count: u64| {
        format!(
            "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < {count})"
        )
    };
    let (each_deposit, each_ticket) = (numbers(deposits), numbers(OLD_TICKETS));
    let renamed = r#"replace(body, '"red"', '"old-' || n || '"')"#;
    format!(
        "{each_deposit} INSERT INTO wonder_events
         SELECT stream, number + 3 + 3 * n, at, replace(body, '{DEPOSIT}', {copy})
         FROM r, wonder_events WHERE stream = 'trade' AND number BETWEEN 10 AND 12;
         UPDATE wonder_leases SET head = head + 3 * {deposits} WHERE stream = 'trade';
         {each_deposit} INSERT INTO wonder_records
         SELECT kind, {copy}, owner, version, replace(body, '{DEPOSIT}', {copy})
         FROM r, wonder_records WHERE kind = 'trade.history' AND key = '{DEPOSIT}';
         {each_ticket} INSERT INTO wonder_records
         SELECT kind, 'old-' || n, owner, version, {renamed}
         FROM r, wonder_records WHERE kind IN ('match_ticket', 'match_latest') AND key = 'red';"
    )
}

#[test]
fn on_sqlite_it_survives_kills() {
    upgrade_if_child();
    let folder = tempfile::tempdir().unwrap();
    let dump = format!("{}{}", include_str!("1.sqlite.sql"), history());
    upgrade_among_kills(&crate::restore_sqlite(folder.path(), &dump));
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn on_postgres_it_survives_kills() {
    upgrade_if_child();
    let url = crate::schema::new_schema();
    crate::schema::execute(&url, include_str!("1.postgres.sql"));
    crate::schema::execute(&url, &history());
    upgrade_among_kills(&url);
}

/// In a child process, connects as a server does, which migrates the tables.
fn upgrade_if_child() {
    let Ok(url) = env::var("CHILD_DATABASE") else {
        return;
    };
    // A worker decides nothing, so the database stays as it is otherwise.
    let bed = TestBed::default().with_role(Role::Worker);
    let mut app = (bed.with_database(url.parse().unwrap())).start_cold(scene::build);
    println!("@connecting");
    while app.world().resource::<Node>().id().is_none() {
        app.update();
    }
    std::process::exit(0);
}

/// Each server is given twice as long as the last, until one gets through.
fn upgrade_among_kills(url: &str) {
    let test = thread::current().name().unwrap().to_owned();
    let (mut kills, mut allowed) = (0, Duration::from_millis(1));
    let took = loop {
        let mut child = Command::new(env::current_exe().unwrap())
            .args([&test, "--exact", "--include-ignored", "--nocapture"])
            .env("CHILD_DATABASE", url)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains("@connecting")));
        let start = Instant::now();
        while start.elapsed() < allowed && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        match child.wait().unwrap().code() {
            Some(code) => {
                break (code == 0)
                    .then(|| start.elapsed())
                    .expect("it did not crash");
            }
            None => (kills, allowed) = (kills + 1, allowed * 2),
        }
        assert!(allowed.as_secs() < 1200, "the upgrade never ended");
    };
    println!(
        "{} deposits: {kills} kills, and then {took:.1?}",
        deposits()
    );
    expect(url.parse().unwrap());
}

fn expect(database: Database) {
    let mut inspector = Inspector::new(database.clone());
    assert_eq!(inspector.last_event().unwrap(), 15 + 3 * deposits());
    assert_eq!(
        inspector.history(&id("may")).unwrap().len() as u64,
        1 + deposits()
    );
    let report = audit::check(&database).unwrap();
    assert_eq!(
        (report.events, report.findings),
        (6 + 3 * deposits(), vec![])
    );

    // Matchmaking upgrades a page in each update, and this node crashes after every third.
    let bed = TestBed::default().with_database(database);
    bed.clock().advance(scene::LENGTH);
    let mut app = bed.start_cold(scene::build);
    for _ in 0..2 {
        (0..3).for_each(|_| app.update());
        app.restart_cold();
    }
    crate::settle_as_coordinator(&mut app);
    for player in ["old-1", "old-2500", &format!("old-{OLD_TICKETS}")] {
        let status = find(&mut app, player).ticket.unwrap().status().clone();
        assert!(matches!(status, TicketStatus::Matched { .. }), "{status:?}");
    }
    scene::expect_matchmaking(&mut app);
}
