//! One coordinator at a time, whatever happens to it.

use std::{collections::BTreeSet, thread, time::Duration};

use super::{
    LONG, Site, contract, eventually,
    ledger::{Ledger, Peer, STREAM},
};
use crate::store::{Fault, Link, Store};

contract! {
    a_running_lease_is_left_alone,
    a_deposed_coordinator_commits_nothing,
    a_lapsed_lease_is_good_until_it_is_taken,
    a_lease_is_renewed_before_it_ends,
    a_clean_exit_hands_over_at_once,
    a_lone_restart_does_not_wait_for_its_old_lease,
    a_commit_of_unknown_outcome_happens_once,
    what_was_decided_before_a_load_is_dropped,
    rivals_record_each_request_once,
    node_numbers_are_never_given_twice,
}

const BRIEF: Option<Duration> = Some(Duration::from_millis(1));

fn a_running_lease_is_left_alone(site: &Site) {
    let leader = Peer::leader(site);
    let mut standby = Peer::start(site, Some(LONG));
    standby.rounds(2);
    assert!(!standby.link.is_leading());
    assert_eq!(standby.link.leader(), leader.id());
}

fn a_deposed_coordinator_commits_nothing(site: &Site) {
    let mut frozen = Peer::start(site, BRIEF);
    frozen.link.send(1);
    frozen.round();
    frozen.stage(99);
    frozen.start_round();

    let mut successor = Peer::start(site, Some(LONG));
    eventually(|| {
        successor.round();
        successor.link.is_leading()
    });
    frozen.round();
    assert_eq!((frozen.losses, frozen.link.leader()), (1, successor.id()));
    successor.round();
    frozen.round();
    assert_eq!((successor.log(), frozen.seen), (vec![1], vec![1]));
}

fn a_lapsed_lease_is_good_until_it_is_taken(site: &Site) {
    let (mut leader, mut worker) = (Peer::start(site, BRIEF), Peer::start(site, None));
    eventually(|| {
        worker.round();
        worker.link.leader().is_none()
    });
    leader.stage(1);
    leader.round();
    assert_eq!((leader.seen, leader.losses), (vec![1], 0));
}

fn a_lease_is_renewed_before_it_ends(site: &Site) {
    let mut leader = Peer::start(site, Some(LONG / 2));
    leader.term = Some(LONG);
    leader.round();
    let lease = leader.worker.session.read(|tx| tx.lease(STREAM)).unwrap();
    assert!(lease.remaining > LONG / 2 && lease.epoch == 1, "{lease:?}");
}

fn a_clean_exit_hands_over_at_once(site: &Site) {
    let store = Store::start(site.node(), false);
    let mut link = Link::<Ledger>::new(STREAM);
    eventually(|| {
        link.receive();
        link.exchange(&store, None, Some(LONG));
        link.is_leading()
    });
    let mut standby = Peer::start(site, Some(LONG));
    // One request is in flight, one decision is uncommitted, and one request is unsent.
    link.send(2);
    link.exchange(&store, None, Some(LONG));
    link.stage(Default::default(), 1);
    link.send(3);
    link.close(&store);
    store.flush();

    standby.rounds(3);
    assert_eq!(
        (standby.loaded, standby.seen),
        (vec![vec![1]], vec![1, 2, 3])
    );
}

fn a_lone_restart_does_not_wait_for_its_old_lease(site: &Site) {
    let mut killed = Peer::leader(site);
    killed.stage(1);
    killed.round();
    drop(killed);
    // A server notices a closed connection a moment later.
    eventually(|| Peer::start(site, Some(LONG)).loaded == [[1]]);
}

fn a_commit_of_unknown_outcome_happens_once(site: &Site) {
    let mut leader = Peer::leader(site);
    for (number, fault) in [(1, Fault::BeforeCommit), (2, Fault::ReplyLost)] {
        leader.link.send(number);
        leader.round();
        leader.failing_round(fault);
        assert!(!leader.link.is_leading());
        leader.rounds(3);
    }
    assert_eq!(leader.loaded, [vec![], vec![], vec![1, 2]]);
    assert_eq!((leader.log(), leader.seen), (vec![1, 2], vec![1, 2]));
}

fn what_was_decided_before_a_load_is_dropped(site: &Site) {
    let mut peer = Peer::start(site, None);
    peer.stage(1);
    peer.term = Some(LONG);
    peer.rounds(2);
    assert!(peer.link.is_leading());
    assert_eq!(peer.log(), [0; 0]);
}

fn rivals_record_each_request_once(site: &Site) {
    let compete = |first: u64| {
        // A lease of no length is taken at every chance.
        let mut rival = Peer::start(site, Some(Duration::ZERO));
        for number in first..first + 15 {
            rival.link.send(number);
            rival.rounds(2);
            assert!(rival.seen.is_empty() || !rival.missed);
        }
        eventually(|| {
            rival.round();
            rival.link.backlog() == 0
        });
    };
    thread::scope(|scope| [0, 15, 30].map(|first| drop(scope.spawn(move || compete(first)))));
    let mut last = Peer::leader(site);
    last.round();
    let mut log = last.log();
    log.sort_unstable();
    assert_eq!(log, Vec::from_iter(0..45));
}

fn node_numbers_are_never_given_twice(site: &Site) {
    let numbers = BTreeSet::from_iter((0..3).map(|_| site.node().node().unwrap()));
    assert_eq!(numbers.len(), 3);

    let mut peer = Peer::start(site, None);
    let number = peer.id();
    peer.failing_round(Fault::BeforeCommit);
    peer.round();
    assert_eq!(peer.id(), number, "it keeps its own when it connects again");
}
