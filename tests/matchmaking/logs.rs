//! One ticket can be followed through the log.

use std::{fs, sync::Mutex};

use bevy_wonder::{Role, testing::TestBed};

use crate::rig::*;

#[test]
fn a_ticket_is_named_from_its_submit_to_its_match() {
    let log = tempfile::NamedTempFile::new().unwrap();
    // A subscriber for one thread can miss events while other threads' tests run.
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG);
    subscriber
        .with_writer(Mutex::new(log.reopen().unwrap()))
        .init();
    let bed = TestBed::default();
    let [mut coordinator, mut worker] =
        [Role::Orchestrator, Role::Worker].map(|role| Rig::on(&bed, role, [duel()]));
    worker.send(solo("duel", "followed", 1500.0));
    coordinator.send(solo("duel", "misty", 1500.0));
    run(&mut [&mut coordinator, &mut worker], 1);

    let log = String::from_utf8_lossy(&fs::read(log.path()).unwrap()).into_owned();
    let lines = Vec::from_iter(log.lines().filter(|it| it.contains("ticket=followed")));
    let expected = [
        ("submitted", "duel"),
        ("decided", "Waiting"),
        ("decided", "Matched"),
        ("telling the game", "Waiting"),
        ("telling the game", "Matched"),
    ];
    assert_eq!(lines.len(), expected.len(), "{lines:#?}");
    for (step, detail) in expected {
        assert!(
            lines
                .iter()
                .any(|it| it.contains(step) && it.contains(detail)),
            "{lines:#?}"
        );
    }
}
