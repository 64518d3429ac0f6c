//! `wonder rules`, as an operator runs it.

use std::{fs, process::Command};

use bevy_wonder::{Database, testing::TestBed};
use tempfile::TempDir;

use crate::support::*;

pub struct Shell(TempDir);

impl Shell {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        Self(folder)
    }

    /// Runs `wonder`, expects `status`, and returns all that it printed.
    pub fn run(&self, arguments: &str, status: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wonder"));
        command.current_dir(&self.0).env("WONDER_DB", "wonder.db");
        let output = command.args(arguments.split(' ')).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{printed}");
        printed
    }

    #[track_caller]
    pub fn says(&self, arguments: &str, status: i32, words: &str) {
        let printed = self.run(arguments, status);
        assert!(printed.contains(words), "{printed}");
    }
}

#[test]
fn check_runs_the_module() {
    let endless = scoring(LOOP);
    let files = [
        ("a.wat", PLACEMENT),
        ("b.wat", LEVEL_BANDS),
        ("loop.wat", &endless),
    ];
    let shell = Shell::with(&files);
    shell.says("rules check a.wat --team-size 2", 0, "2 teams of 2: ");
    shell.says("rules check b.wat", 0, "84 judged, 12 refused, 6 bands");
    shell.says("rules check loop.wat", 1, "loop.wat: one call used up");
    shell.says("rules check absent.wat", 2, "cannot read absent.wat");
    shell.says("rules check a.wat --teams 1", 2, "teams must be 2 or more");
}

#[test]
fn publish_list_and_rollback() {
    let endless = judging("", &format!("{LOOP} (i32.const 0)"));
    let shell = Shell::with(&[("Bands.wat", LEVEL_BANDS), ("loop.wat", &endless)]);
    shell.run("rules publish Bands.wat", 2);
    let database = Database::sqlite(shell.0.path().join("wonder.db"));
    let _server = TestBed::default().with_database(database).start(|app| {
        app.add_plugins(bevy_wonder::trade::TradePlugin::new(
            bevy_wonder::trade::Channels::built_in(),
        ));
    });
    shell.says("rules list", 0, "nothing is published");
    shell.says(
        "rules publish Bands.wat --note a\x1b[2J",
        0,
        "version 1 of `bands`",
    );
    shell.says(
        "rules publish loop.wat --name rules/bands.wat",
        1,
        "nothing was published",
    );
    shell.says(
        "rules publish loop.wat --name bands --force",
        0,
        "version 2 of `bands`",
    );
    shell.says("rules rollback bands", 0, "version 1 of `bands`");
    let list = shell.run("rules list bands", 0);
    let current: Vec<_> = list.lines().filter(|line| line.contains('*')).collect();
    let hash = compile(LEVEL_BANDS).hash().to_string();
    assert!(matches!(current[..], [line] if line.contains(&hash) && line.contains(r"a\u{1b}[2J")));
    shell.says("rules rollback bands --to 7", 2, "`bands` has no version 7");
    shell.says(
        "rules rollback bands --to-file",
        0,
        "each node uses its file",
    );
}
