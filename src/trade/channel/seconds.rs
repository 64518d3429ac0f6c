//! Lengths of time, which the file gives in seconds.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The longest cooldown or wait: a century.
pub(in crate::trade) const MAX_SECONDS: f64 = 100.0 * 365.0 * 86_400.0;

/// Seconds that are known not to be negative.
pub(in crate::trade) fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.min(MAX_SECONDS)).unwrap_or_default()
}

pub(super) fn serialize<S: Serializer>(time: &Option<Duration>, to: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_secs_f64()).serialize(to)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<Duration>, D::Error> {
    match Option::<f64>::deserialize(from)? {
        Some(seconds) if !(0.0..=MAX_SECONDS).contains(&seconds) => Err(de::Error::custom(
            format!("a number of seconds must be from 0 to {MAX_SECONDS}, not {seconds}"),
        )),
        seconds => Ok(seconds.map(duration)),
    }
}
