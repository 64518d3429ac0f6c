//! `wonder rules`: tries WebAssembly rules, and keeps their versions in the database.

mod configured;
mod replay_scorer;
mod sample_run;

use std::{
    collections::BTreeSet,
    io::ErrorKind,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Context;
use bevy_wonder::{
    Clock,
    bounded::SizeLimit,
    inspect::Inspector,
    matchmaking::Queue,
    rules::{Published, Rollback, RuleError, RuleModule, RuleName},
};

pub use self::{configured::check_configured, replay_scorer::ReplayScorer};
use crate::{
    describe::listed,
    options::Address,
    output::{complain, say, say_table},
};

/// Try WebAssembly rules, and publish them to every node
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Compile a module and run it on made-up tickets and offers; status 1 if it fails
    Check(ModuleArgs),
    /// Check a module, and put it in force on every node in place of the file with its name
    Publish {
        #[command(flatten)]
        module_args: ModuleArgs,
        #[command(flatten)]
        store: Address,
        /// The module to replace, as a config names it [default: the file's name]
        #[arg(long)]
        name: Option<RuleName>,
        /// What to remember this version by
        #[arg(long, default_value = "", hide_default_value = true)]
        note: String,
        /// Publish a valid module without running it on the made-up input
        #[arg(long)]
        force: bool,
    },
    /// List the published versions; `*` marks those in force
    List {
        #[command(flatten)]
        store: Address,
        /// Only this module's
        name: Option<RuleName>,
    },
    /// Return to what was in force before the current version
    Rollback {
        #[command(flatten)]
        store: Address,
        /// The module
        name: RuleName,
        /// Go to this version instead
        #[arg(long, value_name = "VERSION")]
        to: Option<u32>,
        /// Go to the file that the config names instead
        #[arg(long, conflicts_with = "to")]
        to_file: bool,
    },
}

#[derive(clap::Args)]
struct ModuleArgs {
    /// A .wasm or .wat file
    file: PathBuf,
    /// The teams in a made-up match
    #[arg(long, default_value_t = 2)]
    teams: usize,
    /// The players in a made-up team
    #[arg(long, value_name = "PLAYERS", default_values_t = [1, 5], value_delimiter = ',')]
    team_size: Vec<usize>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::Check(module_args) => {
            if module_args.check(true)?.is_none() {
                return Ok(ExitCode::FAILURE);
            }
        }
        Action::Publish {
            module_args,
            store,
            name,
            note,
            force,
        } => {
            let published = open(&store)?;
            let name = name.map_or_else(|| module_args.file.to_string_lossy().parse(), Ok);
            let name = name.context("the file's name cannot name a rule; give one with --name")?;
            let Some(module) = module_args.check(!force)? else {
                complain("nothing was published");
                return Ok(ExitCode::FAILURE);
            };
            let version = published.publish(&name, &module, &note, Clock::default().now())?;
            say(format_args!(
                "version {} of `{name}` is in force",
                version.number
            ))?;
            // It is published, and a script that saw a failure would publish it again.
            if let Err(error) = warn_if_unused(&store, &name) {
                complain(format_args!(
                    "warning: cannot tell whether `{name}` is in use: {error}"
                ));
            }
        }
        Action::List { store, name } => list(&open(&store)?, name.as_ref())?,
        Action::Rollback {
            store,
            name,
            to,
            to_file,
        } => {
            let otherwise = if to_file {
                Rollback::File
            } else {
                Rollback::Previous
            };
            match open(&store)?.rollback(&name, to.map_or(otherwise, Rollback::To))? {
                Some(version) => say(format_args!(
                    "version {} of `{name}` is in force",
                    version.number
                ))?,
                None => say(format_args!(
                    "no version of `{name}` is in force: each node uses its file"
                ))?,
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A version under a name that no config has changes nothing, which is most often a typing mistake.
fn warn_if_unused(store: &Address, name: &RuleName) -> anyhow::Result<()> {
    let nodes = Inspector::new(store.database()?).nodes()?;
    let modules = nodes.iter().flat_map(|node| &node.rules);
    let used =
        BTreeSet::from_iter(modules.filter_map(|it| RuleName::new(it.module.as_ref()?).ok()));
    if nodes.is_empty() {
        complain(format_args!(
            "warning: no server is running, so it is unknown whether a queue or channel uses `{name}`"
        ));
    } else if !used.contains(name) {
        let others = match used.is_empty() {
            true => "No config names any module".into(),
            false => format!("The names in use, for --name, are: {}", listed(used)),
        };
        complain(format_args!(
            "warning: no queue or channel uses `{name}`, so this version has no effect yet. {others}"
        ));
    }
    Ok(())
}

/// Reads and compiles a module. The outer error is the file's, and the inner one the module's.
fn load(path: &Path) -> anyhow::Result<Result<RuleModule, RuleError>> {
    match SizeLimit::MODULE.read(path) {
        Ok(bytes) => Ok(RuleModule::compile(&bytes)),
        Err(error) if error.kind() == ErrorKind::FileTooLarge => {
            Ok(Err(RuleError::TooLarge(error.to_string())))
        }
        Err(error) => Err(error).context(format!("cannot read {}", path.display())),
    }
}

/// Whether a config's `module` names a file, and not only a published version.
fn is_file_name(module: &str) -> bool {
    let module = module.to_lowercase();
    module.ends_with(".wasm") || module.ends_with(".wat")
}

impl ModuleArgs {
    /// Compiles the module and, with `run`, runs it on sample input. Prints the results, and
    /// returns the module if it passes.
    fn check(&self, run: bool) -> anyhow::Result<Option<RuleModule>> {
        let queue_of_size = |&size: &usize| {
            let queue = Queue::new("trial".parse()?, self.teams, size);
            queue.validate()?;
            anyhow::Ok(queue)
        };
        let queues: Vec<_> = self
            .team_size
            .iter()
            .map(queue_of_size)
            .collect::<Result<_, _>>()?;
        let (file, mut lines) = (self.file.display(), Vec::new());
        let mut warnings = Vec::new();
        let outcome = load(&self.file)?.and_then(|module| {
            lines.push(format!("{file}: {}", module.hash()));
            if module.attributes().len() > 0 {
                let names = Vec::from_iter(module.attributes()).join(", ");
                lines.push(format!("  reads the attributes {names}"));
            }
            for queue in queues.iter().filter(|_| run && module.scores_matches()) {
                let summary = sample_run::matches(&module, queue)?;
                let shape = format!("{} teams of {}", queue.teams, queue.team_size);
                lines.push(format!("  {shape}: {summary}"));
                if summary.stops_everything {
                    warnings.push(format!(
                        "it vetoes every made-up match of {shape}, so such a queue may match nobody"
                    ));
                }
            }
            if run && module.judges_offers() {
                let summary = sample_run::offers(&module)?;
                lines.push(format!("  offers: {summary}"));
                if summary.stops_everything {
                    warnings.push(
                        "it refuses every made-up offer, so its channel may take none".into(),
                    );
                }
            }
            Ok(module)
        });
        lines.iter().try_for_each(say)?;
        for warning in warnings {
            complain(format_args!("warning: {file}: {warning}"));
        }
        let report = |error: &RuleError| complain(format_args!("error: {file}: {error}"));
        Ok(outcome.inspect_err(report).ok())
    }
}

fn open(store: &Address) -> anyhow::Result<Published> {
    store.database().map(Published::new)
}

fn list(published: &Published, name: Option<&RuleName>) -> anyhow::Result<()> {
    let mut versions = published.list()?;
    versions.retain(|version| name.is_none_or(|name| *name == version.name));
    let rows = versions.into_iter().map(|version| {
        [
            if version.current { "*" } else { "" }.to_owned(),
            version.name.to_string(),
            version.number.to_string(),
            version.hash.to_string(),
            version.at.to_string(),
            version.note,
        ]
    });
    let header = ["", "name", "version", "hash", "published", "note"];
    Ok(say_table(header, rows, "nothing is published")?)
}
