//! A limit that grows with the wait, and the ways to write one.

use std::{fmt, time::Duration};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, MapAccess, Visitor, value::MapAccessDeserializer},
};

use super::invalid::{InvalidQueue, MAX_NUMBER, check_number, ensure};

/// A limit that grows with the wait: `min(max, start + per_second × seconds)`, or in steps.
///
/// A file can give a bare number, any of the three fields, or
/// `(start: 50, steps: [(5, 100), (15, 200)])`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Widening {
    /// The limit of a new ticket.
    pub start: f64,
    /// What each second of waiting adds.
    pub per_second: f64,
    /// Where it stops.
    pub max: f64,
    #[serde(skip_serializing_if = "Steps::is_empty")]
    steps: Steps,
}

impl Widening {
    /// The most steps in one limit.
    pub const MAX_STEPS: usize = 12;

    pub(super) const SKILL_WINDOW: Self = Self::new(100.0, 10.0, 800.0);
    pub(super) const MAX_RTT: Self = Self::new(50.0, 2.0, 180.0);
    pub(super) const RTT_DISPARITY: Self = Self::new(25.0, 1.0, 80.0);

    /// A limit that grows from `start` to `max`.
    pub const fn new(start: f64, per_second: f64, max: f64) -> Self {
        Self {
            start,
            per_second,
            max,
            steps: Steps::NONE,
        }
    }

    /// A limit that never grows.
    pub const fn fixed(limit: f64) -> Self {
        Self::new(limit, 0.0, limit)
    }

    /// A limit that rises in steps, each a wait in seconds and the limit from then on. There is
    /// none with more than [`MAX_STEPS`](Self::MAX_STEPS).
    pub fn stepped(start: f64, steps: &[(f64, f64)]) -> Option<Self> {
        let mut limit = Self::new(start, 0.0, steps.last().map_or(start, |step| step.1));
        limit.steps.len = steps.len();
        limit
            .steps
            .list
            .get_mut(..steps.len())?
            .copy_from_slice(steps);
        Some(limit)
    }

    /// Each step's wait in seconds, and the limit from then on.
    pub fn steps(&self) -> &[(f64, f64)] {
        self.steps.as_slice()
    }

    /// The limit after a wait.
    pub fn after(&self, wait: Duration) -> f64 {
        let seconds = wait.as_secs_f64();
        let reached = self.steps().iter().filter(|step| step.0 <= seconds);
        let grown = self.start + self.per_second * seconds;
        self.max
            .min(reached.fold(grown, |limit, step| limit.max(step.1)))
    }

    pub(super) fn validate(&self, key: &str) -> Result<(), InvalidQueue> {
        check_number(&format!("{key}.start"), self.start)?;
        check_number(&format!("{key}.per_second"), self.per_second)?;
        let mut before = (0.0, self.start);
        for (index, &(seconds, limit)) in self.steps().iter().enumerate() {
            let key = format!("{key}.steps.{index}");
            check_number(&key, seconds)?;
            check_number(&key, limit)?;
            ensure(seconds >= before.0 && limit >= before.1, &key, || {
                format!(
                    "must be (seconds, limit), with at least the {} seconds and the limit of {} \
                     that come before it",
                    before.0, before.1
                )
            })?;
            before = (seconds, limit);
        }
        let key = format!("{key}.max");
        check_number(&key, self.max)?;
        ensure(self.max >= self.start, &key, || {
            format!("is below start; raise it to {} or more", self.start)
        })
    }
}

/// A list that is kept inline, so that a limit can be `Copy`.
#[derive(Clone, Copy, PartialEq)]
struct Steps {
    list: [(f64, f64); Widening::MAX_STEPS],
    len: usize,
}

impl Steps {
    const NONE: Self = Self {
        list: [(0.0, 0.0); Widening::MAX_STEPS],
        len: 0,
    };

    fn as_slice(&self) -> &[(f64, f64)] {
        &self.list[..self.len]
    }

    fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl fmt::Debug for Steps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}

impl Serialize for Steps {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_slice().serialize(serializer)
    }
}

/// A limit as it was written.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    #[serde(deserialize_with = "given")]
    start: Option<f64>,
    #[serde(deserialize_with = "given")]
    per_second: Option<f64>,
    #[serde(deserialize_with = "given")]
    max: Option<f64>,
    steps: Vec<(f64, f64)>,
}

/// Reads a bare number also in formats that would write an option as `Some(…)`.
fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    f64::deserialize(deserializer).map(Some)
}

/// Reads a limit, and takes the fields that it leaves out from its key's default, if there is one.
struct Reader(Option<Widening>);

impl Reader {
    fn complete<E: de::Error>(self, written: Written) -> Result<Widening, E> {
        let has_steps = !written.steps.is_empty();
        let usual_growth = self
            .0
            .filter(|_| !has_steps)
            .map_or(0.0, |it| it.per_second);
        let per_second = written.per_second.unwrap_or(usual_growth);
        let lowest_given = written.steps.first().map(|step| step.1).or(written.max);
        let start = match (written.start, self.0, lowest_given) {
            (Some(start), ..) => start,
            (None, Some(usual), lowest) => usual.start.min(lowest.unwrap_or(usual.start)),
            (None, None, _) if has_steps || per_second > 0.0 => 0.0,
            (None, None, Some(max)) => max,
            (None, None, None) => return Err(E::missing_field("start")),
        };
        let mut limit = Widening::stepped(start, &written.steps).ok_or_else(|| {
            E::custom(format!(
                "a limit can have at most {} steps",
                Widening::MAX_STEPS
            ))
        })?;
        limit.per_second = per_second;
        limit.max = written.max.unwrap_or(match self.0 {
            _ if per_second == 0.0 => limit.max,
            Some(usual) => limit.max.max(usual.max),
            None => MAX_NUMBER,
        });
        Ok(limit)
    }
}

impl<'de> Visitor<'de> for Reader {
    type Value = Widening;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or a limit such as (start: 100, per_second: 10, max: 800)")
    }

    fn visit_f64<E: de::Error>(self, limit: f64) -> Result<Widening, E> {
        Ok(Widening::fixed(limit))
    }

    fn visit_i64<E: de::Error>(self, limit: i64) -> Result<Widening, E> {
        self.visit_f64(limit as f64)
    }

    fn visit_u64<E: de::Error>(self, limit: u64) -> Result<Widening, E> {
        self.visit_f64(limit as f64)
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Widening, M::Error> {
        self.complete(Written::deserialize(MapAccessDeserializer::new(map))?)
    }
}

impl<'de> Deserialize<'de> for Widening {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader(None))
    }
}

pub(super) fn read_skill_window<'de, D: Deserializer<'de>>(from: D) -> Result<Widening, D::Error> {
    from.deserialize_any(Reader(Some(Widening::SKILL_WINDOW)))
}

pub(super) fn read_max_rtt<'de, D: Deserializer<'de>>(from: D) -> Result<Widening, D::Error> {
    from.deserialize_any(Reader(Some(Widening::MAX_RTT)))
}

pub(super) fn read_rtt_disparity<'de, D: Deserializer<'de>>(from: D) -> Result<Widening, D::Error> {
    from.deserialize_any(Reader(Some(Widening::RTT_DISPARITY)))
}
