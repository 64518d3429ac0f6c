//! Which offers and results are announced, and in what words.

use serde::Deserialize;

use super::template::Template;
use crate::{
    pokemon::{Name, Traits},
    trade::ChannelId,
};

/// The placeholders that give a Pokemon away.
pub(super) const OF_POKEMON: [&str; 3] = ["pokemon", "species", "level"];

/// A rule without a text silences what it fits.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Rule {
    pub channels: Vec<ChannelId>,
    pub labels: Vec<Wanted>,
    pub aspects: Vec<Wanted>,
    pub species: Vec<Wanted>,
    pub chat: Option<Template>,
    pub discord: Option<Template>,
}

impl Rule {
    /// `traits` is `None` for a Pokemon that must stay hidden. Even that a rule fits would tell of it.
    pub fn fits(&self, channel: &ChannelId, traits: Option<&Traits>) -> bool {
        if !self.channels.is_empty() && !self.channels.contains(channel) {
            return false;
        }
        let takes_any =
            self.labels.is_empty() && self.aspects.is_empty() && self.species.is_empty();
        let Some(traits) = traits else {
            let texts = self.chat.iter().chain(&self.discord);
            let mut placeholders = texts.flat_map(Template::placeholders);
            return takes_any && !placeholders.any(|name| OF_POKEMON.contains(&name));
        };
        let any = |wanted: &[Wanted], has: &[Name]| wanted.iter().any(|it| has.contains(&it.name));
        takes_any
            || any(&self.labels, &traits.labels)
            || any(&self.aspects, &traits.aspects)
            || any(&self.species, &traits.species)
    }
}

/// A label, aspect or species, as it was written and as it compares.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "String")]
pub(super) struct Wanted {
    pub spelling: String,
    name: Name,
}

impl From<String> for Wanted {
    fn from(spelling: String) -> Self {
        let name = Name::new(&spelling);
        Self { spelling, name }
    }
}
