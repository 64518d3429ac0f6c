//! Channels and pools, as `channels.ron` or code describes them.

mod banding;
mod defaults;
mod draw;
mod pool;
mod seconds;

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use serde::{Deserialize, Serialize};

use self::defaults::is_unset;
pub(super) use self::seconds::{MAX_SECONDS, duration};
pub use self::{
    banding::{BandLabels, Banding},
    draw::{Pity, PoolDraw},
    pool::{Generate, Pool, PoolId},
};
use super::calendar::Calendar;
use crate::{pokemon::Properties, rule_policy::OnFailure, text::text_id};

text_id! {
    /// A channel's id. It is kept in lower case.
    ChannelId,
    crate::text::trim_and_lower
}

/// All of trading's settings.
///
/// As a resource it is absent until the asset has loaded. Replacing or changing it is a reload.
#[derive(Resource, TypePath, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Channels {
    /// How many entries one player may have waiting in one channel. 1 unless set.
    pub max_queued_per_player_per_channel: usize,
    /// Whether players may take back unmatched entries. True unless set.
    pub allow_cancel_queued: bool,
    /// Whether the last Pokemon in a party must stay there.
    pub keep_one_in_party: bool,
    /// The IANA name of the zone that `open` and `day_starts` are in. UTC unless set.
    #[serde(skip_serializing_if = "is_unset")]
    pub time_zone: Option<String>,
    /// When daily limits start again, such as `04:00`. Midnight unless set.
    #[serde(skip_serializing_if = "is_unset")]
    pub day_starts: Option<String>,
    /// The game's own keys that a seed may carry, such as `nature`. They reach
    /// [`PokemonStorage::create_with`](crate::trade::PokemonStorage::create_with).
    #[serde(skip_serializing_if = "is_unset")]
    pub seed_keys: Vec<String>,
    /// A request that names no channel goes to `main`, or without that to the first.
    pub channels: Vec<Channel>,
    /// The pools that channels can fall back on.
    pub pools: Vec<Pool>,
}

impl Default for Channels {
    /// No channels and no pools.
    fn default() -> Self {
        Self {
            max_queued_per_player_per_channel: 1,
            allow_cancel_queued: true,
            keep_one_in_party: false,
            time_zone: None,
            day_starts: None,
            seed_keys: Vec::new(),
            channels: Vec::new(),
            pools: Vec::new(),
        }
    }
}

impl Channels {
    /// Adds a channel.
    #[must_use]
    pub fn with_channel(mut self, channel: Channel) -> Self {
        self.channels.push(channel);
        self
    }

    /// Adds a pool.
    #[must_use]
    pub fn with_pool(mut self, pool: Pool) -> Self {
        self.pools.push(pool);
        self
    }

    /// Reads a seed, which can have the game's own keys. An error says how to mend it.
    pub(crate) fn seed(&self, text: &str) -> Result<Properties, String> {
        let seed = Properties::with_game_keys(text, &self.seed_keys);
        seed.map_err(|error| error.advice(&self.seed_keys))
    }

    /// An error gives the key that is wrong, and why.
    pub(crate) fn calendar(&self) -> Result<Calendar, (&'static str, String)> {
        Calendar::new(self.time_zone.as_deref(), self.day_starts.as_deref())
    }

    /// How many entries one player may have waiting in a channel.
    pub(crate) fn max_queued_in(&self, channel: &Channel) -> usize {
        (channel.max_queued_per_player).unwrap_or(self.max_queued_per_player_per_channel)
    }
}

/// One queue, and the rules for getting into it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Channel {
    /// One word, which players type.
    pub id: ChannelId,
    /// What players see instead of the id.
    pub name: Option<String>,
    /// A disabled channel takes no offers and makes no matches. Its entries wait.
    #[serde(default = "defaults::yes")]
    pub enabled: bool,
    /// When it is open, such as `Fri 18:00 - Sun 23:00`. With no period it always is.
    #[serde(default, skip_serializing_if = "is_unset")]
    pub open: Vec<String>,
    /// What a player needs in their [`Permissions`](crate::Permissions) to use it.
    pub permission: Option<String>,
    /// The most entries that may wait. 500 unless set.
    #[serde(default = "defaults::capacity")]
    pub queue_capacity: usize,
    /// How many entries one player may have waiting here, in place of
    /// [`Channels::max_queued_per_player_per_channel`].
    #[serde(default, skip_serializing_if = "is_unset")]
    pub max_queued_per_player: Option<usize>,
    /// How many offers a player may make in a day, unless their meta says otherwise. An offer that
    /// comes back untraded does not count.
    #[serde(default, skip_serializing_if = "is_unset")]
    pub daily_limit: Option<u32>,
    /// The wait between a player's accepted offers, unless their meta says otherwise. 60 unless set.
    #[serde(default = "defaults::cooldown")]
    pub cooldown_seconds: f64,
    /// The meta key that is tried first, with `{channel}` filled in.
    #[serde(default = "defaults::channel_key")]
    pub cooldown_meta_channel_key_format: String,
    /// The meta key that is tried second.
    #[serde(default = "defaults::global_key")]
    pub cooldown_meta_global_key: String,
    /// The lowest level allowed. 1 unless set.
    #[serde(default = "defaults::min_level")]
    pub min_level: u32,
    /// The highest level allowed. 100 unless set.
    #[serde(default = "defaults::max_level")]
    pub max_level: u32,
    /// True unless set.
    #[serde(default = "defaults::yes")]
    pub allow_shinies: bool,
    /// True unless set.
    #[serde(default = "defaults::yes")]
    pub allow_legendaries: bool,
    /// True unless set.
    #[serde(default = "defaults::yes")]
    pub allow_mythicals: bool,
    /// If any are listed, only they and their forms are allowed.
    #[serde(default)]
    pub allowed_species: Vec<String>,
    /// These and their forms are refused.
    #[serde(default)]
    pub blocked_species: Vec<String>,
    /// An offer needs every one of these.
    #[serde(default)]
    pub required_aspects: Vec<String>,
    /// An offer may have none of these.
    #[serde(default)]
    pub blocked_aspects: Vec<String>,
    /// An offer needs every one of these labels or aspects.
    #[serde(default, skip_serializing_if = "is_unset")]
    pub required_labels: Vec<String>,
    /// An offer may have none of these labels or aspects.
    #[serde(default, skip_serializing_if = "is_unset")]
    pub blocked_labels: Vec<String>,
    /// In chat, an offer with any of these labels or aspects waits for `/wonder confirm`.
    #[serde(default, skip_serializing_if = "is_unset")]
    pub confirm: Vec<String>,
    /// Whether an offer can come with a [`Wish`](crate::trade::Wish).
    #[serde(default, skip_serializing_if = "is_unset")]
    pub wishes: bool,
    /// Which entries may meet.
    #[serde(default)]
    pub banding: Banding,
    /// The WebAssembly module that may refuse an offer, or give it another band.
    #[serde(alias = "rules")]
    pub rule: Option<ChannelRule>,
    /// The pool that an entry without a partner trades with.
    pub pool_id: Option<PoolId>,
    /// How long an entry waits for a partner before it trades with the pool.
    #[serde(default)]
    pub pool_wait_seconds: f64,
    /// Which pool items an entry can draw.
    #[serde(default)]
    pub pool_draw: PoolDraw,
    /// An item with one of these labels or aspects is drawn that many times as often.
    #[serde(deserialize_with = "crate::config::without_repeats")]
    #[serde(default, skip_serializing_if = "is_unset")]
    pub pool_odds: BTreeMap<String, f64>,
    /// Ends a player's run of bad luck with the pool.
    #[serde(default, skip_serializing_if = "is_unset")]
    pub pity: Option<Pity>,
    /// After this long an entry goes back to its owner.
    pub max_wait_seconds: Option<f64>,
    /// When a trade's result is handed over.
    #[serde(default)]
    pub delivery: Delivery,
}

impl Channel {
    /// A channel with every default: open to all, with no banding and no pool.
    pub fn new(id: ChannelId) -> Self {
        Self {
            id,
            name: None,
            enabled: true,
            open: Vec::new(),
            permission: None,
            queue_capacity: defaults::capacity(),
            max_queued_per_player: None,
            daily_limit: None,
            cooldown_seconds: defaults::cooldown(),
            cooldown_meta_channel_key_format: defaults::channel_key(),
            cooldown_meta_global_key: defaults::global_key(),
            min_level: defaults::min_level(),
            max_level: defaults::max_level(),
            allow_shinies: true,
            allow_legendaries: true,
            allow_mythicals: true,
            allowed_species: Vec::new(),
            blocked_species: Vec::new(),
            required_aspects: Vec::new(),
            blocked_aspects: Vec::new(),
            required_labels: Vec::new(),
            blocked_labels: Vec::new(),
            confirm: Vec::new(),
            wishes: false,
            banding: Banding::default(),
            rule: None,
            pool_id: None,
            pool_wait_seconds: 0.0,
            pool_draw: PoolDraw::default(),
            pool_odds: BTreeMap::new(),
            pity: None,
            max_wait_seconds: None,
            delivery: Delivery::default(),
        }
    }

    /// Its name, or without one its id.
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(self.id.as_str())
    }
}

/// A channel's rule module. It needs the `wasm` feature.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ChannelRule {
    /// The asset path of a `.wasm` or `.wat` file, or the name of a published module.
    pub module: String,
    /// What becomes of an offer on which the module fails.
    #[serde(default)]
    pub on_failure: OnFailure,
}

impl ChannelRule {
    /// A rule that falls back when it fails.
    pub fn new(module: impl Into<String>) -> Self {
        Self {
            module: module.into(),
            on_failure: OnFailure::default(),
        }
    }
}

/// When a trade's result is handed over. A player's own Pokemon always comes back at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Delivery {
    /// As soon as the player is there and has room.
    #[default]
    #[serde(alias = "automatic", alias = "AUTOMATIC")]
    Automatic,
    /// It stays hidden until the player claims it.
    #[serde(alias = "on_claim", alias = "onclaim", alias = "ONCLAIM")]
    OnClaim,
}
