//! `wonder player`.

mod matchmaking;

use std::{io, process::ExitCode, time::Duration};

use bevy_wonder::{
    Clock, PlayerId, Timestamp,
    inspect::{PastTrade, PlayerOverview},
};
use serde_json::json;

use crate::{
    describe::{self, Story, length},
    options::DatabaseOptions,
    output::{say, say_json, say_table},
};

/// Show all of one player: entries, results, cooldowns, limits, trades, and matchmaking tickets
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: DatabaseOptions,
    /// The player's id
    player: PlayerId,
    /// How many of their newest trades, and of their tickets, to show
    #[arg(long, value_name = "COUNT", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    last: u32,
    /// How far back to look for matchmaking tickets; the latest is shown however old it is
    #[arg(long, value_name = "HOURS", default_value_t = 24)]
    hours: u32,
    /// Show hidden results that have not been claimed yet
    #[arg(long)]
    reveal: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let now = Clock::default().now();
    let mut inspector = args.options.inspector()?;
    let found = inspector.player(&args.player, now, args.last)?;
    let look_back = Duration::from_hours(args.hours.into());
    let mut queued = inspector.player_tickets(&args.player, now.before(look_back), now)?;
    queued.tickets.truncate(args.last as usize);
    if args.options.json {
        let trades = found.history.iter();
        let trades = trades.map(|trade| describe::trade_to_json(trade, args.reveal));
        say_json(&json!({
            "player": args.player,
            "ban": found.ban,
            "linked": found.linked,
            "rolled_back": found.rolled_back,
            "tickets": found.tickets,
            "cooldowns": found.cooldowns,
            "daily": found.daily,
            "unlucky_draws": found.unlucky_draws,
            "trades": Vec::from_iter(trades),
            "trades_on_record": found.history_length,
            "matchmaking": matchmaking::to_json(&queued),
        }))?;
    } else {
        limits(&found, now).into_iter().try_for_each(say)?;
        say("")?;
        describe::say_tickets(&found.tickets, "No offer or result waits.")?;
        if inspector.coordinator()?.is_none() {
            say(
                "No server coordinates trading, and a new offer is listed only once one has accepted it.",
            )?;
        }
        say("")?;
        print_trades(&found, args.reveal)?;
        matchmaking::print(&args.player, &queued, now)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A line for each thing that limits the player, or that counts toward a limit.
fn limits(found: &PlayerOverview, now: Timestamp) -> Vec<String> {
    let mut lines = Vec::from_iter(found.ban.iter().map(|ban| {
        let reason = ban.reason.as_deref().unwrap_or("no reason was given");
        format!("Banned by {} at {}: {reason}", ban.by, ban.since)
    }));
    if !found.linked.is_empty() {
        let accounts = Vec::from_iter(found.linked.iter().map(PlayerId::as_str));
        lines.push(format!("One person with: {}", accounts.join(", ")));
    }
    if found.rolled_back {
        lines.push("Their save is rolled back: see `wonder admin accept-rollback`".into());
    }
    for (channel, end) in &found.cooldowns {
        lines.push(format!(
            "Cooldown in {channel}: {} left",
            length(*end - now)
        ));
    }
    for (channel, used) in &found.daily {
        let limit = used.limit.map(|limit| format!(" of {limit}"));
        let (limit, left) = (limit.unwrap_or_default(), length(used.day_ends - now));
        lines.push(format!(
            "Offers today in {channel}: {}{limit}; the day ends in {left}",
            used.offers
        ));
    }
    for (channel, count) in &found.unlucky_draws {
        lines.push(format!("Draws toward pity in {channel}: {count}"));
    }
    if lines.is_empty() {
        lines.push("No ban, link, cooldown or daily count is on record.".into());
    }
    lines
}

fn print_trades(found: &PlayerOverview, reveal: bool) -> io::Result<()> {
    let row = |trade: &PastTrade| {
        let outcome = &trade.outcome;
        let shows_result = outcome.cause.is_trade() && (reveal || !trade.is_secret());
        [
            outcome.decided_at.to_string(),
            outcome.channel.to_string(),
            outcome.sent.to_string(),
            outcome.sent.id.to_string(),
            Story::of(trade, reveal).to_string(),
            if shows_result {
                outcome.received.id.as_str()
            } else {
                "-"
            }
            .into(),
            if trade.waiting { "not yet" } else { "yes" }.into(),
        ]
    };
    let header = [
        "WHEN",
        "CHANNEL",
        "SENT",
        "ITS ID",
        "WHAT CAME OF IT",
        "RECEIVED ID",
        "COLLECTED",
    ];
    say_table(
        header,
        found.history.iter().map(row),
        "No trade is on record.",
    )?;
    match found.history_length.saturating_sub(found.history.len()) {
        0 => Ok(()),
        older => say(format_args!(
            "{older} more on record: raise --last to see them."
        )),
    }
}
