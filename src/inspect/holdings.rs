//! Where every Pokemon is.

use std::{collections::BTreeMap, sync::Arc};

use serde::Serialize;

use super::Inspector;
use crate::{
    party::records::SAVES,
    player::PlayerId,
    pokemon::Pokemon,
    store::StoreError,
    trade::{
        PoolId,
        records::{LIVE, Live, POOLED},
    },
};

/// Every Pokemon that the database knows of, hidden results included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Holdings {
    /// Each player's Pokemon, whether or not the player is online.
    pub players: BTreeMap<PlayerId, PlayerHoldings>,
    /// The Pokemon of each pool that is not empty.
    pub pools: BTreeMap<PoolId, Vec<Pokemon>>,
}

/// One player's Pokemon. The party and the PC are known only with the bundled game layer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlayerHoldings {
    /// The party, as last saved.
    pub party: Vec<Pokemon>,
    /// The PC, as last saved.
    pub pc: Vec<Pokemon>,
    /// Offers that have no result yet.
    pub queued: Vec<Pokemon>,
    /// Results that have not been delivered yet.
    pub ready: Vec<Pokemon>,
}

impl Holdings {
    /// Every Pokemon, wherever it is.
    pub fn iter(&self) -> impl Iterator<Item = &Pokemon> {
        let players = self
            .players
            .values()
            .flat_map(|held| [&held.party, &held.pc, &held.queued, &held.ready]);
        players.chain(self.pools.values()).flatten()
    }
}

impl PlayerHoldings {
    fn add(&mut self, live: &Live) {
        match live {
            Live::Queued(offer) => self.queued.push(Pokemon::clone(&offer.pokemon)),
            Live::Ready(outcome) => self.ready.push(Pokemon::clone(&outcome.received)),
        }
    }
}

impl Inspector {
    /// Reads where every Pokemon is. It holds them all in memory.
    pub fn holdings(&mut self) -> Result<Holdings, StoreError> {
        self.session.read(|tx| {
            let live = tx.all(&LIVE)?.into_iter();
            let live: BTreeMap<_, _> = live.map(|live| (live.ticket(), live)).collect();
            let mut saved = BTreeMap::new();
            tx.scan(&SAVES, |row| {
                let mut held = PlayerHoldings {
                    party: row.value.party,
                    pc: Arc::unwrap_or_clone(row.value.pc),
                    ..PlayerHoldings::default()
                };
                for ticket in row.value.tickets.iter() {
                    match live.get(&ticket.id) {
                        Some(live) => held.add(live),
                        None => held.queued.push(Pokemon::clone(&ticket.pokemon)),
                    }
                }
                saved.extend(PlayerId::new(row.key).map(|player| (player, held)));
            })?;

            let is_in_no_save =
                |live: &&Live| live.offer_id().is_some() || !saved.contains_key(live.player());
            let in_no_save = Vec::from_iter(live.values().filter(is_in_no_save));
            let mut holdings = Holdings {
                players: saved,
                ..Holdings::default()
            };
            for live in in_no_save {
                holdings
                    .players
                    .entry(live.player().clone())
                    .or_default()
                    .add(live);
            }
            tx.scan(&POOLED, |row| {
                let pool = holdings.pools.entry(row.value.pool).or_default();
                pool.push(Arc::unwrap_or_clone(row.value.pokemon));
            })?;
            Ok(holdings)
        })
    }
}
