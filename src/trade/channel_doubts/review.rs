//! What the checks of one config share.

use super::names::Vocabulary;
use crate::{
    clock::Timestamp,
    config::{Step, place},
    pokemon::{Pokemon, Species, Traits},
    trade::{
        channel::{Channels, PoolId},
        channel_rules::ChannelRules,
        refusal::Refusal,
    },
};

/// A warning can take a search of the whole species list, and the first few tell the story.
pub(super) const MAX_WARNINGS: usize = 32;
/// Channels and pools are held against each other, so only this many of each are looked at.
pub(super) const MAX_REVIEWED: usize = 128;

/// A channel's lists can be long, so only this many species of a list are held against its rules.
pub(super) const MAX_TRIED: usize = 1100;

pub(super) struct Review<'a> {
    pub config: &'a Channels,
    pub species: &'a Species,
    pub channels: Vec<ChannelRules>,
    pub vocabulary: Vocabulary<'a>,
    pub now: Timestamp,
}

impl<'a> Review<'a> {
    pub fn new(config: &'a Channels, species: &'a Species, now: Timestamp) -> Self {
        let calendar = config.calendar().unwrap_or_default();
        let channels = config.channels.iter().take(MAX_REVIEWED);
        Self {
            channels: Vec::from_iter(channels.map(|it| ChannelRules::new(it, species, &calendar))),
            vocabulary: Vocabulary::new(config, species),
            config,
            species,
            now,
        }
    }

    pub fn channels_on(&self, pool: &PoolId) -> impl Iterator<Item = &ChannelRules> + Clone {
        let channels = self.channels.iter();
        channels.filter(move |channel| channel.config.pool_id.as_ref() == Some(pool))
    }

    /// A Pokemon of this species that has the level, and all that a channel requires and that a
    /// game can give to any species.
    pub fn best_offer(&self, channel: &ChannelRules, species: &str) -> Traits {
        let channel = &channel.config;
        let mut pokemon = Pokemon::new(0.into(), species, channel.min_level);
        let required = channel.required_labels.iter();
        let required = required.filter(|label| !self.vocabulary.is_species_label(label));
        pokemon.aspects = required.chain(&channel.required_aspects).cloned().collect();
        self.species.traits(&pokemon)
    }
}

/// Each doubt has the way to its value from the channel or pool.
#[derive(Default)]
pub(super) struct Doubts(pub Vec<(Vec<Step>, String)>);

impl Doubts {
    pub fn add(&mut self, key: &'static str, why: impl Into<String>) {
        self.0.push((place![key], why.into()));
    }

    pub fn add_if(&mut self, applies: bool, key: &'static str, why: &str) {
        if applies {
            self.add(key, why);
        }
    }

    /// Checks each entry of the list at `place`.
    pub fn add_for_each<T>(
        &mut self,
        place: Vec<Step>,
        list: impl IntoIterator<Item = T>,
        mut doubt: impl FnMut(T) -> Option<String>,
    ) {
        let room = MAX_WARNINGS.saturating_sub(self.0.len());
        let doubts = list.into_iter().enumerate().filter_map(|(index, entry)| {
            let why = doubt(entry)?;
            Some(([place.clone(), place![index]].concat(), why))
        });
        self.0.extend(doubts.take(room));
    }
}

/// The keys of a channel that lead to a refusal.
pub(super) fn keys_behind(refusal: &Refusal) -> &'static str {
    match refusal {
        Refusal::Level => "`min_level` and `max_level`",
        Refusal::Shiny => "`allow_shinies`",
        Refusal::Legendary => "`allow_legendaries`",
        Refusal::Mythical => "`allow_mythicals`",
        Refusal::Aspect => "`required_aspects` and `blocked_aspects`",
        Refusal::Label => "`required_labels` and `blocked_labels`",
        _ => "`allowed_species` and `blocked_species`",
    }
}
