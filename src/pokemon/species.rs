//! Which species exist, and which labels they carry.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use foldhash::HashMap;
use serde::Deserialize;

use super::{
    Pokemon,
    name::{Name, words},
};
use crate::{
    config::{self, Config, ConfigError, Problem},
    text,
};

/// No real name has more words. The search for a base species grows with the square of their
/// number.
const MAX_WORDS: usize = 8;

static BUILT_IN: LazyLock<Species> =
    LazyLock::new(|| Species::from_ron(Species::BUILT_IN_RON).expect("the built-in list is valid"));

/// The species list. The default knows generations 1 to 9.
#[derive(Resource, TypePath, Clone, Debug, Deserialize)]
#[serde(from = "SpeciesFile")]
pub struct Species(Arc<List>);

#[derive(Debug)]
struct List {
    known: HashMap<Name, Listed>,
    forms: Vec<Name>,
}

#[derive(Debug)]
struct Listed {
    spelling: String,
    labels: Vec<Name>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename = "Species")]
struct SpeciesFile {
    species: Vec<String>,
    labels: BTreeMap<String, Vec<String>>,
    forms: Vec<String>,
}

impl From<SpeciesFile> for Species {
    fn from(file: SpeciesFile) -> Self {
        let labelled = file.labels.into_iter();
        let labelled = labelled.map(|(label, species)| (Some(Name::new(&label)), species));
        let mut known = HashMap::default();
        for (label, species) in labelled.chain([(None, file.species)]) {
            for spelling in species {
                let labels = Vec::new();
                let entry = known.entry(Name::new(&spelling));
                entry
                    .or_insert(Listed { spelling, labels })
                    .labels
                    .extend(label.clone());
            }
        }
        let forms = file.forms.iter().map(|form| Name::new(form)).collect();
        Self(Arc::new(List { known, forms }))
    }
}

impl Default for Species {
    fn default() -> Self {
        BUILT_IN.clone()
    }
}

impl Config for Species {
    fn validate(&self) -> Result<(), Problem> {
        match self.0.known.get("") {
            Some(Listed { spelling, .. }) => {
                let message = format!("the species {spelling:?} needs a letter or a digit");
                Err(Problem::new(Vec::new(), message))
            }
            None => Ok(()),
        }
    }
}

impl Species {
    /// The text of the default list, to start one's own from.
    pub const BUILT_IN_RON: &str = include_str!("../../assets/species.ron");

    /// Reads a `species.ron`.
    pub fn from_ron(bytes: impl AsRef<[u8]>) -> Result<Self, ConfigError> {
        config::parse(bytes.as_ref())
    }

    /// Whether this names a listed species, or a form of one.
    pub fn knows(&self, species: &str) -> bool {
        let words = words(species);
        self.0.known.contains_key(&Name::from_words(&words)) || self.base_of(&words).is_some()
    }

    /// Whether a Pokemon carries a label, itself or through its species.
    pub fn has_label(&self, pokemon: &Pokemon, label: &str) -> bool {
        self.traits(pokemon).labels.contains(&Name::new(label))
    }

    /// Whether this is a listed species itself, and not a form of one.
    pub(super) fn lists_exactly(&self, species: &str) -> bool {
        self.0.known.contains_key(&Name::new(species))
    }

    /// The listed name that is spelt most like this one.
    pub(crate) fn nearest(&self, species: &str) -> Option<&str> {
        if species.len() > Pokemon::MAX_TEXT_BYTES {
            return None;
        }
        let names = self.0.known.keys().map(Name::as_str);
        let nearest = text::nearest(Name::new(species).as_str(), names)?;
        Some(&self.0.known.get(nearest)?.spelling)
    }

    pub(crate) fn traits(&self, pokemon: &Pokemon) -> Traits {
        let words = words(&pokemon.species);
        let name = Name::from_words(&words);
        let mut species = vec![name.clone()];
        // A listed name is never a form: Porygon-Z is not a Porygon.
        if !self.0.known.contains_key(&name) {
            let shorter = (1..words.len().min(MAX_WORDS)).map(|n| Name::from_words(&words[..n]));
            let base = self.base_of(&words);
            let is_other_species =
                |name: &Name| Some(name) != base && self.0.known.contains_key(name);
            species.extend(
                shorter
                    .filter(|name| !is_other_species(name))
                    .chain(base.cloned()),
            );
        }
        let listed = species.iter().filter_map(|name| self.0.known.get(name));
        let labels = listed.flat_map(|known| known.labels.iter().cloned());
        let aspects = pokemon.aspects.iter().map(String::as_str);
        let aspects = aspects.chain(pokemon.shiny.then_some("shiny"));
        Traits {
            labels: labels
                .chain(pokemon.labels.iter().map(|label| Name::new(label)))
                .collect(),
            aspects: aspects.map(Name::new).collect(),
            level: pokemon.level,
            species,
        }
    }

    /// The listed species that an unlisted name is a form of: `Alolan Vulpix`, `mewtwo-mega-x`.
    fn base_of(&self, words: &[String]) -> Option<&Name> {
        let listed = |name: &str| self.0.known.get_key_value(name).map(|(name, _)| name);
        // `mymod:fake-vulpix` is not a form of Vulpix, so with a namespace the base must start the
        // name.
        let has_namespace = words.first()?.contains(':');
        let words = &words[..words.len().min(MAX_WORDS)];
        let mut runs = (1..=words.len()).rev().flat_map(|length| {
            words
                .windows(length)
                .take(if has_namespace { 1 } else { MAX_WORDS })
        });
        runs.find_map(|run| listed(&run.concat())).or_else(|| {
            let whole = words.concat();
            self.0.forms.iter().find_map(|form| {
                let (before, after) = whole.rsplit_once(form.as_str())?;
                listed(if before.is_empty() { after } else { before })
            })
        })
    }
}

/// The properties of a Pokemon that rules look at, with its names normalised once.
#[derive(Clone, Debug)]
pub(crate) struct Traits {
    /// Its own species first, then each name that it is a form of.
    pub species: Vec<Name>,
    /// Its own labels, and those of its species.
    pub labels: Vec<Name>,
    pub aspects: Vec<Name>,
    pub level: u32,
}

impl Traits {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn is_a(species: &str, base: &str) -> bool {
        let traits = Species::default().traits(&Pokemon::new(1.into(), species, 5));
        traits.species.contains(&Name::new(base))
    }

    #[test]
    fn a_form_counts_as_its_species() {
        for (form, base) in [
            ("vulpix-alola", "vulpix"),
            ("vulpixalola", "vulpix"),
            ("Alolan Vulpix", "vulpix"),
            ("mewtwo-mega-x", "mewtwo"),
            ("mr-mime-galar", "Mr. Mime"),
            ("yanmegamega", "yanmega"),
            ("mymod:sparkit-winter", "mymod:sparkit"),
        ] {
            assert!(is_a(form, base), "{form}");
        }
    }

    #[test]
    fn a_longer_name_is_not_a_form() {
        for (species, other) in [
            ("mewtwo", "mew"),
            ("porygon-z", "porygon"),
            ("porygon-z-shadow", "porygon"),
            ("kabutops", "kabuto"),
            ("mymod:vulpix", "vulpix"),
            ("mymod:fake-vulpix", "vulpix"),
        ] {
            assert!(!is_a(species, other), "{species}");
        }
    }

    #[test]
    fn a_misspelling_finds_its_species() {
        assert_eq!(Species::default().nearest("magicarp"), Some("magikarp"));
    }

    #[test]
    fn a_very_long_name_is_not_compared() {
        assert_eq!(Species::default().nearest(&"z".repeat(200)), None);
    }
}
