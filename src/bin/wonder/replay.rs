//! `wonder match`: plays a file of tickets through the matchmaking plugin, on a virtual clock.

mod charts;
mod comparison;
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

use self::comparison::Comparison;
use crate::rules::ReplayScorer;

/// Play a file of tickets through a queue, and print its matches and a summary, or compare two configs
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
    /// Play the tickets through this queues file too, and print both summaries side by side in place
    /// of the matches
    #[arg(long, value_name = "FILE", help_heading = "Comparing")]
    compare: Option<PathBuf>,
    /// Compare with this queue, of either file [default: the same]
    #[arg(long, value_name = "ID", help_heading = "Comparing")]
    compare_queue: Option<QueueId>,
    /// Compare with this module [default: the one that the second queue names]
    #[arg(long, value_name = "FILE", help_heading = "Comparing")]
    compare_rules: Option<PathBuf>,
    /// Also write a page that plots wait, spread and round trip
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// One JSON ticket, cancel or list of leavers a line, or - for standard input
    tickets: PathBuf,
}

/// A queue to play, and the module that scores it.
struct Setup {
    /// Tells it from the other in a comparison.
    name: String,
    queue: Queue,
    rule: Option<ReplayScorer>,
    /// The files that it was read from.
    files: Vec<PathBuf>,
}

impl Setup {
    /// `rules` is the module that `flag` has named, if it was given.
    fn read(
        queues: &Path,
        id: &QueueId,
        (flag, rules): (&str, Option<&Path>),
    ) -> anyhow::Result<Self> {
        let mut queue = read_queue(queues, id)?;
        let named = queue.rules.module.take();
        let named = named.map(|module| queues.parent().unwrap_or(queues).join(module));
        let module = rules.map(Path::to_owned).or(named);
        let rule = module.as_deref().map(ReplayScorer::load).transpose();
        let with = module.iter().map(|it| format!(", with {}", it.display()));
        Ok(Self {
            name: format!("{id} of {}{}", queues.display(), String::from_iter(with)),
            queue,
            rule: rule
                .with_context(|| format!("cannot use the rule module; name one with {flag}"))?,
            files: [queues.to_owned()].into_iter().chain(module).collect(),
        })
    }

    /// Prints the rule's figures, and tells whether it never failed.
    fn report_rule(&self) -> bool {
        self.rule.as_ref().is_none_or(ReplayScorer::report)
    }
}

impl Args {
    /// What to compare with, if anything.
    fn second_setup(&self) -> Option<anyhow::Result<Setup>> {
        let (file, rules) = (self.compare.as_ref(), self.compare_rules.as_deref());
        let id = self.compare_queue.as_ref();
        (file.is_some() || id.is_some() || rules.is_some()).then(|| {
            Setup::read(
                file.unwrap_or(&self.queues),
                id.unwrap_or(&self.queue),
                ("--compare-rules", rules),
            )
        })
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let first = Setup::read(
        &args.queues,
        &args.queue,
        ("--rules", args.rules.as_deref()),
    )?;
    let second = args.second_setup().transpose()?;
    let tickets = tickets::read(&args.tickets)?;
    let inputs = second.iter().chain([&first]).flat_map(|it| &it.files);
    let report = args.report.as_deref();
    let report = report.map(|path| create_report(path, inputs.chain([&args.tickets])));
    let report = report.transpose()?;

    let play = |setup: &Setup, mut out: &mut dyn Write| {
        playback::play(&setup.queue, setup.rule.clone(), &tickets, &mut out)
    };
    let page = if let Some(second) = &second {
        let summaries = [
            play(&first, &mut io::sink())?,
            play(second, &mut io::sink())?,
        ];
        let comparison = Comparison {
            names: [&first.name, &second.name],
            queues: [&first.queue, &second.queue],
            summaries,
        };
        comparison.print()?;
        (report.is_some()).then(|| report::render_comparison(&comparison, &args.tickets))
    } else {
        let mut out = BufWriter::new(io::stdout().lock());
        let summary = play(&first, &mut out)?;
        out.flush()?;
        eprint!("{summary}");
        (report.is_some()).then(|| report::render(&first.queue, &args.tickets, &summary))
    };
    let no_rule_failed = first.report_rule() & second.as_ref().is_none_or(Setup::report_rule);

    if let Some((mut file, page)) = report.zip(page) {
        file.write_all(page?.as_bytes())
            .context("cannot write the report")?;
    }
    Ok(ExitCode::from(u8::from(!no_rule_failed)))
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
fn create_report<'a>(
    path: &Path,
    mut inputs: impl Iterator<Item = &'a PathBuf>,
) -> anyhow::Result<File> {
    let is_input = path.canonicalize().is_ok_and(|path| {
        inputs.any(|input| input.canonicalize().is_ok_and(|input| input == path))
    });
    ensure!(!is_input, "the report would overwrite {}", path.display());
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}
