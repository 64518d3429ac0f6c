//! The game's own texts about a player.

use std::{collections::BTreeMap, fmt, ops::Deref, sync::Arc};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, SeqAccess, Visitor, value::SeqAccessDeserializer},
};
use smol_str::SmolStr;

/// Names with a text or a list of texts each, for a queue's
/// [`Requirement`](super::Requirement)s to read. Names and texts are compared exactly.
///
/// In JSON it is `{"version": "1.8", "maps": ["docks", "dunes"]}`.
///
/// ```
/// use bevy_wonder::matchmaking::Tags;
///
/// let tags = Tags::default().with("version", ["1.8"]).with("maps", ["docks", "dunes"]);
/// assert_eq!(tags.get("version").unwrap(), ["1.8"]);
/// ```
#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "BTreeMap<SmolStr, TagValues>")]
pub struct Tags(Option<Arc<Vec<(SmolStr, TagValues)>>>);

impl Tags {
    /// Sets the values of one tag.
    #[must_use]
    pub fn with(self, name: &str, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut tags: BTreeMap<_, _> = self.pairs().iter().cloned().collect();
        tags.insert(name.into(), values.into_iter().collect());
        tags.into()
    }

    /// The values of the tag with exactly this name.
    pub fn get(&self, name: &str) -> Option<&[SmolStr]> {
        self.iter().find(|pair| pair.0 == name).map(|pair| pair.1)
    }

    /// Every name with its values, in the order of the names.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &[SmolStr])> + Clone {
        self.pairs()
            .iter()
            .map(|(name, values)| (name.as_str(), &**values))
    }

    /// Whether there is no tag.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn pairs(&self) -> &[(SmolStr, TagValues)] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }
}

impl From<BTreeMap<SmolStr, TagValues>> for Tags {
    fn from(tags: BTreeMap<SmolStr, TagValues>) -> Self {
        Self((!tags.is_empty()).then(|| Arc::new(tags.into_iter().collect())))
    }
}

impl<N: AsRef<str>, V: IntoIterator<Item: AsRef<str>>> FromIterator<(N, V)> for Tags {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let own = |(name, values): (N, V)| (SmolStr::new(name), TagValues::from_iter(values));
        BTreeMap::from_iter(pairs.into_iter().map(own)).into()
    }
}

impl fmt::Debug for Tags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl Serialize for Tags {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.pairs().iter().map(|pair| (&pair.0, &pair.1)))
    }
}

/// The texts of one tag, in order and each once. A single one is written without a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TagValues(Box<[SmolStr]>);

impl Deref for TagValues {
    type Target = [SmolStr];

    fn deref(&self) -> &[SmolStr] {
        &self.0
    }
}

impl<T: AsRef<str>> FromIterator<T> for TagValues {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut values: Vec<_> = values.into_iter().map(SmolStr::new).collect();
        values.sort_unstable();
        values.dedup();
        Self(values.into())
    }
}

impl Serialize for TagValues {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &*self.0 {
            [value] if serializer.is_human_readable() => value.serialize(serializer),
            values => values.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for TagValues {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_any(TextOrList),
            false => deserializer.deserialize_seq(TextOrList),
        }
    }
}

struct TextOrList;

impl<'de> Visitor<'de> for TextOrList {
    type Value = TagValues;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a text in quotes, or a list of texts")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<TagValues, E> {
        Ok(TagValues::from_iter([text]))
    }

    fn visit_seq<S: SeqAccess<'de>>(self, list: S) -> Result<TagValues, S::Error> {
        Vec::<SmolStr>::deserialize(SeqAccessDeserializer::new(list)).map(TagValues::from_iter)
    }
}
