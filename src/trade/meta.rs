//! The limits that a player's meta sets in place of a channel's own.

use std::time::Duration;

use bevy_ecs::prelude::*;
use foldhash::HashSet;
use parking_lot::Mutex;
use tracing::warn;

use crate::{
    player::PlayerMeta,
    trade::{Channel, ChannelId, channel::duration},
};

const DAILY_LIMIT_KEY: &str = "wonder.daily_limit";

/// Each unusable value is logged once, up to this many, so that no player can flood the log.
const MAX_WARNINGS: usize = 256;

/// Reads meta values. One for a single channel comes before one for all.
#[derive(Resource, Default)]
pub(crate) struct MetaReader {
    /// The keys and unusable values that the operator has been told of.
    warned: Mutex<HashSet<(String, String)>>,
}

impl MetaReader {
    pub fn cooldown(&self, meta: Option<&PlayerMeta>, channel: &Channel) -> Duration {
        let seconds = meta.filter(|meta| !meta.is_empty()).and_then(|meta| {
            let format = &channel.cooldown_meta_channel_key_format;
            let own_key = format.replace("{channel}", channel.id.as_str());
            let keys = [&*own_key, &channel.cooldown_meta_global_key];
            self.first_usable(meta, keys, "a number of seconds", |_| true)
        });
        duration(seconds.unwrap_or(channel.cooldown_seconds))
    }

    /// `None` means that the channel's own limit applies.
    pub fn daily_limit(&self, meta: Option<&PlayerMeta>, channel: &ChannelId) -> Option<u32> {
        let meta = meta.filter(|meta| !meta.is_empty())?;
        let keys = [&format!("{DAILY_LIMIT_KEY}.{channel}"), DAILY_LIMIT_KEY];
        let offers = self.first_usable(meta, keys, "a number of offers", |it| it.fract() == 0.0);
        offers.map(|offers| offers as u32)
    }

    fn first_usable(
        &self,
        meta: &PlayerMeta,
        keys: [&str; 2],
        expected: &str,
        is_usable: fn(f64) -> bool,
    ) -> Option<f64> {
        keys.into_iter().find_map(|key| {
            let value = meta.get(key)?;
            let number = value.trim().parse::<f64>().ok();
            let number = number.filter(|it| it.is_finite() && *it >= 0.0 && is_usable(*it));
            if number.is_none() {
                let (value, mut warned) = (String::from_iter(value.chars().take(64)), self.warned.lock());
                if warned.len() < MAX_WARNINGS && warned.insert((key.into(), value.clone())) {
                    warn!("the meta value {value:?} under {key:?} is not {expected}, and is passed over");
                }
            }
            number
        })
    }
}
