//! Tries the modules that a folder's configs name, for `wonder check`.

use std::path::Path;

use bevy_wonder::{
    matchmaking::Queues,
    rules::{RuleError, RuleModule},
    trade::Channels,
};

use super::{is_file_name, load, trial};
use crate::check::Findings;

pub fn try_named(
    dir: &Path,
    channels: Option<&Channels>,
    queues: Option<&Queues>,
    findings: &mut Findings,
) {
    for channel in channels.iter().flat_map(|all| &all.channels) {
        if let Some(rule) = &channel.rule {
            let user = format!("channel `{}`", channel.id);
            try_one(dir, &rule.module, &user, trial::offers, findings);
        }
    }
    for queue in queues.iter().flat_map(|all| all.iter()) {
        if let Some(module) = &queue.rules.module {
            let (user, run) = (format!("queue `{}`", queue.id), |it: &_| {
                trial::matches(it, queue)
            });
            try_one(dir, module, &user, run, findings);
        }
    }
}

fn try_one(
    dir: &Path,
    name: &str,
    user: &str,
    run: impl FnOnce(&RuleModule) -> Result<String, RuleError>,
    findings: &mut Findings,
) {
    // Any other is in the database, and was tried when it was published.
    if !is_file_name(name) {
        return;
    }
    let path = dir.join(name);
    match load(&path).map(|module| run(&module?)) {
        Ok(Ok(_)) if findings.valid.contains(&path) => {}
        Ok(Ok(_)) => findings.valid.push(path),
        Ok(Err(error)) => (findings.errors).push(format!("{user}: {}: {error}", path.display())),
        Err(error) => findings.errors.push(format!("{user}: {error:#}")),
    }
}
