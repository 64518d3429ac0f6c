//! Sends an action to the coordinator, and waits for its report.

use std::{
    process::ExitCode,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, bail, ensure};
use bevy_wonder::{
    PlayerId, StoreError,
    inspect::send_admin_request,
    trade::{AdminAction, AdminReport, AdminRequest},
};
use serde_json::json;
use uuid::Uuid;

use crate::{
    options::DatabaseOptions,
    output::{say, say_json},
};

const POLL: Duration = Duration::from_millis(50);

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
        // Without this check, an action that seemed to fail could take effect hours later.
        ensure!(
            inspector.coordinator()?.is_some() || self.later,
            "there is no coordinator on this database, so nothing was sent: start a server, or \
             add --later to leave the request for the next one"
        );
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

pub fn look_up(options: &DatabaseOptions, id: Uuid) -> anyhow::Result<ExitCode> {
    match options.inspector()?.report(id)? {
        Some(report) => print(options, &report),
        None => bail!("no coordinator has answered a request {id}"),
    }
}

fn print(options: &DatabaseOptions, report: &AdminReport) -> anyhow::Result<ExitCode> {
    let (outcome, lead, message, status) = match &report.result {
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
