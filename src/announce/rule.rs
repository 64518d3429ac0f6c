//! Which offers and results are announced, and in what words.

use serde::Deserialize;

use super::template::Template;
use crate::{
    pokemon::{Name, Traits},
    trade::ChannelId,
};

/// The placeholders that show something of the Pokemon.
pub(super) const POKEMON_PLACEHOLDERS: [&str; 3] = ["pokemon", "species", "level"];

/// A filter for offers or results, and the texts to announce when it fits. A rule without a text
/// keeps them from being announced.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Rule {
    pub channels: Vec<ChannelId>,
    pub labels: Vec<ListedName>,
    pub aspects: Vec<ListedName>,
    pub species: Vec<ListedName>,
    pub chat: Option<Template>,
    pub discord: Option<Template>,
}

impl Rule {
    /// `traits` is `None` for a Pokemon that must stay hidden. Then no rule fits that filters on
    /// the Pokemon or names it, because the announcement would show players what it is.
    pub fn fits(&self, channel: &ChannelId, traits: Option<&Traits>) -> bool {
        if !self.channels.is_empty() && !self.channels.contains(channel) {
            return false;
        }
        let fits_any_pokemon =
            self.labels.is_empty() && self.aspects.is_empty() && self.species.is_empty();
        let Some(traits) = traits else {
            let texts = self.chat.iter().chain(&self.discord);
            let mut placeholders = texts.flat_map(Template::placeholders);
            return fits_any_pokemon
                && !placeholders.any(|name| POKEMON_PLACEHOLDERS.contains(&name));
        };
        let any =
            |listed: &[ListedName], has: &[Name]| listed.iter().any(|it| has.contains(&it.name));
        fits_any_pokemon
            || any(&self.labels, &traits.labels)
            || any(&self.aspects, &traits.aspects)
            || any(&self.species, &traits.species)
    }
}

/// A label, aspect or species, both as the file spells it and in the form that is compared.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "String")]
pub(super) struct ListedName {
    pub spelling: String,
    name: Name,
}

impl From<String> for ListedName {
    fn from(spelling: String) -> Self {
        let name = Name::new(&spelling);
        Self { spelling, name }
    }
}
