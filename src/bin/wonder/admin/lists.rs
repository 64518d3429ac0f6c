//! The admin commands that only read.

use std::process::ExitCode;

use bevy_wonder::{inspect::OpenTicket, trade::WriteOff};
use serde_json::json;

use crate::{
    describe::say_tickets,
    options::DatabaseOptions,
    output::{say, say_json},
};

pub fn tickets(options: &DatabaseOptions, tickets: &[OpenTicket]) -> anyhow::Result<ExitCode> {
    if options.json {
        say_json(&json!({"tickets": tickets}))?;
    } else {
        say_tickets(tickets, "There are none.")?;
    }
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
