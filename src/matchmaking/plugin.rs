//! The plugin.

use std::path::PathBuf;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::{
    MatchmakingSystems, Queues, Scorers, local,
    queue_links::{self, QueueLinks},
};
use crate::{
    config::Source,
    node::{NodeSystems, StorePlugin, require_plugin},
    rule_policy::expect_sandbox,
};

/// Competitive matchmaking. It needs a [`NodePlugin`](crate::NodePlugin) and a
/// [`StorePlugin`].
///
/// The default reads its queues from the asset `queues.ron`.
#[derive(Debug)]
pub struct MatchmakingPlugin {
    source: Source<Queues>,
    #[cfg(feature = "signed_pings")]
    verifier: Option<std::sync::Arc<crate::beacon::PingVerifier>>,
}

impl MatchmakingPlugin {
    /// Takes the queues as a value.
    pub fn new(queues: Queues) -> Self {
        Self::with(Source::Value(queues))
    }

    /// Reads the queues from this asset path, or from an absolute one.
    pub fn from_asset(path: impl Into<PathBuf>) -> Self {
        Self::with(Source::Asset(path.into()))
    }

    /// Checks [signed pings](super::SubmitTicket::with_signed_pings) with this. Every node that
    /// takes such tickets needs one.
    #[cfg(feature = "signed_pings")]
    #[must_use]
    pub fn with_verifier(mut self, verifier: crate::beacon::PingVerifier) -> Self {
        self.verifier = Some(verifier.into());
        self
    }

    fn with(source: Source<Queues>) -> Self {
        Self {
            source,
            #[cfg(feature = "signed_pings")]
            verifier: None,
        }
    }
}

impl Default for MatchmakingPlugin {
    fn default() -> Self {
        Self::from_asset("queues.ron")
    }
}

impl Plugin for MatchmakingPlugin {
    fn build(&self, app: &mut App) {
        use MatchmakingSystems::*;

        self.source.build(app);
        local::build(app);
        expect_sandbox::<Queues>(app, |all| all.iter().any(|it| it.rules.module.is_some()));
        #[cfg(feature = "signed_pings")]
        if let Some(verifier) = &self.verifier {
            app.insert_resource(local::PingChecks::new(verifier.clone()));
        }
        let stages = (Deliver, Submit, Admit, Search, Expire, Handoff, Persist);
        let deliver = (
            queue_links::receive,
            local::deliver,
            queue_links::publish_status,
        );
        app.init_resource::<Scorers>()
            .init_resource::<QueueLinks>()
            .configure_sets(FixedUpdate, stages.chain().in_set(NodeSystems::Matchmaking))
            .add_systems(
                FixedUpdate,
                (
                    deliver.chain().in_set(Deliver),
                    local::take_requests.in_set(Submit),
                    queue_links::start_round.in_set(Persist),
                ),
            )
            .add_systems(
                Last,
                (local::take_requests, queue_links::close)
                    .chain()
                    .run_if(on_message::<AppExit>)
                    .in_set(NodeSystems::Close)
                    // Each domain closes its own streams.
                    .ambiguous_with_all(),
            );
    }

    fn finish(&self, app: &mut App) {
        require_plugin::<StorePlugin>(app, self);
        self.source.finish(app);
    }
}
