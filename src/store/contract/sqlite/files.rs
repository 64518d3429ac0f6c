//! Files that are deleted, replaced, read-only or of an older format.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use super::sqlite_file;
use crate::store::{
    Access, Database, Session, StoreError,
    contract::{NODE, add_note, alone::run_alone, formats, notes},
};

const FORMAT_1: &str = include_str!("../../../../tests/formats/1.sqlite.sql");

#[track_caller]
fn assert_outage(node: &mut Session, cause: &str) {
    let result = add_note(node, "unconfirmed");
    let is_outage = matches!(&result, Err(StoreError::Unavailable(why)) if why.contains(cause));
    assert!(is_outage, "{result:?}");
}

#[test]
fn a_file_that_vanishes_is_an_outage_until_it_is_back() {
    let (site, path) = sqlite_file();
    let (node, away) = (&mut site.node(), path.with_file_name("away.db"));
    add_note(node, "a").unwrap();
    fs::rename(&path, &away).unwrap();
    assert_outage(node, "deleted or moved");
    assert_outage(node, "deleted or moved");
    assert!(!path.exists());
    fs::rename(&away, &path).unwrap();
    add_note(node, "b").unwrap();
    assert_eq!(notes(node)[..2], ["a:1:note", "b:1:note"]);
}

#[test]
fn a_file_that_takes_the_name_is_left_whole_for_a_restart() {
    let (site, path) = sqlite_file();
    let (node, backup) = (&mut site.node(), path.with_file_name("backup.db"));
    add_note(node, "a").unwrap();
    site.database.back_up(&backup).unwrap();
    add_note(node, "b").unwrap();
    fs::rename(&backup, &path).unwrap();
    assert_outage(node, "replaced");
    assert_outage(node, "replaced");
    assert_eq!(notes(&mut site.node()), ["a:1:note"]);
}

#[test]
fn a_deleted_log_loses_nothing() {
    for extension in ["db-wal", "db-shm"] {
        let (site, path) = sqlite_file();
        let node = &mut site.node();
        add_note(node, "a").unwrap();
        fs::remove_file(path.with_extension(extension)).unwrap();
        assert_outage(node, "deleted or moved");
        add_note(node, "b").unwrap();
        assert_eq!(notes(&mut site.node())[..2], ["a:1:note", "b:1:note"]);
    }
}

/// No permission stops root, so root hands the test to `nobody`.
#[cfg(target_os = "linux")]
fn leave_root(command: &mut Command) {
    use std::os::unix::{fs::MetadataExt, process::CommandExt};
    if fs::metadata("/proc/self").unwrap().uid() == 0 {
        command.uid(65534).gid(65534).env_remove("TMPDIR");
    }
}

#[cfg(not(target_os = "linux"))]
fn leave_root(_: &mut Command) {}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_read_only_copy_is_read_with_all_its_commits() {
    run_alone(leave_root, || {
        for extensions in [&["db"][..], &["db", "db-wal"], &["db", "db-wal", "db-shm"]] {
            let (site, path) = sqlite_file();
            let mut node = site.node();
            add_note(&mut node, "a").unwrap();
            // Closing moves the log into the database.
            let _running = (extensions.len() > 1).then_some(node);
            let folder = tempfile::tempdir().unwrap();
            let copy = folder.path().join("my copy #1?.db");
            for extension in extensions {
                let to = copy.with_extension(extension);
                fs::copy(path.with_extension(extension), &to).unwrap();
                set_mode(&to, 0o444);
            }
            set_mode(folder.path(), 0o555);
            fs::write(folder.path().join("proof"), "").unwrap_err();

            let database = Database::sqlite(&copy);
            let reader = &mut Session::new(database.clone(), Access::Read);
            assert_eq!(notes(reader), ["a:1:note"], "{extensions:?}");
            database.back_up(path.with_file_name("backup.db")).unwrap();
            set_mode(folder.path(), 0o755);

            if extensions == ["db"] {
                // This reader holds no lock, so it must notice a server that starts meanwhile.
                set_mode(&copy, 0o644);
                let writer = &mut Session::new(database, NODE);
                add_note(writer, "b").unwrap();
                reader.read(|tx| tx.stream("test")).unwrap_err();
                assert_eq!(notes(reader).len(), 2);
            }
        }
    });
}

#[test]
fn format_1_waits_for_a_server() {
    formats::an_older_format_waits_for_a_server(&sqlite_file().0, FORMAT_1);
}

#[test]
fn format_1_is_backed_up_as_it_is() {
    let ((site, _), (copy, copy_path)) = (sqlite_file(), sqlite_file());
    (site.sql)(FORMAT_1);
    site.database.back_up(copy_path).unwrap();
    assert_eq!((copy.sql)("SELECT * FROM wonder_migrations"), 1);
}
