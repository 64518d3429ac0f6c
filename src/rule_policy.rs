//! The rule settings that queues and trade channels share. They exist without the `wasm` feature too.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use serde::{Deserialize, Serialize};
use tracing::error;

use crate::config::ConfigStatus;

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

/// Reports an error while the config `C` names a module, and the App has no plugin to load it.
pub(crate) fn expect_sandbox<C: Resource + TypePath>(app: &mut App, names_module: fn(&C) -> bool) {
    let check = move |config: Res<C>, mut status: ResMut<ConfigStatus>| {
        let message = format!(
            "`{}`: the config names a rule module, which is waited for in vain: add RulesPlugin",
            C::short_type_path()
        );
        status.module_errors.retain(|other| *other != message);
        if names_module(&config) {
            error!("{message}");
            status.module_errors.push(message);
        }
    };
    let is_due = resource_exists_and_changed::<C>.and_then(not(resource_exists::<RunsModules>));
    app.add_systems(PostUpdate, check.run_if(is_due).ambiguous_with_all());
}
