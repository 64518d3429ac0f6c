//! The settings of a pool.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{
    defaults::{self, is_unset},
    seconds,
};
use crate::text::text_id;

text_id! {
    /// A pool's id. It is kept in lower case.
    PoolId,
    crate::text::trim_and_lower
}

/// Pokemon that stand in for a partner. Each trade takes one out and puts the offer in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Pool {
    /// One word.
    pub id: PoolId,
    /// A disabled pool keeps its items and makes no trades.
    #[serde(default = "defaults::yes")]
    pub enabled: bool,
    /// [Property strings](crate::Properties) of the Pokemon that it is first filled with, once.
    #[serde(default)]
    pub seeds: Vec<String>,
    /// Keeps it filled with Pokemon from the species list.
    #[serde(default, skip_serializing_if = "is_unset")]
    pub generate: Option<Generate>,
    /// Past this many of one species and its forms, an item is destroyed and a generated one takes
    /// its place.
    #[serde(default, skip_serializing_if = "is_unset")]
    pub max_per_species: Option<usize>,
    /// How long a deposit cannot be drawn. The file's key is `min_age_seconds`.
    #[serde(rename = "min_age_seconds", with = "seconds")]
    #[serde(default, skip_serializing_if = "is_unset")]
    pub min_age: Option<Duration>,
    /// After this long an item is destroyed and a generated one takes its place. The file's key is
    /// `max_age_seconds`.
    #[serde(rename = "max_age_seconds", with = "seconds")]
    #[serde(default, skip_serializing_if = "is_unset")]
    pub max_age: Option<Duration>,
}

impl Pool {
    /// An enabled pool with these seeds.
    pub fn new(id: PoolId, seeds: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            id,
            enabled: true,
            seeds: seeds.into_iter().map(Into::into).collect(),
            generate: None,
            max_per_species: None,
            min_age: None,
            max_age: None,
        }
    }
}

/// Which Pokemon a pool fills itself with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Generate {
    /// The size that the pool is filled to.
    pub count: usize,
    /// Species to choose from. With neither these nor `labels`, it is the whole list.
    #[serde(default)]
    pub species: Vec<String>,
    /// The species that carry any of these are chosen from too. `shiny` makes every one shiny.
    #[serde(default)]
    pub labels: Vec<String>,
    /// These are never chosen.
    #[serde(default)]
    pub blocked_species: Vec<String>,
    /// The species that carry any of these are never chosen. `shiny` makes none shiny.
    #[serde(default)]
    pub blocked_labels: Vec<String>,
    /// The lowest and the highest level. 5 and 30 unless set.
    #[serde(default = "defaults::generated_levels")]
    pub levels: (u32, u32),
    /// One in this many is shiny. With 0, the default, none is.
    #[serde(default)]
    pub shiny_odds: u32,
}

impl Generate {
    /// The most that `count` can be.
    pub const MAX_COUNT: usize = 1_000_000;

    /// Fills a pool to `count`, from the whole species list.
    pub fn new(count: usize) -> Self {
        Self {
            count,
            species: Vec::new(),
            labels: Vec::new(),
            blocked_species: Vec::new(),
            blocked_labels: Vec::new(),
            levels: defaults::generated_levels(),
            shiny_odds: 0,
        }
    }
}
