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
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let database = args.db.database()?;
    let epoch = Timestamp::default();
    let cutoff = epoch + (Clock::default().now() - (epoch + DAY * args.keep_days));
    let pruned = audit::prune(&database, cutoff)?;
    say(format_args!("pruned {pruned} events from before {cutoff}"))?;
    Ok(ExitCode::SUCCESS)
}
