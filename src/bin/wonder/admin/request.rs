//! Sends an action to the coordinator, and waits for its report.

use std::{
    process::ExitCode,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use bevy_wonder::{
    PlayerId, StoreError,
    inspect::{Inspector, send_admin_request},
    trade::{AdminAction, AdminReport, AdminRequest},
};
use serde_json::json;
use uuid::Uuid;

use crate::{
    options::DatabaseOptions,
    output::{complain, say, say_json},
};

const POLL: Duration = Duration::from_millis(50);
/// How long the other nodes get to read their files after a reload.
const TIME_TO_RELOAD: Duration = Duration::from_millis(750);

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
    pub fn send(&self, options: &DatabaseOptions, action: AdminAction) -> anyhow::Result<ExitCode> {
        let mut inspector = options.inspector()?;
        let is_reload = action == AdminAction::Reload;
        // Without this check, an action that seemed to fail could take effect hours later.
        if inspector.coordinator()?.is_none() && !self.later {
            match inspector.config_problems()?.first() {
                // A node that has refused its file looks for a reload by itself.
                Some(_) if is_reload => {}
                Some(problem) => bail!(
                    "there is no coordinator on this database, so nothing was sent. Node {} has \
                     refused {}. Mend that, and run `wonder admin reload`",
                    problem.node,
                    problem.message
                ),
                None => bail!(
                    "there is no coordinator on this database, so nothing was sent: start a server, \
                     or add --later to leave the request for the next one"
                ),
            }
        }
        let request = AdminRequest::new(self.by.as_str(), action);
        let id = request.id;
        let how_to_ask = format!("`wonder admin report {id}` tells what came of it");
        send_admin_request(&options.database()?, &request)
            .with_context(|| format!("the request may not have arrived; {how_to_ask}"))?;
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
        let start = Instant::now();
        loop {
            match inspector.report(id) {
                Ok(Some(report)) if is_reload && report.result.is_ok() => {
                    print(options, &report)?;
                    return check_other_nodes(&mut inspector);
                }
                Ok(Some(report)) => return print(options, &report),
                Ok(None) | Err(StoreError::Unavailable(_)) => {}
                Err(error) => return Err(error.into()),
            }
            if start.elapsed().as_secs() >= self.timeout {
                bail!(
                    "no coordinator has answered yet. The request stays in the database and will \
                     be acted on, so do not repeat it; {how_to_ask}"
                );
            }
            thread::sleep(POLL);
        }
    }
}

/// The report of a reload speaks only for the coordinator's own files.
fn check_other_nodes(inspector: &mut Inspector) -> anyhow::Result<ExitCode> {
    thread::sleep(TIME_TO_RELOAD);
    let problems = inspector.config_problems()?;
    for problem in &problems {
        complain(format_args!(
            "node {} has refused {}",
            problem.node, problem.message
        ));
    }
    Ok(if problems.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

pub fn look_up(options: &DatabaseOptions, id: Uuid) -> anyhow::Result<ExitCode> {
    match options.inspector()?.report(id)? {
        Some(report) => print(options, &report),
        None => bail!("no coordinator has answered a request {id}"),
    }
}

fn print(options: &DatabaseOptions, report: &AdminReport) -> anyhow::Result<ExitCode> {
    let is_dry_run = matches!(report.request.action, AdminAction::PreviewClearPool(..));
    let (outcome, lead, message, status) = match &report.result {
        Ok(plan) if is_dry_run => (
            "dry_run",
            "without --confirm this is a dry run",
            plan,
            ExitCode::SUCCESS,
        ),
        Ok(done) => ("done", "done", done, ExitCode::SUCCESS),
        Err(why) => ("refused", "nothing was done", why, ExitCode::FAILURE),
    };
    let AdminRequest { id, by, .. } = &report.request;
    if options.json {
        say_json(&json!({"request": id, "by": by, "outcome": outcome, "message": message}))?;
    } else {
        say(format_args!("{lead}: {message}"))?;
    }
    Ok(status)
}
