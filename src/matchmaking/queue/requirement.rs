//! What a queue asks of the tags and attributes of a match's players.

use std::{fmt, slice};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{
        MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};
use smol_str::SmolStr;

use super::widening::Widening;
use crate::matchmaking::tags::TagValues;

/// A rule over the players' [`Tags`](crate::matchmaking::Tags) or attributes.
///
/// With `until_seconds` it is dropped once the match's longest wait reaches that. With `weight` it
/// is no hard rule, and breaking it costs each player that much. `default` stands in for a player
/// who lacks the key, and who is otherwise refused.
///
/// ```
/// use bevy_wonder::matchmaking::{Queue, Requirement, Scope};
///
/// let mut queue = Queue::new("heroes".parse()?, 2, 5);
/// queue.require = vec![
///     Requirement::same("version"),
///     Requirement::shared("maps").until_seconds(60.0),
///     Requirement::distinct("hero").per(Scope::Team).weight(50.0),
/// ];
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[expect(
    missing_docs,
    reason = "the type's own text explains the fields, which repeat"
)]
pub enum Requirement {
    /// Everyone has one value of the tag.
    #[non_exhaustive]
    Same {
        key: SmolStr,
        #[serde(default)]
        per: Scope,
        default: Option<TagValues>,
        until_seconds: Option<f64>,
        weight: Option<f64>,
    },
    /// One value is in everyone's list, and the match names it.
    #[non_exhaustive]
    Shared {
        key: SmolStr,
        default: Option<TagValues>,
        until_seconds: Option<f64>,
        weight: Option<f64>,
    },
    /// No two players have one value of the tag.
    #[non_exhaustive]
    Distinct {
        key: SmolStr,
        #[serde(default)]
        per: Scope,
        default: Option<TagValues>,
        until_seconds: Option<f64>,
        weight: Option<f64>,
    },
    /// The highest and lowest number of the attribute differ by no more than `limit`.
    #[non_exhaustive]
    Within {
        key: SmolStr,
        limit: Widening,
        #[serde(default)]
        per: Scope,
        default: Option<f64>,
        until_seconds: Option<f64>,
        weight: Option<f64>,
    },
    /// From `min` to `max` players have the tag's `value`.
    #[non_exhaustive]
    Count {
        key: SmolStr,
        value: SmolStr,
        #[serde(default)]
        min: usize,
        max: Option<usize>,
        #[serde(default)]
        per: Scope,
        default: Option<TagValues>,
        until_seconds: Option<f64>,
        weight: Option<f64>,
    },
    /// At least one of them holds.
    AnyOf(#[serde(deserialize_with = "list_or_fields")] RequirementList),
    /// All of them hold.
    AllOf(#[serde(deserialize_with = "list_or_fields")] RequirementList),
}

/// The players over whom a [`Requirement`] must hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Scope {
    /// All the players together.
    #[default]
    Match,
    /// Each team by itself.
    Team,
}

/// The parts of `AnyOf` or `AllOf`. A file gives a bare list, or `(of: [...], weight: 50)`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RequirementList {
    /// The parts. They can have no weight of their own.
    pub of: Vec<Requirement>,
    /// The longest wait at which the whole is dropped.
    pub until_seconds: Option<f64>,
    /// What breaking the whole costs each player, if it is no hard rule.
    pub weight: Option<f64>,
}

/// Matches a field that every kind of [`Requirement`] has.
macro_rules! any_with {
    ($field:ident) => {
        Requirement::Same { $field, .. }
            | Requirement::Shared { $field, .. }
            | Requirement::Distinct { $field, .. }
            | Requirement::Within { $field, .. }
            | Requirement::Count { $field, .. }
            | Requirement::AnyOf(RequirementList { $field, .. })
            | Requirement::AllOf(RequirementList { $field, .. })
    };
}

impl Requirement {
    /// See [`Self::Same`].
    pub fn same(key: &str) -> Self {
        Self::Same {
            key: key.into(),
            per: Scope::Match,
            default: None,
            until_seconds: None,
            weight: None,
        }
    }

    /// See [`Self::Shared`].
    pub fn shared(key: &str) -> Self {
        Self::Shared {
            key: key.into(),
            default: None,
            until_seconds: None,
            weight: None,
        }
    }

    /// See [`Self::Distinct`].
    pub fn distinct(key: &str) -> Self {
        Self::Distinct {
            key: key.into(),
            per: Scope::Match,
            default: None,
            until_seconds: None,
            weight: None,
        }
    }

    /// See [`Self::Within`].
    pub fn within(key: &str, limit: Widening) -> Self {
        Self::Within {
            key: key.into(),
            limit,
            per: Scope::Match,
            default: None,
            until_seconds: None,
            weight: None,
        }
    }

    /// See [`Self::Count`].
    pub fn count(key: &str, value: &str, min: usize, max: Option<usize>) -> Self {
        Self::Count {
            key: key.into(),
            value: value.into(),
            min,
            max,
            per: Scope::Match,
            default: None,
            until_seconds: None,
            weight: None,
        }
    }

    /// See [`Self::AnyOf`].
    pub fn any_of(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::AnyOf(RequirementList::new(parts.into_iter().collect()))
    }

    /// See [`Self::AllOf`].
    pub fn all_of(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::AllOf(RequirementList::new(parts.into_iter().collect()))
    }

    /// Drops it once the match's longest wait reaches `seconds`.
    #[must_use]
    pub fn until_seconds(mut self, seconds: f64) -> Self {
        let (any_with!(until_seconds)) = &mut self;
        *until_seconds = Some(seconds);
        self
    }

    /// Makes it a cost, and no longer a hard rule.
    #[must_use]
    pub fn weight(mut self, cost: f64) -> Self {
        let (any_with!(weight)) = &mut self;
        *weight = Some(cost);
        self
    }

    /// Sets over whom it must hold. `Shared`, `AnyOf` and `AllOf` stay as they are.
    #[must_use]
    pub fn per(mut self, scope: Scope) -> Self {
        if let Self::Same { per, .. }
        | Self::Distinct { per, .. }
        | Self::Within { per, .. }
        | Self::Count { per, .. } = &mut self
        {
            *per = scope;
        }
        self
    }

    /// Sets the values of a player without the tag. One that reads no tag stays as it is.
    #[must_use]
    pub fn default_tag(mut self, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        if let Self::Same { default, .. }
        | Self::Shared { default, .. }
        | Self::Distinct { default, .. }
        | Self::Count { default, .. } = &mut self
        {
            *default = Some(values.into_iter().collect());
        }
        self
    }

    /// Sets the number of a player without the attribute. Any but `Within` stays as it is.
    #[must_use]
    pub fn default_number(mut self, number: f64) -> Self {
        if let Self::Within { default, .. } = &mut self {
            *default = Some(number);
        }
        self
    }

    /// The longest wait at which it is dropped.
    pub(in crate::matchmaking) fn lapse(&self) -> Option<f64> {
        let (any_with!(until_seconds)) = self;
        *until_seconds
    }

    /// What breaking it costs each player, unless it is a hard rule.
    pub(in crate::matchmaking) fn cost(&self) -> Option<f64> {
        let (any_with!(weight)) = self;
        *weight
    }

    /// The tag that it reads, and the values of a player without it.
    pub(in crate::matchmaking) fn tag(&self) -> Option<(&str, Option<&TagValues>)> {
        match self {
            Self::Same { key, default, .. }
            | Self::Shared { key, default, .. }
            | Self::Distinct { key, default, .. }
            | Self::Count { key, default, .. } => Some((key, default.as_ref())),
            Self::Within { .. } | Self::AnyOf(_) | Self::AllOf(_) => None,
        }
    }

    pub(in crate::matchmaking) fn scope(&self) -> Scope {
        match self {
            Self::Same { per, .. }
            | Self::Distinct { per, .. }
            | Self::Within { per, .. }
            | Self::Count { per, .. } => *per,
            Self::Shared { .. } | Self::AnyOf(_) | Self::AllOf(_) => Scope::Match,
        }
    }

    pub(in crate::matchmaking) fn parts(&self) -> &[Self] {
        match self {
            Self::AnyOf(list) | Self::AllOf(list) => &list.of,
            _ => &[],
        }
    }

    /// The requirements of `list` and all their parts, at any depth.
    pub(in crate::matchmaking) fn with_parts(list: &[Self]) -> impl Iterator<Item = &Self> {
        let mut levels = smallvec::SmallVec::<[slice::Iter<Self>; 4]>::from_elem(list.iter(), 1);
        std::iter::from_fn(move || {
            loop {
                if let Some(next) = levels.last_mut()?.next() {
                    levels.push(next.parts().iter());
                    return Some(next);
                }
                levels.pop();
            }
        })
    }
}

impl fmt::Display for Requirement {
    /// Its kind and what it reads, such as `Same(version)`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = || Vec::from_iter(self.parts().iter().map(Self::to_string)).join(", ");
        match self {
            Self::Same { key, .. } => write!(f, "Same({key})"),
            Self::Shared { key, .. } => write!(f, "Shared({key})"),
            Self::Distinct { key, .. } => write!(f, "Distinct({key})"),
            Self::Within { key, .. } => write!(f, "Within({key})"),
            Self::Count { key, value, .. } => write!(f, "Count({key}: {value})"),
            Self::AnyOf(_) => write!(f, "AnyOf({})", parts()),
            Self::AllOf(_) => write!(f, "AllOf({})", parts()),
        }
    }
}

impl RequirementList {
    fn new(of: Vec<Requirement>) -> Self {
        Self {
            of,
            ..Self::default()
        }
    }
}

fn list_or_fields<'de, D: Deserializer<'de>>(from: D) -> Result<RequirementList, D::Error> {
    from.deserialize_any(ListOrFields)
}

struct ListOrFields;

impl<'de> Visitor<'de> for ListOrFields {
    type Value = RequirementList;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of requirements, or (of: [...], until_seconds: 30)")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, list: S) -> Result<Self::Value, S::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(RequirementList::new)
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Self::Value, M::Error> {
        RequirementList::deserialize(MapAccessDeserializer::new(map))
    }
}
