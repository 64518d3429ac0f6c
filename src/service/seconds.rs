//! A length of time in `service.ron`.

use std::time::Duration;

use serde::Deserialize;

/// From a millisecond to a week.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        match (0.001..=604_800.0).contains(&seconds) {
            true => Ok(Self(Duration::from_secs_f64(seconds))),
            false => Err(format!(
                "seconds must be from 0.001 to 604800, not {seconds}"
            )),
        }
    }
}

/// Calls a builder's method for a setting that is given, so that the builder keeps its own default.
pub(super) fn apply<T>(builder: T, setting: Option<Seconds>, with: fn(T, Duration) -> T) -> T {
    match setting {
        Some(Seconds(length)) => with(builder, length),
        None => builder,
    }
}
