//! Requests, events, notices and answers, through a driver.

use std::time::Duration;

use super::ledger::{LEASE, Peer, RECORDED, STREAM};
use crate::{
    clock::Timestamp,
    store::{
        Fault, Logged,
        contract::{LONG, Site, contract},
    },
};

contract! {
    requests_wait_durably_for_a_coordinator,
    every_node_sees_each_event_once_in_order,
    leases_share_their_streams_numbers,
    a_coordinators_own_requests_are_never_stored,
    a_backlog_is_heard_up_to_its_oldest_unread_request,
    a_lease_with_too_many_waiting_requests_is_backed_up,
    a_repeated_request_is_recorded_once,
    a_failed_round_sends_and_asks_again,
    a_failed_guard_commits_nothing_and_reloads,
    a_node_behind_the_pruned_events_is_told,
    a_notice_reaches_every_node,
}

fn requests_wait_durably_for_a_coordinator(site: &Site) {
    let mut worker = Peer::start(site, None);
    worker.send(7);
    worker.rounds(2);
    assert_eq!(
        (worker.lease().running_holder(), worker.log()),
        (None, vec![])
    );
    drop(worker);

    let mut coordinator = Peer::coordinator(site);
    assert_eq!(
        coordinator.seen, [0; 0],
        "nothing is announced before its commit"
    );
    coordinator.round();
    assert_eq!(coordinator.seen, [7]);
    let left = coordinator
        .session()
        .read(|tx| tx.requests::<u64>(STREAM, STREAM, 9));
    assert_eq!(left, Ok(vec![]));
}

fn every_node_sees_each_event_once_in_order(site: &Site) {
    let (mut coordinator, mut worker) = (Peer::coordinator(site), Peer::start(site, None));
    // More than one round carries, either way.
    let numbers = Vec::from_iter(0..8300);
    numbers.iter().for_each(|&number| worker.send(number));
    worker.rounds(2);
    coordinator.rounds(4);
    worker.rounds(3);
    assert_eq!((&coordinator.seen, &worker.seen), (&numbers, &numbers));
    assert!(!worker.missed);

    let mut replayed = Vec::new();
    let visit = |logged: Logged<u64>| replayed.push(logged.event);
    worker
        .session()
        .read(|tx| tx.replay(STREAM, 100, visit))
        .unwrap();
    assert_eq!(replayed, numbers[100..]);
    assert_eq!(
        Peer::start(site, None).seen,
        [0; 0],
        "a new node starts at the head"
    );
}

fn leases_share_their_streams_numbers(site: &Site) {
    let (mut first, mut second) = (Peer::coordinator(site), Peer::on(site, "a", Some(LONG)));
    first.send(1);
    second.send(2);
    for _ in 0..3 {
        first.round();
        second.round();
    }
    assert_eq!((&first.seen, &second.seen), (&vec![1, 2], &vec![1, 2]));
    let stream = site.node().read(|tx| tx.stream(STREAM)).unwrap();
    let counts = Vec::from_iter(stream.leases.values().map(|it| (&*it.name, it.events)));
    assert_eq!((stream.head, counts), (2, vec![("a", 1), (STREAM, 1)]));
}

fn a_coordinators_own_requests_are_never_stored(site: &Site) {
    let mut coordinator = Peer::coordinator(site);
    let writes = coordinator.store().writes();
    coordinator.send(7);
    coordinator.round();
    assert_eq!(coordinator.store().writes(), writes);
    coordinator.rounds(2);
    assert_eq!(coordinator.store().writes(), writes + 1);
    assert_eq!(coordinator.seen, [7]);
}

fn a_backlog_is_heard_up_to_its_oldest_unread_request(site: &Site) {
    let (mut coordinator, mut worker) = (Peer::coordinator(site), Peer::start(site, None));
    // Each of these is a row, and a round reads 128.
    for second in 0..300 {
        worker.send(second);
        worker.clock.advance(Duration::from_secs(1));
        worker.round();
    }
    coordinator.clock.advance(Duration::from_secs(1000));
    let heard = [(); 3].map(|()| {
        coordinator.round();
        (coordinator.heard - Timestamp::default()).as_secs()
    });
    assert_eq!(heard, [128, 256, 1000]);
}

fn a_lease_with_too_many_waiting_requests_is_backed_up(site: &Site) {
    let mut worker = Peer::start(site, None);
    (0..64 * 1024).for_each(|_| worker.send(7));
    worker.rounds(8);
    assert!(!worker.driver.is_backed_up(LEASE));
    worker.round();
    assert!(worker.driver.is_backed_up(LEASE));
    Peer::coordinator(site).round();
    worker.round();
    assert!(!worker.driver.is_backed_up(LEASE));
}

fn a_repeated_request_is_recorded_once(site: &Site) {
    let mut coordinator = Peer::coordinator(site);
    for _ in 0..4 {
        coordinator.send(7);
        coordinator.round();
    }
    assert_eq!((coordinator.log(), coordinator.losses), (vec![7], 0));
}

fn a_failed_round_sends_and_asks_again(site: &Site) {
    let (mut coordinator, mut worker) = (Peer::coordinator(site), Peer::start(site, None));
    for (number, fault) in [(1, Fault::BeforeCommit), (2, Fault::ReplyLost)] {
        worker.send(number);
        worker.failing_round(fault);
        worker.round();
        coordinator.rounds(2);
        worker.driver.ask(number);
        worker.failing_round(fault);
        worker.round();
    }
    assert_eq!((worker.seen, worker.answers), (vec![1, 2], vec![1, 2]));
}

fn a_failed_guard_commits_nothing_and_reloads(site: &Site) {
    let mut coordinator = Peer::coordinator(site);
    coordinator.stage(1);
    coordinator.round();
    coordinator.stage(2);
    coordinator.decisions.changes.delete(&RECORDED, 9, 0);
    coordinator.send(3);
    coordinator.rounds(3);
    assert_eq!(
        (coordinator.losses, &coordinator.loaded),
        (1, &vec![vec![], vec![1]])
    );
    assert_eq!(coordinator.log(), [1, 3]);
}

fn a_node_behind_the_pruned_events_is_told(site: &Site) {
    let mut coordinator = Peer::coordinator(site);
    let [mut behind, mut far_behind, mut current] = [(); 3].map(|()| Peer::start(site, None));
    let prune = |through| {
        site.node()
            .write(|tx| tx.prune_events::<u64>(STREAM, through))
            .unwrap()
    };
    (1..=3).for_each(|number| coordinator.stage(number));
    coordinator.round();
    current.round();
    prune(2);
    behind.round();
    prune(3);
    far_behind.round();
    coordinator.stage(4);
    coordinator.round();
    let report = |mut peer: Peer| {
        peer.round();
        (peer.missed, peer.seen)
    };
    assert_eq!(report(behind), (true, vec![3, 4]));
    assert_eq!(report(far_behind), (true, vec![4]));
    assert_eq!(report(current), (false, vec![1, 2, 3, 4]));
}

fn a_notice_reaches_every_node(site: &Site) {
    let mut coordinator = Peer::coordinator(site);
    coordinator.decisions.notice = Some(r#""open""#.into());
    coordinator.round();
    let notice = Peer::start(site, None).lease().read_notice();
    assert_eq!(notice, Ok(String::from("open")));
}
