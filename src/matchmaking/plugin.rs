//! The plugin, and the order of its systems.

use std::path::PathBuf;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::prelude::*;

use super::{
    Queues, Scorers,
    budget::{Budget, Slice},
    host, lead,
    line::Tick,
    lines::{self, Lines},
};
use crate::{
    Clock, Node,
    config::Source,
    node::{NodeSystems, StorePlugin, require_plugin},
    rule_policy::expect_sandbox,
    store::Store,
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
        host::build(app);
        expect_sandbox::<Queues>(app, |all| all.iter().any(|it| it.rules.module.is_some()));
        #[cfg(feature = "signed_pings")]
        if let Some(verifier) = &self.verifier {
            app.insert_resource(host::PingChecks::new(verifier.clone()));
        }
        let stages = (Deliver, Submit, Admit, Search, Expire, Handoff, Persist);
        let deliver = (
            begin_tick,
            lines::follow_settings,
            host::deliver,
            lines::publish_status,
        );
        app.init_resource::<Scorers>()
            .init_resource::<Lines>()
            .init_resource::<Tick>()
            .init_resource::<Budget>()
            .configure_sets(FixedUpdate, stages.chain().in_set(NodeSystems::Matchmaking))
            .add_systems(
                FixedUpdate,
                (
                    deliver.chain().in_set(Deliver),
                    host::take_requests.in_set(Submit),
                    lead::admit.in_set(Admit),
                    lead::search.in_set(Search),
                    lead::expire.in_set(Expire),
                    lead::persist.in_set(Persist),
                ),
            )
            .add_systems(
                Last,
                (begin_tick, host::take_requests, close)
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

/// The stages of matchmaking, in their order in `FixedUpdate`.
///
/// Requests that are written before [`Submit`](Self::Submit) are sent in the same tick. The stages
/// from [`Admit`](Self::Admit) to [`Expire`](Self::Expire) work only on the queues that this node
/// coordinates.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatchmakingSystems {
    /// What has been committed reaches the ticket entities, and the game is told.
    Deliver,
    /// The game's requests are checked and sent.
    Submit,
    /// Every node's requests are decided.
    Admit,
    /// The matches of the last pass are made, and the next pass is started.
    Search,
    /// Waits, grace periods and ready checks run out.
    Expire,
    /// Game servers are allocated and tokens minted, with the `handoff` feature.
    Handoff,
    /// The decisions go to the store.
    Persist,
}

fn begin_tick(
    (mut tick, mut budget): (ResMut<Tick>, ResMut<Budget>),
    (clock, time): (Res<Clock>, Res<Time<Fixed>>),
    (node, store, mut lines): (Res<Node>, Res<Store>, ResMut<Lines>),
    #[cfg(feature = "handoff")] handoff: Option<Res<super::handover::Handoff>>,
) {
    lines.pass_turn();
    let largest_round = lines.all.iter().map(|line| line.round_size).max();
    let largest_round = largest_round.unwrap_or_default();
    budget.refill(time.timestep(), largest_round, store.is_lockstep());
    tick.now = clock.now();
    (tick.node, tick.role) = (node.id(), node.role());
    tick.term = node.term(time.timestep());
    tick.patience = node.patience(time.timestep());
    #[cfg(feature = "handoff")]
    {
        tick.allocation = handoff.map(|handoff| handoff.retries.limit);
    }
}

fn close(mut lines: ResMut<Lines>, store: Res<Store>, tick: Res<Tick>) {
    // The last commit consumes the whole intake, so all of it must be handled.
    lines.leads().for_each(|lead| lead.admit(Slice::default()));
    for line in &mut lines.all {
        line.close(&store, &tick);
    }
}
