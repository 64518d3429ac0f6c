//! The rule settings that queues and trade channels share. They exist without the `wasm` feature too.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use tracing::error;

/// What a queue or a trade channel does when its rule fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum OnFailure {
    /// It goes on without the rule: a pass matches by the built-in cost, and an offer is accepted
    /// into the channel's own band.
    #[default]
    #[serde(alias = "fall_back", alias = "Fallback", alias = "fallback")]
    FallBack,
    /// It waits: a pass matches nobody, and an offer stays queued but is not traded.
    #[serde(alias = "hold")]
    Hold,
}

/// Marks an App that has the `RulesPlugin`.
#[derive(Resource)]
pub(crate) struct RunsModules;

/// Logs an error if the config `C` names a module, and the App has no plugin to load it.
pub(crate) fn expect_sandbox<C: Resource>(app: &mut App, names_module: fn(&C) -> bool) {
    let check = move |config: Option<Res<C>>, plugin: Option<Res<RunsModules>>| {
        if plugin.is_none() && config.is_some_and(|it| it.is_changed() && names_module(&it)) {
            error!("the config names a rule module, which is waited for in vain: add RulesPlugin");
        }
    };
    app.add_systems(PostUpdate, check.ambiguous_with_all());
}
