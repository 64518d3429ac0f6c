//! Publishing and rolling back.

use bevy_wonder::{Clock, prelude::*, rules::*};

use crate::support::*;

fn name(text: &str) -> RuleName {
    text.parse().unwrap()
}

fn publish(published: &Published, quality: f32) -> u32 {
    let module = compile(&constant(quality));
    published
        .publish(&name("fair"), &module, "", START)
        .unwrap()
        .number
}

fn roll(published: &Published, to: Rollback) -> Result<Option<u32>, PublishError> {
    let version = published.rollback(&name("fair"), to)?;
    let number = version.map(|version| version.number);
    let listed = published.list().unwrap();
    let current = listed.iter().filter(|version| version.current);
    assert!(current.map(|version| version.number).eq(number));
    Ok(number)
}

fn empty() -> Published {
    Published::new(Database::memory(Clock::default()))
}

#[test]
fn a_name_is_the_file_s_stem() {
    for path in [
        "fair",
        " Fair.WASM ",
        "rules/fair.wat",
        r"C:\rules\fair.wasm",
        "fair.wat.wasm",
    ] {
        assert_eq!(name(path).as_str(), "fair");
    }
    assert_eq!(name("fair.5v5.wasm").as_str(), "fair.5v5");
    assert!(RuleName::new("rules/.wasm").is_err());
}

#[test]
fn a_rollback_skips_what_was_rolled_back_before() {
    let published = empty();
    assert_eq!(
        [0.1, 0.2].map(|quality| publish(&published, quality)),
        [1, 2]
    );
    assert_eq!(roll(&published, Rollback::Previous), Ok(Some(1)));
    assert_eq!(publish(&published, 0.3), 3);
    assert_eq!(roll(&published, Rollback::Previous), Ok(Some(1)));
    assert_eq!(roll(&published, Rollback::Previous), Ok(None));
    let nothing = PublishError::NothingInForce(name("fair"));
    assert_eq!(roll(&published, Rollback::Previous), Err(nothing));
    assert_eq!(roll(&published, Rollback::To(2)), Ok(Some(2)));
    let missing = PublishError::NoSuchVersion(name("fair"), 4);
    assert_eq!(roll(&published, Rollback::To(4)), Err(missing));
    assert_eq!(roll(&published, Rollback::File), Ok(None));
}

#[test]
fn publishing_twice_makes_one_version() {
    let published = empty();
    assert_eq!(
        [0.1, 0.1, 0.2, 0.1].map(|quality| publish(&published, quality)),
        [1, 1, 2, 3]
    );
}

#[test]
fn operators_who_publish_at_once_each_get_a_number() {
    publish_at_once(empty());
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn operators_who_publish_at_once_on_postgres_each_get_a_number() {
    let database: Database = crate::schema::new_schema().parse().unwrap();
    // A node creates the tables.
    let bed = bevy_wonder::testing::TestBed::default().with_database(database.clone());
    bed.start(|app| {
        app.add_plugins(TradePlugin::new(Channels::default()))
            .add_plugins(PartyPlugin::default());
    });
    publish_at_once(Published::new(database));
}

fn publish_at_once(published: Published) {
    let mut numbers = std::thread::scope(|scope| {
        let published = &published;
        let threads = [0.1, 0.2, 0.3, 0.4].map(|q| scope.spawn(move || publish(published, q)));
        threads.map(|thread| thread.join().unwrap())
    });
    numbers.sort_unstable();
    assert_eq!(numbers, [1, 2, 3, 4]);
}

#[test]
fn a_long_note_is_refused() {
    let (published, note) = (empty(), "x".repeat(Published::MAX_NOTE_BYTES + 1));
    let refused = published.publish(&name("fair"), &compile(PLACEMENT), &note, START);
    assert_eq!(
        (refused, published.list()),
        (Err(PublishError::LongNote), Ok(Vec::new()))
    );
}
