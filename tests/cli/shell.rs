//! An operator's terminal, in a folder of its own.

use std::{
    fs,
    io::{BufRead, BufReader, Lines, Write},
    path::PathBuf,
    process::{Child, ChildStdout, Command, Output, Stdio},
};

use bevy_wonder::{Clock, Database, testing::TestBed};
use serde_json::Value;
use tempfile::TempDir;

pub struct Shell(TempDir);

impl Shell {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// For a server in this process, on the database that the commands use by default.
    pub fn bed(&self) -> TestBed {
        let bed = TestBed::default().with_clock(Clock::manual(Clock::default().now()));
        bed.with_database(Database::sqlite(self.path("wonder.db")))
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wonder"));
        command.current_dir(&self.0).env_remove("WONDER_DB");
        command.env("USER", "oak").args(arguments.split(' '));
        command
    }

    /// Expects `status`, and returns all that was printed.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> String {
        printed(self.command(arguments).output().unwrap(), status)
    }

    #[track_caller]
    pub fn says(&self, arguments: &str, status: i32, words: &str) {
        let printed = self.run(arguments, status);
        assert!(printed.contains(words), "{printed}");
    }

    /// Expects success, and one JSON value on each line of standard output.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Vec<Value> {
        let output = self.command(arguments).arg("--json").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let lines = output.stdout.lines().map(Result::unwrap);
        lines.map(|line| line.parse().unwrap()).collect()
    }

    /// The events of a script.
    #[track_caller]
    pub fn play(&self, script: &str, options: &str) -> Vec<Value> {
        self.write("script.txt", script);
        self.json(format!("play script.txt {options}").trim_end())
    }

    pub fn start(&self, arguments: &str) -> Running {
        let mut command = self.command(arguments);
        command.arg("--json").stdin(Stdio::piped());
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Running { child, lines }
    }
}

#[track_caller]
pub fn printed(output: Output, status: i32) -> String {
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{printed}");
    printed
}

/// The events of one kind.
pub fn all<'a>(events: &'a [Value], kind: &str) -> Vec<&'a Value> {
    Vec::from_iter(events.iter().filter(|event| event["event"] == kind))
}

/// A command that goes on until it is dropped.
pub struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Running {
    pub fn types(&mut self, lines: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{lines}").unwrap();
    }

    /// Reads up to the next event of this kind.
    pub fn next(&mut self, kind: &str) -> Value {
        let parse = |line: std::io::Result<String>| line.unwrap().parse::<Value>().unwrap();
        let mut events = self.lines.by_ref().map(parse);
        events.find(|event| event["event"] == kind).expect(kind)
    }

    /// Ends its input, and tells whether it then ended well.
    pub fn ends_well(mut self) -> bool {
        self.child.wait().unwrap().success()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
