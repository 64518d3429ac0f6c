//! The game's own numbers about a player.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// The game's own numbers about a player, such as `account_days`, for a requirement or a
/// [`Scorer`](crate::matchmaking::Scorer) to read. Collect it from pairs of a name and a number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "BTreeMap<SmolStr, f64>", into = "BTreeMap<SmolStr, f64>")]
pub struct Attributes(Option<Arc<Vec<(SmolStr, f64)>>>);

impl Attributes {
    /// The number with exactly this name.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.iter().find(|pair| pair.0 == name).map(|pair| pair.1)
    }

    /// Every name and number, in the order of the names.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, f64)> {
        let pairs = self.0.as_deref().map_or(&[][..], Vec::as_slice);
        pairs.iter().map(|(name, number)| (name.as_str(), *number))
    }

    pub(in crate::matchmaking) fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl<N: AsRef<str>> FromIterator<(N, f64)> for Attributes {
    fn from_iter<I: IntoIterator<Item = (N, f64)>>(pairs: I) -> Self {
        let own = |(name, number): (N, f64)| (SmolStr::new(name), number);
        let sorted: BTreeMap<_, _> = pairs.into_iter().map(own).collect();
        Self((!sorted.is_empty()).then(|| Arc::new(sorted.into_iter().collect())))
    }
}

impl From<BTreeMap<SmolStr, f64>> for Attributes {
    fn from(written: BTreeMap<SmolStr, f64>) -> Self {
        written.into_iter().collect()
    }
}

impl From<Attributes> for BTreeMap<SmolStr, f64> {
    fn from(attributes: Attributes) -> Self {
        attributes.iter().map(|it| (it.0.into(), it.1)).collect()
    }
}
