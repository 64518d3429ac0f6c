//! What a `channels.ron` may say, but probably does not mean.

mod channel;
mod names;
mod pool;
mod review;

use self::review::{Doubts, MAX_REVIEWED, MAX_WARNINGS, Review};
use super::channel::Channels;
use crate::{
    clock::Timestamp,
    config::{Problem, place},
    pokemon::{Properties, Species},
    text,
};

/// `config` has been validated.
pub(super) fn find(config: &Channels, species: &Species, now: Timestamp) -> Vec<Problem> {
    let review = &Review::new(config, species, now);
    let within = |list: &'static str, index: usize, owner: String, doubts: Doubts| {
        doubts.0.into_iter().map(move |(steps, why)| {
            Problem::new(
                [place![list, index], steps].concat(),
                format!("{why} ({owner})"),
            )
        })
    };
    let channels = review.channels.iter().enumerate().flat_map(|(index, it)| {
        let owner = format!("channel `{}`", it.config.id);
        within("channels", index, owner, channel::doubts(review, it))
    });
    let pools = config.pools.iter().take(MAX_REVIEWED).enumerate();
    let pools = pools.flat_map(|(index, it)| {
        within(
            "pools",
            index,
            format!("pool `{}`", it.id),
            pool::doubts(review, it),
        )
    });
    let top_level = top_level(config).map(|(key, why)| Problem::new(place![key], why));
    let seed_keys = (config.seed_keys.iter().enumerate()).filter_map(|(index, key)| {
        let meant = text::misspelt(&key.to_lowercase(), Properties::KEYS.into_iter())?;
        let why = format!("{key:?} in `seed_keys` would hide a misspelt `{meant}`");
        Some(Problem::new(place!["seed_keys", index], why))
    });
    let all = top_level.chain(seed_keys).chain(channels).chain(pools);
    all.take(MAX_WARNINGS).collect()
}

fn top_level(config: &Channels) -> impl Iterator<Item = (&'static str, &'static str)> {
    let channels = || config.channels.iter();
    let zone = config.time_zone.as_deref().map(str::to_lowercase);
    let zone = zone.as_deref().map(str::trim);
    let names_a_time = config.day_starts.is_some() || channels().any(|it| !it.open.is_empty());
    let checks = [
        (
            channels().all(|channel| !channel.enabled),
            "channels",
            "every channel is disabled, so nobody can trade: enable one",
        ),
        (
            zone.is_none() && names_a_time,
            "time_zone",
            "times are in UTC, since there is no `time_zone`: name yours, or \"UTC\"",
        ),
        (
            matches!(zone, Some("est" | "mst")),
            "time_zone",
            "this `time_zone` has no daylight saving: name a city, as in \"America/New_York\"",
        ),
        (
            zone.is_some_and(|zone| zone.starts_with("etc/gmt+") || zone.starts_with("etc/gmt-")),
            "time_zone",
            "in this `time_zone` the sign is reversed, and there is no daylight saving: name a \
             city, as in \"Europe/Paris\"",
        ),
        (
            config.day_starts.is_some() && channels().all(|it| it.daily_limit.is_none()),
            "day_starts",
            "`day_starts` only moves daily limits, and no channel has a `daily_limit`",
        ),
    ];
    let doubts = checks.into_iter().filter(|(applies, ..)| *applies);
    doubts.map(|(_, key, why)| (key, why))
}
