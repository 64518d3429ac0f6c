//! Reads `service.ron`, and finds its errors and warnings.

use std::path::Path;

use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use serde::Deserialize;

use super::{handoff::Handoff, signed_pings::SignedPings};
use crate::{
    ConfigError,
    beacon::PingVerifier,
    config::{self, Config, Problem, Section, place},
    gateway::Limits,
    matchmaking::{HandoffPlugin, Queues},
};

/// The contents of `service.ron`. It holds no secret.
#[derive(Resource, TypePath, Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServiceConfig {
    /// For the gateway.
    pub limits: Limits,
    handoff: Option<Handoff>,
    signed_pings: Option<SignedPings>,
}

impl ServiceConfig {
    /// The text of the shipped file, which has the defaults.
    pub const BUILT_IN_RON: &str = include_str!("../../assets/service.ron");

    /// Reads and validates a `service.ron`. It looks at no secret and no other file.
    pub fn from_ron(bytes: impl AsRef<[u8]>) -> Result<Self, ConfigError> {
        config::parse(bytes.as_ref())
    }

    /// Validates a `service.ron`, and returns a warning for what does not fit the queues.
    pub fn lint(bytes: &[u8], queues: Option<&Queues>) -> Result<Vec<ConfigError>, ConfigError> {
        let warnings = Self::from_ron(bytes)?.warnings(queues);
        Ok(config::locate_all(bytes, warnings))
    }

    /// The hand-off, if there is one, with its keys from the environment and its certificates from
    /// paths that start at `folder`.
    pub fn handoff(&self, folder: &Path) -> Result<Option<HandoffPlugin>, ConfigError> {
        self.handoff
            .as_ref()
            .map(|it| it.plugin(folder))
            .transpose()
    }

    /// What checks signed pings, if the file lists keys for them.
    pub fn verifier(&self) -> Option<PingVerifier> {
        self.signed_pings.as_ref().map(SignedPings::verifier)
    }

    fn warnings(&self, queues: Option<&Queues>) -> Vec<Problem> {
        let Some(queues) = queues else {
            let unused = [
                ("handoff", self.handoff.is_some()),
                ("signed_pings", self.signed_pings.is_some()),
            ];
            let warning = |(key, _): (&'static str, bool)| {
                Problem::new(
                    place![key],
                    format!("`{key}` does nothing without a valid queues.ron"),
                )
            };
            return unused.into_iter().filter(|it| it.1).map(warning).collect();
        };
        let mut warnings = (self.handoff.as_ref()).map_or_else(Vec::new, |it| it.warnings(queues));
        if self.signed_pings.is_none()
            && let Some(queue) = queues.iter().find(|queue| queue.signed_pings)
        {
            let message = format!(
                "the queue `{}` takes only signed pings, so the service refuses all of its tickets: \
                 add `signed_pings` to service.ron",
                queue.id
            );
            warnings.push(Problem::new(Vec::new(), message));
        }
        warnings
    }
}

impl Config for ServiceConfig {
    const SECTIONS: &[Section] = &[
        Section {
            place: "at the top of the file",
            keys: &["limits", "handoff", "signed_pings"],
        },
        Section {
            place: "in `limits`",
            keys: &[
                "max_connections: 20000",
                "player_requests_per_second: 20",
                "ticket_idle_seconds: 30",
            ],
        },
        Section {
            place: "in `handoff`",
            keys: &[
                r#"webhook: (url: "https://backend.example/matches")"#,
                "agones",
                "fleet",
                "tokens",
                "timeout_seconds",
                "attempts",
                "pause_seconds",
                "time_limit_seconds",
            ],
        },
        Section {
            place: "in `tokens`",
            keys: &["format: Jwt", "lifetime_seconds", "protocol_id"],
        },
        Section {
            place: "in the environment, which has all secrets",
            keys: &[
                "api_key",
                "admin_key",
                "shared_key",
                "webhook_key",
                "secret",
                "discord",
            ],
        },
        Section {
            place: "on the command line, where `wonder serve --help` lists it",
            keys: &["listen", "db", "role", "log_level"],
        },
    ];

    fn validate(&self) -> Result<(), Problem> {
        self.handoff.iter().try_for_each(Handoff::validate)?;
        self.signed_pings.iter().try_for_each(SignedPings::validate)
    }
}
