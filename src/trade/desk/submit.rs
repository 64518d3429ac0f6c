//! Checks an offer before its Pokemon moves, then swaps the Pokemon for a ticket.

use std::{sync::Arc, time::Duration};

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use tracing::error;

use super::{
    Desk, cooldown, standing,
    standing::{Deposits, Standing},
};
use crate::{
    clock::Clock,
    node::Node,
    player::{Permissions, PlayerId},
    pokemon::{Pokemon, PokemonId},
    store::StoreStatus,
    trade::{
        ChannelId, ClaimTicketId, PokemonStorage, Refusal, Storage, Tickets, TradeLink,
        TradeRequest, coordinator,
        rulebook::{Rulebook, Rules},
        ticket::Ticket,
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
    let standing = standing(world, request.player)?;
    let link = world.resource::<TradeLink>();
    let working = *world.resource::<StoreStatus>() == StoreStatus::Ready && !link.is_backed_up();
    let (true, Some(rules), Some(storage)) = (working, Rulebook::of(world), Storage::of(world))
    else {
        return Err(Refusal::Unavailable);
    };
    let facts = Requested {
        world,
        request,
        standing,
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

/// From here the ticket ends only by being redeemed. Nothing is ever refunded on this node's word.
pub(super) fn open(world: &mut World, player: Entity, offer: Checked) -> Result<(), Refusal> {
    let now = world.resource::<Clock>().now();
    let id = world
        .resource_mut::<Node>()
        .fresh_id(now)
        .ok_or(Refusal::Unavailable)?;
    let cooldown = cooldown::length(world, player, &offer.rules.channels[&offer.channel].config);
    let mut tickets = world
        .get_mut::<Tickets>(player)
        .ok_or(Refusal::Unavailable)?;
    let ticket = Ticket {
        id: ClaimTicketId(id),
        revision: tickets.revision() + 1,
        channel: offer.channel,
        cooldown_millis: cooldown.as_millis() as u64,
        pokemon: offer.pokemon.clone(),
    };
    tickets.insert(ticket.clone());
    world.resource_mut::<OpenOffers>().insert(&ticket, false);
    if let Some(mut standing) = world.get_mut::<Standing>(player) {
        standing.gate.lock().submit.insert(ticket.id);
        standing.expect(ticket, None, now);
    }
    let pokemon = &offer.pokemon.id;
    offer.storage.take(world, player, pokemon);
    // The offer stands, since this may be a second Pokemon with the id of one that was taken.
    if offer.storage.find(world, player, pokemon).is_some() {
        error!("Pokemon {pokemon} is held twice: `PokemonStorage::find` finds it after `take`");
    }

    let mut desk = world.resource_mut::<Desk>();
    desk.unsaved.insert(player);
    if desk.blocked.contains(&player) {
        desk.due.insert(player);
    }
    Ok(())
}

/// The undecided offers of this node's players, so that many in one tick cannot overrun a limit.
#[derive(Resource, Default)]
pub(super) struct OpenOffers {
    by_pokemon: HashMap<PokemonId, ClaimTicketId>,
    /// Those that the coordinator's queue depths do not count yet.
    unaccepted: HashMap<ClaimTicketId, ChannelId>,
    unaccepted_in: HashMap<ChannelId, usize>,
}

impl OpenOffers {
    pub fn insert(&mut self, ticket: &Ticket, accepted: bool) {
        self.by_pokemon.insert(ticket.pokemon.id.clone(), ticket.id);
        if !accepted
            && self
                .unaccepted
                .insert(ticket.id, ticket.channel.clone())
                .is_none()
        {
            *self
                .unaccepted_in
                .entry(ticket.channel.clone())
                .or_default() += 1;
        }
    }

    pub fn accept(&mut self, ticket: ClaimTicketId) {
        if let Some(channel) = self.unaccepted.remove(&ticket) {
            self.unaccepted_in
                .entry(channel)
                .and_modify(|count| *count -= 1);
        }
    }

    pub fn remove(&mut self, ticket: ClaimTicketId, pokemon: &PokemonId) {
        self.accept(ticket);
        if self.by_pokemon.get(pokemon) == Some(&ticket) {
            self.by_pokemon.remove(pokemon);
        }
    }

    pub fn forget(&mut self, deposits: &Deposits) {
        for open in deposits.undecided.values() {
            self.remove(open.ticket.id, &open.ticket.pokemon.id);
        }
    }
}

struct Requested<'a> {
    world: &'a World,
    request: &'a TradeRequest,
    standing: &'a Standing,
    link: &'a TradeLink,
    storage: &'a dyn PokemonStorage,
}

impl Facts for Requested<'_> {
    fn player(&self) -> &PlayerId {
        &self.standing.player
    }

    fn is_paused(&self, channel: &ChannelId) -> bool {
        self.link.notice().paused.contains(channel)
    }

    fn has_permission(&self, permission: &str) -> bool {
        let granted = self.world.get::<Permissions>(self.request.player);
        granted.is_some_and(|granted| granted.has(permission))
    }

    fn queued_by_player(&self, channel: &ChannelId) -> usize {
        self.standing.deposits.undecided_in(channel)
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
        self.standing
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
            || coordinator::holds(self.world, pokemon)
    }
}
