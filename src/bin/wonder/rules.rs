//! `wonder rules`: tries WebAssembly rules, and keeps their versions in the database.

pub mod trial;

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Context;
use bevy_wonder::{
    Clock, Printable,
    matchmaking::Queue,
    rules::{Published, Rollback, RuleError, RuleModule, RuleName},
};
use comfy_table::{Table, presets::NOTHING};

/// Try WebAssembly rules, and publish them to every node
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Compile a module and run it on made-up tickets and offers; status 1 if it fails
    Check(Subject),
    /// Check a module, and put it in force on every node in place of the file with its name
    Publish {
        #[command(flatten)]
        subject: Subject,
        #[command(flatten)]
        store: Store,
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
        store: Store,
        /// Only this module's
        name: Option<RuleName>,
    },
    /// Return to what was in force before the current version
    Rollback {
        #[command(flatten)]
        store: Store,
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
struct Subject {
    /// A .wasm or .wat file
    file: PathBuf,
    /// The teams in a made-up match
    #[arg(long, default_value_t = 2)]
    teams: usize,
    /// The players in a made-up team
    #[arg(long, value_name = "PLAYERS", default_values_t = [1, 5], value_delimiter = ',')]
    team_size: Vec<usize>,
}

#[derive(clap::Args)]
struct Store {
    /// The database
    #[arg(long, value_name = "URL", env = "WONDER_DB", hide_env_values = true)]
    db: String,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::Check(subject) => {
            if subject.check(true)?.is_none() {
                return Ok(ExitCode::FAILURE);
            }
        }
        Action::Publish {
            subject,
            store,
            name,
            note,
            force,
        } => {
            let published = store.open()?;
            let name = name.map_or_else(|| subject.file.to_string_lossy().parse(), Ok);
            let name = name.context("the file's name cannot name a rule; give one with --name")?;
            let Some(module) = subject.check(!force)? else {
                println!("nothing was published");
                return Ok(ExitCode::FAILURE);
            };
            let version = published.publish(&name, &module, &note, Clock::default().now())?;
            println!("version {} of `{name}` is in force", version.number);
        }
        Action::List { store, name } => list(&store.open()?, name.as_ref())?,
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
            match store
                .open()?
                .rollback(&name, to.map_or(otherwise, Rollback::To))?
            {
                Some(version) => println!("version {} of `{name}` is in force", version.number),
                None => println!("no version of `{name}` is in force: each node uses its file"),
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Reads and compiles a module. The outer error is the file's, and the inner one the module's.
pub fn load(path: &Path) -> anyhow::Result<Result<RuleModule, RuleError>> {
    let mut bytes = Vec::new();
    let limit = RuleModule::MAX_BYTES as u64 + 1;
    File::open(path)
        .and_then(|file| file.take(limit).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(RuleModule::compile(&bytes))
}

impl Subject {
    /// Prints what it finds, and returns the module if it passes.
    fn check(&self, run: bool) -> anyhow::Result<Option<RuleModule>> {
        let shape = |&size: &usize| {
            let queue = Queue::new("trial".parse()?, self.teams, size);
            queue.validate()?;
            anyhow::Ok(queue)
        };
        let queues: Vec<_> = self.team_size.iter().map(shape).collect::<Result<_, _>>()?;
        let file = self.file.to_string_lossy();
        let outcome = load(&self.file)?.and_then(|module| {
            println!("{}: {}", Printable(&file), module.hash());
            if module.attributes().len() > 0 {
                let names = Vec::from_iter(module.attributes()).join(", ");
                println!("  reads the attributes {}", Printable(&names));
            }
            for queue in queues.iter().filter(|_| run && module.scores_matches()) {
                let (teams, size) = (queue.teams, queue.team_size);
                println!(
                    "  {teams} teams of {size}: {}",
                    trial::matches(&module, queue)?
                );
            }
            if run && module.judges_offers() {
                println!("  offers: {}", trial::offers(&module)?);
            }
            Ok(module)
        });
        Ok(outcome
            .inspect_err(|error| println!("{}: {error}", Printable(&file)))
            .ok())
    }
}

impl Store {
    fn open(&self) -> anyhow::Result<Published> {
        Ok(Published::new(self.db.parse()?))
    }
}

fn list(published: &Published, name: Option<&RuleName>) -> anyhow::Result<()> {
    let mut versions = published.list()?;
    versions.retain(|version| name.is_none_or(|name| *name == version.name));
    if versions.is_empty() {
        println!("nothing is published");
        return Ok(());
    }
    let mut table = Table::new();
    table.load_preset(NOTHING);
    table.set_header(["", "name", "version", "hash", "published", "note"]);
    for version in versions {
        table.add_row([
            if version.current { "*" } else { "" }.to_owned(),
            version.name.to_string(),
            version.number.to_string(),
            version.hash.to_string(),
            version.at.to_string(),
            Printable(&version.note).to_string(),
        ]);
    }
    println!("{}", table.trim_fmt());
    Ok(())
}
