//! What has happened to a player, or to one Pokemon.

use serde::Serialize;

use super::Inspector;
use crate::{
    party::records::SAVES,
    player::PlayerId,
    pokemon::{Pokemon, PokemonId},
    store::{StoreError, Transaction},
    trade::{
        ChannelId, PastTrade, PoolId,
        history::{history_page, newest_first},
        records::{HISTORY, LIVE, Live, POOLED},
    },
};

/// Where a Pokemon has been, and where it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trail {
    /// Each deposit in which it was sent or received, newest first.
    pub trades: Vec<PastTrade>,
    /// Where it is now. There is one place, or several if a rollback copied it, or none if it is
    /// destroyed or in a game's own save.
    pub places: Vec<Whereabouts>,
}

/// Where the database has a Pokemon.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "place")]
#[non_exhaustive]
pub enum Whereabouts {
    /// It waits for a partner.
    #[non_exhaustive]
    Queued {
        /// Who offered it.
        player: PlayerId,
        /// The channel that it waits in.
        channel: ChannelId,
    },
    /// It is a trade's result that has not been delivered yet.
    #[non_exhaustive]
    Ready {
        /// The player who will receive it.
        player: PlayerId,
    },
    /// It is in a pool.
    #[non_exhaustive]
    Pooled {
        /// The pool's id.
        pool: PoolId,
    },
    /// It is in a party or a PC of the bundled game layer.
    #[non_exhaustive]
    Owned {
        /// Its owner.
        player: PlayerId,
    },
}

impl Inspector {
    /// A player's decided deposits, newest first.
    pub fn history(&mut self, player: &PlayerId) -> Result<Vec<PastTrade>, StoreError> {
        self.session
            .read(|tx| history_page(tx, player, 0, u32::MAX as usize))
    }

    /// Follows one Pokemon. It reads through every record, a page at a time.
    pub fn trail(&mut self, pokemon: &PokemonId) -> Result<Trail, StoreError> {
        self.session.read(|tx| {
            let mut outcomes = Vec::new();
            tx.scan(&HISTORY, |row| {
                if [&row.value.sent.id, &row.value.received.id].contains(&pokemon) {
                    outcomes.push(row.value.0);
                }
            })?;
            Ok(Trail {
                trades: newest_first(tx, outcomes)?,
                places: places(tx, pokemon)?,
            })
        })
    }
}

fn places(tx: &mut Transaction, id: &PokemonId) -> Result<Vec<Whereabouts>, StoreError> {
    let pooled = tx.get(&POOLED, [id])?.into_iter().map(|row| row.value.pool);
    let mut places: Vec<_> = pooled.map(|pool| Whereabouts::Pooled { pool }).collect();
    tx.scan(&SAVES, |row| {
        let is_it = |pokemon: &Pokemon| pokemon.id == *id;
        if row.value.party.iter().chain(&*row.value.pc).any(is_it) {
            places.extend(PlayerId::new(row.key).map(|player| Whereabouts::Owned { player }));
        }
    })?;
    tx.scan(&LIVE, |row| {
        let player = row.value.player().clone();
        let place = match &row.value {
            live if live.value().id != *id => return,
            Live::Queued(offer) => Whereabouts::Queued {
                player,
                channel: offer.channel.clone(),
            },
            // A result's record remains for a moment after its owner has saved it.
            Live::Ready(_)
                if places.contains(&Whereabouts::Owned {
                    player: player.clone(),
                }) =>
            {
                return;
            }
            Live::Ready(_) => Whereabouts::Ready { player },
        };
        places.push(place);
    })?;
    Ok(places)
}
