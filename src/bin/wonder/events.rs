//! `wonder events`.

use std::{io, process::ExitCode, thread, time::Duration};

use bevy_wonder::{
    PlayerId, StoreError,
    trade::{RemovalReason, TradeEvent, TradeRecorded},
};
use serde_json::{Value, json};

use crate::{
    describe::Story,
    options::DatabaseOptions,
    output::{complain, say, say_json},
};

const PAGE: usize = 1024;
const POLL: Duration = Duration::from_millis(200);
/// How many past events `--follow` prints first, by default.
const LEAD_IN: u64 = 10;

/// Print trading's events, one a line
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: DatabaseOptions,
    /// Go on printing new events until interrupted
    #[arg(long, short)]
    follow: bool,
    /// Start after the event with this number
    #[arg(long, value_name = "NUMBER", conflicts_with = "last")]
    after: Option<u64>,
    /// Start this many events before the end [default: all, or 10 with --follow]
    #[arg(long, value_name = "COUNT")]
    last: Option<u64>,
    /// Show what hidden results are
    #[arg(long)]
    reveal: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut inspector = args.options.inspector()?;
    let end = inspector.last_event()?;
    let last = args.last.or(args.follow.then_some(LEAD_IN));
    let start = last.map_or(0, |count| end.saturating_sub(count));
    // The databases store event numbers as signed 64-bit integers.
    let mut seen = args.after.unwrap_or(start).min(i64::MAX.cast_unsigned());
    let mut in_outage = false;
    while args.follow || seen < end {
        let page = match inspector.events(seen, PAGE) {
            Err(error @ StoreError::Unavailable(_)) if args.follow => {
                if !std::mem::replace(&mut in_outage, true) {
                    complain(format_args!("{error}; trying again"));
                }
                Vec::new()
            }
            page => page.inspect(|_| in_outage = false)?,
        };
        for recorded in &page {
            note_pruned(seen, recorded.number - 1);
            print(recorded, &args)?;
            seen = recorded.number;
        }
        if page.is_empty() && !args.follow {
            note_pruned(seen, end);
            break;
        } else if page.is_empty() {
            thread::sleep(POLL);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn note_pruned(after: u64, through: u64) {
    if after < through {
        complain(format_args!(
            "events {} to {through} were pruned",
            after + 1
        ));
    }
}

fn print(recorded: &TradeRecorded, args: &Args) -> io::Result<()> {
    let TradeRecorded {
        number, at, event, ..
    } = recorded;
    let (kind, details) = parts(event, args.reveal);
    if args.options.json {
        say_json(&json!({"number": number, "at": at, "event": kind, "details": details}))
    } else {
        let words = words(event, args.reveal).unwrap_or(details.to_string());
        say(format_args!("{number:>6}  {at}  {kind:<17}  {words}"))
    }
}

/// The event's name and its fields.
fn parts(event: &TradeEvent, reveal: bool) -> (String, Value) {
    if let TradeEvent::Ready(outcome) = event {
        let story = Story::new(outcome).secret(outcome.hidden && !reveal);
        return ("ready".into(), story.to_json());
    }
    match json!(event) {
        Value::Object(tagged) => tagged.into_iter().next().unwrap_or_default(),
        other => (String::new(), other),
    }
}

fn words(event: &TradeEvent, reveal: bool) -> Option<String> {
    use TradeEvent::*;
    Some(match event {
        Queued(offer) => {
            let (player, pokemon, channel) = (&offer.player, &offer.pokemon, &offer.channel);
            let wish = offer.wish.as_ref().map(|wish| format!(" for {wish}"));
            let (wish, id) = (wish.unwrap_or_default(), &pokemon.id);
            format!("{player} offered {pokemon} in {channel}{wish}, id {id}")
        }
        Ready(outcome) => {
            let story = Story::new(outcome).secret(outcome.hidden && !reveal);
            format!("{} of {} was {story}", outcome.sent, outcome.player)
        }
        Claimed { player, ticket, .. } => format!("{player} collected ticket {ticket}"),
        Withdrawn(offer) => format!("offer {offer} was cancelled before it came"),
        Revealed { player, offer, .. } => format!("{player} claimed the result of offer {offer}"),
        CancelRefused { player, reason, .. } => format!("{player}: {}", reason.code()),
        PoolFilled { pool, pokemon, .. } => format!("{} Pokemon joined {pool}", pokemon.len()),
        PoolItemRemoved {
            pool,
            pokemon,
            reason,
            ..
        } => match reason {
            RemovalReason::TooOld => format!("{pokemon} left {pool}, as too old"),
            RemovalReason::TooMany => {
                format!("{pokemon} left {pool}, as one too many of its species")
            }
            _ => format!("{pokemon} left {pool}"),
        },
        Banned(ban) => format!("{}, by {}", ban.player, ban.by),
        Unbanned(player) => player.to_string(),
        Linked(players) if players.len() == 1 => format!("{} is their own person", players[0]),
        Linked(players) => format!("{} are one person", list(players)),
        DailyCount {
            players,
            channel,
            today,
            ..
        } => format!("{}: {} today in {channel}", list(players), today.offers),
        CooldownReset {
            player, channel, ..
        } => format!("{player} in {channel}"),
        Paused {
            channel, paused, ..
        } => format!(
            "{channel} {}",
            if *paused { "closed" } else { "opened again" }
        ),
        RolledBack(save) => format!("{} has a save of revision {}", save.player, save.revision),
        SaveRestored(player) => format!("{player} has a current save again"),
        RollbackAccepted(accepted) => {
            format!("{} may trade from an old save", accepted.save.player)
        }
        WrittenOff(off) => {
            let (copied, lost) = (off.copied.len(), off.lost.len());
            format!("{}: {copied} Pokemon copied, {lost} lost", off.player)
        }
        Administered(report) => match &report.result {
            Ok(done) => format!("{}: {done}", report.request.by),
            Err(why) => format!("{}: nothing was done: {why}", report.request.by),
        },
        _ => return None,
    })
}

fn list(players: &[PlayerId]) -> String {
    Vec::from_iter(players.iter().map(PlayerId::as_str)).join(", ")
}
