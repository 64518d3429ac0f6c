//! `wonder report`.

use std::{io, process::ExitCode};

use bevy_wonder::{Clock, Timestamp, inspect::TradeReport};

use crate::{
    options::DatabaseOptions,
    output::{say, say_json, say_table},
};

const DAY_MILLIS: u64 = 86_400_000;

/// Show who trades with whom most, and the most traded species
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: DatabaseOptions,
    /// How far back to count
    #[arg(long, default_value_t = 30)]
    days: u32,
    /// How many pairs of players, and how many species, to show
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    top: usize,
}

pub fn run(Args { options, days, top }: Args) -> anyhow::Result<ExitCode> {
    let now = Clock::default().now().as_millis();
    let since = Timestamp::from_millis(now.saturating_sub(u64::from(days) * DAY_MILLIS));
    let report = options.inspector()?.trade_report(since, top)?;
    if options.json {
        say_json(&report)?;
    } else {
        print(&report, since)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print(report: &TradeReport, since: Timestamp) -> io::Result<()> {
    say(format_args!("Trades since {since}: {}", report.trades))?;
    say("")?;
    let pairs = report.pairs.iter().map(|pair| {
        let [first, second] = pair.players.each_ref().map(ToString::to_string);
        [
            first,
            second,
            pair.direct.to_string(),
            pair.through_pools.to_string(),
        ]
    });
    let header = ["PLAYER", "PARTNER", "DIRECT", "THROUGH A POOL"];
    say_table(header, pairs, "No two players have traded.")?;
    say("")?;
    let species = report.species.iter();
    let species = species.map(|it| [it.species.clone(), it.offers.to_string()]);
    say_table(["SPECIES", "TRADED"], species, "No Pokemon was traded.")
}
