//! `wonder init` and `wonder check`.

use std::fs;

use crate::shell::Shell;

#[test]
fn init_writes_files_that_pass_and_overwrites_none() {
    let shell = Shell::new();
    shell.says("init a/b", 0, "wrote");
    assert!(!shell.run("check a/b", 0).contains("warning"));
    shell.write("a/b/channels.ron", "mine");
    fs::remove_file(shell.path("a/b/species.ron")).unwrap();
    shell.says("init a/b", 0, "kept");
    assert_eq!(fs::read(shell.path("a/b/channels.ron")).unwrap(), b"mine");
    assert!(shell.path("a/b/species.ron").exists());
}

#[test]
fn check_names_each_broken_file_with_its_line_and_column() {
    let shell = Shell::new();
    shell.write(
        "channels.ron",
        "(channels: [\n  (id: \"a\", colour: 1),\n])",
    );
    shell.write("species.ron", "(\nspecies: 3)");
    shell.write("replies.ron", "{\n\n\"nope\": \"\"}");
    shell.write("queues.ron", "nonsense");
    let printed = shell.run("check .", 1);
    for place in [
        "channels.ron:2:13: ",
        "species.ron:2:",
        "replies.ron:3:",
        "queues.ron:1:",
    ] {
        assert!(printed.contains(place), "{place} in {printed}");
    }
}

#[test]
fn an_unknown_species_is_a_warning_unless_the_folder_lists_it() {
    let shell = Shell::new();
    shell.write(
        "channels.ron",
        r#"(channels: [(id: "a", blocked_species: ["magicarp"])])"#,
    );
    shell.says("check .", 0, r#"did you mean "magikarp"?"#);
    shell.write("species.ron", r#"(species: ["magicarp"])"#);
    assert!(!shell.run("check .", 0).contains("warning"));
}

#[test]
fn nothing_to_check_is_no_pass() {
    let shell = Shell::new();
    shell.says("check .", 1, "channels.ron is missing");
    shell.says("check absent", 2, "not a folder");
}

#[test]
fn a_file_that_nothing_reads_is_named() {
    let shell = Shell::new();
    shell.run("init .", 0);
    shell.write("s.txt", "wait 1");
    assert_eq!(shell.run("play s.txt --assets .", 0), "");
    shell.write("announcements.ron", "()");
    shell.says(
        "play s.txt --assets .",
        0,
        "announcements.ron is not read here",
    );
    fs::rename(shell.path("replies.ron"), shell.path("Replies.ron.txt")).unwrap();
    shell.says("check .", 0, "did you mean to call it replies.ron?");
}

#[test]
fn the_import_keeps_the_seed_keys_that_it_is_given() {
    let shell = Shell::new();
    shell.write("channels.conf", "channels = [{ id = main, pool-id = p }]");
    let pools = r#"pools = [{ id = p, seed-queries = ["abra nature=bold"] }]"#;
    shell.write("trade-pools.conf", pools);
    shell.write("channels.ron", shell.run("import . --seed-key nature", 0));
    let state = shell.play("show", "--assets .").pop().unwrap();
    assert_ne!(state["pools"]["p"][0]["payload"]["bytes"], "");
}
