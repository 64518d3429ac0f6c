//! Checks an offer before its Pokemon moves, then swaps the Pokemon for a ticket.

use std::{sync::Arc, time::Duration};

use bevy_ecs::prelude::*;
use tracing::{debug, error};

use super::{
    open_offers::OpenOffers,
    trader::{Trader, current_trader},
    worklist::Worklist,
};
use crate::{
    clock::{Clock, Timestamp},
    node::Node,
    player::{Permissions, PlayerId, PlayerMeta},
    pokemon::{Pokemon, PokemonId},
    store::StoreStatus,
    trade::{
        ChannelId, ClaimTicketId, DailyUse, PokemonStorage, Refusal, Storage, Tickets, TradeLink,
        TradeRequest, Wish,
        active_rules::{ActiveRules, Rules},
        coordinator::Coordinator,
        meta::MetaReader,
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
        now: world.resource::<Clock>().now(),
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
pub(super) fn open(
    world: &mut World,
    request: &TradeRequest,
    offer: Checked,
) -> Result<(), Refusal> {
    let (player, now) = (request.player, world.resource::<TradeLink>().now());
    let id = world
        .resource_mut::<Node>()
        .fresh_id(now)
        .ok_or(Refusal::Unavailable)?;
    let (reader, meta) = (world.resource::<MetaReader>(), world.get(player));
    let cooldown = reader.cooldown(meta, &offer.rules.channels[&offer.channel].config);
    let daily_limit = reader.daily_limit(meta, &offer.channel);
    let mut tickets = world
        .get_mut::<Tickets>(player)
        .ok_or(Refusal::Unavailable)?;
    let ticket = Arc::new(ClaimTicket {
        id: ClaimTicketId(id),
        revision: tickets.revision() + 1,
        channel: offer.channel,
        cooldown_millis: cooldown.as_millis() as u64,
        pokemon: offer.pokemon.clone(),
        wish: request.wish.clone(),
        daily_limit,
    });
    tickets.insert(ticket.clone());
    world.resource_mut::<OpenOffers>().insert(&ticket, false);
    if let Some(mut trader) = world.get_mut::<Trader>(player) {
        debug!(ticket = %ticket.id, player = %trader.player, pokemon = %ticket.pokemon.id, channel = %ticket.channel, "offered");
        trader.progress.lock().submit.insert(ticket.id);
        trader
            .request_ids
            .extend(request.id.map(|id| (ticket.id, id)));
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
    now: Timestamp,
}

impl Facts for Requested<'_> {
    fn player(&self) -> &PlayerId {
        &self.trader.player
    }

    fn now(&self) -> Timestamp {
        self.now
    }

    fn wish(&self) -> Option<&Wish> {
        self.request.wish.as_ref()
    }

    fn is_banned(&self) -> bool {
        self.trader.is_banned
    }

    fn is_paused(&self, channel: &ChannelId) -> bool {
        self.link.notice().paused.contains(channel)
    }

    fn has_permission(&self, permission: &str) -> bool {
        let granted = self.world.get::<Permissions>(self.request.player);
        granted.is_some_and(|granted| granted.has(permission))
    }

    fn queued_by_player(&self, channel: &ChannelId) -> usize {
        self.trader.deposits.open_in(channel).undecided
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

    fn own_daily_limit(&self, channel: &ChannelId) -> Option<u32> {
        let meta = self.world.get::<PlayerMeta>(self.request.player);
        self.world
            .resource::<MetaReader>()
            .daily_limit(meta, channel)
    }

    fn daily_use(&self, channel: &ChannelId) -> Option<DailyUse> {
        self.trader.daily_use(channel, self.now)
    }

    fn offers_on_the_way(&self, channel: &ChannelId) -> u32 {
        self.trader.deposits.open_in(channel).unaccepted
    }

    fn cooldown_left(&self, channel: &ChannelId) -> Duration {
        self.trader.cooldown_left(channel, self.now)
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
