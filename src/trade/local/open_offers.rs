//! Counts the offers that the coordinator has not decided yet.

use bevy_ecs::prelude::*;
use foldhash::HashMap;

use crate::{
    pokemon::PokemonId,
    trade::{ChannelId, ClaimTicketId, ticket::ClaimTicket},
};

/// The undecided offers of this node's players, so that many in one tick cannot overrun a limit.
#[derive(Resource, Default)]
pub(super) struct OpenOffers {
    pub by_pokemon: HashMap<PokemonId, ClaimTicketId>,
    /// Those that the coordinator's queue depths do not count yet.
    unaccepted: HashMap<ClaimTicketId, ChannelId>,
    pub unaccepted_in: HashMap<ChannelId, usize>,
}

impl OpenOffers {
    pub fn insert(&mut self, ticket: &ClaimTicket, accepted: bool) {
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

    pub fn forget<'a>(&mut self, tickets: impl Iterator<Item = &'a ClaimTicket>) {
        for ticket in tickets {
            self.remove(ticket.id, &ticket.pokemon.id);
        }
    }
}
