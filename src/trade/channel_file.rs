//! Reading `channels.ron`.

use super::{channel::Channels, channel_doubts, channel_errors};
use crate::{
    clock::{Clock, Timestamp},
    config::{self, Config, ConfigError, Problem, Section},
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
    const SECTIONS: &[Section] = &[
        Section {
            place: "at the top of the file, beside `channels`",
            keys: &[
                "max_queued_per_player_per_channel",
                "allow_cancel_queued",
                "keep_one_in_party",
                r#"time_zone: "Europe/Paris""#,
                r#"day_starts: "04:00""#,
                "seed_keys",
                "pools",
            ],
        },
        Section {
            place: "in each channel",
            keys: &[
                r#"open: ["Fri 18:00 - Sun 23:00"]"#,
                "permission",
                "queue_capacity",
                "max_queued_per_player",
                "daily_limit",
                "cooldown_seconds",
                "min_level",
                "max_level",
                "allow_shinies",
                "allow_legendaries",
                "allow_mythicals",
                "allowed_species",
                "blocked_species",
                "required_aspects",
                "blocked_aspects",
                "required_labels",
                "blocked_labels",
                "confirm",
                "wishes",
                r#"banding: Labels(["legendary", "shiny"])"#,
                r#"rule: (module: "bands.wat")"#,
                "pool_id",
                "pool_wait_seconds",
                "pool_draw: (not_own: true)",
                r#"pool_odds: {"shiny": 4}"#,
                r#"pity: (labels: ["shiny"], after: 20)"#,
                "max_wait_seconds",
                "delivery: OnClaim",
            ],
        },
        Section {
            place: "in a channel's `pool_draw`",
            keys: &["same_band", "channel_rules", "not_own"],
        },
        Section {
            place: "in a pool",
            keys: &[
                "seeds",
                "generate: (count: 200)",
                "max_per_species",
                "min_age_seconds",
                "max_age_seconds",
            ],
        },
        Section {
            place: "in a pool's `generate`",
            keys: &["count", "levels: (5, 30)", "shiny_odds: 128"],
        },
    ];

    fn validate(&self) -> Result<(), Problem> {
        channel_errors::check(self)
    }
}
