//! Trading on a SQLite file, sound or not.

use std::{fs, path::Path};

use bevy_wonder::{StoreError, prelude::*, testing::TestBed};

use crate::{
    own_game::{Bag, Bags},
    table::{Table, channel, main_with},
};

fn on(path: &Path) -> TestBed {
    TestBed::default().with_database(Database::sqlite(path))
}

#[test]
fn a_restart_resumes_queues_cooldowns_pools_and_results() {
    let folder = tempfile::tempdir().unwrap();
    let config = main_with("cooldown_seconds: 60, delivery: OnClaim")
        + r#"pools: [(id: "p", seeds: ["ditto"])]"#;
    let mut table = Table::on(&on(&folder.path().join("wonder.db")), &config, |_| {});
    let hostile = "x'); DROP TABLE wonder_records; --";
    table.offer(hostile, &format!("pidgey nickname=\"{hostile}\""));
    table.offer("misty", "staryu");
    table.offer("brock", "onix");
    table.wait(20);
    let before = table.holdings();

    table.restart();
    assert_eq!(table.holdings(), before);
    let misty = table.join("misty");
    assert_eq!(
        table
            .read(|trading| trading.cooldown_left(misty, &channel("main")))
            .as_secs(),
        40
    );
    table.send(TradeRequest::claim(misty));
    assert_eq!(
        table.trainer("misty").party()[0].nickname.as_deref(),
        Some(hostile)
    );
    table.offer("erika", "tangela");
    assert_eq!(
        (table.queued().len(), table.pooled()),
        (0, vec!["ditto".into()])
    );
}

#[test]
fn a_corrupt_file_is_a_clear_error_and_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (path, junk) = (
        folder.path().join("wonder.db"),
        "not a database ".repeat(1000),
    );
    fs::write(&path, &junk).unwrap();
    let mut table = Table::on(&on(&path), &main_with(""), |app| {
        app.add_plugins(TradeStoragePlugin::without_saves(Bags));
    });
    assert!(matches!(
        table.world().resource(),
        StoreStatus::Halted(StoreError::Corrupt(_))
    ));

    let (ash, mut bag) = (table.join("ash"), Bag::default());
    bag.pokemon.push(Pokemon::new(1.into(), "pidgey", 5));
    table.world_mut().entity_mut(ash).insert(bag);
    table.send(TradeRequest::submit(ash, 1.into()));
    assert_eq!(table.refusals(), ["unavailable"]);
    assert_eq!(table.world().get::<Bag>(ash).unwrap().pokemon.len(), 1);
    assert_eq!(fs::read_to_string(path).unwrap(), junk);
}
