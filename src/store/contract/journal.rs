//! Reading and deleting events, and the index that leads to them.

use super::{Site, change, contract};
use crate::{
    clock::Timestamp,
    store::{Logged, Session, stored_as_json},
};

contract! {
    events_are_read_from_any_number_and_by_number,
    pruning_cuts_a_row_at_the_very_event,
    only_the_old_events_of_one_lease_expire,
    the_index_keeps_the_later_event_until_it_is_swept,
}

const STREAM: &str = "test";

stored_as_json!(u64);

/// Each event is ten times its number.
fn append(node: &mut Session, lease: &str, millis: u64, numbers: impl Iterator<Item = u64>) {
    let at = Timestamp::from_millis(millis);
    let logged = |number| Logged {
        number,
        at,
        event: number * 10,
    };
    let events = Vec::from_iter(numbers.map(logged));
    change(node, |changes| {
        changes.append_events(STREAM, lease, &events)
    })
    .unwrap();
}

fn numbers(events: Vec<Logged<u64>>) -> Vec<u64> {
    assert!(events.iter().all(|it| it.event == it.number * 10));
    events.iter().map(|logged| logged.number).collect()
}

fn read(node: &mut Session, after: u64, limit: usize) -> Vec<u64> {
    numbers(node.read(|tx| tx.events(STREAM, after, limit)).unwrap())
}

fn events_are_read_from_any_number_and_by_number(site: &Site) {
    let node = &mut site.node();
    append(node, "a", 0, 1..=9000);
    assert_eq!(read(node, 0, 99_999), Vec::from_iter(1..=9000));
    assert_eq!(read(node, 30, 4), [31, 32, 33, 34]);
    let wanted = vec![9001, 9000, 1, 32, 33, 33, 64, 700];
    let found = node.read(|tx| tx.events_numbered(STREAM, wanted));
    let mut found = numbers(found.unwrap());
    found.sort_unstable();
    assert_eq!(found, [1, 32, 33, 64, 700, 9000]);
}

fn pruning_cuts_a_row_at_the_very_event(site: &Site) {
    let node = &mut site.node();
    append(node, "a", 0, 1..=70);
    for through in [5, 32, 69, 70] {
        (node.write(|tx| tx.prune_events::<u64>(STREAM, through))).unwrap();
        assert_eq!(read(node, 0, 99), Vec::from_iter(through + 1..=70));
        let first = node.read(|tx| tx.first_event_number(STREAM));
        assert_eq!(first, Ok((through < 70).then_some(through + 1)));
    }
}

fn only_the_old_events_of_one_lease_expire(site: &Site) {
    let node = &mut site.node();
    let rows = [("a", 1), ("b", 1), ("a", 2), ("a", 9), ("a", 3), ("a", 4)];
    for (number, (lease, millis)) in (1..).zip(rows) {
        append(node, lease, millis, number..=number);
    }
    let cutoff = Timestamp::from_millis(5);
    let deleted = [(); 3].map(|()| node.write(|tx| tx.expire_events(STREAM, "a", cutoff, 5, 2)));
    assert_eq!(deleted, [Ok(2), Ok(1), Ok(0)]);
    assert_eq!(read(node, 0, 99), [2, 4, 6]);
}

fn the_index_keeps_the_later_event_until_it_is_swept(site: &Site) {
    let (node, top) = (&mut site.node(), i64::MAX as u64);
    let look_up = |node: &mut Session| {
        let found = node.read(|tx| tx.look_up_index(vec![0, 7, 8, 7, top]));
        let mut found = found.unwrap();
        found.sort_unstable();
        found
    };
    change(node, |it| it.index(vec![(0, 1), (7, 5), (top, 2)])).unwrap();
    change(node, |it| it.index(vec![(7, 4), (top, 3)])).unwrap();
    assert_eq!(look_up(node), [(0, 1), (7, 5), (top, 3)]);
    node.write(|tx| tx.sweep_index(1..=top, 5)).unwrap();
    assert_eq!(look_up(node), [(0, 1), (7, 5)]);
}
