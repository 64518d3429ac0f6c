//! `wonder audit`, `prune` and `backup`.

use serde_json::json;

use crate::shell::Shell;

const TRADE: &str =
    "give ash pikachu\ngive misty staryu\nash /wonder trade 1\nmisty /wonder trade 1";

fn after_a_trade() -> Shell {
    let shell = Shell::new();
    shell.play(TRADE, "--db wonder.db");
    shell
}

#[test]
fn a_backup_audits_like_its_source_and_replaces_nothing() {
    let shell = after_a_trade();
    shell.says("audit", 0, "every Pokemon is accounted for");
    shell.says("backup copy.db", 0, "to copy.db");
    assert_eq!(
        shell.json("audit --db copy.db"),
        shell.json("audit --db wonder.db")
    );
    shell.says("backup copy.db --db wonder.db", 2, "it exists already");
    shell.says("backup no/folder.db --db wonder.db", 2, "cannot write");
}

#[test]
fn none_of_them_creates_a_database() {
    let shell = Shell::new();
    for command in ["audit", "prune --keep-days 0", "backup copy.db"] {
        shell.says(&format!("{command} --db wonder.db"), 2, "does not exist");
    }
    assert_eq!(shell.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn pruning_keeps_the_days_that_it_is_told_to() {
    let shell = after_a_trade();
    shell.says(
        "prune --db wonder.db --keep-days 4294967295",
        0,
        "pruned 0 events",
    );
    let events = &shell.json("audit --db wonder.db")[0]["events"];
    shell.says(
        "prune --db wonder.db --keep-days 0",
        0,
        &format!("pruned {events} events"),
    );
    shell.says(
        "audit --db wonder.db",
        0,
        &format!("0 events replayed ({events} pruned)"),
    );
}

#[test]
fn holdings_are_read_as_people_save_them_and_a_copy_is_named() {
    let shell = after_a_trade();
    let [ash, misty] =
        ["ash", "misty"].map(|name| json!({"player": format!("{name} 2"), "pokemon": ["mew"]}));
    shell.write("saves.jsonl", format!("\u{feff}{ash}\r\n\r\n{misty}\r\n"));
    let audit = "audit --db wonder.db --holdings saves.jsonl";
    shell.says(
        audit,
        1,
        "copied: mew is in the save of ash 2 and in the save of misty 2",
    );

    shell.write(
        "saves.jsonl",
        format!("{ash}\n{{\"player\": \"may\", \"party\": []}}"),
    );
    shell.says(audit, 2, "saves.jsonl, line 2: unknown field `party`");
    shell.write("saves.jsonl", b"\xFF\xFE{\0");
    shell.says(audit, 2, "line 1: it must be UTF-8 text");
}
