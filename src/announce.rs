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

#[cfg(feature = "discord")]
mod discord;
mod file;
mod herald;
mod reveal;
mod rule;
mod statistics;
mod template;

use std::{path::PathBuf, sync::Arc};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

#[cfg(feature = "discord")]
pub use self::discord::{InvalidWebhook, Webhook};
pub use self::file::Announcements;
use self::herald::{Herald, Names};
use crate::{
    config::Source,
    node::require_plugin,
    player::PlayerId,
    trade::{ChannelId, TradePlugin, TradeSystems},
};

/// Makes an [`Announcement`] of each trade event that the [`Announcements`] ask for.
///
/// The default reads the asset `announcements.ron`.
pub struct AnnouncePlugin {
    config: Source<Announcements>,
    names: Arc<Names>,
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

    /// Calls players by the names that the game finds, and otherwise by their ids. The player may be
    /// offline, or on another node.
    #[must_use]
    pub fn with_names(
        mut self,
        find: impl Fn(&World, &PlayerId) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.names = Arc::new(find);
        self
    }

    /// Posts the `discord` texts to these webhooks, of which an `Option` holds one or none.
    ///
    /// Only the coordinator posts, so give every node that can coordinate the same ones.
    #[cfg(feature = "discord")]
    #[must_use]
    pub fn with_discord(mut self, webhooks: impl IntoIterator<Item = Webhook>) -> Self {
        self.webhooks.extend(webhooks);
        self
    }

    fn from_source(config: Source<Announcements>) -> Self {
        Self {
            config,
            names: Arc::new(|_, _| None),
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
        app.add_message::<Announcement>()
            .insert_resource(Herald::new(self.names.clone()))
            .add_systems(
                FixedUpdate,
                // While the lease still stands as it did when the events were heard.
                herald::announce
                    .after(TradeSystems::Intake)
                    .before(TradeSystems::CooldownExpiry),
            );
    }

    fn finish(&self, app: &mut App) {
        require_plugin::<TradePlugin>(app, self);
        self.config.finish(app);
    }
}

/// A line for the game's chat. Every node gets each one, for the players who are there. Also an
/// observer event.
#[derive(Message, Event, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Announcement {
    /// The rule's `chat` text, filled in. What players wrote has its control characters escaped.
    pub text: String,
    /// What it is about.
    pub topic: Topic,
}

/// What an [`Announcement`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topic {
    /// An offer was accepted.
    #[non_exhaustive]
    Submit {
        /// Whose.
        player: PlayerId,
        /// Where.
        channel: ChannelId,
    },
    /// A trade's result is known to its owner.
    #[non_exhaustive]
    Result {
        /// Who gets it.
        player: PlayerId,
        /// Where.
        channel: ChannelId,
    },
    /// A period has ended.
    Statistics,
}
