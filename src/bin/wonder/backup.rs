//! `wonder backup`.

use std::{path::PathBuf, process::ExitCode};

use bevy_wonder::Database;

use crate::output::say;

/// Copy a SQLite database into a new file, also while a server runs
#[derive(clap::Args)]
pub struct Args {
    /// The database
    #[arg(long, value_name = "URL", env = "WONDER_DB", hide_env_values = true)]
    db: String,
    /// The file to create
    file: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let database: Database = args.db.parse()?;
    database.back_up(&args.file)?;
    say(format_args!("copied {database} to {}", args.file.display()))?;
    Ok(ExitCode::SUCCESS)
}
