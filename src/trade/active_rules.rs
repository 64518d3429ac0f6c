//! The settings in force, in the form that checks run on.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_ecs::prelude::*;
use tracing::{error, warn};

pub(crate) use super::channel_rules::ChannelRules;
use super::{
    calendar::Calendar,
    channel::{Channel, ChannelId, Channels, Pool, PoolId},
    generator::Generator,
};
use crate::{
    clock::{Clock, Timestamp},
    config::Config,
    pokemon::{Properties, Species},
    text::Printable,
};

/// Rebuilds the rules from changed settings. Invalid ones leave the last good ones in force.
pub(super) fn compile(
    mut commands: Commands,
    channels: Option<Res<Channels>>,
    species: Option<Res<Species>>,
    clock: Res<Clock>,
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
    for doubt in channels.doubts(&species, clock.now()) {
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
    pub calendar: Calendar,
    /// One for each pool that has `generate`.
    pub generators: BTreeMap<PoolId, Generator>,
    /// Equal on nodes whose channels are equal.
    pub fingerprint: Arc<str>,
}

impl Rules {
    fn new(config: &Channels, species: &Species) -> Self {
        let calendar = config.calendar().unwrap_or_default();
        let rules = |it: &Channel| (it.id.clone(), ChannelRules::new(it, species, &calendar));
        let generator = |pool: &Pool| {
            let generator = Generator::new(pool.generate.as_ref()?, species);
            Some((pool.id.clone(), generator))
        };
        let text = serde_json::to_vec(config).unwrap_or_default();
        Self {
            channels: config.channels.iter().map(rules).collect(),
            generators: config.pools.iter().filter_map(generator).collect(),
            calendar,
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

    /// Puts what an admin typed into a seed's spelling. No `wonder check` has seen it, so a species
    /// that the list lacks is refused.
    pub fn admins_seed(&self, typed: &str) -> Result<String, String> {
        let seed = Properties::respell(typed, &self.config.seed_keys);
        let doubt = (self.species).doubt_unless_modded(self.config.seed(&seed)?.species());
        doubt.map_or(Ok(seed), Err)
    }

    /// An entry that cannot be matched can always be cancelled.
    pub fn may_cancel(&self, id: &ChannelId, paused: &BTreeSet<ChannelId>, now: Timestamp) -> bool {
        self.config.allow_cancel_queued || !self.is_open(id, paused, now)
    }

    /// Whether a channel exists, is enabled, is not paused and is within its opening hours.
    pub fn is_open(&self, id: &ChannelId, paused: &BTreeSet<ChannelId>, now: Timestamp) -> bool {
        let is_open = |channel: &ChannelRules| channel.config.enabled && channel.hours.is_open(now);
        !paused.contains(id) && self.channels.get(id).is_some_and(is_open)
    }
}
