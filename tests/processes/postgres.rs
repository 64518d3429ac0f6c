//! Three servers on PostgreSQL.

use std::{env, process::Command, time::Duration};

use bevy_wonder::Role;

use crate::{
    fleet::{Fleet, Server, eventually, kills, sleep_up_to},
    schema::new_schema,
    server::LEASE,
};

const ROLES: [Role; 3] = [Role::Orchestrator, Role::Orchestrator, Role::Worker];

fn cluster() -> (Fleet, Vec<Server>) {
    let fleet = Fleet::new(new_schema);
    let servers = Vec::from(ROLES.map(|role| fleet.start(role)));
    servers.iter().for_each(Server::see_it_deliver);
    (fleet, servers)
}

/// The index of the coordinator, once the other orchestrator stands by.
fn leader(servers: &[Server]) -> usize {
    let mut found = None;
    eventually("one leads and one follows", || {
        found = (0..2).find(|&at| servers[at].is("leading") && servers[1 - at].is("following"));
        found.is_some()
    });
    found.unwrap()
}

fn summarise(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let (count, median, most) = (times.len(), times[times.len() / 2], times[times.len() - 1]);
    println!(
        "{what}, {count} times: median {median:.2?}, at most {most:.2?}; the lease is {LEASE:?}"
    );
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn kills_lose_and_copy_nothing() {
    let (fleet, mut servers) = cluster();
    for kill in 0..kills() {
        let victim = rand::random_range(0..3);
        // The others fall while the cluster is still recovering from the last.
        if kill % 2 == 0 {
            servers[victim].see_it_deliver();
        }
        sleep_up_to(300);
        drop(servers.remove(victim));
        servers.insert(victim, fleet.start(ROLES[victim]));
        if kill % 5 == 0 {
            fleet.audit();
            fleet.prune();
        }
    }
    drop(servers);
    fleet.finish();
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_standby_takes_over_from_a_killed_or_departed_coordinator() {
    let (fleet, mut servers) = cluster();
    for (what, is_clean) in [
        ("takeover after a kill", false),
        ("hand-over on exit", true),
    ] {
        let replace_leader = |_| {
            let at = leader(&servers);
            sleep_up_to(300);
            let old = servers.remove(at);
            if is_clean {
                old.exit()
            } else {
                drop(old)
            }
            let time = eventually("the standby leads", || servers[0].is("leading"));
            servers.insert(at, fleet.start(Role::Orchestrator));
            servers[2].see_it_deliver();
            time
        };
        summarise(
            what,
            (0..kills().div_ceil(10)).map(replace_leader).collect(),
        );
    }
    drop(servers);
    fleet.finish();
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES"]
fn a_coordinator_frozen_past_its_lease_is_replaced_and_fenced() {
    let (fleet, servers) = cluster();
    let freeze_leader = |_| {
        let at = leader(&servers);
        sleep_up_to(300);
        servers[at].apply("kill -STOP");
        let time = eventually("the standby leads", || servers[1 - at].is("leading"));
        servers[2].see_it_deliver();
        servers[at].apply("kill -CONT");
        eventually("it learns that it was deposed", || {
            servers[at].is("following")
        });
        servers[at].see_it_deliver();
        time
    };
    summarise(
        "takeover after a freeze",
        (0..kills().div_ceil(10)).map(freeze_leader).collect(),
    );
    drop(servers);
    fleet.finish();
}

#[test]
#[ignore = "needs WONDER_TEST_POSTGRES and WONDER_TEST_PG_CTL"]
fn work_resumes_by_itself_after_postgres_crashes() {
    let (fleet, servers) = cluster();
    let pg_ctl = |arguments: &[&str]| {
        let program = env::var("WONDER_TEST_PG_CTL").expect("run this through .ci/postgres");
        assert!(
            Command::new(program)
                .args(arguments)
                .status()
                .unwrap()
                .success()
        );
    };
    for _ in 0..kills().div_ceil(20) {
        sleep_up_to(300);
        pg_ctl(&["stop", "--mode", "immediate"]);
        eventually("the outage shows", || {
            servers.iter().all(|server| server.is("unavailable"))
        });
        pg_ctl(&["start"]);
        leader(&servers);
        servers.iter().for_each(Server::see_it_deliver);
    }
    drop(servers);
    fleet.finish();
}
