//! The settings in force, in the form that checks run on.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_ecs::prelude::*;
use foldhash::HashSet;
use tracing::{error, warn};

use super::{
    channel::{Channel, ChannelId, Channels},
    refusal::Refusal,
};
use crate::{
    config::Config,
    pokemon::{Name, Species, Traits},
    text::Printable,
};

/// Rebuilds the rules from changed settings. Invalid ones leave the last good ones in force.
pub(super) fn compile(
    mut commands: Commands,
    channels: Option<Res<Channels>>,
    species: Option<Res<Species>>,
) {
    let (Some(channels), Some(species)) = (channels, species) else {
        return;
    };
    if !channels.is_changed() && !species.is_changed() {
        return;
    }
    if let Err(problem) = channels.validate() {
        error!(
            "{}; the settings stay as they were",
            Printable(&problem.message)
        );
        return;
    }
    for doubt in channels.doubts(&species) {
        warn!("{}", Printable(&doubt.message));
    }
    commands.insert_resource(ActiveRules(Arc::new(Rules::new(&channels, &species))));
}

/// Absent until there are valid settings.
#[derive(Resource, Clone)]
pub(crate) struct ActiveRules(pub Arc<Rules>);

impl ActiveRules {
    /// Clones the handle, so that the caller can go on to change the world.
    pub fn of(world: &World) -> Option<Arc<Rules>> {
        world.get_resource::<Self>().map(|rules| rules.0.clone())
    }
}

pub(crate) struct Rules {
    pub config: Channels,
    pub species: Species,
    pub channels: BTreeMap<ChannelId, ChannelRules>,
    /// Equal on nodes whose channels are equal.
    pub fingerprint: Arc<str>,
}

impl Rules {
    fn new(config: &Channels, species: &Species) -> Self {
        let rules = |channel: &Channel| (channel.id.clone(), ChannelRules::new(channel));
        let text = serde_json::to_vec(config).unwrap_or_default();
        Self {
            channels: config.channels.iter().map(rules).collect(),
            fingerprint: blake3::hash(&text).to_hex()[..16].into(),
            config: config.clone(),
            species: species.clone(),
        }
    }

    /// The channel that a request names, or the default one.
    pub fn channel(&self, id: Option<&ChannelId>) -> Option<&ChannelRules> {
        let ids = || self.config.channels.iter().map(|channel| &channel.id);
        let default = || ids().find(|id| id.as_str() == "main").or(ids().next());
        self.channels.get(id.or_else(default)?)
    }

    /// An entry that cannot be matched can always be cancelled.
    pub fn may_cancel(&self, id: &ChannelId, paused: &BTreeSet<ChannelId>) -> bool {
        let open = self
            .channels
            .get(id)
            .is_some_and(|channel| channel.config.enabled);
        self.config.allow_cancel_queued || !open || paused.contains(id)
    }
}

pub(crate) struct ChannelRules {
    pub config: Channel,
    allowed_species: HashSet<Name>,
    blocked_species: HashSet<Name>,
    required_aspects: HashSet<Name>,
    blocked_aspects: HashSet<Name>,
}

impl ChannelRules {
    fn new(channel: &Channel) -> Self {
        let names = |texts: &[String]| texts.iter().map(|text| Name::new(text)).collect();
        Self {
            allowed_species: names(&channel.allowed_species),
            blocked_species: names(&channel.blocked_species),
            required_aspects: names(&channel.required_aspects),
            blocked_aspects: names(&channel.blocked_aspects),
            config: channel.clone(),
        }
    }

    /// The first of the channel's rules that a Pokemon breaks.
    pub fn check(&self, traits: &Traits) -> Result<(), Refusal> {
        let channel = &self.config;
        let listed_in =
            |list: &HashSet<Name>| traits.species.iter().any(|name| list.contains(name));
        let allowed = self.allowed_species.is_empty() || listed_in(&self.allowed_species);
        let has = |aspect| traits.aspects.contains(aspect);
        if !(channel.min_level..=channel.max_level).contains(&traits.level) {
            Err(Refusal::Level)
        } else if !allowed || listed_in(&self.blocked_species) {
            Err(Refusal::Species)
        } else if !channel.allow_shinies && traits.is_shiny() {
            Err(Refusal::Shiny)
        } else if !channel.allow_legendaries && traits.is_legendary() {
            Err(Refusal::Legendary)
        } else if !channel.allow_mythicals && traits.is_mythical() {
            Err(Refusal::Mythical)
        } else if !self.required_aspects.iter().all(has) || self.blocked_aspects.iter().any(has) {
            Err(Refusal::Aspect)
        } else {
            Ok(())
        }
    }
}
