//! Sandboxed WebAssembly rules, which operators replace while the server runs.
//!
//! A matchmaking queue names a module to score or veto its candidate matches, and a trade channel
//! names one to refuse offers or assign their bands. The [`RulesPlugin`] loads them from the assets
//! or from the versions that were [`Published`]. `docs/rules.md` is the manual, with the ABI.
//!
//! A rule's own tests can run it with no App:
//!
//! ```
//! use bevy_wonder::{Pokemon, Species, rules::{Judgement, RuleModule}};
//!
//! let rule = RuleModule::compile(include_bytes!("../examples/rules/level_bands.wat"))?;
//! let eevee = Pokemon::new(1.into(), "eevee", 34);
//! assert_eq!(rule.judge(&eevee, &Species::default())?, Judgement::Band(3));
//! # Ok::<(), bevy_wonder::rules::RuleError>(())
//! ```

#[cfg(feature = "matchmaking")]
mod batch;
mod binary;
mod channels;
mod compiler;
mod engine;
mod error;
mod file;
mod input;
mod judge;
mod library;
mod limits;
mod module;
#[cfg(feature = "matchmaking")]
mod names;
mod precheck;
#[cfg(feature = "matchmaking")]
mod queues;
mod report;
mod sandbox;
#[cfg(feature = "matchmaking")]
mod scorer;
#[cfg(feature = "matchmaking")]
mod shapes;
mod slot;
mod versions;

use bevy_app::prelude::*;
use bevy_asset::AssetTrackingSystems;
use bevy_ecs::prelude::*;

#[cfg(feature = "matchmaking")]
pub use self::scorer::{RuleScorer, Usage};
pub use self::{
    error::RuleError,
    judge::Judgement,
    module::{RuleHash, RuleModule},
    report::{RuleFailed, RuleLoaded},
    versions::{PublishError, Published, Rollback, RuleName, Version},
};
use crate::{
    node::{NodeSystems, StorePlugin, require_plugin},
    rule_policy::RunsModules,
    trade::Channels,
};

/// The first version of the ABI, which every release speaks. A module's `wonder_abi` returns a
/// version from this to [`NEWEST_ABI_VERSION`].
pub const ABI_VERSION: i32 = 1;

/// The newest version of the ABI that this build speaks.
pub const NEWEST_ABI_VERSION: i32 = 2;

/// Runs the modules that queues and channels name, and swaps them when they change.
///
/// [`WonderPlugins`](crate::WonderPlugins) holds one. Every node of a cluster needs it.
#[derive(Clone, Copy, Debug, Default)]
pub struct RulesPlugin;

impl Plugin for RulesPlugin {
    fn build(&self, app: &mut App) {
        let refresh = (library::refresh, report::send_events).chain();
        app.insert_resource(RunsModules)
            .init_resource::<library::Library>()
            .init_resource::<report::Outbox>()
            .init_resource::<crate::config::ConfigStatus>()
            .add_message::<RuleLoaded>()
            .add_message::<RuleFailed>()
            .add_systems(
                PreUpdate,
                refresh
                    .after(NodeSystems::Prepare)
                    .after(AssetTrackingSystems)
                    .ambiguous_with_all(),
            )
            .add_systems(
                FixedPreUpdate,
                channels::install
                    .run_if(resource_exists::<Channels>)
                    .ambiguous_with_all(),
            );
        #[cfg(feature = "matchmaking")]
        app.add_systems(
            FixedPreUpdate,
            queues::install
                .run_if(resource_exists::<crate::matchmaking::Queues>)
                .ambiguous_with_all(),
        );
    }

    fn finish(&self, app: &mut App) {
        require_plugin::<StorePlugin>(app, self);
        file::register(app);
        app.add_observer(library::reload);
    }
}
