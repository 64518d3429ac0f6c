//! The admin commands that tell of matchmaking's live tickets.

use std::{process::ExitCode, time::Duration};

use bevy_wonder::{
    Clock, PlayerId,
    inspect::Operator,
    matchmaking::{QueueId, Ticket},
};
use serde_json::json;

use crate::{
    describe::{age, listed},
    options::DatabaseOptions,
    output::{say, say_json, say_table},
};

pub fn list(
    options: &DatabaseOptions,
    queue: Option<&QueueId>,
    count: usize,
) -> anyhow::Result<ExitCode> {
    let tickets = options.inspector()?.longest_waiting(queue, count)?;
    if options.json {
        let object = |ticket: &Ticket| {
            json!({
                "id": ticket.id(),
                "queues": Vec::from_iter(ticket.queues()),
                "players": Vec::from_iter(ticket.players()),
                "since": ticket.since(),
                "status": ticket.status().code(),
            })
        };
        say_json(&json!({"tickets": Vec::from_iter(tickets.iter().map(object))}))?;
    } else {
        let rows = tickets.iter().map(|ticket| {
            [
                ticket.id().to_string(),
                listed(ticket.queues()),
                listed(ticket.players()),
                ticket.status().code().into(),
                age(ticket.since()),
            ]
        });
        let header = ["TICKET", "QUEUES", "PLAYERS", "STATUS", "WAIT"];
        say_table(header, rows, "There are none.")?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn why(
    options: &DatabaseOptions,
    player: &PlayerId,
    timeout: Duration,
) -> anyhow::Result<ExitCode> {
    let mut operator = Operator::new(options.database()?);
    let wait = operator.explain_wait(player, Clock::default().now(), timeout)?;
    if options.json {
        say_json(&json!({
            "player": player,
            "explanation": wait.to_string(),
            "ticket": wait.live_ticket().map(Ticket::id),
            "since": wait.live_ticket().map(Ticket::since),
            "cooldown_until": wait.cooldown_until,
            "queues": wait.queues,
        }))?;
    } else {
        say(wait)?;
    }
    Ok(ExitCode::SUCCESS)
}
