//! What makes a `channels.ron` wrong, although it parses.

use std::{collections::BTreeSet, fmt::Display, time::Duration};

use super::{
    channel::{Banding, Channel, Channels, Generate, MAX_SECONDS, Pool},
    opening_hours::OpeningHours,
};
use crate::{
    config::{Problem, place},
    pokemon::{Name, Pokemon, Properties, spelling},
};

const MAX_ODDS: f64 = 1_000_000.0;
/// Each keeps a list of the species that it chooses from.
const MAX_GENERATING_POOLS: usize = 64;
/// For each list of species in `generate`, which are held against each other.
const MAX_GENERATED_SPECIES: usize = 2048;
const MAX_ODDS_LABELS: usize = 16;
/// For each list of labels, and for `seed_keys`.
const MAX_LIST_LENGTH: usize = 64;

/// The key that is wrong, and how to mend it.
type Mistake = (&'static str, String);

/// Finds the first mistake.
pub(super) fn check(config: &Channels) -> Result<(), Problem> {
    let at_top = |(key, message): Mistake| Problem::new(place![key], message);
    check_top_level(config).map_err(at_top)?;
    let calendar = config.calendar();
    let calendar = calendar.map_err(|(key, why)| at_top((key, format!("`{key}`: {why}"))))?;
    check_ids(
        "channels",
        config.channels.iter().map(|channel| &channel.id),
    )?;
    check_ids("pools", config.pools.iter().map(|pool| &pool.id))?;
    for (c, channel) in config.channels.iter().enumerate() {
        let problem = |place, why| Problem::new(place, format!("channel `{}`: {why}", channel.id));
        check_channel(channel, &config.pools)
            .and_then(|()| check_labels_and_odds(channel))
            .map_err(|(key, why)| problem(place!["channels", c, key], why))?;
        OpeningHours::new(&channel.open, &calendar).map_err(|(index, why)| {
            let why = format!("period {} of `open`: {why}", index + 1);
            problem(place!["channels", c, "open", index], why)
        })?;
    }
    for (p, pool) in config.pools.iter().enumerate() {
        let problem = |place, why| Problem::new(place, format!("pool `{}`: {why}", pool.id));
        check_pool(pool).map_err(|(key, why)| problem(place!["pools", p, key], why))?;
        (pool.generate.iter().try_for_each(check_generate))
            .map_err(|(key, why)| problem(place!["pools", p, "generate", key], why))?;
        for (s, seed) in pool.seeds.iter().enumerate() {
            config.seed(seed).map_err(|why| {
                let message = format!("pool `{}`, seed {}: {why}", pool.id, s + 1);
                Problem::new(place!["pools", p, "seeds", s], message)
            })?;
        }
    }
    Ok(())
}

fn check_top_level(config: &Channels) -> Result<(), Mistake> {
    if config.channels.is_empty() {
        let message = r#"there is no channel: add one, as in `channels: [(id: "main")]`"#;
        return Err(("channels", message.into()));
    }
    let generating = config.pools.iter().filter(|pool| pool.generate.is_some());
    if generating.count() > MAX_GENERATING_POOLS {
        let message = format!("{MAX_GENERATING_POOLS} pools can have `generate`: share some");
        return Err(("pools", message));
    }
    let limit = config.max_queued_per_player_per_channel;
    check_queue_limit("max_queued_per_player_per_channel", Some(limit))?;
    check_names("seed_keys", &config.seed_keys)?;
    for key in config.seed_keys.iter().map(|key| key.to_lowercase()) {
        let message = if Properties::KEYS.contains(&spelling::our_key(&key)) {
            format!("{key:?} means a built-in key: remove it from `seed_keys`")
        } else if key.contains(|it: char| it.is_whitespace() || it == '=') {
            format!("`seed_keys` takes one word for each key, as in [\"nature\"], not {key:?}")
        } else {
            continue;
        };
        return Err(("seed_keys", message));
    }
    Ok(())
}

fn check_queue_limit(key: &'static str, limit: Option<usize>) -> Result<(), Mistake> {
    if limit == Some(0) {
        let message = format!("`{key}` must be at least 1; to stop offers, disable the channel");
        return Err((key, message));
    }
    Ok(())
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

fn check_channel(channel: &Channel, pools: &[Pool]) -> Result<(), Mistake> {
    check_queue_limit("max_queued_per_player", channel.max_queued_per_player)?;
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

fn check_labels_and_odds(channel: &Channel) -> Result<(), Mistake> {
    check_names("required_labels", &channel.required_labels)?;
    check_names("blocked_labels", &channel.blocked_labels)?;
    check_names("confirm", &channel.confirm)?;
    check_names("banding", channel.banding.labels())?;
    if matches!(channel.banding, Banding::Labels(labels) if labels.as_slice().is_empty()) {
        let message = r#"`banding` lists no label: write `Labels(["shiny"])`, or `None`"#;
        return Err(("banding", message.into()));
    }
    if let Some(pity) = &channel.pity {
        check_names("pity", &pity.labels)?;
        if pity.labels.is_empty() || pity.after == 0 {
            let message =
                r#"`pity` needs a label, and `after` from 1: `(labels: ["shiny"], after: 20)`"#;
            return Err(("pity", message.into()));
        }
    }
    check_names(
        "pool_odds",
        &Vec::from_iter(channel.pool_odds.keys().cloned()),
    )?;
    let mut seen = BTreeSet::new();
    for (label, times) in &channel.pool_odds {
        let message = if !(0.0..=MAX_ODDS).contains(times) {
            format!("the `pool_odds` of {label:?} must be from 0 to {MAX_ODDS}, not {times}")
        } else if !seen.insert(Name::new(label)) {
            format!("{label:?} comes twice in `pool_odds`: keep one")
        } else if seen.len() > MAX_ODDS_LABELS {
            format!("`pool_odds` can have {MAX_ODDS_LABELS} labels: remove some")
        } else {
            continue;
        };
        return Err(("pool_odds", message));
    }
    Ok(())
}

fn check_names(key: &'static str, names: &[String]) -> Result<(), Mistake> {
    if names.len() > MAX_LIST_LENGTH {
        let message = format!("`{key}` can have {MAX_LIST_LENGTH} names: remove some");
        return Err((key, message));
    }
    names.iter().try_for_each(|name| check_name(key, name))
}

fn check_name(key: &'static str, name: &str) -> Result<(), Mistake> {
    let most = Pokemon::MAX_TEXT_BYTES;
    if name.len() > most {
        Err((
            key,
            format!("a name in `{key}` has over {most} bytes: shorten it"),
        ))
    } else if Name::new(name).as_str().is_empty() {
        Err((
            key,
            format!("{name:?} in `{key}` has no letter or digit: remove it"),
        ))
    } else {
        Ok(())
    }
}

fn check_pool(pool: &Pool) -> Result<(), Mistake> {
    for (key, is_set) in [
        ("max_per_species", pool.max_per_species.is_some()),
        ("max_age_seconds", pool.max_age.is_some()),
    ] {
        if is_set && pool.generate.is_none() {
            let fix = "add `generate: (count: 100)` to replace them, or remove the key";
            return Err((
                key,
                format!("`{key}` destroys items, so the pool would run dry: {fix}"),
            ));
        }
    }
    if pool.max_per_species == Some(0) {
        let message = "`max_per_species` must be at least 1; for no limit, remove the key";
        return Err(("max_per_species", message.into()));
    }
    let message = match pool.max_age {
        Some(age) if age < Duration::from_secs(1) => {
            "`max_age_seconds` must be at least 1; for no limit, remove the key"
        }
        Some(age) if pool.min_age >= Some(age) => {
            "each deposit would be destroyed before it can be drawn: raise `max_age_seconds` above \
             `min_age_seconds`"
        }
        _ => return Ok(()),
    };
    Err(("max_age_seconds", message.into()))
}

fn check_generate(generate: &Generate) -> Result<(), Mistake> {
    let (count, most) = (generate.count, Generate::MAX_COUNT);
    if !(1..=most).contains(&count) {
        return Err((
            "count",
            format!("`count` must be from 1 to {most}, not {count}"),
        ));
    }
    let (lowest, highest) = generate.levels;
    if lowest > highest {
        let message = format!("`levels` is backwards: write ({highest}, {lowest})");
        return Err(("levels", message));
    }
    for (key, names) in [
        ("species", &generate.species),
        ("blocked_species", &generate.blocked_species),
    ] {
        if names.len() > MAX_GENERATED_SPECIES {
            let message = format!("`{key}` can have {MAX_GENERATED_SPECIES} names: use a label");
            return Err((key, message));
        }
    }
    (generate.species.iter()).try_for_each(|name| check_name("species", name))?;
    check_names("labels", &generate.labels)?;
    check_names("blocked_labels", &generate.blocked_labels)
}
