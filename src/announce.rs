//! Tells everyone of offers, rare results and statistics: in the game's chat, and on Discord.
//!
//! ```
//! use bevy_wonder::{announce::*, prelude::*, testing::TestBed};
//!
//! let mut app = TestBed::default().start(|app| {
//!     app.add_plugins((TradePlugin::new(Channels::built_in()), PartyPlugin::default()))
//!         .add_plugins(AnnouncePlugin::new(Announcements::built_in()));
//! });
//! let chat = app.record::<Announcement>();
//!
//! let ash = app.join("ash");
//! let magikarp = app.give(ash, "magikarp");
//! app.send(TradeRequest::submit(ash, magikarp));
//!
//! assert_eq!(chat.take()[0].text, "ash put a Pokemon into Wonder Trade.");
//! ```

mod announcement;
mod announcer;
mod claimed_results;
mod delayed_results;
#[cfg(feature = "discord")]
mod discord;
mod file;
mod rule;
mod statistics;
mod template;

use std::path::PathBuf;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use self::announcer::Announcer;
#[cfg(feature = "discord")]
pub use self::discord::{InvalidWebhook, Webhook};
pub use self::{
    announcement::{Announcement, Topic},
    file::Announcements,
};
use crate::{
    config::Source,
    node::{NodeSystems, require_plugin},
    player::{PlayerId, PlayerNames},
    trade::{TradePlugin, TradeSystems},
};

/// Makes an [`Announcement`] of each trade event that the [`Announcements`] ask for.
///
/// The default reads the asset `announcements.ron`.
pub struct AnnouncePlugin {
    config: Source<Announcements>,
    names: Option<PlayerNames>,
    #[cfg(feature = "discord")]
    webhooks: Vec<Webhook>,
}

impl Default for AnnouncePlugin {
    fn default() -> Self {
        Self::from_asset("announcements.ron")
    }
}

impl AnnouncePlugin {
    /// Uses settings that are already read.
    pub fn new(announcements: Announcements) -> Self {
        Self::from_source(Source::Value(announcements))
    }

    /// Uses the settings of a RON asset. The path is absolute, or under Bevy's asset root.
    pub fn from_asset(path: impl Into<PathBuf>) -> Self {
        Self::from_source(Source::Asset(path.into()))
    }

    /// Inserts [`PlayerNames`] with this function. Chat replies use those names too.
    #[must_use]
    pub fn with_names(
        mut self,
        find: impl Fn(&World, &PlayerId) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.names = Some(PlayerNames::new(find));
        self
    }

    /// Posts the `discord` texts to these webhooks. An `Option<Webhook>` can be passed too.
    ///
    /// Only the coordinator posts, so give the same webhooks to every node that can coordinate.
    #[cfg(feature = "discord")]
    #[must_use]
    pub fn with_discord(mut self, webhooks: impl IntoIterator<Item = Webhook>) -> Self {
        self.webhooks.extend(webhooks);
        self
    }

    fn from_source(config: Source<Announcements>) -> Self {
        Self {
            config,
            names: None,
            #[cfg(feature = "discord")]
            webhooks: Vec::new(),
        }
    }
}

impl Plugin for AnnouncePlugin {
    fn build(&self, app: &mut App) {
        self.config.build(app);
        #[cfg(feature = "discord")]
        discord::build(app, &self.webhooks);
        if let Some(names) = &self.names {
            app.insert_resource(names.clone());
        }
        app.add_message::<Announcement>()
            .init_resource::<Announcer>()
            .add_systems(
                FixedUpdate,
                announcer::announce
                    .after(TradeSystems::Intake)
                    .before(TradeSystems::CooldownExpiry),
            )
            .add_systems(
                Last,
                announcer::announce_delayed_results
                    .run_if(on_message::<AppExit>)
                    .in_set(NodeSystems::Close)
                    .ambiguous_with_all(),
            );
    }

    fn finish(&self, app: &mut App) {
        require_plugin::<TradePlugin>(app, self);
        self.config.finish(app);
    }
}
