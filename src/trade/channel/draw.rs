//! The settings of a channel's draws from its pool.

use serde::{Deserialize, Serialize};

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

/// Ends a player's run of bad luck with a pool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Pity {
    /// A draw is lucky if it has any of these labels or aspects.
    pub labels: Vec<String>,
    /// After this many unlucky draws in a row the next is lucky, if the pool holds such an item.
    pub after: u32,
}

impl Pity {
    /// Grants one of `labels` after that many draws without any.
    pub fn new(labels: impl IntoIterator<Item: Into<String>>, after: u32) -> Self {
        let labels = labels.into_iter().map(Into::into).collect();
        Self { labels, after }
    }
}
