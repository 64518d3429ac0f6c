//! The section `handoff`.

use std::{collections::BTreeSet, path::Path};

use serde::Deserialize;

use super::{
    agones::AgonesSection,
    fleet::FleetSection,
    seconds::{Seconds, apply},
    secret::{SHARED_KEY, required_key},
    tokens::Tokens,
    webhook::WebhookSection,
};
use crate::{
    ConfigError,
    config::{Problem, place},
    handoff::{Agones, Fleet, SharedKey, WebhookAllocator},
    matchmaking::{HandoffPlugin, Queue, Queues, Requirement, Scope},
};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Handoff {
    webhook: Option<WebhookSection>,
    agones: Option<AgonesSection>,
    fleet: Option<FleetSection>,
    tokens: Tokens,
    timeout_seconds: Option<Seconds>,
    attempts: Option<u32>,
    pause_seconds: Option<Seconds>,
    time_limit_seconds: Option<Seconds>,
}

/// The one allocator that the file names.
enum Chosen<'a> {
    Webhook(&'a WebhookSection),
    Agones(&'a AgonesSection),
    Fleet(&'a FleetSection),
}

impl Handoff {
    fn chosen(&self) -> Result<Chosen<'_>, Problem> {
        match (&self.webhook, &self.agones, &self.fleet) {
            (Some(webhook), None, None) => Ok(Chosen::Webhook(webhook)),
            (None, Some(agones), None) => Ok(Chosen::Agones(agones)),
            (None, None, Some(fleet)) => Ok(Chosen::Fleet(fleet)),
            _ => Err(Problem::new(
                place!["handoff"],
                "`handoff` needs exactly one of `webhook`, `agones` and `fleet`",
            )),
        }
    }

    pub fn validate(&self) -> Result<(), Problem> {
        match self.chosen()? {
            Chosen::Webhook(webhook) => webhook.validate()?,
            Chosen::Agones(agones) => agones.validate()?,
            Chosen::Fleet(fleet) => {
                drop(fleet.allocator(&SharedKey::generate(), self.tokens.format)?)
            }
        }
        if self.attempts == Some(0) {
            let message = "`attempts` must be at least 1";
            return Err(Problem::new(place!["handoff", "attempts"], message));
        }
        self.tokens.validate()
    }

    /// Finds the queues whose matches can lack a tag that the choice of a server needs.
    pub fn warnings(&self, queues: &Queues) -> Vec<Problem> {
        let tags = match self.chosen() {
            Ok(Chosen::Agones(agones)) => agones.needed_tags(),
            Ok(Chosen::Fleet(fleet)) => fleet.needed_tags(),
            _ => BTreeSet::new(),
        };
        let warning = |tag: &String| {
            let lacks_it = |queue: &&Queue| !ensures_one_value(&queue.require, tag);
            let queue = queues.iter().find(lacks_it)?;
            let message = format!(
                "servers are chosen by the tag {tag:?}, so a match of the queue `{}` can go without one: \
                 add `Shared(key: {tag:?})` to its `require`",
                queue.id
            );
            Some(Problem::new(place!["handoff"], message))
        };
        tags.into_iter().filter_map(warning).collect()
    }

    pub fn plugin(&self, folder: &Path) -> Result<HandoffPlugin, ConfigError> {
        let invalid = |problem: Problem| ConfigError::new(problem.message);
        let (key, timeout) = (required_key(SHARED_KEY)?, self.timeout_seconds);
        let plugin = match self.chosen().map_err(invalid)? {
            Chosen::Webhook(webhook) => {
                let webhook = webhook.allocator(folder, &key)?;
                (self.tokens).plugin(
                    apply(webhook, timeout, WebhookAllocator::with_timeout),
                    &key,
                )
            }
            Chosen::Agones(agones) => {
                let agones = agones.allocator(folder, &key)?;
                (self.tokens).plugin(apply(agones, timeout, Agones::with_timeout), &key)
            }
            Chosen::Fleet(fleet) => {
                let fleet = fleet.allocator(&key, self.tokens.format).map_err(invalid)?;
                (self.tokens).plugin(apply(fleet, timeout, Fleet::with_timeout), &key)
            }
        };
        let attempts = self.attempts.unwrap_or(HandoffPlugin::ATTEMPTS);
        let pause = self.pause_seconds.map_or(HandoffPlugin::PAUSE, |it| it.0);
        let plugin = plugin.with_attempts(attempts, pause);
        Ok(apply(
            plugin,
            self.time_limit_seconds,
            HandoffPlugin::with_time_limit,
        ))
    }
}

/// Whether a hard rule that never lapses gives each match one value of the tag.
fn ensures_one_value(requirements: &[Requirement], tag: &str) -> bool {
    requirements.iter().any(|requirement| match requirement {
        Requirement::Shared {
            key,
            until_seconds: None,
            weight: None,
            ..
        }
        | Requirement::Same {
            key,
            per: Scope::Match,
            until_seconds: None,
            weight: None,
            ..
        } => key == tag,
        Requirement::AllOf(all) => {
            all.until_seconds.or(all.weight).is_none() && ensures_one_value(&all.of, tag)
        }
        _ => false,
    })
}
