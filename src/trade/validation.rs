//! The submit checks, in order. The player's node and the coordinator both run them.

use std::{sync::Arc, time::Duration};

use bevy_ecs::prelude::*;

use super::{
    active_rules::{ChannelRules, Rules},
    band::Band,
    channel::ChannelId,
    custom_rules::{ChannelModules, GameRules, Ruling},
    daily_use::DailyUse,
    offered::Offered,
    refusal::Refusal,
    wish::Wish,
};
use crate::{
    clock::Timestamp,
    player::PlayerId,
    pokemon::{Pokemon, PokemonId, Traits},
};

/// What one side knows about a submit.
pub(crate) trait Facts {
    fn now(&self) -> Timestamp;
    fn player(&self) -> &PlayerId;
    fn wish(&self) -> Option<&Wish>;
    fn is_banned(&self) -> bool;
    fn is_paused(&self, channel: &ChannelId) -> bool;
    fn has_permission(&self, permission: &str) -> bool;
    fn queued_by_player(&self, channel: &ChannelId) -> usize;
    fn depth(&self, channel: &ChannelId) -> usize;
    /// What the player's meta sets in place of the channel's daily limit.
    fn own_daily_limit(&self, channel: &ChannelId) -> Option<u32>;
    fn daily_use(&self, channel: &ChannelId) -> Option<DailyUse>;
    /// The player's offers that the coordinator has not seen yet.
    fn offers_on_the_way(&self, _: &ChannelId) -> u32 {
        0
    }
    fn cooldown_left(&self, channel: &ChannelId) -> Duration;
    /// The offer, if the player may part with it.
    fn pokemon(&self, keep_one_in_party: bool) -> Result<Arc<Pokemon>, Refusal>;
    fn is_in_trade(&self, pokemon: &PokemonId) -> bool;
}

pub(crate) struct Accepted<'a> {
    pub channel: &'a ChannelRules,
    pub pokemon: Arc<Pokemon>,
    /// `None` while the channel's module is undecided.
    pub band: Option<Band>,
}

pub(crate) fn validate<'a>(
    world: &World,
    rules: &'a Rules,
    channel: Option<&ChannelId>,
    facts: &impl Facts,
) -> Result<Accepted<'a>, Refusal> {
    require(!facts.is_banned(), Refusal::Banned)?;
    let channel = rules.channel(channel).ok_or(Refusal::UnknownChannel)?;
    let (config, id, now) = (&channel.config, &channel.config.id, facts.now());
    require(
        config.enabled && !facts.is_paused(id),
        Refusal::ChannelDisabled,
    )?;
    if !channel.hours.is_open(now) {
        let opens_at = channel.hours.next_change(now);
        return Err(Refusal::ChannelClosed(opens_at.map(|at| at - now)));
    }
    let permitted = config
        .permission
        .iter()
        .all(|name| facts.has_permission(name));
    require(permitted, Refusal::NoPermission)?;
    let limit = rules.config.max_queued_in(config);
    require(facts.queued_by_player(id) < limit, Refusal::TooManyQueued)?;
    require(facts.depth(id) < config.queue_capacity, Refusal::QueueFull)?;
    if let Some(limit) = facts.own_daily_limit(id).or(config.daily_limit) {
        let today = facts.daily_use(id);
        let counted = today.map_or(0, |today| today.offers);
        if counted.saturating_add(facts.offers_on_the_way(id)) >= limit {
            let day_ends = today.map_or_else(|| rules.calendar.day(now).ends_at, |it| it.day_ends);
            return Err(Refusal::DailyLimit(day_ends - now));
        }
    }
    let left = facts.cooldown_left(id);
    require(left.is_zero(), Refusal::Cooldown(left))?;
    let pokemon = facts.pokemon(rules.config.keep_one_in_party)?;
    require(pokemon.is_within_limits(), Refusal::TooLarge)?;
    require(pokemon.tradeable, Refusal::Untradeable)?;
    require(!facts.is_in_trade(&pokemon.id), Refusal::Duplicate)?;
    if let Some(wish) = facts.wish().filter(|_| config.wishes) {
        let known = wish.check(&rules.species);
        known.map_err(|why| Refusal::Wish(why.to_string()))?;
    }
    let offered = Offered {
        player: facts.player(),
        channel: id,
        pokemon: &pokemon,
        wish: facts.wish(),
        is_new: true,
    };
    let band = check_rules(world, rules, channel, offered)?;
    Ok(Accepted {
        channel,
        pokemon,
        band,
    })
}

/// The last check, which an entry must keep passing while it waits. It also gives the band.
pub(super) fn check_rules(
    world: &World,
    rules: &Rules,
    channel: &ChannelRules,
    offered: Offered,
) -> Result<Option<Band>, Refusal> {
    require(
        offered.wish.is_none() || channel.config.wishes,
        Refusal::WishesDisabled,
    )?;
    let traits = rules.species.traits(offered.pokemon);
    channel.check(&traits)?;
    for rule in &world.resource::<GameRules>().offer {
        rule(world, offered).map_err(Refusal::Rule)?;
    }
    band_of(world.resource(), channel, offered.pokemon, &traits)
}

/// The band that a channel gives a Pokemon, by its module if it has one.
pub(super) fn band_of(
    modules: &ChannelModules,
    channel: &ChannelRules,
    pokemon: &Pokemon,
    traits: &Traits,
) -> Result<Option<Band>, Refusal> {
    let module = modules.0.get(&channel.config.id);
    let ruling = match (&channel.config.rule, module) {
        (None, _) => Ruling::Accept,
        (Some(_), None) => Ruling::Undecided,
        (Some(_), Some(module)) => module.judge(pokemon, traits),
    };
    match ruling {
        Ruling::Accept => Ok(Some(channel.band(traits))),
        Ruling::Band(number) => Ok(Some(Band::Custom(number))),
        Ruling::Refuse(reason) => Err(Refusal::Rule(reason)),
        Ruling::Undecided => Ok(None),
    }
}

fn require(condition: bool, otherwise: Refusal) -> Result<(), Refusal> {
    if condition { Ok(()) } else { Err(otherwise) }
}
