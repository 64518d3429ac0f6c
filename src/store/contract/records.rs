//! Records, their guards, and transactions.

use std::{sync::mpsc, thread, time::Duration};

use super::{NOTES, Site, add_note, change, contract, notes};
use crate::store::{Changes, Fault, Record, StoreError, Table, backend::Mode, error::Result};

contract! {
    each_kind_of_write_keeps_to_its_guard,
    a_failed_guard_undoes_the_whole_transaction,
    changes_to_one_record_fold_under_the_first_guard,
    records_are_found_by_key_and_by_current_owner,
    a_scan_visits_each_record_once_in_byte_order,
    any_text_comes_back_as_it_was,
    a_huge_batch_lands_whole,
    deferred_changes_show_in_reads_and_land_with_the_commit,
    a_fault_lands_all_or_nothing,
    readers_and_senders_see_one_snapshot,
    racing_writers_lose_no_update,
}

const OTHER: Table<u64> = Table::new("test.other");
const CONFLICT: Result<()> = Err(StoreError::Conflict("test.notes"));

fn each_kind_of_write_keeps_to_its_guard(site: &Site) {
    let node = &mut site.node();
    let (old, new) = (&"old".to_owned(), &"new".to_owned());
    change(node, |c| {
        "abcdef"
            .chars()
            .for_each(|key| c.insert(&NOTES, key, 5, old))
    })
    .unwrap();

    assert_eq!(change(node, |c| c.insert(&NOTES, "a", 5, new)), CONFLICT);
    for (key, version) in [("a", 4), ("a", 6), ("missing", 5)] {
        assert_eq!(
            change(node, |c| c.update(&NOTES, key, version, new)),
            CONFLICT
        );
        assert_eq!(change(node, |c| c.delete(&NOTES, key, version)), CONFLICT);
    }
    change(node, |c| {
        c.update(&NOTES, "a", 5, new);
        c.delete(&NOTES, "b", 5);
        c.put(&NOTES, "c", new);
        c.raise(&NOTES, "d", 5, new);
        c.raise(&NOTES, "e", 6, new);
        c.clear(&NOTES, "f");
        c.put(&NOTES, "g", new);
        c.raise(&NOTES, "h", 0, new);
        c.clear(&NOTES, "missing");
    })
    .unwrap();
    assert_eq!(
        notes(node),
        [
            "a:6:new", "c:0:new", "d:5:old", "e:6:new", "g:0:new", "h:0:new"
        ]
    );
}

fn a_failed_guard_undoes_the_whole_transaction(site: &Site) {
    let node = &mut site.node();
    add_note(node, "kept").unwrap();
    let result = node.write(|tx| {
        let mut changes = Changes::default();
        changes.insert(&NOTES, "new", 1, &"ash note".into());
        changes.delete(&NOTES, "kept", 1);
        changes.send("test", "lease", Default::default(), [1u64].iter());
        tx.apply(changes)?;
        let mut changes = Changes::default();
        changes.delete(&NOTES, "missing", 1);
        tx.apply(changes)
    });
    assert_eq!(result, CONFLICT);
    assert_eq!(notes(node), ["kept:1:note"]);
    assert_eq!(node.read(|tx| tx.owned_by(&NOTES, ["ash"])), Ok(vec![]));
    assert_eq!(
        node.read(|tx| tx.backend.requests("test", "lease", 9)),
        Ok(vec![])
    );
}

fn changes_to_one_record_fold_under_the_first_guard(site: &Site) {
    let node = &mut site.node();
    let (first, last) = (&"first".to_owned(), &"last".to_owned());
    add_note(node, "reborn").unwrap();
    change(node, |c| {
        c.insert(&NOTES, "grown", 1, first);
        c.update(&NOTES, "grown", 1, last);
        c.insert(&NOTES, "brief", 1, first);
        c.delete(&NOTES, "brief", 1);
        c.delete(&NOTES, "reborn", 1);
        c.insert(&NOTES, "reborn", 7, last);
        c.raise(&NOTES, "highest", 3, first);
        c.raise(&NOTES, "highest", 2, last);
    })
    .unwrap();
    let expected = ["grown:2:last", "highest:3:first", "reborn:7:last"];
    assert_eq!(notes(node), expected);

    let twice = |c: &mut Changes| (0..2).for_each(|_| c.delete(&NOTES, "grown", 2));
    assert_eq!(change(node, twice), CONFLICT);
    let twice = |c: &mut Changes| (0..2).for_each(|_| c.insert(&NOTES, "twin", 1, first));
    assert_eq!(change(node, twice), CONFLICT);
    let stale = |c: &mut Changes| (1..3).for_each(|old| c.update(&NOTES, "grown", old, first));
    assert_eq!(change(node, stale), CONFLICT);
    assert_eq!(notes(node), expected);
}

fn records_are_found_by_key_and_by_current_owner(site: &Site) {
    let node = &mut site.node();
    change(node, |c| {
        for (key, note) in [
            ("1", "ash a"),
            ("2", "misty b"),
            ("3", "ash c"),
            ("4", "stray"),
        ] {
            c.insert(&NOTES, key, 1, &note.into());
        }
        c.put(&OTHER, "5", &5);
    })
    .unwrap();
    change(node, |c| c.update(&NOTES, "1", 1, &"misty a".into())).unwrap();

    let keys = |found: Result<Vec<Record<_>>>| {
        String::from_iter(found.unwrap().into_iter().map(|r| r.key))
    };
    assert_eq!(keys(node.read(|tx| tx.get(&NOTES, [3, 1, 3, 5]))), "13");
    assert_eq!(keys(node.read(|tx| tx.get(&NOTES, [0; 0]))), "");
    assert_eq!(keys(node.read(|tx| tx.owned_by(&NOTES, ["misty"]))), "12");
    assert_eq!(
        keys(node.read(|tx| tx.owned_by(&NOTES, ["ash", "ash", "Misty", ""]))),
        "3"
    );

    for (key, added_at) in [("7", 10), ("6", 20)] {
        change(node, |c| c.insert(&NOTES, key, added_at, &"brock a".into())).unwrap();
    }
    for (skip, limit, expected) in [(0, 1, "6"), (1, 5, "7"), (0, 5, "67"), (2, 5, "")] {
        let newest = node.read(|tx| tx.newest_owned_by(&NOTES, "brock", skip, limit));
        assert_eq!(keys(newest), expected);
    }
    for (owner, count) in [("misty", 2), ("ash", 1), ("gary", 0), ("", 0)] {
        assert_eq!(node.read(|tx| tx.count_owned(&NOTES, owner)), Ok(count));
    }
}

fn a_scan_visits_each_record_once_in_byte_order(site: &Site) {
    let node = &mut site.node();
    let mut keys = Vec::from_iter((0..4093).map(|n| n.to_string()));
    keys.extend(["", "B", "a", "é"].map(String::from));
    change(node, |c| {
        keys.iter().for_each(|key| c.put(&NOTES, key, key))
    })
    .unwrap();
    keys.sort();
    assert_eq!(node.read(|tx| tx.all(&NOTES)), Ok(keys));
}

fn any_text_comes_back_as_it_was(site: &Site) {
    let node = &mut site.node();
    for key in [
        "'; DROP TABLE wonder_events; --",
        "$1 ?",
        "{\"a\",NULL}\\",
        "ピカ\t⚡",
        "007",
    ] {
        let value = format!("{key} \0\r\n");
        change(node, |c| c.put(&NOTES, key, &value)).unwrap();
        let (key, version) = (key.to_owned(), 0);
        let found = node.read(|tx| tx.get(&NOTES, [&key])).unwrap();
        assert_eq!(
            found,
            [Record {
                key,
                version,
                value
            }]
        );
    }
}

fn a_huge_batch_lands_whole(site: &Site) {
    let node = &mut site.node();
    let note = "x".repeat(30_000);
    change(node, |c| {
        (0..300).for_each(|key| c.insert(&NOTES, key, 1, &note))
    })
    .unwrap();
    let one_too_many = |c: &mut Changes| (0..=300).for_each(|key| c.delete(&NOTES, key, 1));
    assert_eq!(change(node, one_too_many), CONFLICT);
    let found = node.read(|tx| tx.get(&NOTES, 0..400)).unwrap();
    assert_eq!(
        found.iter().filter(|found| found.value == note).count(),
        300
    );
}

fn deferred_changes_show_in_reads_and_land_with_the_commit(site: &Site) {
    let node = &mut site.node();
    let note = |key| {
        let mut changes = Changes::default();
        changes.insert(&NOTES, key, 1, &"ash was here".to_owned());
        changes
    };
    let seen = node.write(|tx| {
        tx.defer(note("a"))?;
        let by_key = tx.get(&NOTES, ["a"])?.len();
        tx.defer(note("b"))?;
        let by_owner = tx.count_owned(&NOTES, "ash")?;
        tx.defer(note("c")).map(|()| (by_key, by_owner))
    });
    assert_eq!((seen, notes(node).len()), (Ok((1, 2)), 3));

    assert_eq!(node.write(|tx| tx.defer(note("a"))), CONFLICT);
    let on_a_thread = node.write(|tx| {
        tx.defer(note("a"))?;
        tx.apply_deferred_during(|| ())
    });
    assert_eq!(on_a_thread, CONFLICT);
}

fn a_fault_lands_all_or_nothing(site: &Site) {
    let node = &mut site.node();
    for (key, fault) in [("before", Fault::BeforeCommit), ("after", Fault::ReplyLost)] {
        node.fault = Some(fault);
        assert!(matches!(
            add_note(node, key),
            Err(StoreError::Unavailable(_))
        ));
    }
    assert_eq!(notes(node), ["after:1:note"]);
}

fn readers_and_senders_see_one_snapshot(site: &Site) {
    let (mut reader, mut writer) = (site.node(), site.node());
    writer.node().unwrap();
    for (key, mode) in [("a", Mode::Read), ("b", Mode::Send)] {
        thread::scope(|scope| {
            let read_twice = reader.transact_on(mode, "test", |tx, _| {
                let before = tx.all(&NOTES)?;
                let (written, wait) = mpsc::channel();
                let writer = &mut writer;
                scope.spawn(move || written.send(add_note(writer, key)));
                // Where transactions take turns, the writer waits for this one.
                wait.recv_timeout(Duration::from_millis(100)).ok();
                Ok((before, tx.all(&NOTES)?))
            });
            let (before, after) = read_twice.unwrap();
            assert_eq!(before, after);
        });
    }
    assert_eq!(notes(&mut reader).len(), 2);
}

fn racing_writers_lose_no_update(site: &Site) {
    change(&mut site.node(), |c| c.put(&OTHER, "count", &0)).unwrap();
    let count_to_ten = || {
        let (mut node, mut counted) = (site.node(), 0);
        while counted < 10 {
            let old = node.read(|tx| tx.get(&OTHER, ["count"]));
            let raised = old.and_then(|old| {
                let Record { version, value, .. } = old[0];
                change(&mut node, |c| {
                    c.update(&OTHER, "count", version, &(value + 1))
                })
            });
            match raised {
                Ok(()) => counted += 1,
                Err(error) => assert!(!error.is_fatal(), "{error}"),
            }
        }
    };
    thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(count_to_ten))));
    assert_eq!(site.node().read(|tx| tx.all(&OTHER)), Ok(vec![30]));
}
