//! The matchmaking part of `wonder player`.

use std::io;

use bevy_wonder::{
    PlayerId, Timestamp,
    inspect::{PlayerTickets, TicketRecord},
};
use serde_json::{Value, json};

use crate::{
    describe::{length, listed},
    output::{say, say_table},
};

pub fn to_json(found: &PlayerTickets) -> Value {
    let tickets = found.tickets.iter().map(|record| {
        let ticket = &record.ticket;
        json!({
            "id": ticket.id(),
            "queues": Vec::from_iter(ticket.queues()),
            "party": ticket.party(),
            "since": ticket.since(),
            "closed_at": record.closed_at,
            "status": ticket.status().code(),
            "explanation": record.to_string(),
            "match": record.game,
            "ranks": record.ranks,
            "rating": record.rating,
        })
    });
    json!({"cooldown_until": found.cooldown_until, "tickets": Vec::from_iter(tickets)})
}

/// It prints nothing for a player who has only traded.
pub fn print(player: &PlayerId, found: &PlayerTickets, now: Timestamp) -> io::Result<()> {
    if let Some(until) = found.cooldown_until {
        say("")?;
        say(format_args!(
            "Matchmaking cooldown: {} left",
            length(until - now)
        ))?;
    }
    let Some(newest) = found.tickets.first() else {
        return Ok(());
    };
    say("")?;
    let rows = found.tickets.iter().map(|record| {
        let (ticket, game) = (&record.ticket, record.game.as_deref());
        let others = game.into_iter().flat_map(|game| game.players());
        [
            ticket.since().to_string(),
            ticket.id().to_string(),
            listed(ticket.queues()),
            record.to_string(),
            game.map_or("-".into(), |game| game.id.to_string()),
            listed(others.map(|it| &it.id).filter(|id| *id != player)),
            result(record, player).unwrap_or("-".into()),
        ]
    });
    let header = [
        "WHEN",
        "TICKET",
        "QUEUES",
        "WHAT CAME OF IT",
        "MATCH",
        "WITH",
        "RESULT",
    ];
    say_table(header, rows, "")?;
    if newest.closed_at.is_none() {
        say(format_args!(
            "`wonder admin why {player}` tells why they wait."
        ))?;
    }
    Ok(())
}

/// Such as `rank 1, rating 1500.0 to 1516.2`.
fn result(record: &TicketRecord, player: &PlayerId) -> Option<String> {
    let (game, rating) = (record.game.as_ref()?, record.rating.as_ref()?);
    let mut teams = game.teams.iter();
    let team = teams.position(|team| team.players().any(|it| it.id == *player));
    let place = match team.and_then(|team| record.ranks.as_ref()?.get(team)) {
        Some(rank) => format!("rank {rank}"),
        None => "left".into(),
    };
    let (before, after) = (rating.before.mu, rating.after.mu);
    Some(format!("{place}, rating {before:.1} to {after:.1}"))
}
