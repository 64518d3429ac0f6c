//! Checks an offer before its Pokemon moves, then swaps the Pokemon for a ticket.

use std::{sync::Arc, time::Duration};

use bevy_ecs::prelude::*;
use tracing::{debug, error};

use super::{
    cooldown,
    open_offers::OpenOffers,
    trader::{Trader, current_trader},
    worklist::Worklist,
};
use crate::{
    clock::Clock,
    node::Node,
    player::{Permissions, PlayerId},
    pokemon::{Pokemon, PokemonId},
    store::StoreStatus,
    trade::{
        ChannelId, ClaimTicketId, PokemonStorage, Refusal, Storage, Tickets, TradeLink,
        TradeRequest,
        active_rules::{ActiveRules, Rules},
        coordinator::Coordinator,
        ticket::ClaimTicket,
        validation::{Facts, validate},
    },
};

/// An offer that has passed this node's checks.
pub(super) struct Checked {
    rules: Arc<Rules>,
    storage: Arc<dyn PokemonStorage>,
    channel: ChannelId,
    pokemon: Arc<Pokemon>,
}

pub(super) fn check(world: &World, request: &TradeRequest) -> Result<Checked, Refusal> {
    let trader = current_trader(world, request.player)?;
    let link = world.resource::<TradeLink>();
    let working = *world.resource::<StoreStatus>() == StoreStatus::Ready && !link.is_backed_up();
    let (true, Some(rules), Some(storage)) = (working, ActiveRules::of(world), Storage::of(world))
    else {
        return Err(Refusal::Unavailable);
    };
    let facts = Requested {
        world,
        request,
        trader,
        link,
        storage: &*storage,
    };
    let accepted = validate(world, &rules, request.channel.as_ref(), &facts)?;
    let (channel, pokemon) = (accepted.channel.config.id.clone(), accepted.pokemon);
    Ok(Checked {
        rules,
        storage,
        channel,
        pokemon,
    })
}

/// From here the ticket ends only by being redeemed. This node never returns a Pokemon by itself.
pub(super) fn open(world: &mut World, player: Entity, offer: Checked) -> Result<(), Refusal> {
    let now = world.resource::<TradeLink>().now();
    let id = world
        .resource_mut::<Node>()
        .fresh_id(now)
        .ok_or(Refusal::Unavailable)?;
    let cooldown = cooldown::length(world, player, &offer.rules.channels[&offer.channel].config);
    let mut tickets = world
        .get_mut::<Tickets>(player)
        .ok_or(Refusal::Unavailable)?;
    let ticket = ClaimTicket {
        id: ClaimTicketId(id),
        revision: tickets.revision() + 1,
        channel: offer.channel,
        cooldown_millis: cooldown.as_millis() as u64,
        pokemon: offer.pokemon.clone(),
    };
    tickets.insert(ticket.clone());
    world.resource_mut::<OpenOffers>().insert(&ticket, false);
    if let Some(mut trader) = world.get_mut::<Trader>(player) {
        debug!(ticket = %ticket.id, player = %trader.player, pokemon = %ticket.pokemon.id, channel = %ticket.channel, "offered");
        trader.progress.lock().submit.insert(ticket.id);
        trader.expect(ticket, None, now);
    }
    let pokemon = &offer.pokemon.id;
    offer.storage.take(world, player, pokemon);
    // The offer stands, since this may be a second Pokemon with the id of one that was taken.
    if offer.storage.find(world, player, pokemon).is_some() {
        error!("Pokemon {pokemon} is held twice: `PokemonStorage::find` finds it after `take`");
    }

    let mut worklist = world.resource_mut::<Worklist>();
    worklist.unsaved.insert(player);
    if worklist.blocked.contains(&player) {
        worklist.due.insert(player);
    }
    Ok(())
}

struct Requested<'a> {
    world: &'a World,
    request: &'a TradeRequest,
    trader: &'a Trader,
    link: &'a TradeLink,
    storage: &'a dyn PokemonStorage,
}

impl Facts for Requested<'_> {
    fn player(&self) -> &PlayerId {
        &self.trader.player
    }

    fn is_paused(&self, channel: &ChannelId) -> bool {
        self.link.notice().paused.contains(channel)
    }

    fn has_permission(&self, permission: &str) -> bool {
        let granted = self.world.get::<Permissions>(self.request.player);
        granted.is_some_and(|granted| granted.has(permission))
    }

    fn queued_by_player(&self, channel: &ChannelId) -> usize {
        self.trader.deposits.undecided_in(channel)
    }

    fn depth(&self, channel: &ChannelId) -> usize {
        let on_the_way = self
            .world
            .resource::<OpenOffers>()
            .unaccepted_in
            .get(channel);
        on_the_way
            .into_iter()
            .chain(self.link.notice().depths.get(channel))
            .sum()
    }

    fn cooldown_left(&self, channel: &ChannelId) -> Duration {
        self.trader
            .cooldown_left(channel, self.world.resource::<Clock>().now())
    }

    fn pokemon(&self, keep_one_in_party: bool) -> Result<Arc<Pokemon>, Refusal> {
        let id = self.request.pokemon.as_ref().ok_or(Refusal::NotOwned)?;
        let held = self.storage.find(self.world, self.request.player, id);
        match held.filter(|held| held.pokemon.id == *id) {
            None => Err(Refusal::NotOwned),
            Some(held) if held.busy => Err(Refusal::Busy),
            Some(held) if held.last_in_party && keep_one_in_party => Err(Refusal::LastInParty),
            Some(held) => Ok(Arc::new(held.pokemon)),
        }
    }

    fn is_in_trade(&self, pokemon: &PokemonId) -> bool {
        self.world
            .resource::<OpenOffers>()
            .by_pokemon
            .contains_key(pokemon)
            || (self.world.get_resource::<Coordinator>()).is_some_and(|it| it.holds(pokemon))
    }
}
