//! Requests, events, notices and answers, through a link.

use super::{
    LONG, Site, contract,
    ledger::{Peer, RECORDED, STREAM},
};
use crate::{
    clock::Timestamp,
    store::{Fault, Logged},
};

contract! {
    requests_wait_durably_for_a_coordinator,
    every_node_sees_each_event_once_in_order,
    streams_are_numbered_apart,
    a_repeated_request_is_recorded_once,
    a_failed_round_sends_and_asks_again,
    a_failed_guard_commits_nothing_and_reloads,
    a_node_behind_the_pruned_events_is_told,
    the_last_notice_wins_and_is_written_once,
}

fn requests_wait_durably_for_a_coordinator(site: &Site) {
    let mut worker = Peer::start(site, None);
    worker.link.send(7);
    worker.rounds(2);
    assert_eq!((worker.link.leader(), worker.log()), (None, vec![]));
    drop(worker);

    let mut leader = Peer::leader(site);
    assert_eq!(
        leader.seen, [0; 0],
        "nothing is announced before its commit"
    );
    leader.round();
    assert_eq!(leader.seen, [7]);
    let left = leader
        .worker
        .session
        .read(|tx| tx.backend.requests(STREAM, 9));
    assert_eq!(left, Ok(vec![]));
}

fn every_node_sees_each_event_once_in_order(site: &Site) {
    let (mut leader, mut worker) = (Peer::leader(site), Peer::start(site, None));
    // More than one round carries, either way.
    let numbers = Vec::from_iter(0..8300);
    numbers.iter().for_each(|&number| worker.link.send(number));
    worker.round();
    leader.rounds(4);
    worker.rounds(3);
    assert_eq!((&leader.seen, &worker.seen), (&numbers, &numbers));
    assert!(!worker.missed);

    let mut replayed = Vec::new();
    let visit = |logged: Logged<u64>| replayed.push(logged.event);
    worker
        .worker
        .session
        .read(|tx| tx.replay(STREAM, 100, visit))
        .unwrap();
    assert_eq!(replayed, numbers[100..]);
    assert_eq!(
        Peer::start(site, None).seen,
        [0; 0],
        "a new node starts at the head"
    );
}

fn streams_are_numbered_apart(site: &Site) {
    let (mut first, mut second) = (Peer::leader(site), Peer::on(site, "a", Some(LONG)));
    first.link.send(1);
    second.link.send(2);
    for _ in 0..2 {
        first.round();
        second.round();
    }
    assert_eq!((first.seen, second.seen), (vec![1], vec![2]));
    Peer::on(site, "never led", None);
    let (number, at, event) = (1, Timestamp::from_millis(2), 2);
    let found = site
        .node()
        .read(|tx| Ok((tx.streams()?, tx.events("a", 0, 9)?)));
    assert_eq!(
        found,
        Ok((
            vec!["a".into(), STREAM.into()],
            vec![Logged { number, at, event }]
        ))
    );
}

fn a_repeated_request_is_recorded_once(site: &Site) {
    let mut leader = Peer::leader(site);
    for _ in 0..4 {
        leader.link.send(7);
        leader.round();
    }
    assert_eq!((leader.log(), leader.losses), (vec![7], 0));
}

fn a_failed_round_sends_and_asks_again(site: &Site) {
    let (mut leader, mut worker) = (Peer::leader(site), Peer::start(site, None));
    for (number, fault) in [(1, Fault::BeforeCommit), (2, Fault::ReplyLost)] {
        worker.link.send(number);
        worker.failing_round(fault);
        worker.round();
        leader.rounds(2);
        worker.link.ask(number);
        worker.failing_round(fault);
        worker.round();
    }
    assert_eq!((worker.seen, worker.answers), (vec![1, 2], vec![1, 2]));
}

fn a_failed_guard_commits_nothing_and_reloads(site: &Site) {
    let mut leader = Peer::leader(site);
    leader.stage(1);
    leader.round();
    leader.stage(2);
    leader.link.changes().delete(&RECORDED, 9, 0);
    leader.link.send(3);
    leader.rounds(3);
    assert_eq!((leader.losses, &leader.loaded), (1, &vec![vec![], vec![1]]));
    assert_eq!(leader.log(), [1, 3]);
}

fn a_node_behind_the_pruned_events_is_told(site: &Site) {
    let mut leader = Peer::leader(site);
    let [mut behind, mut far_behind, mut current] = [(); 3].map(|()| Peer::start(site, None));
    let prune = |through| {
        site.node()
            .write(|tx| tx.prune_events(STREAM, through))
            .unwrap()
    };
    (1..=3).for_each(|number| leader.stage(number));
    leader.round();
    current.round();
    prune(2);
    behind.round();
    prune(3);
    far_behind.round();
    leader.stage(4);
    leader.round();
    let report = |mut peer: Peer| {
        peer.round();
        (peer.missed, peer.seen)
    };
    assert_eq!(report(behind), (true, vec![3, 4]));
    assert_eq!(report(far_behind), (true, vec![4]));
    assert_eq!(report(current), (false, vec![1, 2, 3, 4]));
}

fn the_last_notice_wins_and_is_written_once(site: &Site) {
    let mut leader = Peer::leader(site);
    let writes = leader.store.writes();
    leader.link.publish("open".into());
    leader.start_round();
    leader.link.publish("open".into());
    leader.rounds(3);
    assert_eq!(leader.store.writes(), writes + 1);

    leader.link.publish("closed".into());
    leader.start_round();
    leader.link.publish("open".into());
    leader.rounds(2);
    assert_eq!(Peer::start(site, None).link.notice(), "open");
}
