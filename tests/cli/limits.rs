//! Files that are too large, endless, or saved with other line endings.

use std::fs::File;

use bevy_wonder::matchmaking::Queues;

use crate::shell::{Shell, all, printed};

/// A folder with a database, `queues.ron` and an empty file.
fn shell() -> Shell {
    let shell = Shell::new();
    shell.play("", "--db wonder.db");
    shell.write("queues.ron", Queues::BUILT_IN_RON);
    shell.write("empty", "");
    shell
}

/// Each command that reads a file, which stands at `{}`.
const READERS: [&str; 6] = [
    "audit --holdings {}",
    "keys public {}",
    "match --queues {} --queue duel empty",
    "match --queues queues.ron --queue duel {}",
    "play {}",
    "keys certify --player ash --device KEY --platform {}",
];

#[track_caller]
fn assert_all_refuse(shell: &Shell, file: &str, words: &str) {
    let device = shell.run("keys device device.key", 0);
    for command in READERS {
        let command = command.replace("{}", file).replace("KEY", device.trim());
        shell.says(&command, 2, words);
    }
}

#[test]
#[cfg(unix)]
fn a_huge_file_is_refused() {
    let shell = shell();
    // The file is sparse, so it takes no room.
    let huge = File::create(shell.path("channels.ron")).unwrap();
    huge.set_len(1 << 36).unwrap();
    assert_all_refuse(&shell, "channels.ron", " can have at most ");
    shell.says("check .", 1, "a config file can have at most 1048576 bytes");
}

#[test]
#[cfg(unix)]
fn an_endless_device_is_refused() {
    assert_all_refuse(&shell(), "/dev/zero", " can have at most ");
}

#[test]
fn a_huge_line_of_holdings_is_named() {
    let shell = shell();
    shell.write("saves.jsonl", format!("\n{}", " ".repeat(5 << 20)));
    let words = "line 2: a line can have at most 4194304 bytes";
    shell.says("audit --holdings saves.jsonl", 2, words);
}

#[test]
fn holdings_can_end_their_lines_in_cr() {
    let shell = shell();
    let save = |player| format!("{{\"player\": \"{player}\", \"pokemon\": []}}\r");
    shell.write("saves.jsonl", save("may") + &save("max"));
    shell.says("audit --holdings saves.jsonl", 0, "2 saves");
}

#[test]
fn a_mistake_in_holdings_is_named() {
    let shell = shell();
    for (text, status, words) in [
        ("\n[]", 2, "line 2: each line must be one save"),
        (
            "\n{\"player\": \"a\",}",
            2,
            "line 2: trailing comma at column",
        ),
        ("", 0, "warning: saves.jsonl holds no saves"),
    ] {
        shell.write("saves.jsonl", text);
        shell.says("audit --holdings saves.jsonl", status, words);
    }
}

#[test]
fn a_character_that_an_editor_hides_in_a_config_is_named() {
    let shell = Shell::new();
    for (text, words) in [
        (
            "(channels: [\x1b[32m(id: \"a\")])",
            ":1:13: there is a control character, U+001B",
        ),
        (
            "// One.\r(channels: [(id: \"a\")])\n",
            "the lines end in CR alone",
        ),
    ] {
        shell.write("channels.ron", text);
        shell.says("check .", 1, words);
    }
}

#[test]
fn each_warning_has_its_own_position() {
    let shell = Shell::new();
    let second = "/* b */ (id: \"b\", blocked_species: [\"mew\", /* c */ \"zzb\"])";
    let ron = format!("(channels: [ (id: \"a\", blocked_species: [\"zza\"]),\n{second}])");
    shell.write("channels.ron", ron);
    shell.says("check .", 0, ":1:42: unknown species \"zza\"");
    shell.says("check .", 0, ":2:52: unknown species \"zzb\"");
}

#[test]
fn lines_piped_into_the_console_can_end_in_cr() {
    let shell = Shell::new();
    shell.write("lines.txt", "give ash onix\rgive ash seel\r");
    let input = File::open(shell.path("lines.txt")).unwrap();
    let output = shell.command("play --json").stdin(input).output().unwrap();
    let events = Vec::from_iter(printed(output, 0).lines().map(|it| it.parse().unwrap()));
    assert_eq!(all(&events, "given").len(), 2);
}

#[test]
fn a_very_long_name_gets_no_suggestion() {
    let (shell, name) = (Shell::new(), "z".repeat(10_000));
    let channels = format!(r#"(channels: [(id: "a", blocked_species: ["{name}"])])"#);
    shell.write("channels.ron", channels);
    shell.write("replies.ron", format!(r#"{{"{name}": ""}}"#));
    let said = shell.run("check .", 1);
    assert!(said.contains("unknown species") && said.contains("no text has the key"));
    assert!(!said.contains("did you mean"));
}
