//! One coordinator at a time, whatever happens to it.

use std::{collections::BTreeSet, sync::Mutex, thread, time::Duration};

use super::ledger::Peer;
use crate::store::{
    Fault,
    contract::{LONG, Site, contract, eventually},
};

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
    let coordinator = Peer::coordinator(site);
    let mut standby = Peer::start(site, Some(LONG));
    standby.rounds(2);
    assert!(!standby.is_coordinator());
    assert_eq!(standby.lease().running_holder(), coordinator.id());
}

fn a_deposed_coordinator_commits_nothing(site: &Site) {
    let mut frozen = Peer::start(site, BRIEF);
    frozen.send(1);
    frozen.round();
    frozen.stage(99);
    frozen.start_round();

    let mut successor = Peer::start(site, Some(LONG));
    eventually(|| {
        successor.round();
        successor.is_coordinator()
    });
    frozen.round();
    assert_eq!(
        (frozen.losses, frozen.lease().running_holder()),
        (1, successor.id())
    );
    // Its own request was never stored, so it sends that to the successor.
    frozen.round();
    successor.rounds(2);
    frozen.round();
    assert_eq!((successor.log(), frozen.seen), (vec![1], vec![1]));
}

fn a_lapsed_lease_is_good_until_it_is_taken(site: &Site) {
    let (mut coordinator, mut worker) = (Peer::start(site, BRIEF), Peer::start(site, None));
    eventually(|| {
        worker.round();
        worker.lease().running_holder().is_none()
    });
    coordinator.stage(1);
    coordinator.round();
    assert_eq!((coordinator.seen, coordinator.losses), (vec![1], 0));
}

fn a_lease_is_renewed_before_it_ends(site: &Site) {
    let mut coordinator = Peer::start(site, Some(LONG / 2));
    coordinator.term = Some(LONG);
    coordinator.round();
    let lease = Peer::start(site, None).lease().clone();
    assert!(lease.remaining > LONG / 2 && lease.epoch == 1, "{lease:?}");
}

fn a_clean_exit_hands_over_at_once(site: &Site) {
    let mut exiting = Peer::coordinator(site);
    let mut standby = Peer::start(site, Some(LONG));
    // One request is in flight, one decision is uncommitted, and one request is unsent.
    exiting.send(2);
    exiting.start_round();
    exiting.stage(1);
    exiting.send(3);
    exiting.close();

    standby.rounds(3);
    assert_eq!(
        (standby.loaded, standby.seen),
        (vec![vec![1]], vec![1, 2, 3])
    );
}

fn a_lone_restart_does_not_wait_for_its_old_lease(site: &Site) {
    let mut killed = Peer::coordinator(site);
    killed.stage(1);
    killed.round();
    drop(killed);
    // A server notices a closed connection a moment later.
    eventually(|| Peer::start(site, Some(LONG)).loaded == [[1]]);
}

fn a_commit_of_unknown_outcome_happens_once(site: &Site) {
    let mut coordinator = Peer::coordinator(site);
    for (number, fault) in [(1, Fault::BeforeCommit), (2, Fault::ReplyLost)] {
        coordinator.send(number);
        coordinator.round();
        coordinator.failing_round(fault);
        assert!(!coordinator.is_coordinator());
        coordinator.rounds(3);
    }
    assert_eq!(coordinator.loaded, [vec![], vec![], vec![1, 2]]);
    assert_eq!(
        (coordinator.log(), coordinator.seen),
        (vec![1, 2], vec![1, 2])
    );
}

fn what_was_decided_before_a_load_is_dropped(site: &Site) {
    let mut peer = Peer::start(site, None);
    peer.stage(1);
    peer.term = Some(LONG);
    peer.rounds(2);
    assert!(peer.is_coordinator());
    assert_eq!(peer.log(), [0; 0]);
}

fn rivals_record_each_request_once(site: &Site) {
    let finishing = Mutex::new(());
    let compete = |first: u64| {
        // A lease of no length is taken at every chance.
        let mut rival = Peer::start(site, Some(Duration::ZERO));
        for number in first..first + 15 {
            rival.send(number);
            rival.rounds(2);
            assert!(rival.seen.is_empty() || !rival.missed);
        }
        // Rivals that take turns exactly would keep each other from ever deciding.
        let _alone = finishing.lock();
        eventually(|| {
            rival.round();
            !rival.driver.has_work()
        });
    };
    thread::scope(|scope| [0, 15, 30].map(|first| drop(scope.spawn(move || compete(first)))));
    let mut last = Peer::coordinator(site);
    last.rounds(2);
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
