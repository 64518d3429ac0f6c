//! A player's connection to each region, in two bytes a region, or six with jitter or loss.

use std::{fmt, ptr, sync::Arc};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, Visitor},
};

use super::interner::Interner;
use crate::RegionId;

pub(super) const MAX_REGIONS: usize = 64;

/// A player's connection to one region.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RoundTrip {
    /// The round trip in milliseconds.
    pub millis: f32,
    /// How much it varies, in milliseconds.
    pub jitter: f32,
    /// The share of packets lost, from 0 to 1.
    pub loss: f32,
}

impl RoundTrip {
    /// Longer round trips and jitter count as this many milliseconds.
    pub const MAX_MILLIS: f32 = 6500.0;

    /// A steady connection.
    pub fn new(millis: f32) -> Self {
        Self {
            millis,
            ..Self::default()
        }
    }

    /// Sets the jitter, in milliseconds.
    pub fn with_jitter(self, jitter: f32) -> Self {
        Self { jitter, ..self }
    }

    /// Sets the share of packets lost, from 0 to 1.
    pub fn with_loss(self, loss: f32) -> Self {
        Self { loss, ..self }
    }
}

impl From<f32> for RoundTrip {
    fn from(millis: f32) -> Self {
        Self::new(millis)
    }
}

/// A player's connections, by region. Collect it from pairs of a region and a [`RoundTrip`].
///
/// Times are kept to 0.1 ms and loss to 0.01%. A number that is negative or not finite, or a loss
/// above 1, is kept as NaN, which [`Party::validate`](super::Party::validate) refuses.
///
/// In JSON it is `{"eu": 24, "us": {"rtt": 95, "jitter": 3, "loss": 0.01}}`.
#[derive(Clone, PartialEq)]
pub struct RoundTrips {
    regions: RegionList,
    /// The time to each region. Then comes the jitter and loss to each, unless they are all zero.
    numbers: Box<[u16]>,
}

/// The regions that a player has round trips to, in the order of their names. Equal lists share
/// one copy.
#[derive(Clone, PartialEq)]
pub struct RegionList(Arc<Vec<RegionId>>);

impl RegionList {
    pub fn new(regions: Vec<RegionId>) -> Self {
        static LISTS: Interner<Vec<RegionId>> = Interner::new();
        Self(LISTS.share_list(regions, MAX_REGIONS))
    }

    pub fn as_slice(&self) -> &[RegionId] {
        &self.0
    }
}

impl RoundTrips {
    /// Gives `None` unless there is one round trip for each region.
    pub(in crate::matchmaking) fn from_packed(
        regions: RegionList,
        packed: &[PackedRoundTrip],
    ) -> Option<Self> {
        (regions.0.len() == packed.len()).then(|| Self::new(regions, packed.iter().copied()))
    }

    fn new(regions: RegionList, packed: impl Iterator<Item = PackedRoundTrip> + Clone) -> Self {
        let millis = packed.clone().map(|it| it.millis);
        let unsteadiness = packed.flat_map(|it| [it.jitter, it.loss]);
        let numbers = match unsteadiness.clone().all(|number| number == 0) {
            true => millis.collect(),
            false => millis.chain(unsteadiness).collect(),
        };
        Self { regions, numbers }
    }

    pub(in crate::matchmaking) fn as_packed(
        &self,
    ) -> (
        &RegionList,
        impl ExactSizeIterator<Item = PackedRoundTrip> + Clone,
    ) {
        let positions = 0..self.regions.0.len();
        (
            &self.regions,
            positions.map(|position| self.packed(position)),
        )
    }

    #[inline]
    fn packed(&self, position: usize) -> PackedRoundTrip {
        let unsteadiness = self.regions.0.len() + 2 * position;
        let number = |index| self.numbers.get(index).copied().unwrap_or(0);
        PackedRoundTrip {
            millis: self.numbers[position],
            jitter: number(unsteadiness),
            loss: number(unsteadiness + 1),
        }
    }

    /// The connection to one region.
    pub fn get(&self, region: &RegionId) -> Option<RoundTrip> {
        let position = self.regions.0.binary_search(region).ok()?;
        Some(self.packed(position).into())
    }

    /// Every connection, in the order of the regions' names.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&RegionId, RoundTrip)> {
        let round_trips = self.as_packed().1.map(RoundTrip::from);
        self.regions.0.iter().zip(round_trips)
    }

    /// The first region that has a number which is kept as NaN.
    pub(super) fn first_invalid(&self) -> Option<&RegionId> {
        if !self.numbers.contains(&PackedRoundTrip::INVALID) {
            return None;
        }
        let is_invalid = |it: RoundTrip| (it.millis + it.jitter + it.loss).is_nan();
        Some(self.iter().find(|pair| is_invalid(pair.1))?.0)
    }

    /// [`Self::get`], faster if the region is the one at `position` of [`Self::iter`].
    #[inline]
    pub(crate) fn get_near(&self, region: &RegionId, position: usize) -> Option<RoundTrip> {
        match self.regions.0.get(position) {
            // Equal lists share one copy, so the names are mostly at one address.
            Some(found) if ptr::eq(found, region) || found == region => {
                Some(self.packed(position).into())
            }
            _ => self.get(region),
        }
    }
}

impl<T: Into<RoundTrip>> FromIterator<(RegionId, T)> for RoundTrips {
    /// Of two connections to one region, such as a direct and a relayed one, keeps the faster.
    fn from_iter<I: IntoIterator<Item = (RegionId, T)>>(pairs: I) -> Self {
        let pack = |(region, round_trip): (RegionId, T)| {
            (region, PackedRoundTrip::from(round_trip.into()))
        };
        let mut pairs: Vec<_> = pairs.into_iter().map(pack).collect();
        pairs.sort_unstable();
        pairs.dedup_by(|later, earlier| later.0 == earlier.0);
        let regions = RegionList::new(pairs.iter().map(|pair| pair.0.clone()).collect());
        Self::new(regions, pairs.iter().map(|pair| pair.1))
    }
}

impl Default for RoundTrips {
    fn default() -> Self {
        std::iter::empty::<(RegionId, RoundTrip)>().collect()
    }
}

impl fmt::Debug for RoundTrips {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// A [`RoundTrip`] in tenths of a millisecond, and hundredths of a percent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackedRoundTrip {
    pub millis: u16,
    pub jitter: u16,
    pub loss: u16,
}

impl PackedRoundTrip {
    const INVALID: u16 = u16::MAX;
    const STEPS_A_MILLI: f32 = 10.0;
    const STEPS_OF_LOSS: f32 = 10_000.0;
}

impl From<RoundTrip> for PackedRoundTrip {
    fn from(round_trip: RoundTrip) -> Self {
        let pack = |number: f32, highest: f32, steps: f32| {
            if (0.0..=highest).contains(&number) {
                (number.min(RoundTrip::MAX_MILLIS) * steps).round() as u16
            } else {
                Self::INVALID
            }
        };
        Self {
            millis: pack(round_trip.millis, f32::MAX, Self::STEPS_A_MILLI),
            jitter: pack(round_trip.jitter, f32::MAX, Self::STEPS_A_MILLI),
            loss: pack(round_trip.loss, 1.0, Self::STEPS_OF_LOSS),
        }
    }
}

impl From<PackedRoundTrip> for RoundTrip {
    #[inline]
    fn from(packed: PackedRoundTrip) -> Self {
        let unpack = |number: u16, steps: f32| match number {
            PackedRoundTrip::INVALID => f32::NAN,
            _ => f32::from(number) / steps,
        };
        Self {
            millis: unpack(packed.millis, PackedRoundTrip::STEPS_A_MILLI),
            jitter: unpack(packed.jitter, PackedRoundTrip::STEPS_A_MILLI),
            loss: unpack(packed.loss, PackedRoundTrip::STEPS_OF_LOSS),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a round trip must be milliseconds, or an object with rtt, jitter and loss"
)]
enum Written {
    Steady(f32),
    Full {
        rtt: f32,
        #[serde(default)]
        jitter: f32,
        #[serde(default)]
        loss: f32,
    },
}

impl From<Written> for RoundTrip {
    fn from(written: Written) -> Self {
        match written {
            Written::Steady(millis) => Self::new(millis),
            Written::Full { rtt, jitter, loss } => Self {
                millis: rtt,
                jitter,
                loss,
            },
        }
    }
}

impl From<RoundTrip> for Written {
    fn from(
        RoundTrip {
            millis,
            jitter,
            loss,
        }: RoundTrip,
    ) -> Self {
        if jitter == 0.0 && loss == 0.0 {
            Self::Steady(millis)
        } else {
            Self::Full {
                rtt: millis,
                jitter,
                loss,
            }
        }
    }
}

// These are written by hand, since building a map in between would double their cost.
impl Serialize for RoundTrips {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|pair| (pair.0, Written::from(pair.1))))
    }
}

impl<'de> Deserialize<'de> for RoundTrips {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ByRegion)
    }
}

struct ByRegion;

impl<'de> Visitor<'de> for ByRegion {
    type Value = RoundTrips;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<RoundTrips, M::Error> {
        std::iter::from_fn(|| map.next_entry::<RegionId, Written>().transpose()).collect()
    }
}
