//! Sends an action to the coordinator, and waits for its report.

use std::{process::ExitCode, time::Duration};

use anyhow::{anyhow, bail};
use bevy_wonder::{
    PlayerId, StoreError,
    inspect::{Action, ActionReport, ActionRequest, Inspector, Operator, SendError},
    trade::AdminAction,
};
use serde_json::json;
use uuid::Uuid;

use crate::{
    options::DatabaseOptions,
    output::{say, say_json},
};

#[derive(clap::Args)]
pub struct Sending {
    /// Who is acting, for the record
    #[arg(long, global = true, value_name = "NAME")]
    #[arg(env = "USER", default_value = "operator")]
    by: PlayerId,
    /// How long to wait for the coordinator's report
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 15)]
    timeout: u64,
    /// Leave the request in the database for the next coordinator, and do not wait
    #[arg(long, global = true)]
    later: bool,
}

impl Sending {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }

    pub fn send(&self, options: &DatabaseOptions, action: Action) -> anyhow::Result<ExitCode> {
        let mut operator = Operator::new(options.database()?);
        let request = ActionRequest::new(self.by.as_str(), action);
        let id = request.id;
        let how_to_ask = format!("`wonder admin report {id}` tells what came of it");
        let sent = match self.later {
            true => operator.send_for_later(&request),
            false => operator.send(&request),
        };
        match sent {
            Err(SendError::NoCoordinator(why)) if !self.later => {
                bail!("{why}{}", advice(operator.inspector(), &request.action)?)
            }
            Err(SendError::Store(error @ StoreError::Unavailable(_))) => {
                let doubt = format!("the request may not have arrived; {how_to_ask}");
                return Err(anyhow!(error).context(doubt));
            }
            sent => sent?,
        }
        if self.later {
            if options.json {
                say_json(&json!({"request": id, "outcome": "waiting"}))?;
            } else {
                say(format_args!(
                    "the request waits for a coordinator; {how_to_ask}"
                ))?;
            }
            return Ok(ExitCode::SUCCESS);
        }
        match operator.wait_for_report(id, self.timeout())? {
            Some(report) => print(options, &report),
            None => bail!(
                "no coordinator has answered yet. The request stays in the database and will \
                 be acted on, so do not repeat it; {how_to_ask}"
            ),
        }
    }
}

/// What to do about an action that has no coordinator.
fn advice(inspector: &mut Inspector, action: &Action) -> Result<&'static str, StoreError> {
    use AdminAction::{Pause, ResetCooldown, Resume};
    let status = inspector.status()?;
    let is_matching = status.leases.values().any(|it| it.coordinator.is_some());
    Ok(match action {
        _ if status.nodes.iter().any(|it| !it.config_errors.is_empty()) => {
            ". Mend that, and run `wonder admin reload`"
        }
        Action::Trade(Pause(_) | Resume(_) | ResetCooldown(..)) if is_matching => {
            ". For matchmaking, use `pause-queue`, `resume-queue` or `clear-cooldown`"
        }
        _ => ": start a server, or add --later to leave the request for the next one",
    })
}

pub fn look_up(options: &DatabaseOptions, id: Uuid) -> anyhow::Result<ExitCode> {
    match options.inspector()?.action_report(id)? {
        Some(report) => print(options, &report),
        None => bail!("no coordinator has answered a request {id}"),
    }
}

fn print(options: &DatabaseOptions, report: &ActionReport) -> anyhow::Result<ExitCode> {
    let (Ok(message) | Err(message)) = &report.result;
    let outcome = report.outcome();
    let lead = match outcome {
        "dry_run" => "without --confirm this is a dry run",
        "refused" if report.request.action == Action::Reload => "the reload is incomplete",
        "refused" => "nothing was done",
        done => done,
    };
    let ActionRequest { id, by, .. } = &report.request;
    if options.json {
        say_json(&json!({"request": id, "by": by, "outcome": outcome, "message": message}))?;
    } else {
        say(format_args!("{lead}: {message}"))?;
    }
    Ok(ExitCode::from(u8::from(report.result.is_err())))
}
