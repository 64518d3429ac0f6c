//! Which Pokemon the name of a species or a form covers.

use foldhash::HashMap;

use super::{
    name::{Name, words},
    species::Species,
    spelling::regional_aspect,
    traits::{Form, Traits},
};

/// A species with its forms, or one form however the game gives it: `Vulpix-Alola` covers
/// `Alolan Vulpix`, and a Vulpix with the aspect `alolan`.
#[derive(Clone, Debug)]
pub(crate) struct SpeciesPattern {
    name: Name,
    form: Option<Form>,
}

impl SpeciesPattern {
    pub fn new(text: &str, species: &Species) -> Self {
        let words = words(text);
        Self {
            name: Name::from_words(&words),
            form: species.form_of(&words),
        }
    }

    /// The listed species that it is a form of, or else its own name.
    pub fn base(&self) -> &Name {
        self.form.as_ref().map_or(&self.name, |form| &form.base)
    }

    pub fn covers(&self, traits: &Traits) -> bool {
        let is_this_form = |form: &Form| form.base == *traits.base() && has_form(traits, form);
        traits.species.contains(&self.name) || self.form.as_ref().is_some_and(is_this_form)
    }
}

/// Whether a Pokemon's name and aspects have the form's words, each by itself or all as one.
fn has_form(traits: &Traits, form: &Form) -> bool {
    let in_name = traits.form.as_ref().map_or(&[][..], |own| &own.words);
    let has = |word: &String| {
        let mut aspects = traits.aspects.iter().map(Name::as_str);
        in_name.contains(word) || aspects.any(|it| regional_aspect(it).unwrap_or(it) == word)
    };
    let joined = form.words.concat();
    form.words.iter().all(has) || has(&joined) || in_name.concat() == joined
}

/// A list of species and forms, by their base species, so that its length costs nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct SpeciesSet(HashMap<Name, Vec<SpeciesPattern>>);

impl SpeciesSet {
    pub fn new(names: &[String], species: &Species) -> Self {
        let mut by_base: HashMap<Name, Vec<SpeciesPattern>> = HashMap::default();
        for pattern in names.iter().map(|name| SpeciesPattern::new(name, species)) {
            let patterns = by_base.entry(pattern.base().clone()).or_default();
            patterns.push(pattern);
        }
        Self(by_base)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn covers(&self, traits: &Traits) -> bool {
        let patterns = traits.species.iter().filter_map(|name| self.0.get(name));
        patterns.flatten().any(|pattern| pattern.covers(traits))
    }
}
