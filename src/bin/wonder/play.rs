//! `wonder play`.

mod console;
mod printer;
mod script;
mod setup;

use std::{
    io::{self, ErrorKind, IsTerminal},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::{
        atomic::Ordering,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
};

use anyhow::{Context, ensure};
use bevy_wonder::{Role, Timestamp, bounded::SizeLimit};

use self::{
    console::{Console, INTERRUPTED},
    script::Step,
};
use crate::{
    lines::{Lines, to_utf8},
    output::complain,
};

const SCRIPT_FILE: SizeLimit = SizeLimit::new("a script", 64 << 20);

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
    /// Where a script's clock starts, such as 2027-03-05T18:00+01:00 [default: 2026-01-01T00:00Z]
    #[arg(long, value_name = "TIME", requires = "script", value_parser = start_time)]
    start: Option<Timestamp>,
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

fn start_time(text: &str) -> Result<Timestamp, &'static str> {
    let millis = text.parse().ok().map(jiff::Timestamp::as_millisecond);
    let millis = millis.and_then(|millis| u64::try_from(millis).ok());
    millis.map(Timestamp::from_millis).ok_or(
        "write a date since 1970, a time and its offset from UTC, as in 2027-03-05T18:00+01:00",
    )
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
        Some((name, text)) => run_script(&mut console, &text).context(name),
        None => run_interactively(&mut console),
    };
    console.close();
    if args.script.is_none() && INTERRUPTED.load(Ordering::Relaxed) {
        return Ok(ExitCode::SUCCESS);
    }
    played.map(|()| ExitCode::SUCCESS)
}

fn read(path: &Path) -> anyhow::Result<String> {
    let bytes = SCRIPT_FILE.read(path)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "the file is not UTF-8: save it as UTF-8");
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn run_script(console: &mut Console, script: &str) -> anyhow::Result<()> {
    for (number, line) in (1..).zip(script.lines()) {
        let place = || format!("line {number}");
        match Step::parse(line).with_context(place)? {
            Some(Step::Quit) => break,
            Some(step) => console.execute(step).with_context(place)?,
            None => {}
        }
    }
    Ok(())
}

/// Reads lines from standard input. One that cannot be read is reported, and the console goes on.
fn run_interactively(console: &mut Console) -> anyhow::Result<()> {
    if io::stdin().is_terminal() {
        complain("Type `help` to list what you can type, and `quit` to leave.");
    }
    let (typed, lines) = mpsc::sync_channel(0);
    thread::spawn(move || {
        let lines = Lines::new(to_utf8(io::stdin().lock()), script::MAX_LINE_BYTES);
        let input_failed = |error: &io::Error| error.kind() != ErrorKind::InvalidData;
        for line in lines.take_while(|line| !line.as_ref().is_err_and(input_failed)) {
            typed.send(line.map_err(anyhow::Error::from)).ok();
        }
    });
    loop {
        match lines.recv_timeout(console::IDLE_TICK) {
            Ok(line) => match line.and_then(|line| Step::parse(&line)) {
                Ok(Some(Step::Quit)) => return Ok(()),
                Ok(Some(step)) => console.execute(step)?,
                Ok(None) => {}
                Err(error) => complain(format_args!("error: {error:#}")),
            },
            Err(RecvTimeoutError::Timeout) => console.idle()?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}
