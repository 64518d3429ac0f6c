//! `wonder history`.

use std::{io, process::ExitCode};

use bevy_wonder::{
    Clock, PlayerId, PokemonId,
    inspect::{PastTrade, TicketState, Whereabouts},
};
use serde_json::json;

use crate::{
    describe::{Story, say_tickets, trade_to_json},
    options::DatabaseOptions,
    output::{say, say_json, say_table},
};

/// List a player's trades and waiting offers, or follow one Pokemon to where it is now
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub struct Args {
    #[command(flatten)]
    options: DatabaseOptions,
    /// The player
    #[arg(long, group = "subject", value_name = "ID")]
    player: Option<PlayerId>,
    /// The Pokemon
    #[arg(long, group = "subject", value_name = "ID")]
    pokemon: Option<PokemonId>,
    /// Only the player's newest trades
    #[arg(long, conflicts_with = "pokemon", value_name = "COUNT")]
    last: Option<u32>,
    /// Show hidden results that have not been claimed yet
    #[arg(long)]
    reveal: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut inspector = args.options.inspector()?;
    let (mut trades, mut waiting, mut places) = (Vec::new(), Vec::new(), None);
    if let Some(player) = &args.player {
        let found = inspector.player(
            player,
            Clock::default().now(),
            args.last.unwrap_or(u32::MAX),
        )?;
        (trades, waiting) = (found.history, found.tickets);
        waiting.retain(|ticket| ticket.state == TicketState::Queued);
    }
    if let Some(pokemon) = &args.pokemon {
        let trail = inspector.trail(pokemon)?;
        (trades, places) = (trail.trades, Some(trail.places));
    }
    if let Some(pokemon) = args.pokemon.as_ref().filter(|_| !args.reveal) {
        leave_out_spoilers(&mut trades, pokemon);
    }
    if args.options.json {
        let trades = Vec::from_iter(trades.iter().map(|trade| trade_to_json(trade, args.reveal)));
        let mut object = json!({"trades": trades});
        match places {
            Some(places) => object["places"] = json!(places),
            None => object["waiting"] = json!(waiting),
        }
        say_json(&object)?;
    } else {
        let rows = trades.iter().map(|trade| row(trade, args.reveal));
        let header = [
            "WHEN",
            "PLAYER",
            "CHANNEL",
            "SENT",
            "ITS ID",
            "WHAT CAME OF IT",
            "COLLECTED",
        ];
        if waiting.is_empty() {
            say_table(header, rows, "No trade is on record.")?;
        } else {
            say_table(header, rows, "No offer has ended yet. These still wait:")?;
            say("")?;
            say_tickets(&waiting, "")?;
        }
        places.as_deref().map(print_places).transpose()?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Removes the partner's side of each trade with a hidden result, since it would name that result.
fn leave_out_spoilers(trades: &mut Vec<PastTrade>, pokemon: &PokemonId) {
    let secrets = trades
        .iter()
        .filter(|trade| trade.is_secret() && trade.outcome.sent.id == *pokemon);
    let hidden = Vec::from_iter(secrets.map(|trade| trade.outcome.received.id.clone()));
    trades.retain(|trade| !hidden.contains(&trade.outcome.sent.id));
}

fn row(trade: &PastTrade, reveal: bool) -> [String; 7] {
    let outcome = &trade.outcome;
    [
        outcome.decided_at.to_string(),
        outcome.player.to_string(),
        outcome.channel.to_string(),
        outcome.sent.to_string(),
        outcome.sent.id.to_string(),
        Story::of(trade, reveal).to_string(),
        if trade.waiting { "not yet" } else { "yes" }.into(),
    ]
}

fn print_places(places: &[Whereabouts]) -> io::Result<()> {
    say("")?;
    if places.is_empty() {
        say("It is in no queue, pool or waiting result. A game with its own saves may hold it.")?;
    }
    places.iter().try_for_each(|place| {
        say(match place {
            Whereabouts::Queued {
                player, channel, ..
            } => format!("It waits for a partner in {channel}, offered by {player}."),
            Whereabouts::Ready { player, .. } => format!("It waits for {player} to collect it."),
            Whereabouts::Pooled { pool, .. } => format!("It is in the pool {pool}."),
            Whereabouts::Owned { player, .. } => format!("It is in the party or PC of {player}."),
            other => format!("{other:?}"),
        })
    })
}
