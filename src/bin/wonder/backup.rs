//! `wonder backup`.

use std::{path::PathBuf, process::ExitCode};

use crate::{options::Address, output::say};

/// Copy a SQLite database into a new file, also while a server runs
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    db: Address,
    /// The file to create
    file: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let database = args.db.database()?;
    database.back_up(&args.file)?;
    say(format_args!("copied {database} to {}", args.file.display()))?;
    Ok(ExitCode::SUCCESS)
}
