//! `wonder prune`.

use std::{process::ExitCode, time::Duration};

use bevy_wonder::{Clock, Timestamp, audit};

use crate::{options::Address, output::say};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Delete old trading events, and with them the payloads of claimed Pokemon, also while servers run
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    db: Address,
    /// Keep the events of this many days
    #[arg(long, value_name = "DAYS")]
    keep_days: u32,
    /// Delete older finished trades from the players' history too; keep more days than your oldest backup of the saves
    #[arg(long)]
    history: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let database = args.db.database()?;
    let epoch = Timestamp::default();
    let cutoff = epoch + (Clock::default().now() - (epoch + DAY * args.keep_days));
    let pruned = audit::prune(&database, cutoff)?;
    say(format_args!("pruned {pruned} events from before {cutoff}"))?;
    if args.history {
        let deleted = audit::prune_history(&database, cutoff)?;
        say(format_args!(
            "pruned {deleted} finished deposits from the history"
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}
