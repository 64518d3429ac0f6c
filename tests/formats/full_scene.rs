//! A cluster that has stored every kind of record, event and request, and was then killed.
//!
//! It starts from the scene of format 1, because only an upgrade writes some kinds. Its coordinator
//! stops first, so that the last requests of its workers are left in the database.

mod matches;
mod rollbacks;
mod trades;

use std::time::Duration;

use bevy_app::App;
use bevy_wonder::{
    audit,
    inspect::{Action, ActionRequest, Operator},
    prelude::*,
    rules::{Published, Rollback, RuleModule},
    testing::{TestApp, TestBed, settle},
};

use crate::{
    bags, embedded_gateway,
    mishaps::Releases,
    scene::{self, id},
    sql,
};

/// Long enough to give up on a game server that never answers its release.
const RELEASE_ATTEMPTS: Duration = Duration::from_secs(25);
/// Long enough for matchmaking to write a checkpoint.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(300);
/// When the cluster is killed, counted from the start of the scene of format 1.
const END: Duration = Duration::from_secs(363);

struct Cluster {
    url: String,
    coordinator: TestApp,
    worker: TestApp,
    /// A worker of a game that has its own saves, which can go backwards.
    own_saves: TestApp,
}

impl Cluster {
    fn settle(&mut self) {
        settle(&mut [&mut self.coordinator, &mut self.worker, &mut self.own_saves]);
    }
}

fn bed_at(database: Database, time: Duration) -> TestBed {
    let bed = TestBed::default().with_database(database);
    bed.clock().advance(time);
    bed
}

fn start(bed: &TestBed, releases: Releases) -> TestApp {
    let clock = bed.clock().clone();
    bed.start(move |app| {
        app.add_plugins((trades::plugin, trades::parties(), embedded_gateway::plugin));
        matches::build(app, &clock, releases.clone());
    })
}

fn start_with_own_saves(bed: &TestBed) -> TestApp {
    (bed.clone().with_role(Role::Worker)).start(|app: &mut App| {
        app.add_plugins((trades::plugin, bags::plugin()));
    })
}

/// Leaves an operator's action in the database, and lets this App settle.
fn act(app: &mut TestApp, action: impl Into<Action>) {
    let mut operator = Operator::new(app.bed().database().clone());
    let request = ActionRequest::new("oak", action);
    operator.send_for_later(&request).unwrap();
    app.settle();
}

pub fn write(url: &str) {
    match sql::is_sqlite(url) {
        true => sql::execute(url, include_str!("1.sqlite.sql")),
        false => sql::execute(url, include_str!("1.postgres.sql")),
    }
    let bed = bed_at(id(url), scene::LENGTH);
    let mut coordinator = start(&bed, Releases::default());
    crate::settle_as_coordinator(&mut coordinator);
    trades::write_pruned_past(&mut coordinator);
    trades::write_past(&mut coordinator);
    matches::write_past(&mut coordinator);
    coordinator.advance(RELEASE_ATTEMPTS);
    bed.clock().advance(CHECKPOINT_INTERVAL);
    coordinator.settle();
    matches::write_recent_matches(&mut coordinator);

    let module = RuleModule::compile(scene::MODULE.as_bytes()).unwrap();
    let (rules, now) = (Published::new(id(url)), bed.clock().now());
    rules.publish(&id("kind"), &module, "second", now).unwrap();

    let cluster = &mut Cluster {
        url: url.into(),
        coordinator,
        worker: start(&bed.clone().with_role(Role::Worker), Releases::default()),
        own_saves: start_with_own_saves(&bed),
    };
    let restored_save = rollbacks::write_present(cluster);
    matches::write_present(cluster);
    trades::write_present(cluster);

    matches::leave_requests(cluster);
    trades::leave_requests(cluster);
    rollbacks::leave_requests(&mut cluster.own_saves, restored_save);
    assert_eq!(bed.clock().now(), TestBed::default().clock().now() + END);
}

pub fn expect(database: Database) {
    let bed = bed_at(database.clone(), END);
    trades::expect_stored(&bed);
    rollbacks::expect_stored(&bed);
    matches::expect_stored(&bed);
    expect_rules(&database);

    let releases = Releases::default();
    let app = &mut start(&bed, releases.clone());
    crate::settle_as_coordinator(app);
    trades::expect_work_to_go_on(app);
    rollbacks::expect_work_to_go_on(app);
    matches::expect_work_to_go_on(app, &releases);

    // A stream from the beginning reads every event, and so does pruning.
    let path = "/v1/events?after=0.0&wait=0";
    let events = embedded_gateway::call(app, |api| api.get(path).ok());
    assert!(
        events.as_str().unwrap().contains("event: match"),
        "{events}"
    );
    let end = bed.clock().now() + Duration::from_secs(1);
    assert!(audit::prune(&database, end).unwrap() > 100);
    rollbacks::expect_clean_audit(&database);
    assert_eq!(*app.world().resource::<StoreStatus>(), StoreStatus::Ready);
}

fn expect_rules(database: &Database) {
    let published = Published::new(database.clone());
    let hash = RuleModule::compile(scene::MODULE.as_bytes())
        .unwrap()
        .hash();
    let versions = published.list().unwrap();
    let versions = versions.iter().map(|it| (it.hash, &*it.note, it.current));
    assert_eq!(
        Vec::from_iter(versions),
        [(hash, "first", true), (hash, "second", true)]
    );
    assert_eq!(
        published.rollback(&id("kind"), Rollback::Previous),
        Ok(None)
    );
}
