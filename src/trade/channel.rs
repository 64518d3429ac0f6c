//! Channels and pools, as `channels.ron` or code describes them.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use serde::{Deserialize, Serialize};

use crate::{rule_policy::OnFailure, text::text_id};

text_id! {
    /// A channel's id. It is kept in lower case.
    ChannelId,
    |id: &str| id.trim().to_lowercase()
}

text_id! {
    /// A pool's id. It is kept in lower case.
    PoolId,
    |id: &str| id.trim().to_lowercase()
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
    #[serde(default = "yes")]
    pub enabled: bool,
    /// What a player needs in their [`Permissions`](crate::Permissions) to use it.
    pub permission: Option<String>,
    /// The most entries that may wait. 500 unless set.
    #[serde(default = "default_capacity")]
    pub queue_capacity: usize,
    /// The wait between a player's accepted offers, unless their meta says otherwise. 60 unless set.
    #[serde(default = "default_cooldown")]
    pub cooldown_seconds: f64,
    /// The meta key that is tried first, with `{channel}` filled in.
    #[serde(default = "default_channel_key")]
    pub cooldown_meta_channel_key_format: String,
    /// The meta key that is tried second.
    #[serde(default = "default_global_key")]
    pub cooldown_meta_global_key: String,
    /// The lowest level allowed. 1 unless set.
    #[serde(default = "default_min_level")]
    pub min_level: u32,
    /// The highest level allowed. 100 unless set.
    #[serde(default = "default_max_level")]
    pub max_level: u32,
    /// True unless set.
    #[serde(default = "yes")]
    pub allow_shinies: bool,
    /// True unless set.
    #[serde(default = "yes")]
    pub allow_legendaries: bool,
    /// True unless set.
    #[serde(default = "yes")]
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
            permission: None,
            queue_capacity: default_capacity(),
            cooldown_seconds: default_cooldown(),
            cooldown_meta_channel_key_format: default_channel_key(),
            cooldown_meta_global_key: default_global_key(),
            min_level: default_min_level(),
            max_level: default_max_level(),
            allow_shinies: true,
            allow_legendaries: true,
            allow_mythicals: true,
            allowed_species: Vec::new(),
            blocked_species: Vec::new(),
            required_aspects: Vec::new(),
            blocked_aspects: Vec::new(),
            banding: Banding::default(),
            rule: None,
            pool_id: None,
            pool_wait_seconds: 0.0,
            pool_draw: PoolDraw::default(),
            max_wait_seconds: None,
            delivery: Delivery::default(),
        }
    }

    /// Its name, or without one its id.
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(self.id.as_str())
    }
}

/// How a channel divides its entries. Only entries of one band meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Banding {
    /// One band for all.
    #[default]
    #[serde(alias = "none", alias = "NONE")]
    None,
    /// The first that applies: mythical, legendary, shiny, standard.
    #[serde(alias = "rarity", alias = "RARITY")]
    Rarity,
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

/// Narrows which pool items an entry can draw. By default it can draw any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PoolDraw {
    /// Only items of the entry's band.
    pub same_band: bool,
    /// Only items that pass the channel's rules.
    pub channel_rules: bool,
    /// Never the player's own deposits.
    pub not_own: bool,
}

/// Pokemon that stand in for a partner. Each trade takes one out and puts the offer in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Pool {
    /// One word.
    pub id: PoolId,
    /// A disabled pool keeps its items and makes no trades.
    #[serde(default = "yes")]
    pub enabled: bool,
    /// [Property strings](crate::Properties) of the Pokemon that it is first filled with, once.
    #[serde(default)]
    pub seeds: Vec<String>,
}

impl Pool {
    /// An enabled pool with these seeds.
    pub fn new(id: PoolId, seeds: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            id,
            enabled: true,
            seeds: seeds.into_iter().map(Into::into).collect(),
        }
    }
}

/// The longest cooldown or wait: a century.
pub(super) const MAX_SECONDS: f64 = 100.0 * 365.0 * 86_400.0;

/// Seconds that are known not to be negative.
pub(super) fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.min(MAX_SECONDS)).unwrap_or_default()
}

fn yes() -> bool {
    true
}

fn default_capacity() -> usize {
    500
}

fn default_cooldown() -> f64 {
    60.0
}

fn default_channel_key() -> String {
    "wonder.cooldown.{channel}".into()
}

fn default_global_key() -> String {
    "wonder.cooldown".into()
}

fn default_min_level() -> u32 {
    1
}

fn default_max_level() -> u32 {
    100
}
