//! Reading `channels.ron`.

use super::{channel::Channels, channel_doubts, channel_errors};
use crate::{
    clock::{Clock, Timestamp},
    config::{self, Config, ConfigError, Problem},
    pokemon::Species,
};

impl Channels {
    /// The text of the shipped file, with the channels `main` and `rare`.
    pub const BUILT_IN_RON: &str = include_str!("../../assets/channels.ron");

    /// The shipped settings.
    pub fn built_in() -> Self {
        Self::from_ron(Self::BUILT_IN_RON).expect("the shipped file is valid")
    }

    /// Reads and validates a `channels.ron`.
    pub fn from_ron(bytes: impl AsRef<[u8]>) -> Result<Self, ConfigError> {
        config::parse(bytes.as_ref())
    }

    /// Validates a `channels.ron`, and warns of what is allowed but probably not meant, such as a
    /// species that the list lacks. There are at most 32 warnings.
    pub fn lint(bytes: &[u8], species: &Species) -> Result<Vec<ConfigError>, ConfigError> {
        let doubts = Self::from_ron(bytes)?.doubts(species, Clock::default().now());
        Ok(config::locate_all(bytes, doubts))
    }

    /// What is allowed, but probably does not do what the owner meant.
    pub(super) fn doubts(&self, species: &Species, now: Timestamp) -> Vec<Problem> {
        channel_doubts::find(self, species, now)
    }
}

impl Config for Channels {
    fn validate(&self) -> Result<(), Problem> {
        channel_errors::check(self)
    }
}
