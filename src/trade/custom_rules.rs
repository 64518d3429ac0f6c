//! Rules beyond the config: the game's own in Rust, and a channel's rule module.

use std::{collections::BTreeMap, sync::Arc};

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{
    channel::ChannelId,
    offered::{Drawable, Offered},
};
use crate::pokemon::{Pokemon, Traits};

/// Adds a game's own trading rules to an [`App`].
///
/// Give every node the same ones. They also run on the coordinator, where the player may have no
/// entity.
pub trait TradeRules {
    /// Refuses offers that have passed every other check. The text is shown to the player.
    ///
    /// Waiting entries are asked about again after a reload or a takeover. [`Offered::is_new`] tells
    /// them from new offers.
    fn add_offer_rule(
        &mut self,
        rule: impl Fn(&World, Offered) -> Result<(), String> + Send + Sync + 'static,
    ) -> &mut Self;

    /// Keeps two entries apart when `rule` returns false. The older comes first.
    ///
    /// Two entries are asked about once, and again after a reload or a takeover.
    ///
    /// It also keeps an entry from drawing a pool item, which then comes first as its depositor's
    /// offer. One draw can ask about an item several times.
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

/// Adds a game's own rules for draws from a pool to an [`App`]. They run on the coordinator.
///
/// One draw can ask about an item several times. An entry that can draw nothing waits, and
/// its rules are asked about each item that joins later.
pub trait DrawRules: sealed::Sealed {
    /// Keeps an entry from drawing an item when `rule` returns false.
    fn add_draw_rule(
        &mut self,
        rule: impl Fn(&World, Offered, Drawable) -> bool + Send + Sync + 'static,
    ) -> &mut Self;

    /// Has an entry draw an item `weight` times as often, on top of the channel's `pool_odds`.
    ///
    /// A weight above `max` counts as `max`, and one that is not above 0 is a veto. A draw asks about
    /// `max` divided by the mean weight of items, however large the pool is.
    ///
    /// # Panics
    /// If `max` is not a finite number above 0.
    fn add_draw_weight(
        &mut self,
        max: f64,
        weight: impl Fn(&World, Offered, Drawable) -> f64 + Send + Sync + 'static,
    ) -> &mut Self;
}

/// Only this crate implements the trait, so that it can gain methods.
mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_app::App {}
}

impl DrawRules for App {
    fn add_draw_rule(
        &mut self,
        rule: impl Fn(&World, Offered, Drawable) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        self.add_draw_weight(1.0, move |world, offer, item| {
            rule(world, offer, item).into()
        })
    }

    fn add_draw_weight(
        &mut self,
        max: f64,
        weight: impl Fn(&World, Offered, Drawable) -> f64 + Send + Sync + 'static,
    ) -> &mut Self {
        assert!(
            max.is_finite() && max > 0.0,
            "`max` must be a finite number above 0"
        );
        let mut rules = self.world_mut().get_resource_or_init::<GameRules>();
        rules.draw.push(Box::new(move |world, offer, item| {
            let share = weight(world, offer, item) / max;
            if share > 0.0 { share.min(1.0) } else { 0.0 }
        }));
        self
    }
}

type OfferRule = dyn Fn(&World, Offered) -> Result<(), String> + Send + Sync;
type PairRule = dyn Fn(&World, Offered, Offered) -> bool + Send + Sync;
/// Gives a weight from 0 to 1.
type DrawRule = dyn Fn(&World, Offered, Drawable) -> f64 + Send + Sync;

#[derive(Resource, Default)]
pub(super) struct GameRules {
    pub offer: Vec<Box<OfferRule>>,
    pub pair: Vec<Box<PairRule>>,
    pub draw: Vec<Box<DrawRule>>,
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
