//! A running example, and what it prints.

use std::{
    env,
    io::{BufRead, BufReader, Write},
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

/// Tells this binary which example to be.
pub const EXAMPLE: &str = "WONDER_EXAMPLE";

pub struct Process {
    child: Child,
    lines: Receiver<String>,
}

impl Process {
    pub fn start(example: &str, arguments: &[&str]) -> Self {
        let mut child = Command::new(env::current_exe().unwrap())
            .args(arguments)
            .env(EXAMPLE, example)
            .env("BEVY_ASSET_ROOT", env!("CARGO_MANIFEST_DIR"))
            .env_remove("DISCORD_WEBHOOK")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (printed, lines) = mpsc::channel();
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        thread::spawn(move || {
            output
                .map_while(Result::ok)
                .try_for_each(|line| printed.send(line))
        });
        Self { child, lines }
    }

    /// Skips to the next line that has `marker`, and returns the rest of it.
    #[track_caller]
    pub fn read_after(&self, marker: &str) -> String {
        let mut skipped = Vec::new();
        while let Ok(line) = self.lines.recv_timeout(Duration::from_secs(60)) {
            match line.split_once(marker) {
                Some((_, rest)) => return rest.to_owned(),
                None => skipped.push(line),
            }
        }
        panic!("{marker:?} is not in {skipped:#?}");
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    pub fn signal(&self, signal: &str) {
        let kill = format!("kill {signal} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Ends its input, and waits for it to exit.
    pub fn finish(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
