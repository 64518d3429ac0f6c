//! How a channel divides its entries.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use serde::{Deserialize, Deserializer, Serialize};

/// How a channel divides its entries. Only entries of one band meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Banding {
    /// One band for all.
    #[default]
    #[serde(alias = "none", alias = "NONE")]
    None,
    /// The first that applies: mythical, legendary, shiny, standard.
    #[serde(alias = "rarity", alias = "RARITY")]
    Rarity,
    /// The first of these labels or aspects that applies, else standard.
    #[serde(alias = "labels", alias = "LABELS")]
    Labels(BandLabels),
}

impl Banding {
    /// The labels and aspects that it lists, if any.
    pub(crate) fn labels(self) -> &'static [String] {
        match self {
            Self::Labels(labels) => labels.as_slice(),
            Self::None | Self::Rarity => &[],
        }
    }
}

/// The labels and aspects of [`Banding::Labels`], in order.
///
/// Each distinct list is stored once for as long as the process runs, so that [`Banding`] is `Copy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct BandLabels(&'static [String]);

impl BandLabels {
    /// A band for each of these.
    pub fn new(labels: impl IntoIterator<Item: Into<String>>) -> Self {
        static LISTS: Mutex<BTreeSet<&'static [String]>> = Mutex::new(BTreeSet::new());
        let labels: Vec<String> = labels.into_iter().map(Into::into).collect();
        let mut lists = LISTS.lock();
        let stored = lists.get(labels.as_slice()).copied();
        let stored = stored.unwrap_or_else(|| labels.leak());
        lists.insert(stored);
        Self(stored)
    }

    /// The labels. [`Band::Label`](crate::trade::Band::Label) holds an index into them.
    pub fn as_slice(self) -> &'static [String] {
        self.0
    }
}

impl<'de> Deserialize<'de> for BandLabels {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<String>::deserialize(deserializer).map(Self::new)
    }
}
