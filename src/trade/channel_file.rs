//! Reading `channels.ron`, and what makes one wrong or doubtful.

use std::{collections::BTreeSet, fmt::Display};

use super::channel::{Channel, Channels, MAX_SECONDS, Pool};
use crate::{
    config::{self, Config, ConfigError, Problem, place},
    pokemon::{Properties, Species},
};

/// Each warning searches the whole species list, and the first few tell the story.
const MAX_WARNINGS: usize = 32;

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

    /// Validates a `channels.ron`, and returns a warning for each species that the list lacks.
    pub fn lint(bytes: &[u8], species: &Species) -> Result<Vec<ConfigError>, ConfigError> {
        let doubts = Self::from_ron(bytes)?.doubts(species);
        Ok(config::locate_all(bytes, doubts))
    }

    pub(super) fn doubts(&self, species: &Species) -> Vec<Problem> {
        let mut named = Vec::new();
        for (c, channel) in self.channels.iter().enumerate() {
            for (key, names) in [
                ("allowed_species", &channel.allowed_species),
                ("blocked_species", &channel.blocked_species),
            ] {
                let names = names.iter().cloned().enumerate();
                named.extend(names.map(|(n, name)| (place!["channels", c, key, n], name)));
            }
        }
        for (p, pool) in self.pools.iter().enumerate() {
            for (s, seed) in pool.seeds.iter().enumerate() {
                let name = seed
                    .parse()
                    .map(|seed: Properties| seed.species().to_owned());
                named.extend(name.map(|name| (place!["pools", p, "seeds", s], name)));
            }
        }
        let unknown = named.into_iter().filter(|(_, name)| !species.knows(name));
        let doubt = |(place, name): (_, String)| {
            let hint = species
                .nearest(&name)
                .map(|name| format!(": did you mean {name:?}?"));
            Problem::new(
                place,
                format!("unknown species {name:?}{}", hint.unwrap_or_default()),
            )
        };
        unknown.take(MAX_WARNINGS).map(doubt).collect()
    }
}

impl Config for Channels {
    fn validate(&self) -> Result<(), Problem> {
        if self.channels.is_empty() {
            let message = r#"there is no channel: add one, as in `channels: [(id: "main")]`"#;
            return Err(Problem::new(place!["channels"], message));
        }
        if self.max_queued_per_player_per_channel == 0 {
            let key = "max_queued_per_player_per_channel";
            let message =
                format!("`{key}` must be at least 1; to stop offers, disable the channel");
            return Err(Problem::new(place![key], message));
        }
        check_ids("channels", self.channels.iter().map(|channel| &channel.id))?;
        check_ids("pools", self.pools.iter().map(|pool| &pool.id))?;
        for (index, channel) in self.channels.iter().enumerate() {
            check_channel(channel, &self.pools).map_err(|(key, message)| {
                let message = format!("channel `{}`: {message}", channel.id);
                Problem::new(place!["channels", index, key], message)
            })?;
        }
        for (p, pool) in self.pools.iter().enumerate() {
            for (s, seed) in pool.seeds.iter().enumerate() {
                seed.parse::<Properties>().map_err(|error| {
                    let message = format!("pool `{}`, seed {}: {error}", pool.id, s + 1);
                    Problem::new(place!["pools", p, "seeds", s], message)
                })?;
            }
        }
        Ok(())
    }
}

fn check_ids(list: &'static str, ids: impl Iterator<Item: Display>) -> Result<(), Problem> {
    let mut seen = BTreeSet::new();
    for (index, id) in ids.map(|id| id.to_string()).enumerate() {
        let message = if id.contains(char::is_whitespace) {
            format!("the id `{id}` has a space: make it one word, so that it can be typed")
        } else if seen.contains(&id) {
            format!("two {list} have the id `{id}`: rename one")
        } else {
            seen.insert(id);
            continue;
        };
        return Err(Problem::new(place![list, index, "id"], message));
    }
    Ok(())
}

fn check_channel(channel: &Channel, pools: &[Pool]) -> Result<(), (&'static str, String)> {
    let (min, max) = (channel.min_level, channel.max_level);
    if min > max {
        let message =
            format!("`min_level` {min} is above `max_level` {max}: lower one or raise the other");
        return Err(("min_level", message));
    }
    for (key, seconds) in [
        ("cooldown_seconds", channel.cooldown_seconds),
        ("pool_wait_seconds", channel.pool_wait_seconds),
        (
            "max_wait_seconds",
            channel.max_wait_seconds.unwrap_or_default(),
        ),
    ] {
        if !(0.0..=MAX_SECONDS).contains(&seconds) {
            return Err((
                key,
                format!("`{key}` must be from 0 to {MAX_SECONDS}, not {seconds}"),
            ));
        }
    }
    if channel
        .permission
        .as_ref()
        .is_some_and(|name| name.trim().is_empty())
    {
        let message = "`permission` is empty: name one, or remove the key to admit everyone";
        return Err(("permission", message.into()));
    }
    if channel.rule.is_some() && !cfg!(feature = "wasm") {
        let message = "`rule` needs the `wasm` feature, which this build lacks";
        return Err(("rule", message.into()));
    }
    match &channel.pool_id {
        Some(id) if pools.iter().all(|pool| pool.id != *id) => {
            let fix = format!(r#"add `(id: "{id}")` to `pools`, or remove `pool_id`"#);
            Err(("pool_id", format!("there is no pool `{id}`: {fix}")))
        }
        _ => Ok(()),
    }
}
