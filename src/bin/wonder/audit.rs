//! `wonder audit`.

use std::{
    io,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Context;
use bevy_wonder::{
    Database,
    audit::{self, Report, SavedHoldings},
    bounded::SizeLimit,
};

use crate::{
    lines::{Lines, parse_object},
    options::Address,
    output::{complain, say, say_json},
};

const HOLDINGS_FILE: SizeLimit = SizeLimit::new("a file of holdings", 16 << 30);
/// A line holds one player's ids, and the whole Pokemon of each open ticket.
const MAX_LINE_BYTES: usize = 4 << 20;

/// Name any Pokemon that is held twice or not at all (exit status 1)
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    db: Address,
    /// What the game's own saves hold, one player a line:
    /// {"player": ID, "pokemon": [ID, ...], "tickets": TICKETS}.
    /// A game that trades over HTTP gives "offers": {OFFER: ID, ...} in place of "tickets"
    #[arg(long, value_name = "FILE.jsonl")]
    holdings: Option<PathBuf>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let database = args.db.database()?;
    let report = match &args.holdings {
        Some(path) => check_with_file(&database, path)?,
        None => audit::check(&database)?,
    };
    if args.json {
        say_json(&report)?;
    } else {
        print(&report)?;
    }
    Ok(ExitCode::from(u8::from(!report.findings.is_empty())))
}

fn check_with_file(database: &Database, path: &Path) -> anyhow::Result<Report> {
    let file = HOLDINGS_FILE
        .open(path)
        .with_context(|| format!("cannot open {}", path.display()))?;
    let mut failure = Ok(());
    let saves = (Lines::new(file, MAX_LINE_BYTES).zip(1..)).map_while(|(line, number)| {
        let save = line
            .map_err(anyhow::Error::from)
            .and_then(|line| read_line(&line));
        let save = save.with_context(|| format!("{}, line {number}", path.display()));
        save.map_err(|error| failure = Err(error)).ok()
    });
    let report = audit::check_with(database, saves.flatten())?;
    failure?;
    if report.saves == 0 {
        complain(format_args!("warning: {} holds no saves", path.display()));
    }
    Ok(report)
}

fn read_line(line: &str) -> anyhow::Result<Option<SavedHoldings>> {
    match line.trim() {
        "" => Ok(None),
        json => Ok(Some(parse_object(json, "save")?)),
    }
}

fn print(report: &Report) -> io::Result<()> {
    report.findings.iter().try_for_each(say)?;
    say(format_args!(
        "{} events replayed ({} pruned), {} Pokemon, {} live tickets, {} saves",
        report.events, report.pruned_events, report.pokemon, report.live_tickets, report.saves,
    ))?;
    match (report.findings.len(), report.saves) {
        (0, 0) => say("clean on the plugin's side; pass --holdings to check the players' too"),
        (0, _) => say("clean: every Pokemon is accounted for"),
        (findings, _) => say(format_args!("NOT CLEAN: {findings} found")),
    }
}
