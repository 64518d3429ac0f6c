//! Names of species, labels and aspects that probably match no Pokemon.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::{
    pokemon::{Name, Pokemon, Species, spelling},
    text,
    trade::channel::Channels,
};

/// Every game has these aspects. It may have any others.
const ASPECTS: [&str; 6] = ["shiny", "egg", "alolan", "galarian", "hisuian", "paldean"];

/// The names that a config can be expected to use.
pub(super) struct Vocabulary<'a> {
    species: &'a Species,
    declared_labels: HashSet<Name>,
    /// The labels and aspects that seeds give their Pokemon.
    seeded: BTreeSet<Name>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(config: &Channels, species: &'a Species) -> Self {
        let seeds = config.pools.iter().flat_map(|pool| &pool.seeds);
        let seeds = seeds.filter(|seed| seed.contains("aspect=") || seed.contains("label="));
        let seeds = seeds.filter_map(|seed| Some(config.seed(seed).ok()?.create(0.into())));
        let seeded = seeds.flat_map(
            |Pokemon {
                 labels, aspects, ..
             }| [labels, aspects].concat(),
        );
        Self {
            species,
            declared_labels: species.labels().iter().map(|it| Name::new(it)).collect(),
            seeded: seeded.map(|name| Name::new(&name)).collect(),
        }
    }

    /// Whether the species list gives this label to some species.
    pub fn is_species_label(&self, name: &str) -> bool {
        self.species.is_carried(&Name::new(name))
    }

    /// For an entry of a list of species.
    pub fn species_doubt(&self, name: &str) -> Option<String> {
        if self.species.lists_exactly(name) {
            return None;
        }
        let fix = if name.contains('=') {
            "is a property string, which matches nothing: name a species or a form, as in \
             \"vulpix alolan\" or \"charmander shiny\""
        } else if name.contains([',', ';']) {
            SEVERAL
        } else if name.contains('*') {
            "has a wildcard, which matches nothing: a species covers its forms by itself"
        } else if self.is_label_or_aspect(name) {
            "is no species: put it in `required_labels` or `blocked_labels`"
        } else {
            return self.species.doubt(name);
        };
        Some(format!("{name:?} {fix}"))
    }

    /// For an entry of a list that takes labels and aspects.
    pub fn label_doubt(&self, name: &str) -> Option<String> {
        if self.is_label_or_aspect(name) {
            return None;
        }
        let is_known = self.seeded.contains(&Name::new(name));
        self.slip(name).or_else(|| {
            let fix =
                format!("if your game gives it, add `{name:?}: []` to `labels` in species.ron");
            (!is_known).then(|| format!("no species has the label {name:?}: {fix}"))
        })
    }

    /// For an entry of a list that takes only aspects. A game has many that are not known here.
    pub fn aspect_doubt(&self, name: &str) -> Option<String> {
        if self.is_species_label(name) {
            let fix = "put it in `required_labels` or `blocked_labels`";
            return Some(format!("{name:?} is a label and not an aspect: {fix}"));
        }
        self.slip(name).filter(|_| !self.is_label_or_aspect(name))
    }

    /// What shows that a label or an aspect is not what its writer meant.
    pub fn slip(&self, name: &str) -> Option<String> {
        let typed = name.to_lowercase();
        let singular = typed.strip_suffix("ies").map(|stem| format!("{stem}y"));
        let labels = self.species.labels().iter().map(String::as_str);
        let meant = spelling::regional_aspect(&typed)
            .or_else(|| text::misspelt(singular.as_ref().unwrap_or(&typed), labels.chain(ASPECTS)));
        let fix = match meant {
            _ if self.is_label_or_aspect(name) => return None,
            _ if name.contains([',', ';']) => SEVERAL.into(),
            _ if name.contains('=') => {
                "is a property: write the name alone, as in \"shiny\"".into()
            }
            Some(meant) => format!("is no known label or aspect: did you mean {meant:?}?"),
            None if self.species.lists_exactly(name) => {
                "is a species, and not a label or an aspect".into()
            }
            None => return None,
        };
        Some(format!("{name:?} {fix}"))
    }

    pub fn is_label_or_aspect(&self, name: &str) -> bool {
        let name = Name::new(name);
        self.declared_labels.contains(&name) || ASPECTS.contains(&name.as_str())
    }
}

const SEVERAL: &str = "is read as one name: give each quotes of its own, as in [\"a\", \"b\"]";
