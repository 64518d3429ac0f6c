//! `wonder play`.

mod console;
mod feed;
mod script;
mod setup;

use std::{
    fs::File,
    io::{self, BufRead, IsTerminal, Read},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::{
        atomic::Ordering,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
};

use anyhow::{Context, ensure};
use bevy_wonder::Role;

use self::{
    console::{Console, INTERRUPTED},
    script::Step,
};
use crate::output::complain;

const MAX_SCRIPT_BYTES: u64 = 64 << 20;

/// Trade in a console: run a script on a virtual clock, or type lines on the real one
#[derive(clap::Args)]
#[command(after_help = script::HELP)]
pub struct Args {
    /// The script; without one, lines are read from standard input
    script: Option<PathBuf>,
    /// The folder with channels.ron [default: the built-in assets]
    #[arg(long, value_name = "DIR")]
    assets: Option<PathBuf>,
    /// The database, created if it is missing [default: a temporary SQLite file]
    #[arg(long, value_name = "URL")]
    db: Option<String>,
    /// Makes every draw repeatable [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// This node's part in a cluster on --db
    #[arg(long, value_enum, ignore_case = true, default_value = "local")]
    role: RoleName,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RoleName {
    Local,
    Orchestrator,
    Worker,
}

impl From<RoleName> for Role {
    fn from(name: RoleName) -> Self {
        match name {
            RoleName::Local => Self::Local,
            RoleName::Orchestrator => Self::Orchestrator,
            RoleName::Worker => Self::Worker,
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let logs = tracing_subscriber::fmt().with_writer(io::stderr);
    let logs = logs.with_max_level(tracing::Level::WARN);
    logs.without_time().with_target(false).init();

    let named = |path: &Path| path.display().to_string();
    let script = match &args.script {
        Some(path) => Some((named(path), read(path).with_context(|| named(path))?)),
        None => None,
    };
    ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?;
    let mut console = Console::open(&args)?;
    let played = match script {
        Some((name, text)) => play(&mut console, &text).context(name),
        None => converse(&mut console),
    };
    console.close();
    if args.script.is_none() && INTERRUPTED.load(Ordering::Relaxed) {
        return Ok(ExitCode::SUCCESS);
    }
    played.map(|()| ExitCode::SUCCESS)
}

fn read(path: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(MAX_SCRIPT_BYTES + 1);
    let fits = file.read_to_end(&mut bytes)? as u64 <= MAX_SCRIPT_BYTES;
    ensure!(fits, "a script can have at most {MAX_SCRIPT_BYTES} bytes");
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "the file is not UTF-8: save it as UTF-8");
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn play(console: &mut Console, script: &str) -> anyhow::Result<()> {
    for (number, line) in (1..).zip(script.lines()) {
        let place = || format!("line {number}");
        match Step::parse(line).with_context(place)? {
            Some(Step::Quit) => break,
            Some(step) => console.take(step).with_context(place)?,
            None => {}
        }
    }
    Ok(())
}

/// A line that cannot be read costs only itself.
fn converse(console: &mut Console) -> anyhow::Result<()> {
    if io::stdin().is_terminal() {
        complain("Type `help` to list what you can type, and `quit` to leave.");
    }
    let (typed, lines) = mpsc::sync_channel(0);
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(line) = read_line(&mut input) {
            typed.send(line).ok();
        }
    });
    loop {
        match lines.recv_timeout(console::IDLE_TICK) {
            Ok(line) => match Step::parse(&encoding_rs::UTF_8.decode(&line).0) {
                Ok(Some(Step::Quit)) => return Ok(()),
                Ok(Some(step)) => console.take(step)?,
                Ok(None) => {}
                Err(error) => complain(format_args!("error: {error:#}")),
            },
            Err(RecvTimeoutError::Timeout) => console.idle()?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

/// Keeps only enough of an overlong line for it to be refused.
fn read_line(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    let mut bounded = input.take(2 * script::MAX_LINE_BYTES as u64);
    bounded.read_until(b'\n', &mut line).ok()?;
    if *line.last()? != b'\n' {
        input.skip_until(b'\n').ok()?;
    }
    Some(line)
}
