//! Reads `announcements.ron`, and finds its errors and warnings.

use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use serde::Deserialize;

use super::{
    rule::{POKEMON_PLACEHOLDERS, Rule},
    statistics::{self, Statistics},
    template::Template,
};
use crate::{
    config::{self, Config, ConfigError, Problem, Step, place},
    pokemon::Species,
    trade::Channels,
};

/// Each offer and result is tried against every rule of its list, on the tick.
const MAX_RULES: usize = 256;
/// Each warning searches the whole species list, so only the first few are made.
const MAX_WARNINGS: usize = 32;
const MAX_PERIOD_SECONDS: f64 = 366.0 * 86_400.0;

/// What is announced, and in what words. The default announces nothing.
///
/// The resource is absent until the asset has loaded. A game can replace it to change the settings.
#[derive(Resource, TypePath, Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Announcements {
    pub(super) on_submit: Vec<Rule>,
    pub(super) on_result: Vec<Rule>,
    pub(super) statistics: Option<Statistics>,
}

impl Announcements {
    /// The text of the shipped file.
    pub const BUILT_IN_RON: &str = include_str!("../../assets/announcements.ron");

    /// The shipped settings: every offer, rare results, and statistics each hour.
    pub fn built_in() -> Self {
        Self::from_ron(Self::BUILT_IN_RON).expect("the shipped file is valid")
    }

    /// Reads and validates an `announcements.ron`.
    pub fn from_ron(bytes: impl AsRef<[u8]>) -> Result<Self, ConfigError> {
        config::parse(bytes.as_ref())
    }

    /// Validates an `announcements.ron`, and returns a warning for each unknown channel or species.
    pub fn lint(
        bytes: &[u8],
        channels: &Channels,
        species: &Species,
    ) -> Result<Vec<ConfigError>, ConfigError> {
        let warnings = Self::from_ron(bytes)?.warnings(channels, species);
        Ok(config::locate_all(bytes, warnings))
    }

    pub(super) fn warnings(&self, channels: &Channels, species: &Species) -> Vec<Problem> {
        let warnings = self.rules().flat_map(|(list, index, rule)| {
            let ids = rule.channels.iter().enumerate();
            let ids = ids
                .filter(|(_, id)| channels.channels.iter().all(|channel| channel.id != **id))
                .map(move |(entry, id)| {
                    let message = format!("there is no channel `{id}`");
                    Problem::new(place![list, index, "channels", entry], message)
                });
            let names = rule.species.iter().map(|it| &it.spelling).enumerate();
            let names = names
                .filter(|(_, name)| !species.knows(name))
                .map(move |(entry, name)| {
                    let nearest = species.nearest(name);
                    let hint = nearest.map(|name| format!(": did you mean {name:?}?"));
                    let message = format!("unknown species {name:?}{}", hint.unwrap_or_default());
                    Problem::new(place![list, index, "species", entry], message)
                });
            ids.chain(names)
        });
        warnings.take(MAX_WARNINGS).collect()
    }

    /// Every rule, with the name of its list and its index in that list.
    fn rules(&self) -> impl Iterator<Item = (&'static str, usize, &Rule)> {
        let lists = [
            ("on_submit", &self.on_submit),
            ("on_result", &self.on_result),
        ];
        lists.into_iter().flat_map(|(list, rules)| {
            let rules = rules.iter().enumerate();
            rules.map(move |(index, rule)| (list, index, rule))
        })
    }
}

impl Config for Announcements {
    fn validate(&self) -> Result<(), Problem> {
        for (list, index, rule) in self.rules() {
            if index == MAX_RULES {
                let message = format!("`{list}` can have at most {MAX_RULES} rules");
                return Err(Problem::new(place![list, index], message));
            }
            let known = [&["player", "channel"], &POKEMON_PLACEHOLDERS[..]].concat();
            check_placeholders(place![list, index], &rule.chat, &rule.discord, &known)?;
        }
        let Some(Statistics {
            every_seconds,
            chat,
            discord,
        }) = &self.statistics
        else {
            return Ok(());
        };
        if !(1.0..=MAX_PERIOD_SECONDS).contains(every_seconds) {
            let message = format!(
                "`every_seconds` must be from 1 to {MAX_PERIOD_SECONDS}, not {every_seconds}"
            );
            return Err(Problem::new(place!["statistics", "every_seconds"], message));
        }
        check_placeholders(
            place!["statistics"],
            chat,
            discord,
            &statistics::PLACEHOLDERS,
        )
    }
}

/// Refuses a placeholder that is not one of `known`.
fn check_placeholders(
    mut place: Vec<Step>,
    chat: &Option<Template>,
    discord: &Option<Template>,
    known: &[&str],
) -> Result<(), Problem> {
    for (key, text) in [("chat", chat), ("discord", discord)] {
        let mut placeholders = text.iter().flat_map(Template::placeholders);
        if let Some(name) = placeholders.find(|name| !known.contains(name)) {
            let known = known.join("}, {");
            let message = format!("`{{{name}}}` means nothing here: use one of {{{known}}}");
            place.push(key.into());
            return Err(Problem::new(place, message));
        }
    }
    Ok(())
}
