//! What rules see of a Pokemon.

use super::name::Name;

/// The properties of a Pokemon that rules look at, with its names normalised once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Traits {
    /// Its own species first, then each name that it is a form of.
    pub species: Vec<Name>,
    /// The listed species that it is a form of, and the other words of its name.
    pub(super) form: Option<Form>,
    /// Its own labels, and those of its species.
    pub labels: Vec<Name>,
    pub aspects: Vec<Name>,
    pub level: u32,
}

/// An unlisted name that holds a listed one, such as `mewtwo-mega-x`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub base: Name,
    /// The rest of the name. A region is given by its aspect: `alolan` for `alola`.
    pub words: Vec<String>,
}

impl Traits {
    /// The listed species that it is a form of, or else its own.
    pub fn base(&self) -> &Name {
        self.form.as_ref().map_or(&self.species[0], |it| &it.base)
    }

    /// Whether it has this label or aspect.
    pub fn has(&self, label: &Name) -> bool {
        self.labels.contains(label) || self.aspects.contains(label)
    }

    pub fn has_any(&self, labels: &Labels) -> bool {
        labels.iter().any(|label| self.has(label))
    }

    pub fn has_all(&self, labels: &Labels) -> bool {
        labels.iter().all(|label| self.has(label))
    }

    pub fn is_shiny(&self) -> bool {
        self.aspects.iter().any(|aspect| aspect.as_str() == "shiny")
    }

    pub fn is_legendary(&self) -> bool {
        self.labels
            .iter()
            .any(|label| label.as_str() == "legendary")
    }

    pub fn is_mythical(&self) -> bool {
        self.labels.iter().any(|label| label.as_str() == "mythical")
    }
}

/// A list of labels and aspects, normalised once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Labels(Vec<Name>);

impl Labels {
    pub fn new(labels: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self(Vec::from_iter(
            labels.into_iter().map(|label| Name::new(label.as_ref())),
        ))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Name> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
