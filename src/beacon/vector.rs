//! A player's best path to each region.

use std::collections::{BTreeMap, btree_map};

use serde::{Deserialize, Serialize};

use super::{
    relay::RelayId,
    wire::{Malformed, Reader, write_text},
};
use crate::RegionId;

/// The most regions in a [`PingVector`]. If it is given more, it keeps the nearest.
pub const MAX_REGIONS: usize = 64;

const FORMAT: u8 = 1;
const STEPS_PER_MS: f32 = 10.0;
const LOSS_STEPS: u8 = 200;

/// The quality of one path, to a tenth of a millisecond and half a percent of loss.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "SerializedPing", into = "SerializedPing")]
pub struct Ping {
    rtt: u16,
    jitter: u16,
    loss: u8,
    relay: Option<RelayId>,
}

impl Ping {
    /// A direct path. Times are held within 0 to 6,553.5 ms and `loss` within 0 to 1. NaN counts as
    /// the worst value.
    pub fn new(rtt_ms: f32, jitter_ms: f32, loss: f32) -> Self {
        // `min` drops a NaN, and the casts turn a negative into zero.
        let time = |ms: f32| (ms * STEPS_PER_MS).round().min(u16::MAX.into()) as u16;
        Self {
            rtt: time(rtt_ms),
            jitter: time(jitter_ms),
            loss: (loss.min(1.0) * f32::from(LOSS_STEPS)).round() as u8,
            relay: None,
        }
    }

    /// The same figures, for a path through a relay.
    pub fn via(self, relay: RelayId) -> Self {
        Self {
            relay: Some(relay),
            ..self
        }
    }

    /// The median round trip.
    pub fn rtt_ms(&self) -> f32 {
        f32::from(self.rtt) / STEPS_PER_MS
    }

    /// The mean difference between one round trip and the next.
    pub fn jitter_ms(&self) -> f32 {
        f32::from(self.jitter) / STEPS_PER_MS
    }

    /// The share of probes that got no answer, from 0 to 1.
    pub fn loss(&self) -> f32 {
        f32::from(self.loss) / f32::from(LOSS_STEPS)
    }

    /// The relay on this path, unless it is direct.
    pub fn relay(&self) -> Option<&RelayId> {
        self.relay.as_ref()
    }

    /// The path made of this leg and the next. Their jitter and loss are taken to be independent.
    pub(super) fn followed_by(&self, next: &Self) -> Self {
        Self::new(
            self.rtt_ms() + next.rtt_ms(),
            self.jitter_ms().hypot(next.jitter_ms()),
            1.0 - (1.0 - self.loss()) * (1.0 - next.loss()),
        )
    }

    /// A sort key that puts the best path first. At equal round trips, the direct path is best.
    fn rank(&self) -> impl Ord {
        (self.rtt, &self.relay, self.loss, self.jitter)
    }
}

/// A [`Ping`] in the units that people write.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Ping", deny_unknown_fields)]
struct SerializedPing {
    rtt_ms: f32,
    #[serde(default)]
    jitter_ms: f32,
    #[serde(default)]
    loss: f32,
    #[serde(default)]
    relay: Option<RelayId>,
}

impl From<SerializedPing> for Ping {
    fn from(
        SerializedPing {
            rtt_ms,
            jitter_ms,
            loss,
            relay,
        }: SerializedPing,
    ) -> Self {
        Self {
            relay,
            ..Self::new(rtt_ms, jitter_ms, loss)
        }
    }
}

impl From<Ping> for SerializedPing {
    fn from(ping: Ping) -> Self {
        Self {
            rtt_ms: ping.rtt_ms(),
            jitter_ms: ping.jitter_ms(),
            loss: ping.loss(),
            relay: ping.relay,
        }
    }
}

/// A player's best path to each region that they can reach.
///
/// Collecting paths into one keeps the shortest round trip for each region.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PingVector(BTreeMap<RegionId, Ping>);

impl PingVector {
    /// The best path to a region.
    pub fn get(&self, region: &RegionId) -> Option<&Ping> {
        self.0.get(region)
    }

    /// Every region in order of name, with its best path.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&RegionId, &Ping)> {
        self.0.iter()
    }

    /// Whether no region could be reached.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The bytes to send: 2, and for each region 7 more and the names of the region and its relay.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![FORMAT, self.0.len() as u8];
        for (region, ping) in &self.0 {
            write_text(&mut bytes, region.as_str());
            bytes.extend(ping.rtt.to_le_bytes());
            bytes.extend(ping.jitter.to_le_bytes());
            bytes.push(ping.loss);
            write_text(&mut bytes, ping.relay().map_or("", RelayId::as_str));
        }
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut reader = Reader::of_format(FORMAT, bytes)?;
        let regions = usize::from(reader.byte()?);
        if regions > MAX_REGIONS {
            return Err(Malformed);
        }

        let mut paths = BTreeMap::new();
        for _ in 0..regions {
            let region = reader.id()?.ok_or(Malformed)?;
            let ping = Ping {
                rtt: u16::from_le_bytes(reader.array()?),
                jitter: u16::from_le_bytes(reader.array()?),
                loss: reader.byte()?,
                relay: reader.id()?,
            };
            if ping.loss > LOSS_STEPS || paths.insert(region, ping).is_some() {
                return Err(Malformed);
            }
        }
        reader.finish()?;
        Ok(Self(paths))
    }
}

impl FromIterator<(RegionId, Ping)> for PingVector {
    fn from_iter<I: IntoIterator<Item = (RegionId, Ping)>>(paths: I) -> Self {
        let mut paths: Vec<_> = paths.into_iter().collect();
        paths.sort_by(|(_, a), (_, b)| a.rank().cmp(&b.rank()));

        let mut best = BTreeMap::new();
        for (region, ping) in paths {
            if best.len() < MAX_REGIONS {
                best.entry(region).or_insert(ping);
            }
        }
        Self(best)
    }
}

impl IntoIterator for PingVector {
    type Item = (RegionId, Ping);
    type IntoIter = btree_map::IntoIter<RegionId, Ping>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
