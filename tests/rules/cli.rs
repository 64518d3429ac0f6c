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

const QUEUES: &str = r#"(queues: [(
    id: "duel", teams: 2, team_size: 1, regions: ["eu"], timeout_seconds: 5,
    skill_window: (start: 500, per_second: 0, max: 500),
    max_rtt: (start: 100, per_second: 0, max: 100),
    rtt_disparity: (start: 100, per_second: 0, max: 100),
    rules: (module: "queue.wat"),
)])"#;
const CHANNELS: &str = r#"(channels: [(id: "main", rule: (module: "channel.wat"))])"#;

#[test]
fn match_shows_a_module_s_effect() {
    let tickets = r#"{"id":"a","at":0,"players":[{"id":"a","mu":1500,"sigma":50,"games":1}]}
        {"id":"b","at":0,"players":[{"id":"b","mu":1500,"sigma":50,"games":99}]}"#;
    let shell = Shell::with(&[
        ("queues.ron", QUEUES),
        ("tickets", tickets),
        ("queue.wat", PLACEMENT),
        ("any.wat", &constant(1.0)),
        ("loop.wat", &scoring(LOOP)),
        ("channel.wat", LEVEL_BANDS),
    ]);
    let replay = |more| format!("match --queues queues.ron --queue duel tickets{more}");
    assert!(!shell.run(&replay(""), 0).contains(r#""teams""#));
    shell.says(&replay(" --rules any.wat"), 0, r#""teams""#);
    shell.says(&replay(" --rules loop.wat"), 1, "failed in 1 passes");
    shell.says(&replay(" --rules channel.wat"), 2, "wonder_score");
    shell.says(&replay(" --report queue.wat"), 2, "would overwrite");
}

#[test]
fn check_tries_the_modules_that_the_configs_name() {
    let configs = [("queues.ron", QUEUES), ("channels.ron", CHANNELS)];
    let with = |queue, channel| {
        Shell::with(&[
            configs[0],
            configs[1],
            ("queue.wat", queue),
            ("channel.wat", channel),
        ])
    };
    with(PLACEMENT, LEVEL_BANDS).says("check .", 0, "queue.wat");
    let swapped = with(LEVEL_BANDS, PLACEMENT);
    swapped.says("check .", 1, "queue `duel`: ./queue.wat: it must export");
    swapped.says(
        "check .",
        1,
        "channel `main`: ./channel.wat: it must export",
    );
    Shell::with(&configs).says("check .", 1, "channel `main`: cannot read");
}

#[test]
fn check_tries_the_module_of_a_queue_with_unlike_sides() {
    let sides =
        r#"sides: [(name: "wardens", team_size: 8), (name: "runners", teams: 40, team_size: 1)]"#;
    for maxima in ["", "teams: 41,", "team_size: 8,"] {
        let queue = format!(r#"(id: "hunt", {maxima} {sides}, rules: (module: "rule.wat"))"#);
        let files = [
            ("queues.ron", &*format!("(queues: [{queue}])")),
            ("rule.wat", &constant(1.0)),
        ];
        Shell::with(&files).says("check .", 0, "rule.wat");
    }
}

#[test]
fn a_rule_that_vetoes_everything_gets_a_warning() {
    let refusing = judging("", "(i32.const -2)");
    let (never, always) = (constant(-1.0), constant(1.0));
    let shell = Shell::with(&[
        ("never.wat", &never),
        ("always.wat", &always),
        ("no.wat", &refusing),
    ]);
    let database = Database::sqlite(shell.0.path().join("wonder.db"));
    drop(TestBed::default().with_database(database).start(|app| {
        let queues = bevy_wonder::matchmaking::Queues::built_in();
        app.add_plugins(bevy_wonder::matchmaking::MatchmakingPlugin::new(queues));
    }));
    shell.says(
        "rules publish never.wat --team-size 1",
        0,
        "vetoes every made-up match",
    );
    shell.says("rules publish no.wat", 0, "refuses every made-up offer");
    assert!(
        !shell
            .run("rules check always.wat --team-size 1", 0)
            .contains("warning")
    );
}
