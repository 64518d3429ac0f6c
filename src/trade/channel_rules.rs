//! One channel's settings, in the form that checks run on.

use super::{
    band::Band,
    calendar::Calendar,
    channel::{Banding, Channel},
    opening_hours::OpeningHours,
    refusal::Refusal,
};
use crate::pokemon::{Labels, Name, Species, SpeciesSet, Traits};

pub(crate) struct ChannelRules {
    pub config: Channel,
    pub hours: OpeningHours,
    /// An offer with any of these waits for `/wonder confirm`.
    pub confirm: Labels,
    /// Empty without `pity`.
    pub pity: Labels,
    allowed_species: SpeciesSet,
    blocked_species: SpeciesSet,
    required_aspects: Labels,
    blocked_aspects: Labels,
    required_labels: Labels,
    blocked_labels: Labels,
    bands: Labels,
    odds: Vec<(Name, f64)>,
}

impl ChannelRules {
    /// `channel` has been validated.
    pub fn new(channel: &Channel, species: &Species, calendar: &Calendar) -> Self {
        let odds = channel.pool_odds.iter();
        Self {
            hours: OpeningHours::new(&channel.open, calendar).unwrap_or_default(),
            confirm: Labels::new(&channel.confirm),
            pity: Labels::new(channel.pity.iter().flat_map(|pity| &pity.labels)),
            allowed_species: SpeciesSet::new(&channel.allowed_species, species),
            blocked_species: SpeciesSet::new(&channel.blocked_species, species),
            required_aspects: Labels::new(&channel.required_aspects),
            blocked_aspects: Labels::new(&channel.blocked_aspects),
            required_labels: Labels::new(&channel.required_labels),
            blocked_labels: Labels::new(&channel.blocked_labels),
            bands: Labels::new(channel.banding.labels()),
            odds: Vec::from_iter(odds.map(|(label, times)| (Name::new(label), *times))),
            config: channel.clone(),
        }
    }

    /// The first of the channel's rules that a Pokemon breaks.
    pub fn check(&self, traits: &Traits) -> Result<(), Refusal> {
        let channel = &self.config;
        let allowed = self.allowed_species.is_empty() || self.allowed_species.covers(traits);
        let has_aspect = |aspect| traits.aspects.contains(aspect);
        if !(channel.min_level..=channel.max_level).contains(&traits.level) {
            Err(Refusal::Level)
        } else if !allowed || self.blocked_species.covers(traits) {
            Err(Refusal::Species)
        } else if !channel.allow_shinies && traits.is_shiny() {
            Err(Refusal::Shiny)
        } else if !channel.allow_legendaries && traits.is_legendary() {
            Err(Refusal::Legendary)
        } else if !channel.allow_mythicals && traits.is_mythical() {
            Err(Refusal::Mythical)
        } else if !self.required_aspects.iter().all(has_aspect)
            || self.blocked_aspects.iter().any(has_aspect)
        {
            Err(Refusal::Aspect)
        } else if !traits.has_all(&self.required_labels) || traits.has_any(&self.blocked_labels) {
            Err(Refusal::Label)
        } else {
            Ok(())
        }
    }

    /// Whether every Pokemon with this label or aspect is refused.
    pub fn bans(&self, label: &Name) -> bool {
        let is_allowed = match label.as_str() {
            "shiny" => self.config.allow_shinies,
            "legendary" => self.config.allow_legendaries,
            "mythical" => self.config.allow_mythicals,
            _ => true,
        };
        let mut blocked = self
            .blocked_labels
            .iter()
            .chain(self.blocked_aspects.iter());
        !is_allowed || blocked.any(|name| name == label)
    }

    /// The band that the channel's `banding` gives a Pokemon.
    pub fn band(&self, traits: &Traits) -> Band {
        match self.config.banding {
            Banding::Rarity if traits.is_mythical() => Band::Mythical,
            Banding::Rarity if traits.is_legendary() => Band::Legendary,
            Banding::Rarity if traits.is_shiny() => Band::Shiny,
            Banding::Rarity | Banding::None => Band::Standard,
            Banding::Labels(_) => {
                let first = (0..).zip(self.bands.iter()).find(|(_, it)| traits.has(it));
                first.map_or(Band::Standard, |(index, _)| Band::Label(index))
            }
        }
    }

    /// How many times as often as a plain item this one is drawn. The odds of its labels multiply.
    pub fn draw_weight(&self, traits: &Traits) -> f64 {
        let applying = self.odds.iter().filter(|(label, _)| traits.has(label));
        applying.map(|(_, times)| times).product()
    }
}
