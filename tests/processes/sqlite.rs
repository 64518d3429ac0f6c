//! One server on a file.

use bevy_wonder::Role;
use tempfile::TempDir;

use crate::fleet::{Fleet, eventually, kills, sleep_up_to};

fn fleet() -> (Fleet, Option<TempDir>) {
    let mut folder = None;
    let fleet = Fleet::new(|| {
        let folder = folder.insert(TempDir::new().unwrap());
        format!("sqlite://{}/wonder.db", folder.path().display())
    });
    (fleet, folder)
}

#[test]
fn kills_lose_and_copy_nothing() {
    let (fleet, _folder) = fleet();
    for kill in 0..kills() {
        let server = fleet.start(Role::Local);
        // The rest fall while it creates the database or recovers.
        if kill % 4 == 0 {
            sleep_up_to(60);
            continue;
        }
        server.see_it_deliver();
        sleep_up_to(200);
        drop(server);
        fleet.audit();
        if kill % 5 == 0 {
            fleet.prune();
        }
    }
    fleet.finish();
}

#[test]
fn a_second_local_server_waits_its_turn() {
    let (fleet, _folder) = fleet();
    let first = fleet.start(Role::Local);
    first.see_it_deliver();
    let second = fleet.start(Role::Local);
    eventually("it waits", || second.is("following"));
    second.see_it_deliver();
    fleet.audit();
    fleet.prune();
    first.exit();
    eventually("it has its turn", || second.is("leading"));
    second.see_it_deliver();
    drop(second);
    fleet.finish();
}

#[test]
fn work_resumes_by_itself_once_the_disk_takes_writes_again() {
    let (fleet, _folder) = fleet();
    let server = fleet.start(Role::Local);
    server.see_it_deliver();
    server.apply("prlimit --fsize=40000: --pid");
    eventually("the outage shows", || server.is("unavailable"));
    fleet.audit();
    server.apply("prlimit --fsize=unlimited: --pid");
    eventually("the outage ends", || server.is("leading"));
    server.see_it_deliver();
    drop(server);
    fleet.finish();
}
