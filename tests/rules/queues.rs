//! A matchmaking queue with a module, on one node and in a cluster.

use std::time::Duration;

use bevy_wonder::{
    Role,
    matchmaking::*,
    rules::*,
    testing::{Recorder, TestBed},
};
use metrics_exporter_prometheus::PrometheusBuilder;

use crate::{node::*, support::*};

const SECOND: Duration = Duration::from_secs(1);

fn queues(module: Option<&str>, on_failure: OnFailure) -> Queues {
    let mut queue = queue(2, 1);
    (queue.rules.module, queue.rules.on_failure) = (module.map(Into::into), on_failure);
    queue.rules.threshold = 0.25;
    Queues::new([queue]).unwrap()
}

struct Arena {
    server: Server,
    found: Recorder<MatchFound>,
    players: u64,
}

impl Arena {
    fn on(bed: &TestBed, files: &[(&str, &str)], on_failure: OnFailure) -> Self {
        let mut server = Server::start(bed, files, move |app| {
            app.add_plugins(MatchmakingPlugin::new(queues(Some("Fair.wat"), on_failure)));
        });
        Self {
            found: server.app.record(),
            server,
            players: 0,
        }
    }

    fn new(module: &str, on_failure: OnFailure) -> Self {
        Self::on(&TestBed::default(), &[("Fair.wat", module)], on_failure)
    }

    /// Queues two more players, and returns what [`Self::wait`] does.
    fn duel(&mut self) -> Vec<Option<String>> {
        for id in [self.players, self.players + 1] {
            let party = Party::new([player(id, 1500.0, 0)]);
            self.server
                .app
                .send(SubmitTicket::new(id.into(), queue(2, 1).id, party));
        }
        self.players += 2;
        self.wait()
    }

    /// What scored each match of the next few seconds.
    fn wait(&mut self) -> Vec<Option<String>> {
        self.server.app.advance(5 * SECOND);
        let found = self.found.take().into_iter();
        found
            .map(|found| found.game.scored_by.as_deref().map(Into::into))
            .collect()
    }
}

fn by(module: &str) -> Option<String> {
    Some(compile(module).hash().to_string())
}

#[test]
fn tickets_below_the_threshold_wait_through_a_swap() {
    let mut arena = Arena::new(&constant(0.2), OnFailure::FallBack);
    assert_eq!(arena.duel(), []);
    arena.server.save("Fair.wat", constant(0.3));
    assert_eq!(arena.wait(), [by(&constant(0.3))]);
    assert_eq!(arena.server.loaded.take().len(), 2);
    arena.server.reload();
    assert_eq!(arena.server.loaded.take().len(), 0);
}

#[test]
fn a_bad_module_leaves_the_last_good_one() {
    let mut arena = Arena::new(&constant(0.5), OnFailure::Hold);
    let future = constant(1.0).replacen("(i32.const 1))", "(i32.const 3))", 1);
    for (bad, cause) in [("", "invalid"), (LEVEL_BANDS, "export"), (&future, "abi")] {
        arena.server.save("Fair.wat", bad);
        assert_eq!(arena.duel(), [by(&constant(0.5))]);
        assert_eq!(arena.server.failures(), [cause]);
    }
}

#[test]
fn an_endless_loop_is_told_once_and_counted_each_time() {
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || {
        let mut arena = Arena::new(&scoring(LOOP), OnFailure::FallBack);
        for _ in 0..3 {
            assert_eq!(arena.duel(), [None]);
        }
        assert_eq!(arena.server.failures(), ["call_fuel"]);
    });
    let counted = r#"wonder_rule_failures_total{module="Fair.wat",cause="call_fuel"} 3"#;
    let page = recorder.handle().render();
    assert!(page.contains(counted), "{page}");
}

#[test]
fn a_holding_queue_keeps_its_tickets_for_a_module_that_works() {
    let mut arena = Arena::on(&TestBed::default(), &[], OnFailure::Hold);
    assert_eq!(arena.duel(), []);
    arena.server.save("Fair.wat", scoring("unreachable"));
    assert_eq!(arena.duel(), []);
    assert_eq!(arena.server.failures(), ["unreadable", "trap"]);
    arena.server.save("Fair.wat", constant(1.0));
    assert_eq!(arena.wait(), [by(&constant(1.0)), by(&constant(1.0))]);
}

#[test]
fn a_queue_that_names_no_module_any_more_goes_without() {
    let mut arena = Arena::new(&constant(-1.0), OnFailure::Hold);
    assert_eq!(arena.duel(), []);
    arena
        .server
        .app
        .insert_resource(queues(None, OnFailure::Hold));
    assert_eq!(arena.wait(), [None]);
}

#[test]
fn queues_that_are_turned_down_leave_the_module_in_force() {
    let mut arena = Arena::new(&constant(-1.0), OnFailure::Hold);
    assert_eq!(arena.duel(), []);
    let mut empty_teams = queue(2, 1);
    empty_teams.team_size = 0;
    let unchecked = serde_json::from_value::<Queues>(serde_json::json!({"queues": [empty_teams]}));
    arena.server.app.insert_resource(unchecked.unwrap());
    assert_eq!(arena.wait(), []);
    arena.server.save("Fair.wat", constant(1.0));
    assert_eq!(arena.wait(), [by(&constant(1.0))]);
}

#[test]
fn every_node_follows_publish_and_rollback_within_two_seconds() {
    let (bed, file) = (TestBed::default(), constant(0.5));
    let node = |role| {
        Arena::on(
            &bed.clone().with_role(role),
            &[("Fair.wat", &file)],
            OnFailure::Hold,
        )
    };
    let mut nodes = [Role::Orchestrator, Role::Orchestrator, Role::Worker].map(node);
    let mut expect = |module: &str, version: Option<u32>| {
        bed.clock().advance(SECOND);
        for node in &mut nodes {
            node.server.app.settle();
            let [loaded] = &node.server.loaded.take()[..] else {
                panic!("not one swap");
            };
            assert_eq!(
                (Some(loaded.hash.to_string()), loaded.version),
                (by(module), version)
            );
        }
        assert_eq!(nodes[0].duel(), [by(module)]);
    };
    expect(&file, None);
    publish(&bed, "fair", &constant(0.6));
    expect(&constant(0.6), Some(1));
    publish(&bed, "fair", &constant(0.7));
    expect(&constant(0.7), Some(2));
    let (published, name) = (
        Published::new(bed.database().clone()),
        "fair".parse().unwrap(),
    );
    published.rollback(&name, Rollback::Previous).unwrap();
    expect(&constant(0.6), Some(1));
    published.rollback(&name, Rollback::Previous).unwrap();
    expect(&file, None);
}

#[test]
fn a_new_node_never_runs_the_file_that_a_version_replaces() {
    let bed = TestBed::default();
    publish(&bed, "fair", &constant(0.6));
    let mut arena = Arena::on(&bed, &[("Fair.wat", &constant(0.5))], OnFailure::Hold);
    arena.server.save("Fair.wat", constant(0.4));
    assert_eq!(arena.duel(), [by(&constant(0.6))]);
    assert_eq!(arena.server.loaded.take().len(), 1);
}

#[test]
fn a_version_that_is_rolled_back_goes_even_without_a_file() {
    let bed = TestBed::default();
    publish(&bed, "fair", &constant(-1.0));
    let mut arena = Arena::on(&bed, &[], OnFailure::FallBack);
    assert_eq!(arena.duel(), []);
    let published = Published::new(bed.database().clone());
    published
        .rollback(&"fair".parse().unwrap(), Rollback::Previous)
        .unwrap();
    assert_eq!([arena.wait(), arena.wait()].concat(), [None]);
    assert_eq!(arena.server.failures(), ["unreadable"]);
}
