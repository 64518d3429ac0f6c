//! `wonder export`.

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use anyhow::{Context, ensure};
use bevy_wonder::{Clock, Timestamp, inspect::Inspector, matchmaking::QueueId};
use jiff::{SignedDuration, Span, civil::DateTime, tz::TimeZone};

use crate::{
    describe::listed,
    options::Address,
    output::{complain, escape_json},
};

/// Print the real tickets of a period as a ticket file, for `wonder match`
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    store: Address,
    /// The queue whose tickets to print
    #[arg(long, value_name = "ID")]
    queue: QueueId,
    /// The start: a time ago, such as 90m or 2h, or a date and time, such as 2026-03-01T18:00 (UTC
    /// unless it has an offset)
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = parse_time)]
    since: Timestamp,
    /// The end, written in the same way [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Timestamp>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args { queue, since, .. } = &args;
    let until = args.until.unwrap_or(Timestamp::from_millis(u64::MAX));
    ensure!(
        *since < until,
        "--since ({since}) must be before --until ({until})"
    );
    let mut inspector = Inspector::new(args.store.database()?);
    let known = inspector.status()?.queues;
    ensure!(
        known.contains_key(queue.as_str()),
        "this database has no queue `{queue}`; it has: {}",
        listed(known.keys())
    );
    let (mut out, mut is_empty) = (BufWriter::new(io::stdout().lock()), true);
    for line in inspector.export_tickets(queue, *since..until)? {
        writeln!(out, "{}", escape_json(&line?))?;
        is_empty = false;
    }
    out.flush()?;
    if is_empty {
        complain(format_args!(
            "warning: `{queue}` has no ticket on record from that period. It keeps them for its \
             `history_seconds`"
        ));
    }
    Ok(ExitCode::SUCCESS)
}

fn parse_time(text: &str) -> anyhow::Result<Timestamp> {
    if let Ok(ago) = text.parse::<Span>() {
        let ago = ago.to_duration(jiff::SpanRelativeTo::days_are_24_hours());
        let ago = ago.map(SignedDuration::unsigned_abs);
        let ago = ago.context("give a time ago in days, hours, minutes or seconds")?;
        return Ok(Clock::default().now().before(ago));
    }
    let in_utc = |_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
    let time = text.parse::<jiff::Timestamp>().or_else(in_utc).ok();
    let time = time.context("write a time ago, such as 2h, or a time such as 2026-03-01T18:00")?;
    Ok(Timestamp::from_millis(
        time.as_millisecond().max(0).cast_unsigned(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_can_be_written_in_the_usual_ways() {
        for text in [
            "2026-03-01T18:00",
            "2026-03-01 18:00:00",
            "2026-03-01T18:00:00Z",
            "2026-03-01T19:00+01:00",
        ] {
            assert_eq!(
                parse_time(text).unwrap().to_string(),
                "2026-03-01T18:00:00Z"
            );
        }
        for text in ["1d", "24h", "1 day ago"] {
            let time = parse_time(text).unwrap();
            assert_eq!((Clock::default().now() - time).as_secs() / 3600, 24);
        }
        assert!(parse_time("yesterday").is_err() && parse_time("90").is_err());
    }
}
