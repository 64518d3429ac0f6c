//! Rules beyond the config: the game's own in Rust, and a channel's rule module.

use std::{collections::BTreeMap, sync::Arc};

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::channel::ChannelId;
use crate::{
    player::PlayerId,
    pokemon::{Pokemon, Traits},
};

/// Adds a game's own trading rules to an [`App`].
///
/// Give every node the same ones. They also run on the coordinator, where the player may have no
/// entity.
pub trait TradeRules {
    /// Refuses offers that have passed every other check. The text is shown to the player.
    fn add_offer_rule(
        &mut self,
        rule: impl Fn(&World, Offered) -> Result<(), String> + Send + Sync + 'static,
    ) -> &mut Self;

    /// Keeps two entries apart when `rule` returns false. The older comes first.
    ///
    /// Two entries are asked about once, and again after a reload or a takeover.
    fn add_pair_rule(
        &mut self,
        rule: impl Fn(&World, Offered, Offered) -> bool + Send + Sync + 'static,
    ) -> &mut Self;
}

impl TradeRules for App {
    fn add_offer_rule(
        &mut self,
        rule: impl Fn(&World, Offered) -> Result<(), String> + Send + Sync + 'static,
    ) -> &mut Self {
        let mut rules = self.world_mut().get_resource_or_init::<GameRules>();
        rules.offer.push(Box::new(rule));
        self
    }

    fn add_pair_rule(
        &mut self,
        rule: impl Fn(&World, Offered, Offered) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        let mut rules = self.world_mut().get_resource_or_init::<GameRules>();
        rules.pair.push(Box::new(rule));
        self
    }
}

/// An offer as a rule sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Offered<'a> {
    /// Who offers.
    pub player: &'a PlayerId,
    /// Where.
    pub channel: &'a ChannelId,
    /// What.
    pub pokemon: &'a Pokemon,
}

type OfferRule = dyn Fn(&World, Offered) -> Result<(), String> + Send + Sync;
type PairRule = dyn Fn(&World, Offered, Offered) -> bool + Send + Sync;

#[derive(Resource, Default)]
pub(super) struct GameRules {
    pub offer: Vec<Box<OfferRule>>,
    pub pair: Vec<Box<PairRule>>,
}

/// The rule module in force for each channel that names one. Changing it judges every entry again.
#[derive(Resource, Default)]
pub(crate) struct ChannelModules(pub BTreeMap<ChannelId, Arc<dyn ChannelModule>>);

/// Refuses offers or assigns their bands. It must answer alike on every node.
pub(crate) trait ChannelModule: Send + Sync {
    fn judge(&self, pokemon: &Pokemon, traits: &Traits) -> Ruling;

    /// Whether it has left something undecided on this tick only for want of time.
    fn is_behind(&self) -> bool;
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "wasm"), expect(dead_code))]
pub(crate) enum Ruling {
    /// The channel's own banding applies.
    Accept,
    Band(u32),
    Refuse(String),
    /// Not now. The entry waits unmatched, and is asked about again on later ticks.
    Undecided,
}
