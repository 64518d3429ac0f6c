//! The admin commands that only read.

use std::process::ExitCode;

use bevy_wonder::{
    inspect::{OpenTicket, TicketState},
    trade::WriteOff,
};
use serde_json::json;

use crate::{
    describe::age,
    options::DatabaseOptions,
    output::{say, say_json, say_table},
};

pub fn tickets(options: &DatabaseOptions, tickets: &[OpenTicket]) -> anyhow::Result<ExitCode> {
    if options.json {
        say_json(&json!({"tickets": tickets}))?;
        return Ok(ExitCode::SUCCESS);
    }
    let rows = tickets.iter().map(|ticket| {
        let awaited = match ticket.state {
            TicketState::Queued => "a partner",
            TicketState::Unclaimed => "a claim",
            _ => "its owner",
        };
        [
            ticket.player.to_string(),
            ticket.channel.to_string(),
            ticket.offered.to_string(),
            ticket.offered.id.to_string(),
            awaited.into(),
            age(ticket.since),
        ]
    });
    let header = ["PLAYER", "CHANNEL", "OFFERED", "ITS ID", "WAITS FOR", "AGE"];
    say_table(header, rows, "There are none.")?;
    Ok(ExitCode::SUCCESS)
}

pub fn write_offs(options: &DatabaseOptions, write_offs: &[WriteOff]) -> anyhow::Result<ExitCode> {
    if options.json {
        say_json(&json!({"dry_run": true, "write_offs": write_offs}))?;
    } else if write_offs.is_empty() {
        say("No such rolled-back save has been seen. One is seen when its player logs in.")?;
    } else {
        for off in write_offs {
            let (player, copied, lost) = (&off.player, off.copied.len(), off.lost.len());
            say(format_args!(
                "{player}: {copied} Pokemon copied, {lost} lost"
            ))?;
            for (fate, ids) in [("copied", &off.copied), ("lost", &off.lost)] {
                ids.iter()
                    .try_for_each(|id| say(format_args!("  {fate:<6}  {id}")))?;
            }
            for id in off.assumed_in_save() {
                say(format_args!(
                    "  voided  {id}, which is lost unless the old save holds it"
                ))?;
            }
        }
        say("This was a dry run. To go ahead, add --confirm.")?;
    }
    Ok(ExitCode::SUCCESS)
}
