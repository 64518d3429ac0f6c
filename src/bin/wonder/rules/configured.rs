//! Checks the modules that a folder's configs name, for `wonder check`.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use bevy_wonder::{
    matchmaking::Queues,
    rules::{RuleError, RuleModule},
    trade::Channels,
};

use super::{is_file_name, load, sample_run};

type Run<'a> = &'a dyn Fn(&RuleModule) -> Result<sample_run::SampleRun, RuleError>;

/// For each channel and queue that names a module's file: that file's path, or what is wrong with
/// it.
pub fn check_configured(
    dir: &Path,
    channels: Option<&Channels>,
    queues: Option<&Queues>,
) -> Vec<Result<PathBuf, String>> {
    let (mut results, mut compiled) = (Vec::new(), HashMap::new());
    let mut check = |name: &str, user: String, run: Run| {
        // Any other name is that of a published version, which was checked when it was published.
        if !is_file_name(name) {
            return;
        }
        let path = dir.join(name);
        let loaded = compiled.entry(path.clone()).or_insert_with(|| load(&path));
        results.push(match loaded {
            Ok(module) => match module.clone().and_then(|module| run(&module)) {
                Ok(_) => Ok(path),
                Err(error) => Err(format!("{user}: {}: {error}", path.display())),
            },
            Err(error) => Err(format!("{user}: {error:#}")),
        });
    };
    for channel in channels.iter().flat_map(|all| &all.channels) {
        if let Some(rule) = &channel.rule {
            let user = format!("channel `{}`", channel.id);
            check(&rule.module, user, &sample_run::offers);
        }
    }
    for queue in queues.iter().flat_map(|all| all.iter()) {
        if let Some(name) = &queue.rules.module {
            let user = format!("queue `{}`", queue.id);
            check(name, user, &|module| sample_run::matches(module, queue));
        }
    }
    results
}
