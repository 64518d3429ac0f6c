//! `wonder match`: plays a file of tickets through the matchmaking plugin, on a virtual clock.

mod charts;
mod placement;
mod playback;
mod report;
mod summary;
mod tickets;

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, bail, ensure};
use bevy_wonder::{
    bounded::SizeLimit,
    matchmaking::{Queue, QueueId, Queues},
};

use crate::rules::ReplayScorer;

/// Play a file of tickets through a queue, and print its matches and a summary
#[derive(clap::Args)]
pub struct Args {
    /// The queues, as in queues.ron
    #[arg(long, value_name = "FILE")]
    queues: PathBuf,
    /// The queue to play
    #[arg(long, value_name = "ID")]
    queue: QueueId,
    /// Score with this .wasm or .wat module, in place of any that the queue names
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Also write a page that plots wait, spread and round trip
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// One JSON ticket, cancel or list of leavers a line, or - for standard input
    tickets: PathBuf,
}

pub fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    let mut queue = read_queue(&args.queues, &args.queue)?;
    let named = queue.rules.module.take();
    args.rules = args.rules.or(named.map(|module| {
        let assets = args.queues.parent().unwrap_or(&args.queues);
        assets.join(module)
    }));
    let rule = args.rules.as_deref().map(ReplayScorer::load).transpose();
    let rule = rule.context("cannot use the rule module; name one with --rules")?;
    let tickets = tickets::read(&args.tickets)?;
    let report = args
        .report
        .as_deref()
        .map(|path| create_report(path, &args))
        .transpose()?;

    let mut out = BufWriter::new(io::stdout().lock());
    let summary = playback::play(&queue, rule.clone(), &tickets, &mut out)?;
    out.flush()?;
    eprint!("{summary}");
    let rule_never_failed = rule.as_ref().is_none_or(ReplayScorer::report);

    if let Some(mut file) = report {
        let page = report::render(&queue, &args.tickets, &summary)?;
        file.write_all(page.as_bytes())
            .context("cannot write the report")?;
    }
    Ok(ExitCode::from(u8::from(!rule_never_failed)))
}

fn read_queue(path: &Path, id: &QueueId) -> anyhow::Result<Queue> {
    let bytes = SizeLimit::CONFIG
        .read(path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let queues = Queues::from_ron(bytes).map_err(|error| error.in_file(path))?;
    let Some(mut queue) = queues.get(id).cloned() else {
        let known: Vec<_> = queues.iter().map(|queue| queue.id.as_str()).collect();
        bail!(
            "{} has no queue `{id}`; it has: {}",
            path.display(),
            known.join(", ")
        );
    };
    // The players of a file accept every match, and their round trips are taken on trust.
    (queue.ready_check_seconds, queue.signed_pings) = (None, false);
    Ok(queue)
}

/// The file is created before the run, so that a wrong path is noticed before the time is spent.
fn create_report(path: &Path, args: &Args) -> anyhow::Result<File> {
    let is_input = path.canonicalize().is_ok_and(|path| {
        [&args.queues, &args.tickets]
            .into_iter()
            .chain(&args.rules)
            .any(|input| input.canonicalize().is_ok_and(|input| input == path))
    });
    ensure!(!is_input, "the report would overwrite {}", path.display());
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}
