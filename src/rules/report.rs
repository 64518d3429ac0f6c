//! Logs and sends an event for each swap of a module, and for the first failure of each kind.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use parking_lot::Mutex;
use tracing::{error, info};

use super::{RuleError, RuleHash};
use crate::{notify::notify, text::Printable};

/// A module has come into force on this node. Also an observer event.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct RuleLoaded {
    /// The module as the config names it.
    pub module: String,
    /// The hash that its matches record.
    pub hash: RuleHash,
    /// Its published version, or `None` if it came from the file.
    pub version: Option<u32>,
}

/// A module was refused, or failed while it ran. Also an observer event.
///
/// It comes once for each module and [kind of failure](RuleError::code). The counter
/// `wonder_rule_failures_total` counts them all.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct RuleFailed {
    /// The module as the config names it.
    pub module: String,
    /// The module that failed while it ran, or `None` for one that never came into force.
    pub hash: Option<RuleHash>,
    /// The cause.
    pub error: RuleError,
}

/// The events that have not been sent yet. Modules run on threads that cannot reach the `World`.
#[derive(Resource, Clone, Default)]
pub(super) struct Outbox(Arc<Mutex<Vec<Result<RuleLoaded, RuleFailed>>>>);

impl Outbox {
    pub fn loaded(&self, loaded: RuleLoaded) {
        self.0.lock().push(Ok(loaded));
    }
}

pub(super) fn send_events(world: &mut World) {
    let events = std::mem::take(&mut *world.resource::<Outbox>().0.lock());
    for item in events {
        match item {
            Ok(loaded) => {
                let (module, hash) = (Printable(&loaded.module), loaded.hash);
                info!(%hash, version = loaded.version, "the rule `{module}` is in force");
                notify(world, loaded);
            }
            Err(failed) => {
                let (module, error) = (Printable(&failed.module), &failed.error);
                match failed.hash {
                    Some(hash) => {
                        error!(%hash, "the rule `{module}` failed, so on_failure applies: {error}");
                    }
                    None => error!(
                        "the rule `{module}` was refused, so the last good one stays, or without \
                         one on_failure applies: {error}"
                    ),
                }
                notify(world, failed);
            }
        }
    }
}

/// Reports the failures of one module.
pub(super) struct Reporter {
    module: String,
    hash: Option<RuleHash>,
    reported_causes: Mutex<Vec<&'static str>>,
    outbox: Outbox,
}

impl Reporter {
    pub fn new(module: &str, hash: Option<RuleHash>, outbox: &Outbox) -> Self {
        Self {
            module: module.to_owned(),
            hash,
            reported_causes: Mutex::default(),
            outbox: outbox.clone(),
        }
    }

    pub fn report(&self, error: &RuleError) {
        let (module, cause) = (self.module.clone(), error.code());
        metrics::counter!("wonder_rule_failures_total", "module" => module, "cause" => cause)
            .increment(1);
        let mut reported_causes = self.reported_causes.lock();
        if !reported_causes.contains(&cause) {
            reported_causes.push(cause);
            self.outbox.0.lock().push(Err(RuleFailed {
                module: self.module.clone(),
                hash: self.hash,
                error: error.clone(),
            }));
        }
    }
}
