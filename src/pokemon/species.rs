//! Which species exist, and which labels they carry.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::{
    Pokemon,
    name::{Name, words},
    spelling::regional_aspect,
    traits::{Form, Traits},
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
    /// Each label as it is spelt, even one that no species carries.
    labels: Vec<String>,
    /// The labels that some species carries.
    carried: HashSet<Name>,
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
    #[serde(deserialize_with = "config::without_repeats")]
    labels: BTreeMap<String, Vec<String>>,
    forms: Vec<String>,
}

impl From<SpeciesFile> for Species {
    fn from(file: SpeciesFile) -> Self {
        let labels = file.labels.keys().cloned().collect();
        let carried = file
            .labels
            .iter()
            .filter(|(_, species)| !species.is_empty());
        let carried = carried.map(|(label, _)| Name::new(label)).collect();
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
        Self(Arc::new(List {
            known,
            forms,
            labels,
            carried,
        }))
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
        self.0.known.contains_key(&Name::from_words(&words)) || self.form_of(&words).is_some()
    }

    /// Whether a Pokemon carries a label, itself or through its species.
    pub fn has_label(&self, pokemon: &Pokemon, label: &str) -> bool {
        self.traits(pokemon).labels.contains(&Name::new(label))
    }

    /// Every listed species, in alphabetical order.
    pub(crate) fn spellings(&self) -> Vec<&str> {
        let mut spellings = Vec::from_iter(self.0.known.values().map(|it| it.spelling.as_str()));
        spellings.sort_unstable();
        spellings
    }

    /// The labels that the list declares, as it spells them.
    pub(crate) fn labels(&self) -> &[String] {
        &self.0.labels
    }

    /// Whether some listed species carries a label.
    pub(crate) fn is_carried(&self, label: &Name) -> bool {
        self.0.carried.contains(label)
    }

    /// Whether a normalised word starts the name of a form, as `mega` and `megax` do.
    fn is_form_word(&self, word: &str) -> bool {
        self.0.forms.iter().any(|it| word.starts_with(it.as_str()))
    }

    /// The [`doubt`](Self::doubt) about a name, unless it has a mod's namespace, as `mymod:sparkit`
    /// does. Such a name is taken on trust.
    pub(crate) fn doubt_unless_modded(&self, name: &str) -> Option<String> {
        self.doubt(name)
            .filter(|_| !Name::new(name).has_namespace())
    }

    /// Why a name may not cover the Pokemon that its writer meant, and what to write instead.
    pub(crate) fn doubt(&self, name: &str) -> Option<String> {
        let words = words(name);
        if self.0.known.contains_key(&Name::from_words(&words)) {
            return None;
        }
        let Some(form) = self.form_of(&words) else {
            let hint = self
                .nearest(name)
                .map(|it| format!(": did you mean {it:?}?"));
            return Some(format!(
                "unknown species {name:?}{}",
                hint.unwrap_or_default()
            ));
        };
        // The later words of a form are too many to list: `mega-x`, `dusk-mane`, `rapid-strike`.
        let (base, first) = (&self.0.known[&form.base].spelling, form.words.first()?);
        let is_form = first == "shiny" || self.is_form_word(first);
        let other = form.words.iter().find(|word| self.lists_exactly(word));
        match other {
            Some(other) => Some(format!("{name:?} names both {base} and {other}: name one")),
            None if is_form => None,
            None => Some(format!(
                "{name:?} is read as a form of {base}, but the species list has no form {first:?}: \
                 write {base:?} for all of its forms"
            )),
        }
    }

    /// Whether this is a listed species itself, and not a form of one.
    pub(crate) fn lists_exactly(&self, species: &str) -> bool {
        self.0.known.contains_key(&Name::new(species))
    }

    /// The listed name that is spelt most like this one, if any is close.
    pub(crate) fn nearest(&self, species: &str) -> Option<&str> {
        if species.len() > Pokemon::MAX_TEXT_BYTES {
            return None;
        }
        let names = self.0.known.keys().map(Name::as_str);
        let nearest = text::similar(Name::new(species).as_str(), names)?;
        Some(&self.0.known.get(nearest)?.spelling)
    }

    pub(crate) fn traits(&self, pokemon: &Pokemon) -> Traits {
        // Most games spell a species as it is compared, which spares splitting it into words.
        let (name, form, words) = match self.0.known.get_key_value(pokemon.species.as_str()) {
            Some((name, _)) => (name.clone(), None, Vec::new()),
            None => {
                let words = words(&pokemon.species);
                (Name::from_words(&words), self.form_of(&words), words)
            }
        };
        let mut species = vec![name.clone()];
        if !self.0.known.contains_key(&name) {
            let shorter = (1..words.len().min(MAX_WORDS)).map(|n| Name::from_words(&words[..n]));
            let base = form.as_ref().map(|form| &form.base);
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
            form,
        }
    }

    /// Reads an unlisted name as a form of a listed species: `Alolan Vulpix`, `mewtwo-mega-x`.
    pub(super) fn form_of(&self, words: &[String]) -> Option<Form> {
        let listed = |name: &str| self.0.known.get_key_value(name).map(|(name, _)| name);
        // A listed name is never a form: Porygon-Z is not a Porygon.
        if self.0.known.contains_key(&Name::from_words(words)) {
            return None;
        }
        let form = |base: &Name, rest: &[&str]| {
            let rest = rest.iter().map(|it| regional_aspect(it).unwrap_or(it));
            Form {
                base: base.clone(),
                words: rest.map(String::from).collect(),
            }
        };
        // `mymod:fake-vulpix` is not a form of Vulpix, so with a namespace the base must start the
        // name.
        let has_namespace = words.first()?.contains(':');
        let words = Vec::from_iter(words.iter().take(MAX_WORDS).map(String::as_str));
        let mut runs = (1..=words.len()).rev().flat_map(|length| {
            let last_start = if has_namespace {
                0
            } else {
                words.len() - length
            };
            (0..=last_start).map(move |start| start..start + length)
        });
        let with_gaps = runs.find_map(|run| {
            let base = listed(&words[run.clone()].concat())?;
            Some(form(
                base,
                &[&words[..run.start], &words[run.end..]].concat(),
            ))
        });
        with_gaps.or_else(|| {
            let whole = words.concat();
            self.0
                .forms
                .iter()
                .find_map(|word| match whole.rsplit_once(word.as_str())? {
                    ("", base) => Some(form(listed(base)?, &[word.as_str()])),
                    (base, _) => Some(form(listed(base)?, &[&whole[base.len()..]])),
                })
        })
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
            ("kyuremblack", "kyurem"),
            ("necrozmaduskmane", "necrozma"),
            ("zygarde10", "zygarde"),
            ("arceusfire", "arceus"),
            ("ogerponwellspringtera", "ogerpon"),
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
